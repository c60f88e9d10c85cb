"""Training the small preset's depth head on synthetic scenes, whose depth is known."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.stats import spearmanr

from stereolint import media, synth
from stereolint.papers.backbones import as_batch
from stereolint.papers.stereoid.depth import FILE, KIND, SIZE, DepthHead, patch_features, resized
from stereolint.training.cache import Cache, tracked
from stereolint.training.loop import Run
from stereolint.training.modelfile import halved, save_weights
from stereolint.training.options import Options
from stereolint.weights import lasting_name

BATCH, STEPS = 16, 1500
RENDER_SIZE = (4 * SIZE[1], 4 * SIZE[0])
FIRST_SEED = 4_000_000


def _example(seed: int, backbone: str, device: torch.device, folder: Path) -> np.ndarray:
    """One record: a picture, its patch features, and how near each place is.

    The pair itself is kept in `folder`, where Painter can train on it without another render.
    """
    sample = synth.render(seed, rig=synth.random_rig(np.random.default_rng(seed), plain=True), size=RENDER_SIZE)
    media.save_capture(folder / f"{seed}.png", np.hstack(sample.clean.eyes))
    picture = as_batch(sample.clean.left[None], device)
    # In plain inverse depth, a hand before the camera would leave the rest of the scene flat.
    nearness = torch.from_numpy(sample.depth_m[0] ** -0.5)[None, None]
    maps = {
        "patches": patch_features(backbone, picture),
        "picture": resized(picture, SIZE),
        "truth": resized(nearness, SIZE),
    }
    arrays = {name: values[0].permute(1, 2, 0).cpu().numpy() for name, values in maps.items()}
    return np.array(tuple(arrays.values()), [(name, np.float16, array.shape) for name, array in arrays.items()])


def depth_loss(guess: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """MiDaS's loss (Ranftl et al. 2020): blind to scale and shift, with a term that sharpens edges."""

    def normalised(maps: torch.Tensor) -> torch.Tensor:
        centred = maps - maps.mean(dim=(2, 3), keepdim=True)
        return centred / (centred.abs().mean(dim=(2, 3), keepdim=True) + 1e-4)

    error = normalised(guess.float()) - normalised(truth)
    edges = [error[..., ::step, ::step].diff(dim=axis).abs().mean() for step in (1, 2, 4) for axis in (2, 3)]
    return error.abs().mean() + 0.5 * torch.stack(edges).sum()


def train_depth_head(folder: Path, scenes: int, backbone: str, options: Options) -> float:
    """Save a depth head in `folder`, and return its mean rank correlation on a twentieth of the scenes, held out."""
    backbone = lasting_name(backbone)
    run = Run(folder, "depth", options, steps=STEPS, recipe={"backbone": backbone, "scenes": scenes})
    cache = Cache(folder)
    files = [
        cache.file(partial(_example, seed, backbone, run.device, folder / "scenes"), "depth", seed, backbone)
        for seed in tracked("scenes", range(FIRST_SEED, FIRST_SEED + scenes), options)
    ]
    held = max(1, scenes // 20)
    head = DepthHead(np.load(files[0])["patches"].shape[2])
    optimizer = run.add("head", head, torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.05))

    def guess_and_truth(chosen: list[Path]) -> tuple[torch.Tensor, torch.Tensor]:
        records = np.stack([np.load(file) for file in chosen])
        patches, pictures, truth = (
            torch.from_numpy(records[name].copy()).to(run.device).float().permute(0, 3, 1, 2)
            for name in ("patches", "picture", "truth")
        )
        with run.autocast():
            return head(patches, pictures), truth

    for _ in run:
        chosen = [files[index] for index in run.rng.integers(held, scenes, size=BATCH)]
        run.descend(optimizer, depth_loss(*guess_and_truth(chosen)), clip=1.0)

    head.eval()
    with torch.no_grad():
        maps = [[m.float().cpu().numpy().ravel() for m in guess_and_truth([file])] for file in files[:held]]
    correlation = float(np.nanmean([spearmanr(*both).statistic for both in maps]))
    info = {"trained_on": "synthetic scenes from stereolint.synth", "rank_correlation": round(correlation, 3)}
    if run.is_main:
        save_weights(folder / FILE, KIND, halved(head), {**run.provenance(), "features": head.features, **info})
    return correlation
