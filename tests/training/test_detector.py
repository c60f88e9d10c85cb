import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from stereolint.core.errors import UsageError
from stereolint.detect.checks.no_stereo import glance
from stereolint.detect.network import MAIN, NEARNESS, open_session
from stereolint.training.detector import recipe, shards, tuning
from stereolint.training.detector.eight_bits import rounded_in_turn
from stereolint.training.detector.examples import UNSURE
from stereolint.training.detector.nearness import train_nearness, view
from stereolint.training.detector.network import DetectorNetwork
from stereolint.training.detector.onnx_file import export, read_layers
from stereolint.training.loop import KIND, Run
from stereolint.training.modelfile import open_weights, save_weights
from stereolint.training.options import Options
from stereolint.weights import SHIPPED

INPUTS = ("planes", "columns")


@pytest.fixture(scope="module")
def shard(opengl, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "SHARD_SCENES", 4)
        return shards.render_shard(tmp_path_factory.mktemp("shards"), 99, 0)


@pytest.fixture(scope="module")
def examples(shard):
    return shards.Examples([shard], torch.device("cpu"))


def _outputs(model, examples, number=0):
    return open_session(model).run(None, examples.inputs(number))


def _assert_computes(network, model, examples):
    example = examples.batch([0])
    for ours, theirs in zip(network(*(example[name][0] for name in INPUTS)), _outputs(model, examples), strict=True):
        assert theirs == pytest.approx(ours.detach().numpy(), abs=1e-3)


def test_labels_lie_where_the_shipped_network_sees_faults(examples):
    """A label that was mirrored or shifted on its way to the grid would fail this."""
    heat = np.array([_outputs(None, examples, number)[0] for number in range(len(examples))]) > 0
    faults = examples.batch(range(len(examples)))["faults"].numpy()
    for side in (0, 1):
        inside = (faults[:, side] > 0) & (faults[:, side] != UNSURE)
        assert heat[:, side][inside].mean() > max(0.4, 1.5 * heat[:, side][inside[..., ::-1]].mean())
        assert heat[:, side][faults[:, side] == 0].mean() < 0.03


@pytest.mark.usefixtures("opengl")
def test_stored_examples_are_keyed_on_all_the_code_that_makes_them():
    """Otherwise a change there, such as to the order of the categories, would leave stale examples in use."""
    script = """if True:
        import sys
        from stereolint.training.detector.examples import examples
        list(examples(99, 0))
        for name, module in sys.modules.items():
            if name.startswith(("stereolint.synth.", "stereolint.geometry.", "stereolint.detect.")):
                print(module.__file__)
    """
    used = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert any(path.endswith("thresholds.py") for path in used)
    assert set(used) <= set(map(str, shards.example_sources()))


def test_a_fresh_network_of_any_widths_learns_and_survives_its_file(tmp_path, examples):
    losses = []
    options = Options(steps=10, device="cpu", progress=lambda stage, done, figures: losses.append(figures["loss"]))
    run = Run(tmp_path, "detector", options, steps=10)
    network = DetectorNetwork((8, 8, 16, 16, 24, 16, 8))
    recipe.fit(run, network, torch.optim.Adam(network.parameters(), 3e-3), examples, 2)
    assert losses[-1] < losses[0]

    example = examples.batch([0])
    export(network, [example[name][0] for name in INPUTS], tmp_path / MAIN, run.provenance())
    _assert_computes(network, tmp_path, examples)
    _assert_computes(DetectorNetwork.from_layers(read_layers(tmp_path / MAIN)[0]), tmp_path, examples)


def test_eight_bits_say_what_the_network_says_and_give_its_layers_back(tmp_path, examples):
    network = DetectorNetwork.from_layers(read_layers(SHIPPED / MAIN)[0])
    with torch.no_grad():  # off the steps that it was shipped on
        for weight in network.parameters():
            weight *= 1 + 0.02 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
    typical = [examples.inputs(number) for number in range(len(examples))]
    inputs = [torch.from_numpy(typical[0][name]) for name in INPUTS]
    export(network, inputs, tmp_path / MAIN, {}, typical)
    assert (tmp_path / MAIN).stat().st_size < 1.5 * sum(weight.numel() for weight in network.parameters())
    evidence = _outputs(tmp_path, examples)[1]
    for exact in (network, DetectorNetwork.from_layers(read_layers(tmp_path / MAIN)[0])):
        assert np.abs(evidence - exact(*inputs)[1].detach().numpy()).mean() < 0.4


def test_later_weights_make_up_for_the_rounding_of_earlier_ones():
    rng = np.random.default_rng(0)
    inputs, weights = rng.normal(size=(500, 1)) + 0.2 * rng.normal(size=(500, 30)), rng.uniform(-50, 50, (8, 30))
    rounded = rounded_in_turn(weights, np.cov(inputs.T))
    assert np.array_equal(rounded, rounded.round())
    errors = [np.std(inputs @ (each - weights).T) for each in (rounded, weights.round())]
    assert errors[0] < 0.5 * errors[1]


def test_the_shipped_detector_can_be_trained_further(tmp_path, shard, examples, monkeypatch):
    monkeypatch.setattr(recipe, "render_examples", lambda *_: [shard])
    recipe.train_detector(tmp_path, Options(steps=2, device="cpu"), scenes=1, batch=2, start=SHIPPED)
    before, after = (_outputs(model, examples)[1] for model in (None, tmp_path))
    assert 0 < np.abs(after - before).mean() < 1
    for name in (MAIN, NEARNESS):
        provenance = json.loads(open_session(tmp_path, name=name).get_modelmeta().custom_metadata_map["stereolint"])
        assert provenance["started_from"] == read_layers(SHIPPED / name)[1]


@pytest.mark.parametrize(("start", "words"), [("model", "would replace"), ("nothing", "there is no detector")])
def test_a_bad_start_is_refused_before_any_work(tmp_path, start, words):
    with pytest.raises(UsageError, match=words):
        recipe.train_detector(tmp_path / "model", Options(), scenes=1, batch=2, start=tmp_path / start)
    assert not any(tmp_path.iterdir())


def test_tuning_takes_back_part_of_its_change_but_not_from_a_new_layer():
    old, new = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)
    starts = old.bias.detach().clone(), new.bias.detach().clone()
    with tuning.tuning(torch.nn.Sequential(old, new), new=new):
        old.bias.data += 1
        new.bias.data += 1
    assert (old.bias - starts[0]).tolist() == pytest.approx([tuning.TUNING_KEPT] * 2)
    assert (new.bias - starts[1]).tolist() == pytest.approx([1, 1])


def test_every_example_is_drawn_once_before_any_is_drawn_again(tmp_path):
    run = Run(tmp_path, "draws", Options(device="cpu"), steps=5)
    drawn = np.concatenate([run.draw(10, 4) for _ in run])
    assert sorted(drawn[:10]) == sorted(drawn[10:]) == list(range(10))
    assert list(drawn[:10]) != list(drawn[10:])


@pytest.mark.usefixtures("opengl")
def test_the_nearness_recipe_labels_its_views_as_the_shipped_network_does(tmp_path):
    train_nearness(tmp_path, Options(steps=2, seed=99, device="cpu"), 4)
    assert read_layers(tmp_path / NEARNESS)[1]["steps"] == 2
    session = open_session(name=NEARNESS)
    near = [session.run(None, {"glances": glance(view(99, number))})[0][0] > 0 for number in range(20)]
    assert np.mean(near == np.arange(20) % 2) >= 0.9


def test_a_checkpoint_of_format_1_is_resumed(tmp_path, shard, monkeypatch):
    monkeypatch.setattr(recipe, "render_examples", lambda *_: [shard])
    monkeypatch.setattr(recipe, "train_nearness", lambda *_: None)
    monkeypatch.setattr(recipe, "export", lambda *_: None)
    path = tmp_path / "detector.checkpoint.safetensors"
    recipe.train_detector(tmp_path, Options(steps=1, device="cpu"), scenes=1, batch=2)
    with open_weights(path, KIND) as (tensors, info):
        del info["recipe"]["format"]
    save_weights(path, KIND, {name: each for name, each in tensors.items() if "describer" not in name}, info)
    stages = []
    options = Options(steps=2, device="cpu", progress=lambda stage, done, figures: stages.append(done))
    recipe.train_detector(tmp_path, options, scenes=1, batch=2)
    assert stages == [1.0]
