"""The registry of methods: all that the workflow knows of each. Light enough for the Snakefile.

To add a baseline, add it to `METHODS`. The config, the rules and the report follow.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from pydantic import Field

from fuzzysift.evaluation.names import (
    CARD,
    COVARIATES,
    LEAK_FREE,
    MODEL,
    PUBLISHED,
    SITES,
    WITHOUT_DOMINANT,
)

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@dataclass(frozen=True, kw_only=True)
class Method:
    """How a method is built, what it is fitted on, and where it runs."""

    title: str
    # For each kind of outcome that it serves, the constructor as "module:name".
    factories: Mapping[str, str]
    # What the config may set, each with its type and default. None keeps the estimator's own.
    settings: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)  # The constructor's other arguments.
    # How `Baseline` prepares a table for it. None for the library's own, which take any table.
    preprocessing: Mapping[str, Any] | None = None
    inputs: Literal["table", "components", "spectrum", "covariates", "all but dominant"] = "table"
    protocols: tuple[str, ...] = (LEAK_FREE, PUBLISHED)
    # An ablation is the model itself on fewer columns, with its settings. It is no rival.
    role: Literal["predictor", "ablation", "selector"] = "predictor"
    as_published: bool = False  # Set up as in its paper.
    threaded: bool = False
    # For a kind of outcome that it does not serve, the method that its job fits instead.
    counterparts: Mapping[str, str] = field(default_factory=dict)
    curve: bool = False  # The report draws its accuracy against the partition size.

    @property
    def own(self) -> bool:
        return self.preprocessing is None


def _classes(factory: str) -> dict[str, str]:
    return {"classes": factory}


def _each_kind(classes: str, number: str, survival: str = "") -> dict[str, str]:
    return {"classes": classes, "number": number} | ({"survival": survival} if survival else {})


_BASELINES = "fuzzysift.evaluation.outcome_baselines"
_F1 = "fuzzysift.transform.classifier:F1TransformClassifier"
_MFC = "fuzzysift.transform.mfc:MFCClassifier"
_FFS = "fuzzysift.selection.features:FuzzyFeatureSelector"
_MODEL = _each_kind(
    "fuzzysift.boost.classifier:F1BoostClassifier",
    "fuzzysift.boost.regressor:F1BoostRegressor",
    "fuzzysift.boost.survival:F1BoostSurvival",
)
_NODES = {"n_nodes": (Annotated[int, Field(ge=2)] | None, None)}
_GAMMA = Positive | Literal["scale"]
_BORUTA = {"n_trees": (Count | None, None), "max_rounds": (Count | None, None)}
_ablation = partial(
    Method, factories=_MODEL, role="ablation", protocols=(LEAK_FREE,), threaded=True
)
_grid = partial(Method, inputs="components", settings=_NODES, threaded=True)
_default_grid = partial(_grid, protocols=(LEAK_FREE,))
_paper_grid = partial(_grid, as_published=True)
_literal = partial(_paper_grid, factories=_classes(f"{_F1}.literal"), settings={})
_selector = partial(Method, role="selector", settings=_BORUTA, threaded=True)

METHODS = {
    MODEL: Method(
        title="F¹ boosting",
        factories=_MODEL,
        settings={"class_weight": (Literal["balanced"] | None, None)},
        protocols=(LEAK_FREE, PUBLISHED, SITES),
        threaded=True,
    ),
    CARD: Method(
        title="Rule card",
        factories=_each_kind(
            "fuzzysift.rules.classifier:FuzzyRuleClassifier",
            "fuzzysift.rules.regressor:FuzzyRuleRegressor",
            "fuzzysift.rules.survival:FuzzyRuleSurvival",
        ),
        settings={
            "max_rules": (Annotated[int, Field(ge=1, le=50)], 10),
            "class_weight": (Literal["balanced"] | None, None),
        },
        protocols=(LEAK_FREE,),
    ),
    COVARIATES: _ablation(title="Covariates alone", inputs="covariates"),
    WITHOUT_DOMINANT: _ablation(title="Without the leading column", inputs="all but dominant"),
    "f1": _default_grid(title="F¹-transform", factories=_classes(_F1), curve=True),
    "mfc": _default_grid(title="MFC", factories=_classes(_MFC)),
    "svm": Method(
        title="SVM",
        factories=_classes("fuzzysift.evaluation.svm:calibrated_svm"),
        settings={"C": (Positive, 1.0), "gamma": (_GAMMA, "scale"), "max_rows": (Count, 10_000)},
        preprocessing={"scale": True},
    ),
    "forest": Method(
        title="Random forest",
        factories=_each_kind(
            "sklearn.ensemble:RandomForestClassifier", f"{_BASELINES}:regression_forest"
        ),
        settings={"n_estimators": (Count, 100), "max_rows": (Count, 100_000)},
        preprocessing={},
        threaded=True,
    ),
    "ann": Method(
        title="ANN",
        factories=_classes("sklearn.neural_network:MLPClassifier"),
        settings={
            "hidden_layer_sizes": (list[Count], [64, 32]),
            "max_iter": (Count, 100),
            "max_rows": (Count, 50_000),
        },
        preprocessing={"scale": True},
    ),
    "logistic": Method(
        title="Logistic regression",
        factories=_classes("sklearn.linear_model:LogisticRegression"),
        settings={"C": (Positive, 1.0)},
        fixed={"max_iter": 1000},
        preprocessing={"scale": True},
        counterparts={"number": "ridge", "survival": "cox"},
    ),
    "ridge": Method(
        title="Ridge regression",
        factories={"number": f"{_BASELINES}:TunedRidge"},
        settings={"max_rows": (Count, 100_000)},
        preprocessing={"scale": True},
    ),
    "cox": Method(
        title="Penalised Cox regression",
        factories={"survival": f"{_BASELINES}:PenalisedCox"},
        settings={"max_rows": (Count, 50_000), "max_columns": (Count, 500)},
        preprocessing={"scale": True},
    ),
    "hist_gradient_boosting": Method(
        title="HistGradientBoosting",
        factories=_each_kind(
            "sklearn.ensemble:HistGradientBoostingClassifier",
            "sklearn.ensemble:HistGradientBoostingRegressor",
        ),
        settings={
            "max_iter": (Count, 100),
            "learning_rate": (Positive, 0.1),
            "max_columns": (Count, 2_000),
        },
        preprocessing={"categories": "native"},
    ),
    "pls_da": Method(
        title="PLS-DA",
        factories=_classes("fuzzysift.evaluation.baselines:PLSDA"),
        settings={"max_components": (Count, 15)},
        preprocessing={},
        inputs="spectrum",
        counterparts={"number": "pls"},
    ),
    "pls": Method(
        title="PLS",
        factories={"number": f"{_BASELINES}:TunedPLS"},
        settings={"max_components": (Count, 15)},
        preprocessing={},
        inputs="spectrum",
    ),
    "majority": Method(
        title="Majority class",
        factories=_classes("sklearn.dummy:DummyClassifier"),
        preprocessing={"categories": "codes"},
        counterparts={"number": "mean", "survival": "kaplan_meier"},
    ),
    "mean": Method(
        title="The mean",
        factories={"number": "sklearn.dummy:DummyRegressor"},
        preprocessing={"categories": "codes"},
    ),
    "kaplan_meier": Method(
        title="Kaplan-Meier",
        factories={"survival": f"{_BASELINES}:KaplanMeier"},
        preprocessing={"categories": "codes"},
    ),
    "f1_paper": _paper_grid(
        title="F¹-transform (paper)", factories=_classes(f"{_F1}.paper"), curve=True
    ),
    "f1_literal": _literal(title="F¹-transform (literal)"),
    "f1_literal_waived": _literal(
        title="F¹-transform (literal, no density check)", fixed={"require_dense": False}, curve=True
    ),
    "mfc_paper": _paper_grid(title="MFC (paper)", factories=_classes(f"{_MFC}.paper")),
    "svm_paper": Method(
        title="SVM (paper)",
        factories=_classes("sklearn.svm:SVC"),
        settings={"C": (Positive, 1.0), "gamma": (_GAMMA, 0.1), "max_rows": (Count, 10_000)},
        preprocessing={"categories": "codes", "scale": True},
        as_published=True,
    ),
    "ffs": _selector(title="FFS", factories=_each_kind(_FFS, _FFS, _FFS)),
    "ffs_paper": _selector(
        title="FFS (paper)", factories=_classes(f"{_FFS}.paper"), as_published=True
    ),
    "borutapy": Method(
        title="BorutaPy",
        factories=_classes("fuzzysift.evaluation.baselines:plain_boruta"),
        settings={"max_rows": (Count, 5_000), "max_columns": (Count, 200)},
        preprocessing={},
        role="selector",
        threaded=True,
    ),
}
PREDICTORS = {name: method for name, method in METHODS.items() if method.role == "predictor"}
ABLATIONS = [name for name, method in METHODS.items() if method.role == "ablation"]
PUBLISHED_SELECTOR = "ffs_paper"


def serving(name: str, kind: str) -> str | None:
    """The method itself or its counterpart, whichever serves this kind of outcome."""
    return name if kind in METHODS[name].factories else METHODS[name].counterparts.get(kind)


def build(name: str, seed: int = 0, threads: int = 1, kind: str = "classes", **given: Any) -> Any:
    """An unfitted estimator for a kind of outcome. `given` replaces the method's defaults."""
    method = METHODS[name]
    defaults = {key: default for key, (_, default) in method.settings.items()}
    settings = {key: value for key, value in (defaults | given).items() if value is not None}
    caps = {cap: settings.pop(cap, None) for cap in ("max_rows", "max_columns")}
    if kind != "classes":
        settings.pop("class_weight", None)
        settings |= {"outcome": kind} if method.role == "selector" else {}
    model = resolve_name(method.factories[kind])(**method.fixed, **settings)
    if hasattr(model, "random_state"):
        model.random_state = seed
    if method.threaded:
        model.n_jobs = threads
    if method.preprocessing is None or method.role == "selector":
        return model
    from fuzzysift.evaluation.baselines import Baseline

    return Baseline(model, **method.preprocessing, **caps, random_state=seed, outcome=kind)
