"""Opening the detector's network."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from stereolint.errors import UsageError

FORMAT = 1
"""The version of the network's inputs and outputs."""
FILE_NAME = "detector.onnx"
SHIPPED = Path(__file__).parent.parent / "weights" / FILE_NAME


def _read(model: Path | None) -> bytes:
    path = model / FILE_NAME if model and model.is_dir() else model or SHIPPED
    if not path.is_file():
        raise UsageError(f"there is no detector at {path}; for a StereoID model, add --method stereoid")
    return path.read_bytes()


def model_id(model: Path | None = None) -> str:
    """Changes when the weights do."""
    return hashlib.sha256(_read(model)).hexdigest()[:16]


@cache
def open_session(model: Path | None = None, device: str = "cpu") -> Any:
    """The shipped network, or one that `train detector` wrote. It runs on one thread: pairs are what is parallel."""
    import onnxruntime

    provider: Any = "CPUExecutionProvider"
    if device != "cpu":
        if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
            raise UsageError("--device cuda needs the package onnxruntime-gpu in place of onnxruntime")
        provider = ("CUDAExecutionProvider", {"device_id": int(device.partition(":")[2] or 0)})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    weights = _read(model)
    try:
        session = onnxruntime.InferenceSession(weights, options, [provider])
        version = json.loads(session.get_modelmeta().custom_metadata_map["stereolint"])["format"]
    except Exception as error:
        raise UsageError(f"{model or SHIPPED} is not a detector that stereolint trained") from error
    if version > FORMAT:
        raise UsageError(f"{model} was trained by a newer stereolint; upgrade to use it")
    return session
