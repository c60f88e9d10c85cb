"""The compiled loops."""

import subprocess
import sys

import numpy as np
import pytest
from layers import scene

from stereolint.geometry.dense import jit, lanes
from stereolint.geometry.dense.matching import match_dense
from stereolint.geometry.warp.view import render_left


def arithmetic(a, b, blank, out, numbers):
    first, second = lanes.load((a, 0), blank), lanes.load((b, 0), blank)
    lanes.store((out, 0, 0), lanes.add(first, second))
    lanes.store((out, 1, 0), lanes.subtract(first, 100))
    lanes.store((out, 2, 0), lanes.mean(first, second))
    lanes.store((out, 3, 0), lanes.distance(first, second))
    lanes.store((out, 4, 0), lanes.differing_bits(first, second))
    lanes.store((out, 5, 0), lanes.lower_neighbour(first))
    numbers[0], numbers[1] = lanes.least(first), lanes.find(first, lanes.least(first))


def count_up(values, step):
    for index in range(len(values)):
        values[index] = index * step


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Two folders for the machine code, of which the first cannot be made."""
    (tmp_path / "file").touch()
    monkeypatch.setattr(jit, "_folders", lambda: [tmp_path / "file" / "code", tmp_path / "code"])
    return tmp_path / "code"


def test_vectors_compute_what_numpy_does(store):
    loop, out, numbers = jit.compiled(arithmetic), np.empty((6, 96), np.uint8), np.empty(2, int)
    for seed in range(50):
        a, b = np.random.default_rng(seed).integers(0, 256, (2, 96))
        loop(np.uint8(a), np.uint8(b), lanes.Width(96), out, numbers)
        neighbours = np.minimum([255, *a[:-1]], [*a[1:], 255])
        expected = [
            (a + b).clip(0, 255),
            (a - 100).clip(0),
            (a + b) // 2,
            abs(a - b),
            np.bitwise_count(a ^ b),
            neighbours,
        ]
        np.testing.assert_array_equal(out, expected)
        assert numbers.tolist() == [a.min(), a.argmin()]


def test_damaged_machine_code_is_made_again(store):
    values = np.zeros(3, np.float32)
    jit.compiled(count_up)(values, 1.0)
    (file,) = store.iterdir()
    file.write_bytes(file.read_bytes()[:100])
    jit.compiled(count_up)(values, 0.5)
    assert values.tolist() == [0, 0.5, 1]
    assert file.stat().st_size > 100


def test_a_loop_refuses_an_array_with_gaps():
    with pytest.raises(ValueError, match="contiguous"):
        jit.compiled(count_up)(np.zeros(6)[::2], 1.0)


def test_a_second_run_needs_no_numba():
    eyes = scene(2, 9, size=(64, 64))
    render_left(*eyes, match_dense(*eyes).disparity, 0.5)
    script = (
        "import sys, numpy as np; from stereolint.geometry import dense, warp;"
        "eye = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8);"
        "warp.render_left(eye, eye, dense.match_dense(eye, eye).disparity, 0.5);"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
