"""The detector's network: a small U-Net that sees both eyes' features and lets each eye consult the other."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from stereolint.detect.features import CHANNELS
from stereolint.detect.thresholds import FORMS, LOCAL_CATEGORIES, VIEW_CATEGORIES
from stereolint.training.detector.onnx_file import FIRST_LAYER, load_layers

WIDTHS = (24, 32, 40, 64, 96, 48, 8)
"""Channels at strides 4, 8, 16, 32 and 64, and on the way back at strides 32 and 8."""


def layer(before: int, after: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, side, stride, side // 2, bias=False), nn.BatchNorm2d(after), nn.ReLU()
    )


def fold(network: nn.Module) -> None:
    """Merge each batch normalisation into the convolution before it, which is how an exported network has them."""
    for block in list(network.eval().modules()):
        if isinstance(block, nn.Sequential) and len(block) > 1 and isinstance(block[1], nn.BatchNorm2d):
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[type-var]


class _FromLevels(nn.Conv2d):
    """Takes bytes as `levels / 64 - 1`. Scaling the weights instead saves two passes over the largest array."""

    def forward(self, levels: torch.Tensor) -> torch.Tensor:
        bias = -self.weight.sum((1, 2, 3))
        return functional.conv2d(levels.float(), self.weight / 64, bias if self.bias is None else self.bias + bias)


class _Residual(nn.Module):
    def __init__(self, width: int, first_side: int = 3) -> None:
        super().__init__()
        self.change = nn.Sequential(layer(width, width, first_side), layer(width, width)[:2])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (x + self.change(x)).relu()


def _doubled(x: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(x, scale_factor=2.0)


def _of_other_eye(x: torch.Tensor) -> torch.Tensor:
    return x.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)


class _Describer(nn.Module):
    """What a difference looks like, and a correction to its name. It sees an eye before and after the comparison."""

    def __init__(self, width: int, context_width: int, hidden: int = 64) -> None:
        super().__init__()
        self.own, self.context = nn.Conv2d(2 * width, hidden, 1), nn.Conv2d(context_width, hidden, 1)
        self.verdict = nn.Conv2d(hidden, len(LOCAL_CATEGORIES) + 1 + len(FORMS), 1)
        for weight in self.verdict.parameters():
            nn.init.normal_(weight, std=1e-3)

    def forward(self, before: torch.Tensor, after: torch.Tensor, context: torch.Tensor) -> list[torch.Tensor]:
        hidden = (self.own(torch.cat([before, after], 1)) + _doubled(self.context(context))).relu()
        return self.verdict(hidden).split([len(LOCAL_CATEGORIES) + 1, len(FORMS)], 1)


class DetectorNetwork(nn.Module):
    """Eyes come in pairs along the batch, as `features` gives them. Numbers in names are strides in working pixels."""

    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        w4, w8, w16, w32, w64, up32, up8 = widths
        first = nn.Sequential(_FromLevels(len(CHANNELS), w4, 1, bias=False), nn.BatchNorm2d(w4), nn.ReLU())
        self.down8 = nn.Sequential(first, layer(w4, w8, stride=2), _Residual(w8, 1))
        self.down16 = nn.Sequential(layer(w8, w16, stride=2), _Residual(w16, 1))
        self.tell = nn.Conv2d(w16, 16, 1)
        self.listen = nn.Sequential(layer(w16 + 16 + 16, w16, 1), layer(w16, w16))
        self.down32 = nn.Sequential(layer(w16, w32, stride=2), _Residual(w32))
        self.down64 = nn.Sequential(layer(w32, w64, stride=2), _Residual(w64))
        self.from64, self.up32 = layer(w64, w32, 1), layer(w32, up32)
        self.from32, self.up16 = layer(up32, w16, 1), layer(w16, w16)
        self.from16, self.from8, self.up8 = layer(w16, up8, 1), layer(w8, up8, 1), layer(up8, up8)
        self.heat = nn.Conv2d(up8, 1, 1)
        self.evidence = nn.Conv2d(w16, 1, 1)
        self.names = nn.Sequential(layer(w16, 48, 1), nn.Conv2d(48, len(LOCAL_CATEGORIES) + 1, 1))
        self.overview = nn.Sequential(layer(w64, 64, stride=2), layer(64, 64))
        self.view = nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, len(VIEW_CATEGORIES)))
        self.describer = _Describer(w16, up32)
        for head in (self.heat, self.evidence):
            nn.init.constant_(head.get_parameter("bias"), -5)

    @classmethod
    def from_layers(cls, layers: Mapping[str, torch.Tensor]) -> "DetectorNetwork":
        """The folded network that `read_layers` gave, whatever its widths."""
        layers = dict(layers)
        weight, bias = 64 * layers.pop(f"{FIRST_LAYER}.weight"), layers.pop(f"{FIRST_LAYER}.bias")
        layers |= {"down8.0.0.weight": weight, "down8.0.0.bias": bias + weight.sum((1, 2, 3))}
        measured = ("down8.0", "down8.1", "down16.0", "down32.0", "down64.0", "up32", "up8")
        network = cls([len(layers[f"{name}.0.weight"]) for name in measured])
        fold(network)
        load_layers(network, layers)
        return network

    def forward(self, planes: torch.Tensor, columns: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Logits: a fault's extent at stride 8, its evidence and name at stride 16, view faults, and its form."""
        x8 = self.down8(planes)
        x16 = alone = self.down16(x8)
        told = _of_other_eye(self.tell(x16))
        rows = ((torch.arange(told.shape[2], device=told.device) + 0.5) * (2 / told.shape[2]) - 1)[:, None]
        at_match = functional.grid_sample(
            told, torch.stack([columns, rows.expand_as(columns)], -1), align_corners=False
        )
        on_row = told.amax(3, keepdim=True).expand_as(told)
        x16 = self.listen(torch.cat([x16, at_match, on_row], 1))
        x32 = self.down32(x16)
        x64 = self.down64(x32)
        x32 = self.up32(x32 + _doubled(self.from64(x64)))
        x16 = self.up16(x16 + _doubled(self.from32(x32)))
        x8 = self.up8(self.from8(x8) + _doubled(self.from16(x16)))
        whole = self.overview(x64).flatten(2)
        view = self.view(torch.cat([whole.mean(2), whole.amax(2)], 1).unflatten(0, (-1, 2)).mean(1))
        renamed, forms = self.describer(alone, x16, x32)
        return self.heat(x8)[:, 0], self.evidence(x16)[:, 0], self.names(x16) + renamed, view, forms
