"""Turning an exported network into one that computes in 8-bit integers, which a CPU does faster."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from onnx.numpy_helper import from_array, to_array
from onnxruntime import quantization

Inputs = dict[str, np.ndarray]

LARGEST_WEIGHT = 64
"""In steps. A CPU without VNNI adds two products of a byte and a weight in 16 bits, which more would overflow."""
DAMPING = 0.1
"""A share of the inputs' mean variance. Raising it passes less of each rounding error on to the other weights."""
PATCHES_AN_INPUT = 400
"""About how many places of each sample show what a layer's inputs are like."""
_IN_BYTES = ["Conv", "Relu", "Add", "Concat", "Resize"]
_EXACT_LAYER = "evidence.weight"
"""Verdicts rest on this last layer, and it costs next to nothing, so it stays in floating point."""


def to_eight_bits(model: onnx.ModelProto, samples: Sequence[Inputs]) -> onnx.ModelProto:
    """`samples` are typical inputs, which set the range of each layer's output and guide the rounding."""
    model = deepcopy(model)
    exact = [node.name for node in model.graph.node if _EXACT_LAYER in node.input]
    layers = [node for node in model.graph.node if node.op_type == "Conv" and node.name not in exact]
    [cast] = (node for node in model.graph.node if node.op_type == "Cast")
    scales: dict[str, list[dict]] = {cast.output[0]: [_scale(1.0, np.uint8)]}
    for layer, patches in zip(layers, _patches(model, layers, samples), strict=True):
        steps = _round_layer(model, layer, patches)
        scales[layer.input[1]] = [_scale(step, np.int8) | {"axis": 0} for step in steps]

    with TemporaryDirectory() as scratch:
        logging.disable(logging.WARNING)  # else it advises steps that the exporter has taken
        try:
            quantization.quantize_static(
                model,
                path := Path(scratch, "model.onnx"),
                _Reader(samples),
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                op_types_to_quantize=_IN_BYTES,
                nodes_to_exclude=exact + [node.name for node in model.graph.node if _joins_coordinates(node)],
                extra_options={"TensorQuantOverrides": scales},
            )
        finally:
            logging.disable(logging.NOTSET)
        return _reading_bytes(onnx.load_from_string(path.read_bytes()))


def _joins_coordinates(node: onnx.NodeProto) -> bool:
    """Every other concatenation is along the channels."""
    return node.op_type == "Concat" and onnx.helper.get_node_attr_value(node, "axis") != 1


def _scale(step: float, kind: type) -> dict:
    return {"scale": np.array(step, np.float32), "zero_point": np.array(0, kind)}


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, samples: Sequence[Inputs]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> Inputs | None:
        return next(self._samples, None)


def _patches(model: onnx.ModelProto, layers: list[onnx.NodeProto], samples: Sequence[Inputs]) -> list[np.ndarray]:
    """For each layer, rows of what its filters lie on, at random places of the samples."""
    probed, names = deepcopy(model), [layer.input[0] for layer in layers]
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in set(names))
    session, rng = onnxruntime.InferenceSession(probed.SerializeToString()), np.random.default_rng(0)
    sides = [_stored(model, layer.input[1]).dims[-1] for layer in layers]
    rows: list[list[np.ndarray]] = [[] for _ in layers]
    for sample in samples:
        for found, side, maps in zip(rows, sides, session.run(names, sample), strict=True):
            padded = np.pad(maps, [(0, 0), (0, 0), *[(side // 2, side // 2)] * 2])
            windows = sliding_window_view(padded, (side, side), (2, 3))
            eye, y, x = (rng.integers(windows.shape[axis], size=PATCHES_AN_INPUT) for axis in (0, 2, 3))
            found.append(windows[eye, :, y, x].reshape(PATCHES_AN_INPUT, -1))
    return [np.concatenate(found) for found in rows]


def _stored(model: onnx.ModelProto, name: str) -> onnx.TensorProto:
    return next(tensor for tensor in model.graph.initializer if tensor.name == name)


def _round_layer(model: onnx.ModelProto, layer: onnx.NodeProto, patches: np.ndarray) -> np.ndarray:
    """Put a layer's weights on whole steps, and give each filter's step."""
    stored = _stored(model, layer.input[1])
    weights = to_array(stored).reshape(stored.dims[0], -1)
    steps = np.abs(weights).max(1, keepdims=True).clip(1e-12) / LARGEST_WEIGHT
    rounded = (steps * rounded_in_turn(weights / steps, np.cov(patches.T))).astype(np.float32)
    stored.CopyFrom(from_array(rounded.reshape(stored.dims), stored.name))
    if len(layer.input) > 2:  # the bias takes up the mean of the error
        bias = _stored(model, layer.input[2])
        bias.CopyFrom(from_array(to_array(bias) + (weights - rounded) @ patches.mean(0), bias.name))
    return steps[:, 0]


def rounded_in_turn(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Whole numbers that act on inputs of that covariance nearly as `weights` do, which hold a filter in each row.

    One input's weights are rounded at a time, and those still to come make up for the error, since the inputs resemble
    each other. This is GPTQ (Frantar et al., 2022). Plain rounding moves the detector's logits twice as far.
    """
    weights = weights.astype(float)
    damped = covariance + (DAMPING * covariance.diagonal().mean() + 1e-12) * np.eye(len(covariance))
    spread = np.linalg.cholesky(np.linalg.inv(damped)).T
    for column in range(weights.shape[1]):
        whole = weights[:, column].round().clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        error = (weights[:, column] - whole) / spread[column, column]
        weights[:, column:] -= np.outer(error, spread[column, column:])
    return weights.round()


def _reading_bytes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The input is bytes already, so it need not be made floats and then bytes again."""
    [cast] = (node for node in model.graph.node if node.op_type == "Cast")
    [to_bytes] = (node for node in model.graph.node if cast.output[0] in node.input)
    [first] = (node for node in model.graph.node if to_bytes.output[0] in node.input)
    first.input[0] = cast.input[0]
    model.graph.node.remove(cast)
    model.graph.node.remove(to_bytes)
    return model
