"""The detector's network: a small U-Net that sees both eyes' features and lets each eye consult the other."""

import torch
from torch import nn
from torch.nn import functional

from stereolint.detect.features import CHANNELS
from stereolint.detect.outputs import LOCAL_CATEGORIES, VIEW_CATEGORIES


def layer(before: int, after: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, side, stride, side // 2, bias=False), nn.BatchNorm2d(after), nn.ReLU()
    )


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


class DetectorNetwork(nn.Module):
    """Eyes come in pairs along the batch, as `features` gives them. Numbers in names are strides in working pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.down8 = nn.Sequential(layer(len(CHANNELS), 24, 1), layer(24, 32, stride=2), _Residual(32, 1))
        self.down16 = nn.Sequential(layer(32, 48, stride=2), _Residual(48, 1))
        self.tell = nn.Conv2d(48, 16, 1)
        self.listen = nn.Sequential(layer(48 + 16 + 16, 48, 1), layer(48, 48))
        self.down32 = nn.Sequential(layer(48, 80, stride=2), _Residual(80))
        self.down64 = nn.Sequential(layer(80, 96, stride=2), _Residual(96))
        self.from64, self.up32 = layer(96, 80, 1), layer(80, 64)
        self.from32, self.up16 = layer(64, 48, 1), layer(48, 48)
        self.from16, self.from8, self.up8 = layer(48, 16, 1), layer(32, 16, 1), layer(16, 16)
        self.heat = nn.Conv2d(16, 1, 1)
        self.evidence = nn.Conv2d(48, 1, 1)
        self.names = nn.Sequential(layer(48, 48, 1), nn.Conv2d(48, len(LOCAL_CATEGORIES) + 1, 1))
        self.overview = nn.Sequential(layer(96, 64, stride=2), layer(64, 64))
        self.view = nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, len(VIEW_CATEGORIES)))
        for head in (self.heat, self.evidence):
            nn.init.constant_(head.get_parameter("bias"), -5)

    def forward(self, planes: torch.Tensor, columns: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Logits: a fault's extent at stride 8, the evidence for one and its name at stride 16, and view faults."""
        x8 = self.down8(planes.float() * (1 / 64) - 1)
        x16 = self.down16(x8)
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
        return self.heat(x8)[:, 0], self.evidence(x16)[:, 0], self.names(x16), view
