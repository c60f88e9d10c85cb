"""One resumable training loop, on a CPU, a GPU, or several GPUs under `accelerate launch`.

run = Run(folder, "detector", options, steps=5000, recipe={"width": 16})   # seeds, so build networks after it
optimizer = run.add("net", net, torch.optim.Adam(net.parameters()))
for step in run:                                                            # resumes, saves, reports progress
    with run.autocast():
        loss = ...                                                          # draw batches from run.rng
    run.descend(optimizer, loss)
"""

import json
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import nn
from torch.optim import Optimizer

from stereolint.core.errors import StereolintError, UsageError
from stereolint.training.modelfile import Tensors, find_device, nested, open_weights, part, save_weights
from stereolint.training.options import Options

KIND = "training checkpoint"
WARM_UP = 0.03
"""The share of a run over which the learning rate rises."""


def accelerator_for(options: Options) -> Accelerator:
    """This process's device and its place among the processes, with mixed precision on CUDA."""
    device = find_device(options.device)
    if device.index is not None:
        raise UsageError("to train on a certain GPU, set CUDA_VISIBLE_DEVICES and give the device as cuda")
    if device.type == "cpu":
        return Accelerator(cpu=True, mixed_precision="no")
    return Accelerator(mixed_precision="bf16" if torch.cuda.is_bf16_supported(False) else "fp16")


class Run:
    """A training run that takes up where it was killed.

    Each step's randomness comes from the seed, the step and the process alone, so a run with a budget in steps ends
    with the same weights however often it was interrupted.
    """

    def __init__(
        self, folder: Path, name: str, options: Options, *, steps: int, recipe: Mapping[str, Any] | None = None
    ) -> None:
        """`steps` is the budget where `options` give none. A checkpoint of another `recipe` is refused."""
        self.accelerator = accelerator_for(options)
        self.device: torch.device = self.accelerator.device
        self.is_main: bool = self.accelerator.is_main_process
        self.name, self.options = name, options
        self.path = folder / f"{name}.checkpoint.safetensors"
        self.recipe = json.loads(json.dumps({**(recipe or {}), "seed": options.seed}))
        self.max_steps = options.steps or (math.inf if options.minutes else steps)
        self.max_seconds = 60 * options.minutes if options.minutes else math.inf
        self.step, self.seconds = 0, 0.0
        self.figures: dict[str, float] = {}
        """Running means of what was logged."""
        self.state: dict[str, Any] = {}
        """Whatever else the recipe wants back after a kill, as JSON."""
        self._modules = nn.ModuleDict()
        self._optimizers: dict[str, Optimizer] = {}
        self._best: Tensors = {}
        # Time that other programs take from a CPU is not counted, so equal budgets stay equal on a busy machine.
        self._clock = time.monotonic if self.device.type == "cuda" else time.thread_time
        self._seed(options.seed)

    @property
    def done(self) -> float:
        """The share of the budget that is spent."""
        return min(1.0, max(self.step / self.max_steps, self.seconds / self.max_seconds))

    def add(self, name: str, module: nn.Module, optimizer: Optimizer) -> Optimizer:
        """Move `module` to the device and keep both in checkpoints. Its learning rate warms up and then falls."""
        self._modules[name] = module.to(self.device)
        for group in optimizer.param_groups:
            group["peak_lr"] = group["lr"]
        self._optimizers[name] = self.accelerator.prepare_optimizer(optimizer)
        return self._optimizers[name]

    def draw(self, count: int, batch: int) -> np.ndarray:
        """This step's and this process's numbers below `count`. Each comes up once before any comes up again."""
        first = (self.step * self.accelerator.num_processes + self.accelerator.process_index) * batch
        passes, places = np.divmod(np.arange(first, first + batch), count)
        orders = {each: np.random.default_rng([self.options.seed, each]).permutation(count) for each in set(passes)}
        return np.array([orders[each][place] for each, place in zip(passes, places, strict=True)])

    def autocast(self) -> AbstractContextManager[None]:
        """Mixed precision on CUDA, and nothing on a CPU."""
        return self.accelerator.autocast()

    def descend(self, optimizer: Optimizer, loss: torch.Tensor, *, label: str = "loss", clip: float = 0.0) -> None:
        """Take one step down `loss`, averaged over all processes, with the gradient's norm held to `clip` if given."""
        optimizer.zero_grad()
        weights = [p for group in optimizer.param_groups for p in group["params"] if p.requires_grad]
        self.accelerator.backward(loss, inputs=weights)
        if self.accelerator.num_processes > 1:
            # DistributedDataParallel expects one forward pass for each backward one, which a GAN does not keep to.
            for weight in weights:
                if weight.grad is not None:
                    weight.grad.copy_(self.accelerator.reduce(weight.grad.contiguous(), "mean"))
        if clip:
            self.accelerator.unscale_gradients(optimizer)
            nn.utils.clip_grad_norm_(weights, clip)
        optimizer.step()
        self.log(**{label: loss.item()})

    def log(self, **figures: float) -> None:
        """Show figures beside the progress, smoothed over the last steps."""
        for label, value in figures.items():
            if not math.isfinite(value):
                raise StereolintError(f"training {self.name} diverged at step {self.step}: {label} is {value}")
            self.figures[label] = 0.95 * self.figures.get(label, value) + 0.05 * value

    def due(self, times: int) -> bool:
        """True once in each of `times` equal parts of the budget, but not in the first."""
        mark = int(self.done * times)
        is_due = mark > self.state.get(f"mark of {times}", 0)
        self.state[f"mark of {times}"] = mark
        return is_due

    def validate(self, error: float, *, patience: int) -> None:
        """Keep the weights with the lowest validation error, and stop after `patience` validations without a gain."""
        self.figures["validation"] = error = self._mean(error)
        if error < self.state.get("best", math.inf):
            self.state.update(best=error, stale=0)
            self._best = {name: tensor.cpu().clone() for name, tensor in self._modules.state_dict().items()}
        else:
            self.state["stale"] = self.state.get("stale", 0) + 1
        self.state["stopped_early"] = self.state["stale"] >= patience

    def restore_best(self) -> None:
        """Go back to the weights that validated best."""
        if self._best:
            self._modules.load_state_dict(self._best)

    def provenance(self) -> dict[str, Any]:
        """How the weights came about, for their metadata."""
        spent = {"steps": self.step, "minutes": round(self.seconds / 60, 2)}
        return {**self.recipe, **spent, "device": self.device.type, "processes": self.accelerator.num_processes}

    def __iter__(self) -> Iterator[int]:
        self._resume()
        saved_at = time.monotonic()
        while self.done < 1 and not self.state.get("stopped_early"):
            self._seed(self.options.seed, self.step + 1, self.accelerator.process_index)
            self._anneal()
            start = self._clock()
            yield self.step
            self.step += 1
            self.seconds += self._mean(self._clock() - start)
            if self.is_main:
                self.options.progress(self.name, self.done, self.figures)
            if time.monotonic() - saved_at >= self.options.checkpoint_s:
                self._save()
                saved_at = time.monotonic()
        self._save()

    def _mean(self, value: float) -> float:
        """The mean over the processes, which must all decide alike when to stop."""
        if self.accelerator.num_processes == 1:
            return value
        return self.accelerator.reduce(torch.tensor(value, device=self.device), "mean").item()

    def _seed(self, *keys: int) -> None:
        self.rng = np.random.default_rng(keys)
        torch.manual_seed(int(self.rng.integers(2**63)))

    def _anneal(self) -> None:
        warming = min(1.0, 0.1 + self.done / WARM_UP)
        cooling = 0.51 + 0.49 * math.cos(math.pi * self.done)  # from 1 to 0.02
        share = warming * cooling
        for optimizer in self._optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = share * group["peak_lr"]

    def _save(self) -> None:
        if not self.is_main:
            return
        tensors = nested("weights", self._modules.state_dict()) | nested("best", self._best)
        for name, optimizer in self._optimizers.items():
            for index, moments in optimizer.state_dict()["state"].items():
                tensors |= nested(f"optimizer/{name}/{index}", moments)
        info = {"recipe": self.recipe, "step": self.step, "seconds": self.seconds, "state": self.state}
        save_weights(self.path, KIND, tensors, info)

    def _resume(self) -> None:
        if not self.path.exists():
            return
        with open_weights(self.path, KIND) as (tensors, info):
            theirs = info["recipe"]
            if changed := sorted(key for key in {*theirs, *self.recipe} if theirs.get(key) != self.recipe.get(key)):
                raise UsageError(
                    f"{self.path} is from a run that differs in {', '.join(changed)}; "
                    "choose another folder, or delete that file to start again"
                )
            self._modules.load_state_dict(part("weights", tensors))
            self._best = part("best", tensors)
            for name, optimizer in self._optimizers.items():
                stored = part(f"optimizer/{name}", tensors)
                moments = {int(index): part(index, stored) for index in {key.split("/")[0] for key in stored}}
                optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
            self.step, self.seconds, self.state = info["step"], info["seconds"], info["state"]
