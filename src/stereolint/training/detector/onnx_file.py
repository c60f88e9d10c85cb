"""Writing a trained network as ONNX, and reading one back to train it further."""

import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

from stereolint.core.errors import UsageError
from stereolint.core.files import atomic
from stereolint.detect.network import FORMAT
from stereolint.training.detector.eight_bits import Inputs, to_eight_bits
from stereolint.training.modelfile import Tensors

FIRST_LAYER = "first"
"""Stands for the name of a first layer whose weights the exporter has rescaled and renamed."""


def read_layers(path: Path) -> tuple[Tensors, dict[str, Any]]:
    """The weights and biases that `export` wrote, by their names in the folded network, and their provenance."""
    model = onnx.load_from_string(path.read_bytes())
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in model.graph.initializer}
    layers: Tensors = {}
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in stored:
            whole, steps = (stored[name] for name in node.input[:2])
            stored[node.output[0]] = torch.einsum("f...,f->f...", whole.float(), steps.reshape(-1))
        elif node.op_type in ("Conv", "Gemm"):
            weight = node.input[1]
            name = weight.partition(".weight")[0] if ".weight" in weight else FIRST_LAYER
            # The exporter leaves out a bias that is all zero.
            bias = stored[node.input[2]] if len(node.input) > 2 else torch.zeros(len(stored[weight]))
            layers |= {f"{name}.weight": stored[weight], f"{name}.bias": bias}
    [provenance] = (json.loads(each.value) for each in model.metadata_props if each.key == "stereolint")
    return layers, provenance


def load_layers(network: nn.Module, layers: Tensors) -> None:
    """Put stored layers into a folded network. Heads that are newer than the file keep their starting values."""
    try:
        unknown = network.load_state_dict(layers, strict=False).unexpected_keys
    except RuntimeError as error:
        raise UsageError("the detector to start from has layers of another shape") from error
    if unknown:
        raise UsageError(f"the detector to start from has a layer that this stereolint lacks: {unknown[0]}")


def export(
    network: nn.Module,
    example: list[torch.Tensor],
    path: Path,
    provenance: dict[str, object],
    typical: Sequence[Inputs] = (),
) -> None:
    """Given `typical` inputs, the file computes in eight bits."""
    inputs = tuple(each.cpu().clone() for each in example)
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # else it lists every torchvision operator that it lacks
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(network, inputs, opset_version=18, dynamo=True, verbose=False)
    assert program is not None
    model = program.model_proto
    # The exporter notes where each layer was written, with this machine's paths.
    graph = model.graph
    for piece in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        piece.ClearField("metadata_props")
    if typical:
        model = to_eight_bits(model, typical)
    model.metadata_props.add(
        key="stereolint", value=json.dumps({"format": FORMAT, "trained_on": "stereolint synth", **provenance})
    )
    with atomic(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
