from dataclasses import replace

import numpy as np
import pytest
import torch
from planted import distance, eyes, texture
from sklearn.ensemble import IsolationForest

from stereolint import synth
from stereolint.core.errors import UsageError
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding, PaintingError, Result
from stereolint.papers import stereoid
from stereolint.papers.stereoid.baselines import Dibr
from stereolint.papers.stereoid.depth import depth_maps, load_estimator
from stereolint.papers.stereoid.distance import compare
from stereolint.papers.stereoid.forest import fit_threshold, grid_search
from stereolint.papers.stereoid.model import BUILDERS, Model
from stereolint.papers.stereoid.painter import Painter, patch_critic, shifted
from stereolint.papers.stereoid.presets import PRESETS
from stereolint.papers.stereoid.training.depth_head import depth_loss
from stereolint.papers.stereoid.training.steps import gradient_penalty, weighted_mse
from stereolint.papers.stereoid.views import make_views, shrunk
from stereolint.weights import SHIPPED

SMALL, CPU = PRESETS["small"], torch.device("cpu")


def test_the_distance_of_two_flat_pictures_follows_the_equations():
    found, _ = compare(np.full((20, 20, 3), 0.2), np.full((20, 20, 3), 0.5))
    ssim = (2 * 0.2 * 0.5 + 1e-4) / (0.2**2 + 0.5**2 + 1e-4)
    assert found == pytest.approx((0.3, 0.3, ssim))
    assert found.total((1, 2, 3)) == pytest.approx(0.9 + 3 * (1 - ssim))


def test_the_losses_follow_the_equations():
    real, painted = torch.ones(2, 3, 2, 2), torch.full((2, 3, 2, 2), 0.5)
    assert weighted_mse(painted, real) == pytest.approx(0.25 / (1 + np.exp(-0.5)))
    penalty = gradient_penalty(lambda x: 3 * x.sum(dim=(1, 2, 3)), real, painted)
    assert penalty.item() == pytest.approx((3 * 12**0.5 - 1) ** 2)


def test_the_depth_loss_ignores_scale_and_shift_but_not_order():
    truth = torch.rand(2, 1, 16, 16)
    assert depth_loss(5 * truth + 2, truth) < 0.01
    assert depth_loss(-truth, truth) > 2


def test_each_output_of_the_critic_sees_70_pixels():
    critic = torch.nn.Sequential(*(layer for layer in patch_critic(12, SMALL) if isinstance(layer, torch.nn.Conv2d)))
    pictures = torch.rand(1, 12, 128, 128, requires_grad=True)
    critic(pictures)[0, 0, 7, 7].backward()
    assert pictures.grad.any(dim=(0, 1, 2)).sum() == 70


@pytest.mark.parametrize("name", BUILDERS)
def test_the_paper_preset_paints_at_the_papers_size(name):
    with torch.device("meta"):
        translator = BUILDERS[name](PRESETS["paper"])
        assert translator(torch.empty(2, 9, 576, 512)).shape == (2, 3, 576, 512)


@pytest.mark.parametrize("uses_depth", [True, False])
def test_only_painter_with_depth_looks_at_depth(uses_depth):
    nine = torch.rand(1, 9, 32, 32, requires_grad=True)
    Painter(replace(SMALL, shifts=False), uses_depth=uses_depth)(nine)[..., 5, 5].sum().backward()
    assert nine.grad.any(dim=(0, 2, 3)).tolist() == [True] * 3 + [uses_depth] * 6


def test_a_positive_disparity_moves_things_leftward():
    ramp = torch.arange(10.0).expand(1, 3, 2, 10)
    assert shifted(ramp, torch.full((1, 1, 2, 10), 2.5))[0, 0, 0, :3].tolist() == [2.5, 3.5, 4.5]


def test_dibr_draws_the_nearer_thing_on_top_and_fills_the_hole():
    nine = torch.full((1, 9, 20, 40), 0.2)
    nine[:, :, :, 20:26] = 1
    nine[:, 3:, :, :20] = nine[:, 3:, :, 26:] = 0
    dibr = Dibr(SMALL).eval()
    dibr.shares.data = torch.tensor([1.0, 0.0])
    row = dibr(nine)[0, 0, 10]
    assert row[15:22].tolist() == pytest.approx([0.2] + [1] * 6)
    assert row[22:26].min() > 0.15


@pytest.mark.parametrize("offset_px", [-30, 0, 62])
def test_the_offset_is_found_and_taken_out(offset_px):
    views = make_views(StereoPair(*eyes(256, 281, offset_px)), SMALL)
    assert views.offset == offset_px / 256
    assert distance(*views.eyes) == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_stored_threshold_decides_as_the_forest_does(seed):
    distances = np.random.default_rng(seed).lognormal(sigma=0.5, size=500)
    forest = IsolationForest(n_estimators=110, contamination=0.058, random_state=seed).fit(distances[:, None])
    high_outliers = (forest.predict(distances[:, None]) < 0) & (distances > np.median(distances))
    flagged = distances > fit_threshold(distances, seed=seed)
    assert high_outliers[flagged].all()
    assert flagged.sum() >= 0.8 * high_outliers.sum() > 10


def test_the_grid_search_finds_the_planted_share_of_faults():
    faulty = np.arange(500) < 20
    grid, best = grid_search(np.random.default_rng(0).normal(1, 0.02, 500) + faulty * np.linspace(1, 100, 500), faulty)
    assert grid.shape == (51, 100)
    assert best["contamination"] == pytest.approx(0.04, abs=0.004)
    assert best["test_f1"] > 0.9


def result_with(distance):
    return Result("x", "fault", 0.5, [Finding("unclassified", 0.5, {}, "", painting_error=PaintingError(distance))])


def test_fitting_on_the_batch_flags_large_distances_and_never_small_ones():
    distances = [0.001, 3, *np.linspace(0.9, 1.1, 30)]
    results = stereoid.refit([Result("lost", "error", error="cut short"), *map(result_with, distances)])
    assert [result.verdict for result in results] == ["error", "ok", "fault"] + ["ok"] * 30
    assert np.argsort([result.score for result in results[1:]]).tolist() == np.argsort(distances).tolist()


def test_a_batch_too_small_to_fit_on_is_not_ok():
    (result,) = stereoid.refit([result_with(5.0)])
    assert result.verdict == "error"
    assert "at least 18" in result.error


def test_a_hugging_face_depth_model_sees_each_eye_apart(tiny_dpt):
    estimator, pictures = load_estimator(str(tiny_dpt), CPU), np.stack([texture(90, 70, seed) for seed in range(2)])
    maps = depth_maps(estimator, pictures, (40, 30))
    assert (maps.shape, maps[0].min(), maps[0].max()) == ((2, 30, 40), 0, 255)
    assert distance(maps[1], depth_maps(estimator, pictures[1:], (40, 30))[0]) < 0.5
    assert distance(*maps) > 5


def test_a_depth_model_in_a_pickle_is_refused(tiny_dpt, tmp_path):
    (tmp_path / "config.json").write_bytes((tiny_dpt / "config.json").read_bytes())
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(UsageError, match="safetensors"):
        load_estimator(str(tmp_path), CPU)


def test_the_shipped_painter_beats_copying_the_left_eye():
    """The true depth stands in for the depth model's, whose backbone is a download."""
    model, size, painted, copied = Model.load(SHIPPED, CPU), (SMALL.eye_width, SMALL.eye_height), [], []
    for seed in range(6):
        sample = synth.render(seed, rig=synth.Rig(), size=(256, 281))
        views = make_views(sample.clean, model.preset)
        stack, cut = views.stacked(model.preset, None), round(views.offset * 256)
        for eye, depth_m in enumerate((sample.depth_m[0][:, cut:], sample.depth_m[1][:, : 256 - cut])):
            near = shrunk(depth_m**-0.5, size)
            stack[eye, ..., 3] = 255 * (near - near.min()) / np.ptp(near)
        painted.append(model.measure(stack)[0].total())
        copied.append(compare(*stack[..., :3] / 255)[0].total())
    assert sum(painted) < 0.9 * sum(copied)
