"""What the detector is trained to do."""

import numpy as np
import torch
from torch.nn import functional

from stereolint.core.categories import FAMILIES, FAMILY
from stereolint.detect.features import channels_for
from stereolint.detect.thresholds import LOCAL_CATEGORIES
from stereolint.training.detector.examples import MOST_FAULTS
from stereolint.training.detector.shards import Batch

FALSE_ALARM_COST = 2.0
"""How many misses one false alarm is worth."""
CLEAN_EXTENT_WEIGHT = 60
"""Clean cells are averaged over the eye and faulty ones over their fault. More makes the boxes tighter."""
UNSEEN_SHARE = 0.03
"""The share of faults that are taken to be invisible, so that they do not teach the network to guess."""
RARE_FORM_WEIGHT = 4.0
"""Most faults are plain things, so each of the other forms counts this much more."""
REMEMBERED_LOGIT = 8.0
"""In tuning, what the earlier network found must stay as sure as it was, up to this logit."""
_LEFT_OUT = 100
"""Taken off a logit to keep it out of a soft maximum."""
_FAMILY_NUMBERS = [list(FAMILIES).index(FAMILY[name]) for name in LOCAL_CATEGORIES]


Outputs = tuple[torch.Tensor, ...]


def augment(batch: Batch, rng: np.random.Generator) -> Batch:
    """Turn the first half of the batch upside down, roll its rows and shuffle its colours.

    That half then teaches only local faults, since a view fault is judged by how a real view looks.
    """
    half = len(batch["view"]) // 2
    batch["planes"][:half] = batch["planes"][:half, :, channels_for(rng.permutation(3).tolist())]
    roll = int(rng.integers(-2, 3))
    for name, rows_a_step in (("planes", 4), ("faults", 2), ("columns", 1)):
        batch[name][:half] = batch[name][:half].flip(-2).roll(roll * rows_a_step, -2)
    return batch


def losses(outputs: Outputs, batch: Batch, earlier: Outputs | None = None) -> Batch:
    """The parts of the loss, for a batch that `augment` made. `earlier` is what the network said before tuning."""
    heat, evidence, names, forms = (outputs[index].float().unflatten(0, (-1, 2)) for index in (0, 1, 2, 4))
    faults, half = batch["faults"], len(batch["view"]) // 2
    numbers = torch.arange(1, MOST_FAULTS + 1, device=faults.device)
    inside = (faults[:, None] == numbers[:, None, None, None]).float()  # example, fault, eye, row, column
    clean = (faults == 0).float()
    # Every fault counts alike, however small.
    present = inside.amax((2, 3, 4))
    share = present / present.sum().clamp(min=1)

    missed = (inside * functional.softplus(-heat)[:, None]).sum((2, 3, 4)) / (inside.sum((2, 3, 4)) + 4)
    extent = (missed * share).sum() + CLEAN_EXTENT_WEIGHT * (clean * functional.softplus(heat)).mean()

    # The other outputs have half the resolution. There a cell is clean only if all around it is.
    inside, clean = functional.max_pool3d(inside, (1, 2, 2)), -functional.max_pool2d(-clean, 4, 2, 1)
    # A fault is named where the network itself sees it most.
    weights = inside * functional.max_pool2d(heat.detach(), 2).sigmoid()[:, None]
    weights = weights / (weights.sum((2, 3, 4), keepdim=True) + 0.2)
    named, seen = (torch.einsum("bfeyx,becyx->bfec", weights, logits) for logits in (names, forms))
    described = functional.cross_entropy(seen.sum(2).transpose(1, 2), batch["forms"], reduction="none")
    described = described * torch.where(batch["forms"] > 0, RARE_FORM_WEIGHT, 1)
    found = _found(evidence, inside)
    view, truth = outputs[3].float()[half:], batch["view"][half:]  # `augment` has spoilt the first half's views
    parts = {
        "extent": 0.5 * extent,
        "found": (_missed(found) * share).sum(),
        "false": FALSE_ALARM_COST * functional.softplus(_strongest(evidence, clean, 1)).mean(),
        "naming": 0.6 * (_misnamed(named, batch) * share).sum(),
        "forms": 0.25 * (described * share).sum(),
        "view": _wrong_view(view, truth),
    }
    if earlier:
        found_before = _found(earlier[1].float().unflatten(0, (-1, 2)), inside)
        view_forgotten = _forgotten(view, earlier[3].float()[half:]) * truth
        parts["forgotten"] = 0.2 * ((_forgotten(found, found_before) * share).sum() + view_forgotten.sum(1).mean())
    return parts


def _forgotten(logits: torch.Tensor, earlier: torch.Tensor) -> torch.Tensor:
    return (earlier.clamp(max=REMEMBERED_LOGIT) - logits).relu() * (earlier > 0)


def _strongest(evidence: torch.Tensor, where: torch.Tensor, first_axis: int) -> torch.Tensor:
    """A verdict rests on the strongest place, so that is what is trained: in each fault, and in all that is clean."""
    return (evidence - _LEFT_OUT * (1 - where)).flatten(first_axis).logsumexp(first_axis)


def _found(evidence: torch.Tensor, inside: torch.Tensor) -> torch.Tensor:
    """The logit of each fault. A soft maximum grows with the area, and half of that growth is taken back."""
    return _strongest(evidence[:, None], inside, 2) - 0.5 * inside.sum((2, 3, 4)).clamp(min=1).log()


def _missed(strongest: torch.Tensor) -> torch.Tensor:
    found = UNSEEN_SHARE + (1 - UNSEEN_SHARE) * strongest.sigmoid()
    return -found.log() + 0.05 * functional.softplus(-strongest)


def _misnamed(named: torch.Tensor, batch: Batch) -> torch.Tensor:
    """For each fault: its category, its family, and for a missing thing the eye that holds it."""
    categories = batch["categories"][..., None]
    logs = named[..., :-1].sum(2).log_softmax(-1)
    family = torch.tensor(_FAMILY_NUMBERS).to(logs.device, non_blocking=True)
    in_family = (logs - _LEFT_OUT * (family[categories] != family)).logsumexp(2)
    holder = functional.cross_entropy(named[..., -1].transpose(1, 2), batch["holders"], reduction="none")
    return holder * (batch["categories"] < len(FAMILIES["presence"])) - logs.gather(2, categories)[..., 0] - in_family


def _wrong_view(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    wrong = truth * functional.softplus(-logits) + FALSE_ALARM_COST * (1 - truth) * functional.softplus(logits)
    return wrong.sum(1).mean()
