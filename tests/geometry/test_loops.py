"""Compiling, storing and calling loops."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import EXAMPLES

from stereolint.geometry.loops import Constant, compiled

SCRIPT = """
import sys
import numpy as np
from stereolint.geometry.loops import compiled

@compiled
def scale(values):
    for index in range(len(values)):
        values[index] *= 2

values = np.array([21])
scale(values)
print(values[0], "compiled" if "numba" in sys.modules else "loaded")
"""


@compiled
def weigh(values, gain, offset, is_negated, times, out):
    for y in range(len(values)):
        for x in range(values.shape[1]):
            out[y, x] = (values[y, x] * gain + offset) * (-times if is_negated else times)


@pytest.mark.parametrize("part", [np.s_[:], np.s_[::-2, 1::3]], ids=["whole", "with gaps"])
def test_a_loop_gets_each_kind_of_argument(part):
    values = np.random.default_rng(0).integers(0, 256, (8, 9), np.uint8)[part]
    out = np.empty(values.shape)
    weigh(values, np.float32(0.5), -(2**40), True, Constant(3), out)
    np.testing.assert_array_equal(out, (values * 0.5 - 2**40) * -3)


def test_threads_may_reach_a_new_loop_together():
    def run(offset):
        out = np.empty((1, 1), np.int32)
        weigh(np.ones((1, 1), np.int16), 2.0, offset, False, 1, out)
        return out.item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == list(range(2, 10))


def test_an_exception_in_a_loop_is_not_lost():
    @compiled
    def count(step, out):
        for index in range(0, 5, step):
            out[0] += index

    with pytest.raises(RuntimeError, match="count raised"):
        count(0, np.zeros(1))


def test_a_loop_that_would_need_numba_to_run_is_refused():
    @compiled
    def draw(out):
        out[0] = np.random.random()  # noqa: NPY002

    with pytest.raises(TypeError, match="draw needs numba_"):
        draw(np.zeros(1))


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    return tmp_path / "script.py"


def run(script, **settings):
    cache = str(script.parent / "cache")
    environment = os.environ | {"XDG_CACHE_HOME": cache, "HOME": cache, "WIN_PD_OVERRIDE_LOCAL_APPDATA": cache}
    return subprocess.check_output([sys.executable, script], text=True, env=environment | settings).strip()


def test_stored_code_is_used_unless_it_is_damaged_or_outdated(script):
    assert [run(script), run(script)] == ["42 compiled", "42 loaded"]
    [stored] = script.parent.rglob("*.loop")
    stored.write_bytes(stored.read_bytes()[:-9])
    assert run(script) == "42 compiled"
    script.write_text(SCRIPT.replace("*= 2", "*= 3"))
    assert [run(script), run(script)] == ["63 compiled", "63 loaded"]
    assert list(script.parent.rglob("*.loop")) == [stored]


def test_a_users_settings_for_numba_neither_stop_a_loop_nor_outlast_them(script):
    assert [run(script, NUMBA_DISABLE_JIT="1"), run(script)] == ["42 compiled", "42 compiled"]


def test_code_goes_to_the_users_cache_where_the_package_cannot_be_written_to(script):
    (script.parent / "__pycache__").touch()
    assert [run(script), run(script)] == ["42 compiled", "42 loaded"]


def test_code_is_never_kept_in_the_working_directory(script, monkeypatch):
    (script.parent / "__pycache__").touch()
    monkeypatch.chdir(script.parent)
    homeless = "import pathlib, platformdirs; platformdirs.user_cache_path = lambda *_, **__: pathlib.Path('~')"
    script.write_text(homeless + SCRIPT)
    assert run(script) == "42 compiled"
    assert not list(script.parent.rglob("*.loop"))


def test_a_loop_runs_where_nothing_can_be_written(script):
    (script.parent / "__pycache__").touch()
    (script.parent / "cache").touch()
    assert run(script) == "42 compiled"


def test_only_the_first_run_starts_numba(tmp_path):
    calls = "stereolint.check(path, report='page'); stereolint.adjust(path, display='quest2', baseline_scale=0.5)"
    script = f"import sys, stereolint; path = sys.argv[1]; {calls}; print('numba' in sys.modules)"
    command = [sys.executable, "-c", script, EXAMPLES / "object_omission.jpg"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == "False"
