"""Painter's generator and critic (sections 3.2.2 and 3.2.3), and the interface of every translator."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from stereolint.papers.stereoid.presets import Preset


class Translator(nn.Module):
    """Paints right eyes (n, 3, height, width) from nine channels: the left eye and both depth maps, all 0 to 1."""

    uses_depth = False

    def seen(self, nine: torch.Tensor) -> torch.Tensor:
        """The channels that this translator may look at."""
        return nine if self.uses_depth else nine[:, :3]


def instance_norm(channels: int) -> nn.Module:
    """Instance normalisation, as one group a channel, which unlike InstanceNorm2d is fast on channels-last tensors."""
    return nn.GroupNorm(channels, channels)


def shifted(pictures: torch.Tensor, disparity_px: torch.Tensor) -> torch.Tensor:
    """The view from further right, given its disparity (n, 1, height, width). Differentiable in both."""
    last = pictures.shape[3] - 1
    x = (torch.arange(last + 1, device=pictures.device) + disparity_px.float()).clamp(0, last)
    before = x.detach().nan_to_num().floor().clamp(max=last - 1)
    index = before.long().expand_as(pictures)
    return torch.lerp(pictures.gather(3, index), pictures.gather(3, index + 1), x - before)


class UNet(nn.Module):
    """Ronneberger et al.'s U-Net, padded so that the output has the input's size."""

    def __init__(self, channels: int, outputs: int, preset: Preset, *, normalise: bool) -> None:
        super().__init__()
        norm = instance_norm if normalise else nn.Identity

        def twice(a: int, b: int) -> nn.Module:
            layers = [(nn.Conv2d(n, b, 3, padding=1), norm(b), nn.ReLU(inplace=True)) for n in (a, b)]
            return nn.Sequential(*layers[0], *layers[1])

        widths = [preset.ngf << level for level in range(preset.levels + 1)]
        self.down = nn.ModuleList(twice(a, b) for a, b in pairwise([channels, *widths]))
        self.up = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, stride=2) for a, b in pairwise(widths[::-1]))
        self.merge = nn.ModuleList(twice(a, b) for a, b in pairwise(widths[::-1]))
        self.last = nn.Conv2d(preset.ngf, outputs, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = [self.down[0](2 * x - 1)]
        for down in self.down[1:]:
            skips.append(down(functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([up(x), skips.pop()], dim=1))
        return self.last(x)


class Painter(Translator):
    """The depth-aware generator."""

    def __init__(self, preset: Preset, *, uses_depth: bool = True) -> None:
        super().__init__()
        self.uses_depth, self.shifts = uses_depth, preset.shifts
        self.unet = UNet(9 if uses_depth else 3, 4 if preset.shifts else 3, preset, normalise=True)
        if preset.shifts:  # Start as a copy of the left eye.
            for weight in self.unet.last.parameters():
                nn.init.zeros_(weight)

    def forward(self, nine: torch.Tensor) -> torch.Tensor:
        out = self.unet(self.seen(nine)).float()
        if not self.shifts:
            return out.sigmoid()
        return shifted(nine[:, :3], 0.025 * nine.shape[3] * out[:, 3:]) + 0.05 * out[:, :3]


def patch_critic(channels: int, preset: Preset) -> nn.Sequential:
    """Isola et al.'s PatchGAN with three halving layers, so that each of its outputs sees 70 x 70 pixels."""
    widths = [preset.ndf << level for level in range(4)]
    layers = [nn.Conv2d(channels, widths[0], 4, 2, 1), nn.LeakyReLU(0.2)]
    for (a, b), stride in zip(pairwise(widths), (2, 2, 1), strict=True):
        layers += [nn.Conv2d(a, b, 4, stride, 1), instance_norm(b), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(widths[-1], 1, 4, 1, 1))
