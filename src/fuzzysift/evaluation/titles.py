"""What reports call each method and subset. No stage that fits anything imports this."""

from fuzzysift.evaluation.methods import METHODS

FILTERS = {
    "information_gain": "Information gain",
    "gain_ratio": "Gain ratio",
    "gini": "Gini",
    "fcbf": "FCBF",
}
TITLES = {
    **{name: method.title for name, method in METHODS.items()},
    **FILTERS,
    "all_features": "All features",
    "fos": "FOS",
    "ffs_fos": "FFS + FOS",
    "c50": "C5.0",
}
