import os
import resource
import subprocess
import sys

PAST_THE_LIMITS = """
import numpy as np, fuzzysift
from pathlib import Path
from fuzzysift.core.errors import Refusal
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.user import read_table

rng = np.random.default_rng(0)
X, y = rng.random((3000, 40)), np.arange(3000) % 2
Path("wide.csv").write_text(
    "y," + ",".join(f"x{n}" for n in range(150_000)) + "\\n" + ("a" + ",1" * 150_000 + "\\n") * 3
)
with open("huge.csv", "wb") as sparse:
    sparse.write(b"y,x\\na,1\\n")
    sparse.truncate(50 * 2**30)
for attempt in (
    lambda: fuzzysift.F1TransformClassifier.paper(n_components=30, n_nodes=10).fit(X, y),
    lambda: fuzzysift.F1TransformClassifier(n_components=15, n_nodes=50).fit(X, y),
    lambda: fuzzysift.F1BoostClassifier().fit(X, np.arange(3000) // 2),
    lambda: fuzzysift.FuzzyFeatureSelector().fit(X, np.arange(3000) // 2),
    lambda: read_table(TableOptions(path="wide.csv", target="y")),
    lambda: read_table(TableOptions(path="huge.csv", target="y")),
):
    try:
        attempt()
    except Refusal as refusal:
        print(refusal)
"""


def test_refusals_come_within_a_cap_on_memory_and_time(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", PAST_THE_LIMITS]
    done = subprocess.run(
        command, cwd=tmp_path, env=env, preexec_fn=cap, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == 6, done.stdout
