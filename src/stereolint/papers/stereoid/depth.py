"""Monocular depth, for each eye apart (section 3.1)."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from stereolint.core.errors import needs_extra
from stereolint.core.stamps import digest
from stereolint.papers.backbones import as_batch, loading, standardised
from stereolint.papers.dino import load_dino
from stereolint.papers.stereoid.presets import SMALL_DEPTH
from stereolint.training.modelfile import open_weights
from stereolint.weights import SHIPPED

FILE, KIND = "depth.safetensors", "depth head"
PATCHES = (11, 10)
"""The rows and columns of patches in which the backbone sees an eye."""
SIZE = (88, 80)
"""The height and width of the head's maps."""
WIDTH = 16
MOST_MISSING = 0.05
"""The share of its tensors that a depth model's file may lack. DPT has a few that it never uses."""

Estimator = Callable[[np.ndarray], torch.Tensor]
"""From pictures (n, height, width, 3) to maps that grow with nearness (n, 1, any height, any width)."""


def resized(maps: torch.Tensor, size: tuple[int, ...]) -> torch.Tensor:
    """Maps at `size` = (height, width)."""
    return functional.interpolate(maps, size, mode="bilinear", antialias=size[-1] < maps.shape[-1])


def patch_features(backbone: str, pictures: torch.Tensor) -> torch.Tensor:
    """What the head reads: DINOv2's features for each of `PATCHES`."""
    dino = load_dino(backbone, pictures.device)
    return dino.features(resized(pictures, tuple(count * dino.patch_px for count in PATCHES)))


class DepthHead(nn.Module):
    """Reads coarse depth off the patches, then fits its edges to the picture's."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.features = features
        self.coarse = nn.Sequential(
            nn.Dropout2d(0.1),
            nn.Conv2d(features, 96, 1),
            nn.GELU(),
            nn.Conv2d(96, 96, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(96, 4 * WIDTH, 1),
            nn.PixelShuffle(2),
        )
        self.fine = nn.Sequential()
        for channels, reach in ((WIDTH + 3, 1), (WIDTH, 2), (WIDTH, 4), (WIDTH, 1)):
            self.fine.extend([nn.Conv2d(channels, WIDTH, 3, padding=reach, dilation=reach), nn.ReLU()])
        self.fine.append(nn.Conv2d(WIDTH, 1, 1))

    def forward(self, patches: torch.Tensor, pictures: torch.Tensor) -> torch.Tensor:
        coarse = resized(self.coarse(patches), pictures.shape[2:])
        return coarse[:, :1] + self.fine(torch.cat([coarse, standardised(pictures)], dim=1))


def load_estimator(name: str, device: torch.device) -> Estimator:
    """The shipped depth model, one from `train depth`, or any Hugging Face depth model by name or folder."""
    return _own(_file(name), device) if _file(name).is_file() else _hugging_face(name, device)


def estimator_id(name: str) -> str:
    """A name that changes when a head is trained again."""
    return digest([_file(name)]) if _file(name).is_file() else name


def _file(name: str) -> Path:
    return (SHIPPED if name == SMALL_DEPTH else Path(name)) / FILE


def _own(path: Path, device: torch.device) -> Estimator:
    with open_weights(path, KIND) as (tensors, info):
        head, backbone = DepthHead(info["features"]), info["backbone"]
        head.load_state_dict(tensors)
    head.eval().to(device)

    def estimate(pictures: np.ndarray) -> torch.Tensor:
        batch = as_batch(pictures, device)
        return head(patch_features(backbone, batch), resized(batch, SIZE))

    return estimate


def _hugging_face(name: str, device: torch.device) -> Estimator:
    """Never from a pickle, and never running the model's own code."""
    with needs_extra("train"), loading(name):
        import transformers
        from transformers.image_processing_base import ImageProcessingMixin

        transformers.logging.disable_progress_bar()
        model, report = transformers.AutoModelForDepthEstimation.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        if len(report["missing_keys"]) > MOST_MISSING * len(model.state_dict()):  # They would be left at random.
            raise ValueError("its weights are those of another network")
        # The image processors themselves need torchvision, but their settings say all that is needed.
        settings, _ = ImageProcessingMixin.get_image_processor_dict(name)
    model.to(device)
    size = settings.get("size", 384)
    size = (size, size) if isinstance(size, int) else (size.get("height", 384), size.get("width", 384))
    mean, spread = (
        torch.tensor(settings.get(key, default) if settings.get("do_normalize", True) else default).view(-1, 1, 1)
        for key, default in (("image_mean", 0.0), ("image_std", 1.0))
    )
    in_metres = getattr(model.config, "depth_estimation_type", "") == "metric"
    in_metres |= model.config.model_type in ("glpn", "zoedepth")

    def estimate(pictures: np.ndarray) -> torch.Tensor:
        batch = (resized(as_batch(pictures, device), size) - mean.to(device)) / spread.to(device)
        depth = model(pixel_values=batch).predicted_depth[:, None]
        return 1 / depth.clamp(min=1e-3) if in_metres else depth

    return estimate


@torch.no_grad()
def depth_maps(estimator: Estimator, pictures: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """uint8 maps (n, height, width) at `size` = (width, height), each from 0 (farthest) to 255 (nearest)."""
    maps = resized(estimator(pictures).float(), size[::-1])
    maps = maps - maps.amin(dim=(2, 3), keepdim=True)
    maps = maps / maps.amax(dim=(2, 3), keepdim=True).clamp(min=1e-6)
    return (255 * maps[:, 0]).round().byte().cpu().numpy()
