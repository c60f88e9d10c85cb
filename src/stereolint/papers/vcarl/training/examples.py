"""What the comfort network and the agent learn from: rated pairs, or synthetic scenes under our own score."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from stereolint import media
from stereolint.core.displays import HEADSETS, SCREENS, Display, Headset
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.geometry.dense.matching import match_dense
from stereolint.papers.vcarl.maps import Maps, attention, perceptual_maps
from stereolint.papers.vcarl.presets import Preset
from stereolint.papers.vcarl.training.ratings import Rated
from stereolint.training.cache import Cache, tracked
from stereolint.training.loop import accelerator_for
from stereolint.training.options import Options
from stereolint.viewing.scene import Scene
from stereolint.viewing.zone import Zone

FIRST_SEED = 6_000_000
RENDER_SIZES = ((256, 144), (208, 176), (176, 200))
STAGINGS = 6
"""Each synthetic scene is put on this many displays and screen planes."""
SCORES = np.linspace(1.02, 4.98, 45)
"""Each of those is labelled at the baselines that give these scores."""
_LARGEST_HALF_FLOAT = 6e4


@dataclass(frozen=True)
class Example:
    """One record of a cache file: a pair's maps, and its score at one or more scales of its baseline."""

    file: Path
    row: int
    scene: str

    def load(self) -> tuple[Maps, np.ndarray, np.ndarray]:
        record = np.load(self.file, mmap_mode="r")[self.row]
        maps = Maps(record["maps"].astype(np.float32), int(record["power"]))
        return maps, np.array(record["scales"]), np.array(record["scores"])

    def draw(self, rng: np.random.Generator) -> tuple[Maps, float]:
        """The maps and the score at a random one of the labelled baselines."""
        maps, scales, scores = self.load()
        index = rng.integers(len(scales))
        return maps.at(scales[index]), float(scores[index])


def _record(maps: Maps, scales: np.ndarray, scores: np.ndarray) -> np.ndarray:
    fields = [
        ("maps", "f2", maps.both.shape),
        ("power", "i1"),
        ("scales", "f4", scales.shape),
        ("scores", "f4", scores.shape),
    ]
    return np.array((maps.both.clip(max=_LARGEST_HALF_FLOAT), maps.power, scales, scores), fields)


def _staged(pair: StereoPair, disparity: np.ndarray, rng: np.random.Generator) -> Scene:
    """The pair's depth on a random display: from infinity in a headset, about any plane on a screen."""
    displays: list[Display] = [*(h for h in HEADSETS.values() if not h.cant_deg), *SCREENS.values(), *SCREENS.values()]
    display = displays[rng.integers(len(displays))]
    far, near = np.quantile(disparity, (0.03, 0.97))
    # Photographs, unlike these scenes, often lie wholly within a narrow band of depth.
    plane = rng.choice([0, 0, -rng.exponential(0.7), rng.uniform(0, 1.1)], p=[0.1, 0.1, 0.35, 0.45]) * (near - far)
    if isinstance(display, Headset):
        plane = min(0, plane) * rng.integers(2)
    zone, width = Zone(display), pair.size[0]
    limit_px = zone.near_deg / zone.degrees_per_width * width
    moved = (disparity - plane) * limit_px / max(abs(near - plane), abs(far - plane), 1e-3)
    return Scene(pair, display, disparity=(moved + zone.pivot_px(width)).astype(np.float32))


def _synthetic_records(seed: int, preset: Preset, device: torch.device) -> np.ndarray:
    from stereolint import synth

    rng = np.random.default_rng(seed)
    rig = synth.Rig(Headset.custom(rng.uniform(45, 105)), supersample=1.5).resized(RENDER_SIZES[seed % 3])
    sample = synth.render(seed, rig=rig)
    striking, records = attention(sample.clean.right, preset.saliency_model, device), []
    disparity = sample.disparity[0]
    if seed % 2:  # The network must know a matcher's errors too.
        with suppress(InputError):
            disparity = match_dense(*sample.clean.eyes).disparity[0]
    for _ in range(STAGINGS):
        scene = _staged(sample.clean, disparity, rng)
        depth = scene.profile.brief
        # Stored at the edge of comfort, so that the agent's practice can start from there.
        to_edge = depth.strain_at(3) / max(depth.strain, 0.05)
        scales = np.array([depth.strain_at(score) / depth.strain_at(3) for score in SCORES])
        scores = np.array([depth.score(to_edge * scale) for scale in scales])
        records.append(_record(perceptual_maps(scene, preset, device, striking).at(to_edge), scales, scores))
    return np.stack(records)


def _key(preset: Preset) -> tuple[object, ...]:
    """The settings on which the maps depend."""
    names = "saliency_model", "map_height", "map_width", "saliency_floor", "far_gain", "thins_plain"
    return tuple(getattr(preset, name) for name in names)


def synthetic(folder: Path, seeds: Sequence[int], preset: Preset, options: Options) -> list[Example]:
    """Rendered scenes with their true or matched disparity, labelled by the default comfort score."""
    store, device = Cache(folder), accelerator_for(options).device
    files = {
        seed: store.file(partial(_synthetic_records, FIRST_SEED + seed, preset, device), "comfort", seed, *_key(preset))
        for seed in tracked("scenes", seeds, options)
    }
    return [Example(file, row, str(seed)) for seed, file in files.items() for row in range(STAGINGS)]


def from_files(
    folder: Path, rated: Sequence[Rated], read: Callable[[media.Source], Scene], preset: Preset, options: Options
) -> tuple[list[Example], dict[str, str]]:
    """The pairs' examples, and why each pair that gave none did not."""
    store, device = Cache(folder), accelerator_for(options).device

    def records(scene: Scene, score: float) -> np.ndarray:
        return _record(perceptual_maps(scene, preset, device), np.ones(1), np.array([score]))[None]

    examples, skipped = [], {}
    for one in tracked("pairs", rated, options):
        try:
            scene = read(one.source)
            shown_on = scene.display, scene.pair.pixel_aspect, scene.pair.player_shift
            ingredients = *scene.pair.eyes, *shown_on, one.score, *_key(preset)
            file = store.file(partial(records, scene, one.score), *ingredients)
            examples.append(Example(file, 0, one.scene))
        except InputError as error:
            skipped[one.source.name] = str(error)
    return examples, skipped
