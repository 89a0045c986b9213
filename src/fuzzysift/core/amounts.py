"""Tables of concentrations or counts, which are compared on a logarithmic scale."""

import numpy as np
import pandas as pd

LEAST_SKEW = 1.0


def log_floors(matrix: np.ndarray) -> np.ndarray:
    """Half of each column's smallest value above 0, which stands in for 0 in a logarithm.

    It is NaN for a column with a negative value, and for all unless most are skewed amounts.
    """
    values = np.ma.masked_invalid(matrix)
    centred = values - values.mean(axis=0)
    skews = (centred * centred * centred).mean(axis=0) / values.std(axis=0) ** 3
    amounts = (values.min(axis=0) >= 0) & (values.max(axis=0) > 0)
    if (amounts & (skews > LEAST_SKEW)).filled(False).mean() <= 0.5:
        return np.full(matrix.shape[1], np.nan)
    return np.where(amounts.filled(False), np.where(matrix > 0, matrix, np.inf).min(0) / 2, np.nan)


def take_logs(matrix: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """To base 2, in the columns that have a floor."""
    return np.where(np.isnan(floors), matrix, np.log2(np.maximum(matrix, floors)))


def autoscaled(table: pd.DataFrame, train: np.ndarray) -> pd.DataFrame:
    """Logged if skewed, and of variance 1, as PLS takes an omics table. Only `train` is read."""
    matrix = table.to_numpy(dtype=float)
    logged = pd.DataFrame(take_logs(matrix, log_floors(matrix[train])), columns=table.columns)
    return logged / logged.iloc[train].std().replace(0, 1).fillna(1)
