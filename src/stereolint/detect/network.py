"""Opening the detector's networks."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from stereolint.core.errors import UsageError
from stereolint.weights import SHIPPED

FORMAT = 2
"""The version of the networks' inputs and outputs. Format 1 lacks the last output, of `FORMS`."""
MAIN, NEARNESS = "detector.onnx", "nearness.onnx"
_CUDA = "CUDAExecutionProvider"


def _file(model: Path | None, name: str) -> Path:
    path = (model or SHIPPED) / name
    if not path.is_file():
        raise UsageError(f"there is no detector at {path}; for a StereoID model, add --method stereoid")
    return path


def model_files(model: Path | None = None) -> list[Path]:
    return [_file(model, MAIN), _file(model, NEARNESS)]


@cache
def open_session(model: Path | None = None, device: str = "cpu", name: str = MAIN) -> Any:
    """A shipped network, or one from the folder that `train detector` wrote. It runs on one thread."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    weights = _file(model, name).read_bytes()
    try:
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        version = json.loads(session.get_modelmeta().custom_metadata_map["stereolint"])["format"]
    except Exception as error:
        raise UsageError(f"{(model or SHIPPED) / name} is not a detector that stereolint trained") from error
    if version > FORMAT:
        raise UsageError(f"{model} was trained by a newer stereolint; upgrade to use it")
    if device != "cpu":
        if _CUDA not in onnxruntime.get_available_providers():
            raise UsageError("--device cuda needs the package onnxruntime-gpu[cuda,cudnn] in place of onnxruntime")
        onnxruntime.preload_dlls()
        session.set_providers([_CUDA], [{"device_id": device.partition(":")[2] or "0"}])
        if _CUDA not in session.get_providers():  # ONNX Runtime goes on with the CPU
            raise UsageError(f"ONNX Runtime cannot use {device}; it needs that GPU, its driver, CUDA and cuDNN")
    return session
