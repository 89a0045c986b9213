"""These are the times that whole commands take on two cores, by the clock. A *cold* run is the
first one after installing, which has to compile the kernels. The default run studies five public
datasets. The table of 500 rows and 30 columns is generated, and each command on it is timed by the
best of three runs, apart from the cold one. The release runs straight after today's version, and
does less: it gives no intervals on effects, and makes no rule card for a table of your own.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import Install, beside_release, synthetic

COLD, OWN = "The default run, cold", "`fuzzysift run` on 500 × 30"
TARGETS = dict.fromkeys([COLD, OWN], "2 times as fast")


def _commands(install: Install) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        folder, default = Path(scratch), [*install.snakemake, "--cores", "2"]

        def seconds(command: list[str], *places: str, cache: str = "cache") -> float:
            return min(install.timed(command, folder / at, folder / cache)[0] for at in places)

        table = str(folder / "table.csv")
        synthetic(500, 30).to_csv(table, index=False)
        own = [*install.fuzzysift, "run", table, "--target", "label", "--cores", "2"]
        predict = [*install.fuzzysift, "predict", "fuzzysift-out/reports/models/table.fzs", table]
        check = [*install.fuzzysift, "check", table, "--target", "label"]
        return {
            COLD: seconds(default, "default"),
            "The default run again, with nothing to do": seconds(default, "default"),
            f"{OWN}, cold": seconds(own, "first", cache="other"),
            OWN: seconds(own, *"abc", cache="other"),
            "`fuzzysift predict` on it": seconds(predict, *"abc", cache="other"),
            "`fuzzysift check` on it": seconds(check, *"abc", cache="other"),
            "`fuzzysift --help`": seconds([*install.fuzzysift, "--help"], *"abc"),
        }


def measure() -> dict[str, pd.DataFrame]:
    return {"Commands": beside_release(_commands).assign(Target=TARGETS).reset_index()}
