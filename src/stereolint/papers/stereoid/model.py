"""A trained translator with its forest's decision: all that judging one pair takes."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stereolint.papers.stereoid.baselines import Autoencoder, CycleGenerator, Deep3D, Dibr, PlainUNet
from stereolint.papers.stereoid.distance import Distance, compare
from stereolint.papers.stereoid.painter import Painter, Translator
from stereolint.papers.stereoid.presets import EQUAL, FILE, KIND, Preset, Weights
from stereolint.papers.stereoid.views import as_tensors
from stereolint.training.modelfile import halved, open_weights, save_weights

BUILDERS: dict[str, Callable[[Preset], Translator]] = {
    "autoencoder": Autoencoder,
    "unet": PlainUNet,
    "cyclegan": CycleGenerator,
    "deep3d": Deep3D,
    "dibr": Dibr,
    "painter-nd": partial(Painter, uses_depth=False),
    "painter": Painter,
}


@dataclass
class Model:
    """StereoID with one of the translators."""

    name: str
    preset: Preset
    translator: Translator
    weights: Weights = EQUAL
    threshold: float = 0.0
    """The forest's decision: a larger distance is a fault."""
    provenance: dict[str, Any] = field(default_factory=dict)

    @torch.no_grad()
    def paint(self, stack: np.ndarray) -> np.ndarray:
        """The right eye that the translator expects, as RGB from 0 to 1."""
        nine, _ = as_tensors(stack[None], next(self.translator.parameters()).device)
        return self.translator.eval()(nine)[0].clamp(0, 1).permute(1, 2, 0).cpu().numpy()

    def measure(self, stack: np.ndarray) -> tuple[Distance, np.ndarray]:
        """How far the real right eye is from the painted one, and where."""
        return compare(self.paint(stack), stack[1, ..., :3] / np.float32(255))

    def save(self, folder: Path) -> None:
        info = {
            "translator": self.name,
            "preset": asdict(self.preset),
            "distance_weights": self.weights,
            "threshold": self.threshold,
            "provenance": self.provenance,
        }
        save_weights(folder / FILE, KIND, halved(self.translator), info)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Model":
        with open_weights(folder / FILE, KIND) as (tensors, info):
            name, preset = info["translator"], Preset(**info["preset"])
            translator = BUILDERS[name](preset)
            translator.load_state_dict(tensors)
            weights, threshold = tuple(info["distance_weights"]), float(info["threshold"])
            return cls(name, preset, translator.to(device), weights, threshold, info["provenance"])
