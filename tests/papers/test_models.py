"""Loading models, our own and others', sound and damaged."""

import shutil
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch
from safetensors.torch import save_file

from stereolint.core.errors import UsageError
from stereolint.core.stamps import stamp
from stereolint.papers import stereoid
from stereolint.papers.backbones import standardised
from stereolint.papers.dino import Dino
from stereolint.papers.stereoid.depth import load_estimator
from stereolint.papers.stereoid.model import Model
from stereolint.training.modelfile import open_weights, save_weights
from stereolint.weights import SHIPPED

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("kind", "options"),
    [("Dinov2Model", {}), ("Dinov2ForImageClassification", {"use_swiglu_ffn": True, "qkv_bias": False})],
)
@torch.no_grad()
def test_dino_gives_the_chosen_layers_on_the_grid_of_patches(kind, options, tmp_path):
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "attn_implementation": "eager"}
    theirs = getattr(transformers, kind)(transformers.Dinov2Config(**sizes, **options)).eval()
    for weight in theirs.parameters():
        weight.normal_(std=0.3)
    theirs.save_pretrained(tmp_path)
    ours, pictures, theirs = Dino(str(tmp_path), CPU), torch.rand(2, 3, 42, 70), theirs.base_model
    out = theirs(standardised(pictures), output_hidden_states=True, output_attentions=True)
    tokens = torch.cat([theirs.layernorm(out.hidden_states[2]), out.last_hidden_state], dim=2)[:, 1:]
    torch.testing.assert_close(ours.features(pictures), tokens.mT.unflatten(2, (3, 5)))
    torch.testing.assert_close(ours.attention(pictures).flatten(1), out.attentions[-1][:, :, 0, 1:].mean(dim=1))


def test_another_network_is_not_taken_for_dino_or_for_a_depth_model(tiny_dino, tiny_dpt, tmp_path):
    with pytest.raises(UsageError, match="not a DINOv2 model"):
        Dino(str(tiny_dpt), CPU)
    mixed = shutil.copytree(tiny_dpt, tmp_path / "mixed")
    shutil.copy(tiny_dino / "model.safetensors", mixed)
    with pytest.raises(UsageError, match="those of another network"):
        load_estimator(str(mixed), CPU)


def test_a_download_that_failed_is_not_tried_again_for_each_picture(monkeypatch):
    download = Mock(side_effect=OSError("no network"))
    monkeypatch.setattr("stereolint.papers.backbones.hf_hub_download", download)
    for _ in range(5):
        with pytest.raises(UsageError, match="no network"):
            Dino("out/of-reach", CPU)
    assert download.call_count in (1, 2)


def test_judging_imports_no_library_that_only_training_needs():
    code = "import sys, stereolint.papers.stereoid.judge, stereolint.papers.vcarl.methods; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"torch", "transformers", "sklearn", "accelerate", "torch._dynamo"} & set(loaded) == {"torch"}


def poisoned(path):
    with open_weights(path, stereoid.KIND) as (tensors, info):
        next(iter(tensors.values())).fill_(torch.nan)
    save_weights(path, stereoid.KIND, tensors, info)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-99]), "damaged"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1"), "damaged"),
        (lambda path: save_file({"weight": torch.ones(1)}, path), "not a StereoID model"),
        (lambda path: shutil.copy(SHIPPED / "comfort.safetensors", path), "not a StereoID model"),
        (poisoned, "not finite"),
    ],
)
def test_a_spoilt_model_judges_nothing(command, captures, tmp_path, spoil, message):
    shutil.copyfile(SHIPPED / stereoid.FILE, tmp_path / stereoid.FILE)
    spoil(tmp_path / stereoid.FILE)
    status, said = command("check", captures / "0.png", "--method", "stereoid", "--model", tmp_path)
    assert status == 2
    assert message in said


def test_resuming_notices_a_depth_model_that_was_trained_again(tmp_path):
    model, depth = Model.load(SHIPPED, CPU), tmp_path / "depth"
    replace(model, preset=replace(model.preset, depth_model=str(depth))).save(tmp_path)
    ids = set()
    for size in (1, 2):
        save_weights(depth / "depth.safetensors", "depth head", {"weight": torch.ones(size)}, {})
        ids |= {
            stamp(stereoid.model_files(tmp_path)),
            stamp(stereoid.model_files(None, str(depth))),
            stamp(stereoid.model_files()),
        }
    assert len(ids) == 5
