import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from stereolint.core.errors import StereolintError, UsageError
from stereolint.training.loop import Run
from stereolint.training.modelfile import open_weights, save_weights
from stereolint.training.options import Options


def fit_line(folder: Path, *, killed_at: int | None = None, slope: float = 3.0) -> torch.nn.Linear:
    run = Run(folder, "line", Options(device="cpu", checkpoint_s=0), steps=60, recipe={"slope": slope})
    net = torch.nn.Linear(1, 1)
    optimizer = run.add("net", net, torch.optim.Adam(net.parameters(), 0.3, betas=(0.5, 0.99)))
    for step in run:
        if step == killed_at:
            break
        x = torch.randn(16, 1) + run.rng.normal(scale=0.1)
        run.descend(optimizer, (net(x) - slope * x).square().mean(), clip=10)
    return net


def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    whole = fit_line(tmp_path / "whole")
    fit_line(tmp_path / "broken", killed_at=7)
    assert torch.equal(fit_line(tmp_path / "broken").weight, whole.weight)
    assert whole.weight.item() == pytest.approx(3, abs=0.05)


def test_a_checkpoint_of_another_recipe_is_refused(tmp_path):
    fit_line(tmp_path, killed_at=2)
    with pytest.raises(UsageError, match="differs in slope"):
        fit_line(tmp_path, slope=2)


def test_early_stopping_goes_back_to_the_best_weights(tmp_path):
    run = Run(tmp_path, "line", Options(device="cpu"), steps=100)
    net = torch.nn.Linear(1, 1)
    run.add("net", net, torch.optim.Adam(net.parameters()))
    for step in run:
        torch.nn.init.constant_(net.weight, step)
        run.validate(abs(step - 4), patience=3)
    run.restore_best()
    assert (run.step, net.weight.item()) == (8, 4)


def test_a_diverged_run_says_so(tmp_path):
    with pytest.raises(StereolintError, match="diverged"):
        Run(tmp_path, "line", Options(device="cpu"), steps=1).log(loss=float("nan"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, "there is no toy"),
        (lambda path: path.write_bytes(path.read_bytes()[:-3]), "cannot load"),
        (lambda path: torch.save({}, path), "cannot load"),
        (lambda path: save_weights(path, "other", {}, {}), "is not a toy"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b'"format":"1"', b'"format":"9"')), "format 9"),
    ],
)
def test_a_bad_model_file_names_the_cause(tmp_path, spoil, message):
    path = tmp_path / "módel.safetensors"
    save_weights(path, "toy", {"x": torch.ones(3)}, {})
    spoil(path)
    with pytest.raises(UsageError, match=message), open_weights(path, "toy"):
        pass


def pull_toward_rank(rank: int, port: int) -> None:
    place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    os.environ.update({name: str(value) for name, value in place.items()}, OMP_NUM_THREADS="1")
    run = Run(Path(), "pull", Options(device="cpu"), steps=30)
    net = torch.nn.Linear(1, 1)
    optimizer = run.add("net", net, torch.optim.SGD(net.parameters(), 0.3))
    for _ in run:
        run.descend(optimizer, (net.bias - 4 * rank).square().sum())
    Path(f"{rank}.txt").write_text(str(net.bias.item()))


@pytest.mark.skipif(sys.platform != "linux", reason="two processes find each other over Linux's loopback device")
def test_two_processes_share_their_gradients(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['pull_toward_rank']({}, {})"
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    commands = [[sys.executable, "-c", code.format(rank, port), __file__] for rank in range(2)]
    processes = [subprocess.Popen(command, cwd=tmp_path, env=loopback) for command in commands]
    try:
        assert [process.wait(120) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    assert [float((tmp_path / f"{rank}.txt").read_text()) for rank in range(2)] == pytest.approx([2, 2], abs=1e-3)
