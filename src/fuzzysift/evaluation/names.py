"""The methods that the workflow compares: their keys in the config and their titles."""

LEAK_FREE = "leak-free"
PUBLISHED = "published"
PRINTED = "printed"
# The classifier that reports lead with, and that is saved.
MODEL = "f1_boost"

# The library's own classifiers: the public class, and the constructor that gives the variant.
OWN_CLASSIFIERS = {
    "f1_boost": ("F1BoostClassifier", None),
    "f1": ("F1TransformClassifier", None),
    "mfc": ("MFCClassifier", None),
    "f1_paper": ("F1TransformClassifier", "paper"),
    "f1_literal": ("F1TransformClassifier", "literal"),
    "f1_literal_waived": ("F1TransformClassifier", "literal"),
    "mfc_paper": ("MFCClassifier", "paper"),
}
CLASSIFIERS = {
    "f1_boost": "F¹ boosting",
    "f1": "F¹-transform",
    "mfc": "MFC",
    "svm": "SVM",
    "forest": "Random forest",
    "ann": "ANN",
    "logistic": "Logistic regression",
    "hist_gradient_boosting": "HistGradientBoosting",
    "pls_da": "PLS-DA",
    "majority": "Majority class",
    "f1_paper": "F¹-transform (paper)",
    "f1_literal": "F¹-transform (literal)",
    "f1_literal_waived": "F¹-transform (literal, no density check)",
    "mfc_paper": "MFC (paper)",
    "svm_paper": "SVM (paper)",
}
FILTERS = {
    "information_gain": "Information gain",
    "gain_ratio": "Gain ratio",
    "gini": "Gini",
    "fcbf": "FCBF",
}
SUBSETS = {
    "all_features": "All features",
    "ffs": "FFS",
    "fos": "FOS",
    "ffs_fos": "FFS + FOS",
    "borutapy": "BorutaPy",
    **FILTERS,
}
TITLES = CLASSIFIERS | SUBSETS | {"c50": "C5.0"}


def follows_paper(method: str) -> bool:
    """Whether a classifier is set up as in paper 1, with categories coded as integers."""
    return method.endswith("_paper") or method.startswith("f1_literal")
