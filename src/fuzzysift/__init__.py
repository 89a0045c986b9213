"""Fuzzy-transform classifiers and relevant value ranges for labelled tables."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line and the Snakefile start without scikit-learn.
HOMES = {
    "C50Classifier": "tree.classifier",
    "DiscernibilityDiscretizer": "selection.discretizer",
    "ElbowPCA": "transform.pca",
    "F1BoostClassifier": "boost.classifier",
    "F1BoostRegressor": "boost.regressor",
    "F1BoostSurvival": "boost.survival",
    "F1TransformClassifier": "transform.classifier",
    "FuzzyFeatureSelector": "selection.features",
    "FuzzyObjectSelector": "selection.objects",
    "FuzzyRuleClassifier": "rules.classifier",
    "FuzzyRuleRegressor": "rules.regressor",
    "FuzzyRuleSurvival": "rules.survival",
    "MFCClassifier": "transform.mfc",
    "TriangularFuzzifier": "selection.fuzzifier",
    "load_model": "model_archive",
    "save_model": "model_archive",
}
__all__ = list(HOMES)


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
