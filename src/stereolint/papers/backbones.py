"""The pretrained networks that the papers' methods stand on. Each downloads on first use, or loads from a folder."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from stereolint.core.errors import UsageError
from stereolint.weights import REVISIONS

Stages = Sequence[Sequence[int]]


def as_batch(pictures: np.ndarray, device: torch.device) -> torch.Tensor:
    """uint8 pictures (n, height, width, channels) as floats from 0 to 1, (n, channels, height, width)."""
    return torch.tensor(np.ascontiguousarray(pictures), device=device).permute(0, 3, 1, 2) / 255


def standardised(pictures: torch.Tensor) -> torch.Tensor:
    """RGB from 0 to 1, on the scale that networks trained on ImageNet expect."""
    mean, spread = pictures.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (pictures - mean) / spread


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn a failure to fetch or read a pretrained model into a message."""
    try:
        yield
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"cannot load the model {name!r}, which must be a Hugging Face name that this machine can download, "
            f"or a folder with safetensors weights: {cause}"
        ) from error


def fetch(name: str, file: str) -> Path:
    """One file of a model, from its folder or from Hugging Face."""
    found = Path(name, file) if Path(name).is_dir() else _download(name, file, time.monotonic() // 60)
    if isinstance(found, str):
        raise OSError(found)
    return found


@lru_cache(4)
def _download(name: str, file: str, minute: float) -> Path | str:
    """The file, or why not. The answer is remembered for the `minute` in which it was asked for.

    The hub's client takes 23 s to give up, and a batch must not wait that long for each input.
    """
    try:
        return Path(hf_hub_download(name, file, revision=REVISIONS.get(name)))
    except OSError as error:
        return str(error)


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
            tensors = load_file(fetch(weights, "model.safetensors"))
            network.load_state_dict(
                {key.removeprefix("features."): value for key, value in tensors.items() if key.startswith("features.")}
            )
    return network
