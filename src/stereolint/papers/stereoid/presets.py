"""The sizes and settings of StereoID's networks."""

from dataclasses import dataclass

SMALL_DEPTH = "small"
"""The name of the depth model that ships with stereolint."""
Weights = tuple[float, float, float]
"""α, β and γ of equation 10."""
EQUAL: Weights = (1.0, 1.0, 1.0)
TREES, CONTAMINATION = 110, 0.058
"""The forest's settings (section 4.3)."""


FILE, KIND = "stereoid.safetensors", "StereoID model"
"""The name of a trained model in its folder, and what its metadata calls it."""


@dataclass(frozen=True)
class Preset:
    """The defaults are the paper's (sections 3.2 and 4.3)."""

    name: str = "paper"
    depth_model: str = "Intel/dpt-beit-large-512"
    eye_width: int = 512
    eye_height: int = 576
    crop: int = 512
    ngf: int = 64
    """The generator's first number of features, which doubles at each level."""
    levels: int = 4
    ndf: int = 64
    batch: int = 64
    critic_batch: int = 64
    critic_steps: int = 5
    gradient_penalty: float = 10.0
    learning_rate: float = 1e-3
    alpha: float = 100.0
    beta: float = 100.0
    """The weights of L1 and of the weighted MSE in equation 5. The paper gives none, so these are pix2pix's."""
    steps: int = 31_250
    """The paper gives no number. This is 100 passes over its 20,000 screenshots."""
    max_training_pairs: int = 20_000
    removes_offset: bool = False
    """Whether the frustum offset and the lens masks are taken out before a translator sees the eyes."""
    shifts: bool = False
    """Whether Painter moves the left eye's pixels and retouches them, instead of painting each from nothing."""
    mirrors: bool = False
    """Whether training also sees each pair in a mirror, where the eyes trade places."""


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(),
        Preset(
            "small",
            depth_model=SMALL_DEPTH,
            eye_width=80,
            eye_height=88,
            crop=80,
            ngf=12,
            levels=3,
            ndf=8,
            batch=8,
            critic_batch=1,
            learning_rate=2e-3,
            alpha=1000.0,
            beta=1000.0,
            steps=2000,
            removes_offset=True,
            shifts=True,
            mirrors=True,
        ),
    )
}

TRANSLATORS = {
    "autoencoder": "Autoencoder",
    "unet": "U-Net",
    "cyclegan": "CycleGAN",
    "deep3d": "Deep3D",
    "dibr": "DIBR",
    "painter-nd": "Painter without depth",
    "painter": "Painter",
}
"""Each translator's title, in the order of the paper's tables."""
