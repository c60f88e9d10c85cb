"""Where the networks' weights come from: this folder, a user's own, or Hugging Face. Imports nothing heavy."""

from pathlib import Path

SHIPPED = Path(__file__).parent
DINO = "facebook/dinov2-small"
VGG16 = "timm/vgg16.tv_in1k"
VGG16_STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
REVISIONS = {DINO: "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
"""What the shipped weights were trained on. Once a fixed revision is downloaded, the hub is not asked again."""


def lasting_name(name: str) -> str:
    """A model's name, or its folder in full, since a trained model remembers it and may be used from anywhere."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def weights_in(folder: Path) -> list[Path]:
    """The weights of a model that is given as a folder. A Hugging Face name has none."""
    return sorted(path for kind in ("*.onnx", "*.safetensors") for path in folder.glob(kind))
