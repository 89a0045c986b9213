"""Scoring a saved model on an external cohort."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from fuzzysift.core.design import find_units
from fuzzysift.evaluation.metrics import confusion, label_scores, log_loss
from fuzzysift.evaluation.statistics import proportion_interval
from fuzzysift.model import Model
from fuzzysift.tables.names import listing


def score_cohort(
    model: Model,
    prepared: pd.DataFrame,
    probabilities: np.ndarray,
    truth: pd.Categorical,
    groups: pd.Categorical | None,
) -> list[str]:
    """Sentences on how well the labelled rows were predicted. Training rows are not scored."""
    trained_on = model.was_trained_on(prepared) & ~truth.isna()
    scored = ~truth.isna() & ~trained_on
    lines = []
    if trained_on.any():
        lines.append(
            f"{trained_on.sum():,} rows equal rows that the model was trained on. They are not "
            "scored, since they would flatter it."
        )
    if not scored.any():
        return lines
    truth, probabilities = truth[scored], probabilities[scored]
    codes = model.respell(truth, model.classes_.tolist()).codes.astype(np.int64)
    if (unknown := codes < 0).all():
        known, found = listing(model.classes_.tolist()), listing(truth.unique())
        return [*lines, f"Nothing is scored: the model knows {known}, and the table has {found}."]
    if unknown.any():
        lines.append(
            f"The model knows only {listing(model.classes_.tolist())}. The {unknown.sum():,} rows "
            f"of {listing(truth[unknown].unique())} count as errors."
        )
        # Each gets a class of its own, which has probability 0.
        strangers, names = pd.factorize(truth.codes[unknown])
        codes[unknown] = len(model.classes_) + strangers
        probabilities = np.pad(probabilities, ((0, 0), (0, len(names))))
    units = find_units(prepared[scored], None if groups is None else groups[scored])
    lines.append(f"External cohort: {len(codes):,} labelled rows, {units.max() + 1:,} independent.")
    scores = _scores(model, codes, probabilities, units)
    return lines + [f"  {name:<19}{value}" for name, value in scores.items()]


def _scores(
    model: Model, codes: np.ndarray, probabilities: np.ndarray, units: np.ndarray
) -> dict[str, str]:
    predicted, classes = probabilities.argmax(axis=1), probabilities.shape[1]
    accuracy, low, high = proportion_interval(predicted == codes, units)
    names = [str(label) for label in model.classes_]
    both = classes == 2 and len(np.unique(codes)) == 2
    positive = names.index(str(model.positive)) if str(model.positive) in names else 1
    of_labels = label_scores(confusion(codes, predicted, classes), positive if both else None)
    scores = {
        "Accuracy": f"{accuracy:.3f} (95% interval {low:.3f} to {high:.3f})",
        "Majority rate": f"{np.bincount(codes).max() / len(codes):.3f}",
        "Balanced accuracy": f"{of_labels['recall']:.3f}",
        "Log loss": f"{log_loss(codes, probabilities):.3f}",
    }
    if both:
        scores["Sensitivity"] = f"{of_labels['sensitivity']:.3f} for {names[positive]!r}"
        scores["Specificity"] = f"{of_labels['specificity']:.3f}"
        scores["ROC AUC"] = f"{roc_auc_score(codes == positive, probabilities[:, positive]):.3f}"
    return scores
