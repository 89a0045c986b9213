"""Scores of predictions. Labels are coded 0, 1, ... over all of a table's classes."""

import numpy as np

# A forest can give the true class exactly 0. Without a floor, one such row would be the score.
PROBABILITY_FLOOR = 1e-6


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts with true classes in rows and predicted ones in columns."""
    cells = truth.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def label_scores(counts: np.ndarray, positive: int | None = None) -> dict[str, float]:
    """Scores of a confusion matrix.

    Precision, recall and F1 are unweighted means over the classes that occur in the truth, and a
    class that is never predicted has precision 0. The others refer to the positive class.
    """
    counts = counts.astype(float)
    right, actual, called, rows = counts.diagonal(), counts.sum(1), counts.sum(0), counts.sum()
    with np.errstate(invalid="ignore", divide="ignore"):
        precision, recall, f1 = right / called, right / actual, 2 * right / (actual + called)
        spread = np.sqrt((rows**2 - called @ called) * (rows**2 - actual @ actual))
        scores = {
            "rows": rows,
            "accuracy": right.sum() / rows,
            "precision": np.nan_to_num(precision)[actual > 0].mean(),
            "recall": recall[actual > 0].mean(),
            "f1": f1[actual > 0].mean(),
            "mcc": (right.sum() * rows - called @ actual) / spread if spread else 0.0,
        }
    if positive is not None:
        scores["sensitivity"], scores["specificity"] = recall[positive], recall[1 - positive]
        scores["ppv"], scores["f1_positive"] = precision[positive], f1[positive]
    return {name: float(value) for name, value in scores.items()}


def squared_errors(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """That of the risk or, with more than two classes, its sum over them."""
    errors = probabilities - (np.arange(probabilities.shape[1]) == truth[:, None])
    return (errors**2).sum(axis=1) / (2 if probabilities.shape[1] == 2 else 1)


def log_losses(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    of_truth = probabilities[np.arange(len(truth)), truth].astype(float)
    return -np.log(np.maximum(of_truth, PROBABILITY_FLOOR))


def log_loss(truth: np.ndarray, probabilities: np.ndarray) -> float:
    return float(log_losses(truth, probabilities).mean())
