import numpy as np
import pandas as pd
import pytest

from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table


@pytest.fixture
def clinic():
    rng = np.random.default_rng(0)
    ill = rng.random(60) < 0.4
    return pd.DataFrame(
        {
            "âge {years}": rng.integers(30, 80, 60),
            "c.r.p": (rng.normal(size=60) + ill).round(2),
            "platelets": rng.normal(2500, 700, 60).round(1),
            "site": rng.choice(["left lung", "right lung", "liver, upper"], 60),
            "diagnosis": np.where(ill, "tumour", "healthy"),
        }
    )


@pytest.fixture
def read(tmp_path):
    """Read a frame, some text or some bytes as a user's file."""

    def read(content, name="table.csv", folds=5, **options):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(TableOptions(path=str(path), **{"target": "diagnosis"} | options), folds)

    return read
