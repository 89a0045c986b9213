import os
import subprocess
import sys

KERNELS = {
    "inner": "@kernel\ndef value():\n    return {value}\n",
    "outer": "from inner import value\n@kernel\ndef twice():\n    return 2 * value()\n",
}
CALL = "from outer import twice; print(twice(), len(twice.stats.cache_hits))"
BOOST = """
import numpy as np, fuzzysift
X = np.random.default_rng(0).random((150, 4))
model = fuzzysift.F1BoostClassifier(random_state=0).fit(X, X[:, 0] + X[::-1, 1] > 1)
print(model.predict_proba(X).tolist())
"""


def start(folder, code=CALL):
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", code]
    return subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True)


def write_kernels(folder, value):
    for name, source in KERNELS.items():
        header = "from fuzzysift.core.compiled import kernel\n"
        (folder / f"{name}.py").write_text(header + source.format(value=value))


def test_the_cache_is_shared_kept_outside_the_install_and_renewed_with_a_callee(tmp_path):
    write_kernels(tmp_path, 1)
    concurrent = [start(tmp_path) for _ in range(2)]
    assert [process.communicate()[0].split()[0] for process in concurrent] == ["2", "2"]
    assert start(tmp_path).communicate()[0].split() == ["2", "1"]
    assert not (tmp_path / "__pycache__").exists()
    write_kernels(tmp_path, 5)
    assert start(tmp_path).communicate()[0].split() == ["10", "0"]


def test_freshly_compiled_and_cached_kernels_round_alike(tmp_path):
    fresh, cached = (start(tmp_path, BOOST).communicate()[0] for _ in range(2))
    assert fresh == cached != ""
