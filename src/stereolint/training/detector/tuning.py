"""Teaching a trained network more without making it forget."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

TUNING_RATE = 5e-3
"""As a share of each layer's typical weight, since folding leaves the layers at very different scales."""
NEW_LAYER_RATE = 3e-3
TUNING_KEPT = 0.9
"""How much of the tuning's change is kept. Less forgets less, and learns less (Wortsman et al., 2022)."""


@contextmanager
def tuning(network: nn.Module, *, new: nn.Module | None = None) -> Iterator[torch.optim.Optimizer]:
    """Yield a gentle optimizer for a folded network, and afterwards take back part of what it changed.

    The part `new` may be untrained, so it learns at the full rate and keeps all that it learns.
    """
    groups = [{"params": list(new.parameters()), "lr": NEW_LAYER_RATE}] if new else []
    before: dict[nn.Parameter, torch.Tensor] = {}
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear) and not (new and layer in new.modules()):
            groups.append({"params": list(layer.parameters()), "lr": TUNING_RATE * layer.weight.std().item()})
            before |= {weight: weight.detach().clone() for weight in layer.parameters()}
    yield torch.optim.Adam(groups, fused=True)
    for weight, earlier in before.items():
        weight.data.lerp_(earlier.to(weight.device), 1 - TUNING_KEPT)
