"""The five translators that the paper compares Painter with (section 4.4.1)."""

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from stereolint.papers.backbones import standardised, vgg
from stereolint.papers.stereoid.depth import resized
from stereolint.papers.stereoid.painter import Translator, UNet, instance_norm, shifted
from stereolint.papers.stereoid.presets import Preset
from stereolint.weights import VGG16, VGG16_STAGES


class _Residual(nn.Sequential):
    def __init__(self, width: int, *, normalise: bool) -> None:
        norm = instance_norm if normalise else nn.Identity
        first, second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        super().__init__(first, norm(width), nn.ReLU(), second, norm(width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + super().forward(x)


class Autoencoder(Translator):
    """Wickramasinghe et al. 2021: residual blocks down to a bottleneck and up again, with no skip across it."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        down: list[nn.Module] = []
        up: list[nn.Module] = []
        for level in range(preset.levels):
            a, b = preset.ngf << level, 2 * preset.ngf << level
            down += [nn.Conv2d(a, b, 4, 2, 1), nn.LeakyReLU(0.2), _Residual(b, normalise=False)]
            up = [_Residual(b, normalise=False), nn.ConvTranspose2d(b, a, 4, 2, 1), nn.LeakyReLU(0.2), *up]
        self.layers = nn.Sequential(nn.Conv2d(3, preset.ngf, 3, padding=1), *down, *up, nn.Conv2d(preset.ngf, 3, 1))

    def forward(self, nine: torch.Tensor) -> torch.Tensor:
        return self.layers(2 * self.seen(nine) - 1).float().sigmoid()


class PlainUNet(Translator):
    """Ronneberger et al. 2015, with colours where they have classes."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.unet = UNet(3, 3, preset, normalise=False)

    def forward(self, nine: torch.Tensor) -> torch.Tensor:
        return self.unet(self.seen(nine)).float().sigmoid()


class CycleGenerator(Translator):
    """The generator of Zhu et al. 2017: two halvings, residual blocks (nine for large pictures), two doublings."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        n = preset.ngf

        def normed(convolution: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
            return nn.Sequential(convolution, instance_norm(convolution.out_channels), nn.ReLU())

        self.layers = nn.Sequential(
            normed(nn.Conv2d(3, n, 7, padding=3, padding_mode="reflect")),
            normed(nn.Conv2d(n, 2 * n, 3, 2, 1)),
            normed(nn.Conv2d(2 * n, 4 * n, 3, 2, 1)),
            *(_Residual(4 * n, normalise=True) for _ in range(9 if preset.crop >= 256 else 3)),
            normed(nn.ConvTranspose2d(4 * n, 2 * n, 3, 2, 1, output_padding=1)),
            normed(nn.ConvTranspose2d(2 * n, n, 3, 2, 1, output_padding=1)),
            nn.Conv2d(n, 3, 7, padding=3, padding_mode="reflect"),
        )

    def forward(self, nine: torch.Tensor) -> torch.Tensor:
        return self.layers(2 * self.seen(nine) - 1).float().sigmoid()


class Deep3D(Translator):
    """Xie et al. 2016: each VGG stage votes on each pixel's disparity, and the votes blend shifted left eyes."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        stages = [[width * preset.ngf // 64 for width in stage] for stage in VGG16_STAGES[: preset.levels + 1]]
        self.stages, self.reach_px = stages, min(16, preset.eye_width // 16)
        self.features = vgg(stages)
        self.votes = nn.ModuleList(nn.Conv2d(stage[-1], 2 * self.reach_px + 1, 3, padding=1) for stage in stages)
        self.last = nn.Conv2d(2 * self.reach_px + 1, 2 * self.reach_px + 1, 3, padding=1)

    def start_from_imagenet(self) -> None:
        """Take VGG-16's weights, as Xie et al. do, if the network has its size."""
        if tuple(map(tuple, self.stages)) == VGG16_STAGES:
            self.features = vgg(self.stages, weights=VGG16)

    def forward(self, nine: torch.Tensor) -> torch.Tensor:
        left = self.seen(nine)
        x, pooled = standardised(left), []
        for layer in self.features:
            x = layer(x)
            if isinstance(layer, nn.MaxPool2d):
                pooled.append(x)
        votes = sum(resized(vote(x), pooled[0].shape[2:]) for vote, x in zip(self.votes, pooled, strict=True))
        chances = resized(self.last(votes).float(), left.shape[2:]).softmax(dim=1)
        copies = functional.pad(left, (self.reach_px, self.reach_px, 0, 0), "replicate").unfold(3, left.shape[3], 1)
        return (copies * chances.transpose(1, 2)[:, None]).sum(dim=3)


class Dibr(Translator):
    """Hachaj 2023: move each pixel by its monocular depth, and inpaint the holes by Telea's method.

    Hachaj's user sets the largest disparity. Here training finds it, and the disparity at the median depth.
    """

    uses_depth = True

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.tensor([0.1, 0.0]))

    def forward(self, nine: torch.Tensor) -> torch.Tensor:
        left, depth = nine[:, :3], nine[:, 3:4]
        gain_px, offset_px = 0.1 * self.shares * nine.shape[3]
        disparity_px = gain_px * (depth - depth.flatten(1).median(dim=1).values.view(-1, 1, 1, 1)) + offset_px
        if self.training:  # Inpainting has no gradient.
            return shifted(left, disparity_px)
        pictures = (255 * left).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        moved = map(_move_and_inpaint, pictures, disparity_px[:, 0].detach().cpu().numpy())
        return left.new_tensor(np.stack(list(moved))).permute(0, 3, 1, 2) / 255


def _move_and_inpaint(left: np.ndarray, disparity_px: np.ndarray) -> np.ndarray:
    xs, ys = np.meshgrid(np.arange(left.shape[1]), np.arange(left.shape[0]))
    landed = np.rint(xs - disparity_px).astype(int)
    inside = (landed >= 0) & (landed < left.shape[1])
    # Of the pixels that land on one place, the nearest is the one that came from furthest right.
    origin = np.full(xs.shape, -1)
    np.maximum.at(origin, (ys[inside], landed[inside]), xs[inside])
    return cv2.inpaint(left[ys, origin], (origin < 0).astype(np.uint8), 3, cv2.INPAINT_TELEA)
