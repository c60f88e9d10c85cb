"""Tiny models of the real classes, so that no test downloads one, and a way to run the command."""

import json

import numpy as np
import pytest
import torch
from planted import eyes

from stereolint import media
from stereolint.cli import main


@pytest.fixture(scope="session")
def tiny_dino(tmp_path_factory):
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("dino")
    Dinov2Model(Dinov2Config(hidden_size=16, num_hidden_layers=2, num_attention_heads=2)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_dpt(tmp_path_factory):
    """The class and backbone of Intel/dpt-beit-large-512."""
    from transformers import BeitConfig, DPTConfig, DPTForDepthEstimation

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("dpt")
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
    backbone = BeitConfig(**sizes, image_size=64, out_indices=[1, 2, 3, 4], reshape_hidden_states=False)
    config = DPTConfig(backbone_config=backbone, neck_hidden_sizes=[8] * 4, fusion_hidden_size=8, initializer_range=0.2)
    model = DPTForDepthEstimation(config)
    torch.nn.init.constant_(model.head.head[-2].weight, 0.1)  # Else the last ReLU may leave nothing.
    model.save_pretrained(folder)
    settings = {"size": {"height": 64, "width": 64}, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return folder


@pytest.fixture(scope="session")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cäptures")
    for seed in range(8):
        media.save_capture(folder / f"{seed}.png", np.hstack(eyes(disparity=2 + seed, seed=seed)))
    return folder


@pytest.fixture
def command(capsys):
    """Runs stereolint, and gives its exit status and all that it printed."""

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        return stop.value.code, "".join(capsys.readouterr())

    return run
