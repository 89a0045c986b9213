import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from fuzzysift.core.compiled import kernel

KERNELS = {
    "inner": "@kernel\ndef value():\n    return {value}\n",
    "outer": "from inner import value\n@kernel\ndef twice():\n    return 2 * value()\n",
}
CALL = "from outer import twice; print(twice(), len(twice.entry.stats.cache_hits))"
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


@kernel
def extremes(first, second):
    return min(first, second), max(first, second), second**2, second**3, int(first > 0)


@kernel
def spread(first, second):
    least, most = extremes(first, second)[:2]
    return int(most - least)


@pytest.mark.parametrize("pair", [(1.5, -2), (-2.5, 3), (np.nan, 1.0), (1.0, np.nan), (3.0, 2.5)])
def test_builtins_mean_in_a_kernel_what_they_mean_in_python(pair):
    np.testing.assert_equal(extremes(*pair), extremes.__wrapped__(*pair))


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_a_callee_has_no_machine_code_of_its_own():
    assert numba.njit(lambda: spread(4.75, 1.0))() == 3
    for callee in (spread, extremes):
        (compiled,) = callee.inner.overloads.values()
        assert not compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)
