import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from stereolint.detect.checks.no_stereo import glance
from stereolint.detect.network import NEARNESS, open_session
from stereolint.training.detector import recipe
from stereolint.training.detector.examples import UNSURE, examples
from stereolint.training.detector.nearness import train_nearness, view
from stereolint.training.detector.network import DetectorNetwork, widths_of
from stereolint.training.loop import Run
from stereolint.training.options import Options

pytestmark = pytest.mark.usefixtures("opengl")


def test_labels_lie_where_the_shipped_network_sees_faults():
    """A label that was mirrored or shifted on its way to the grid would fail this."""
    made = [example for scene in range(4) for example in examples(99, scene)]
    heat = np.array([open_session().run(None, {name: e[name] for name in ("planes", "columns")})[0] for e in made]) > 0
    faults = np.array([example["faults"] for example in made])
    for side in (0, 1):
        assert heat[:, side][(faults[:, side] > 0) & (faults[:, side] != UNSURE)].mean() > 0.5
        assert heat[:, side][faults[:, side] == 0].mean() < 0.03


def test_training_lowers_the_loss_and_the_export_computes_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "SHARD_SCENES", 1)
    data = recipe.load_examples([recipe.render_shard(tmp_path, 0, 0)], torch.device("cpu"))
    losses = []
    options = Options(steps=10, device="cpu", progress=lambda stage, done, figures: losses.append(figures["loss"]))
    run = Run(tmp_path, "detector", options, steps=10)
    network = DetectorNetwork()
    recipe.fit(run, network, data, 2)
    assert losses[-1] < losses[0]

    inputs = {name: data[name][0] for name in ("planes", "columns")}
    recipe.export(network, list(inputs.values()), tmp_path / "recipe.onnx", run.provenance())
    exported = open_session(tmp_path).run(None, {name: value.numpy() for name, value in inputs.items()})
    for ours, theirs in zip(network(**inputs), exported, strict=True):
        assert theirs == pytest.approx(ours.detach().numpy(), abs=1e-3)


def test_the_nearness_recipe_labels_its_views_as_the_shipped_network_does(tmp_path):
    _, run = train_nearness(tmp_path, Options(steps=2, seed=99, device="cpu"), views=4)
    assert run.step == 2
    session = open_session(name=NEARNESS)
    near = [session.run(None, {"glances": glance(view(99, number))})[0][0] > 0 for number in range(20)]
    assert np.mean(near == np.arange(20) % 2) >= 0.9


def test_a_run_that_began_with_other_widths_resumes_with_them(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "SHARD_SCENES", 1)
    data = recipe.load_examples([recipe.render_shard(tmp_path, 0, 0)], torch.device("cpu"))
    first_release = (24, 32, 48, 80, 96, 64, 16)
    recipe.fit(Run(tmp_path, "detector", Options(device="cpu"), steps=1), DetectorNetwork(first_release), data, 2)
    run = Run(tmp_path, "detector", Options(device="cpu"), steps=2)
    network = recipe._network_for(run)
    recipe.fit(run, network, data, 2)
    assert (run.step, widths_of(network.state_dict())) == (2, list(first_release))


def test_the_recipe_ends_halfway_into_a_pass_over_unseen_scenes(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "SHARD_SCENES", 1)
    monkeypatch.setattr(recipe, "SETTLING_BATCH", 2)
    run, network = Run(tmp_path, "detector", Options(device="cpu"), steps=1), DetectorNetwork()
    run.step, before = 1, network.heat.bias.item()
    assert recipe.settle(run, network, [recipe.render_shard(tmp_path, 0, 0)])["steps"] == 1
    [path] = tmp_path.glob("settling*")
    end = load_file(path)["weights/network.heat.bias"].item()
    assert end != before
    assert network.heat.bias.item() == pytest.approx((before + end) / 2, abs=abs(end - before) / 10)
