"""The protocols under which methods are scored, and the method that reports are about."""

LEAK_FREE = "leak-free"
SITES = "sites"  # Each site left out in turn.
PUBLISHED = "published"
PRINTED = "printed"
MODEL, CARD = "f1_boost", "rule_card"
# The same model on a part of the columns.
COVARIATES, WITHOUT_DOMINANT = "covariates", "without_dominant"
# For each kind of outcome, the method that knows nothing of the features.
GUESSES = {"classes": "majority", "number": "mean", "survival": "kaplan_meier"}
