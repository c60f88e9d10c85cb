"""The sizes and settings of VCA-RL's networks."""

from dataclasses import dataclass

from stereolint.weights import DINO, VGG16, VGG16_STAGES


@dataclass(frozen=True)
class Preset:
    """The defaults are the paper's, except where it gives none."""

    name: str = "paper"
    saliency_model: str = DINO
    map_height: int = 352
    map_width: int = 320
    """Five poolings make this the 11 x 10 of the paper's feature."""
    stages: tuple[tuple[int, ...], ...] = VGG16_STAGES
    imagenet_weights: str | None = VGG16
    pools_feature: bool = False
    """Whether the feature is each channel's mean and maximum, with quantiles of PAD, and not a grid."""
    saliency_floor: float = 0.0
    """The least that S_I can be. The higher it is, the less saliency blurs what PAD says of depth."""
    far_gain: float = 1.0
    """What depth behind the screen counts for in PAD, which has lost the sign, and where S_D halves it."""
    thins_plain: bool = False
    """Whether PAD keeps only one in 36 featureless pixels, which the default score hardly counts."""
    regressor_width: int = 256
    learning_rate: float = 1e-5
    batch: int = 16
    steps: int = 5000

    q_widths: tuple[int, ...] = (512, 256, 128)
    """Between the Q-network's four fully connected layers."""
    q_learning_rate: float = 1e-5
    q_steps: int = 20_000


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(),
        Preset(
            "small",
            map_height=88,
            map_width=80,
            stages=((8,), (16, 16)),
            imagenet_weights=None,
            pools_feature=True,
            saliency_floor=0.6,
            far_gain=2.0,
            thins_plain=True,
            regressor_width=128,
            learning_rate=2e-3,
            batch=32,
            q_widths=(64, 64, 64),
            q_learning_rate=1e-3,
            q_steps=4000,
        ),
    )
}
