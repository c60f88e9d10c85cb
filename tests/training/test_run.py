from pathlib import Path

import pytest
import torch

from stereolint.errors import StereolintError, UsageError
from stereolint.modelfile import open_weights, save_weights
from stereolint.training.options import Options
from stereolint.training.run import Run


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
