"""The pretrained networks that the papers' methods stand on. Each downloads on first use, or loads from a folder."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from stereolint.errors import UsageError, needs_extra

VGG16 = "timm/vgg16.tv_in1k"
Stages = Sequence[Sequence[int]]
VGG16_STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))


def as_batch(pictures: np.ndarray, device: torch.device) -> torch.Tensor:
    """uint8 pictures (n, height, width, channels) as floats from 0 to 1, (n, channels, height, width)."""
    return torch.tensor(np.ascontiguousarray(pictures), device=device).permute(0, 3, 1, 2) / 255


def standardised(pictures: torch.Tensor) -> torch.Tensor:
    """RGB from 0 to 1, on the scale that networks trained on ImageNet expect."""
    mean, spread = pictures.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (pictures - mean) / spread


def lasting_name(name: str) -> str:
    """A model's name, or its folder in full, since a trained model remembers it and may be used from anywhere."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn a failure to fetch or read a pretrained model into a message."""
    try:
        with needs_extra("train"):
            yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise UsageError(
            f"cannot load the model {name!r}, which must be a Hugging Face name that this machine can download, "
            f"or a folder with safetensors weights: {str(error).strip().splitlines()[0]}"
        ) from error


def pretrained(loader: str, name: str, device: torch.device, **options: Any) -> Any:
    """A frozen model from the `transformers` class `loader`, never from a pickle and never running its own code."""
    with loading(name):
        import transformers

        transformers.logging.disable_progress_bar()
        model = getattr(transformers, loader).from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32, **options
        )
    return model.requires_grad_(False).eval().to(device)


@functools.cache
def dino(name: str, device: torch.device) -> Any:
    """DINOv2, with the plain attention that can hand out its weights."""
    return pretrained("Dinov2Model", name, device, attn_implementation="eager")


def vgg(stages: Stages, channels: int = 3, weights: str | None = None) -> nn.Sequential:
    """VGG's convolutions, with a pooling after each stage. `weights` names a timm model, or a folder with one."""
    layers: list[nn.Module] = []
    for stage in stages:
        for width in stage:
            convolution = nn.Conv2d(channels, width, 3, padding=1)
            nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
            layers += [convolution, nn.ReLU(inplace=True)]
            channels = width
        layers.append(nn.MaxPool2d(2))
    network = nn.Sequential(*layers)
    if weights:
        with loading(weights):
            from huggingface_hub import hf_hub_download

            file = "model.safetensors"
            tensors = load_file(Path(weights, file) if Path(weights).is_dir() else hf_hub_download(weights, file))
            network.load_state_dict(
                {key.removeprefix("features."): value for key, value in tensors.items() if key.startswith("features.")}
            )
    return network
