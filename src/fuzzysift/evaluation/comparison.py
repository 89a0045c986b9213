"""Comparing classifiers across datasets."""

import pandas as pd

from fuzzysift.evaluation.methods import ABLATIONS
from fuzzysift.evaluation.names import LEAK_FREE
from fuzzysift.evaluation.statistics import Interval, mean_ranks, paired_interval


class Comparison:
    """The methods that were run on every dataset, under one protocol.

    Where a method failed it ranks last, and counts in means as guessing the commonest class.
    """

    def __init__(self, metrics: pd.DataFrame, protocol: str = LEAK_FREE) -> None:
        rows = metrics[(metrics["protocol"] == protocol) & ~metrics["method"].isin(ABLATIONS)]
        runs = rows.groupby("method", sort=False).size()
        self.methods = list(runs.index[runs == rows["dataset"].nunique()])
        self._rows = rows
        self.accuracy = self.matrix("accuracy")
        guess = rows.groupby("dataset")["majority_rate"].first()
        self.filled = self.accuracy.apply(lambda method: method.fillna(guess))

    def matrix(self, measure: str) -> pd.DataFrame:
        """Datasets × methods, with NaN where a method failed."""
        wide = self._rows.pivot(index="dataset", columns="method", values=measure)
        return wide.loc[self._rows["dataset"].unique(), self.methods].astype(float)

    def ranks(self) -> pd.Series:
        return mean_ranks(self.accuracy).sort_values(kind="stable")

    def log_loss_ranks(self) -> pd.Series:
        """Among the methods that give probabilities."""
        return mean_ranks(self.matrix("log_loss").dropna(axis=1, how="all"), higher_is_better=False)

    def lead(self, method: str, rival: str) -> Interval:
        return paired_interval(self.filled[method] - self.filled[rival])
