"""Model files: safetensors, with a format version, a kind and the story of their training in the metadata.

PyTorch is imported only where it is used, so that a command can look at a file before its workers start.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from stereolint import __version__
from stereolint.core.errors import UsageError
from stereolint.core.files import atomic

if TYPE_CHECKING:
    import torch

FORMAT = 1
Tensors = dict[str, "torch.Tensor"]


def save_weights(path: Path, kind: str, tensors: Mapping[str, "torch.Tensor"], info: Mapping[str, Any]) -> None:
    """Write `tensors`, and `info` as JSON, in one step that a kill cannot leave half done."""
    import torch
    from safetensors.torch import save

    metadata = {"format": str(FORMAT), "kind": kind, "stereolint": __version__, "info": json.dumps(info)}
    copies = {name: t.detach().cpu().clone(memory_format=torch.contiguous_format) for name, t in tensors.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(copies, metadata))


@contextmanager
def open_info(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """Yield the `info` that `save_weights` wrote. Whatever the block finds wrong is blamed on the file."""
    if not path.is_file():
        raise UsageError(f"there is no {kind} at {path}")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        if metadata.get("kind") != kind:
            raise UsageError(f"{path} is not a {kind} that stereolint wrote")
        if metadata["format"] != str(FORMAT):
            raise UsageError(f"{path} has format {metadata['format']}, and this stereolint reads format {FORMAT}")
        yield json.loads(metadata["info"])
    except (SafetensorError, OSError, LookupError, TypeError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UsageError(f"cannot load the {kind} at {path}, which may be damaged: {cause}") from error


@contextmanager
def open_weights(path: Path, kind: str) -> Iterator[tuple[Tensors, dict[str, Any]]]:
    """Yield all that `save_weights` wrote. Build the model inside the block, so that a misfit is blamed on the file."""
    from safetensors.torch import load_file

    with open_info(path, kind) as info:
        # Copies, since Windows cannot replace a file while a tensor maps it.
        tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some weights are not finite")
        yield tensors, info


def halved(module: "torch.nn.Module") -> Tensors:
    """A module's weights at half precision, which halves a file. Loading widens them again."""
    return {name: t.half() if t.is_floating_point() else t for name, t in module.state_dict().items()}


def nested(prefix: str, tensors: Mapping[str, "torch.Tensor"]) -> Tensors:
    """The tensors with `prefix/` before each name, so that several sets share a file."""
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def part(prefix: str, tensors: Mapping[str, "torch.Tensor"]) -> Tensors:
    """The inverse of `nested`."""
    return {name.removeprefix(f"{prefix}/"): t for name, t in tensors.items() if name.startswith(f"{prefix}/")}


def find_device(name: str) -> "torch.device":
    """The device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    import torch

    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise UsageError(f"unknown device {name!r}; choose from auto, cpu, cuda")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UsageError(f"the device is {name}, but this PyTorch sees {torch.cuda.device_count()} GPUs")
    return device
