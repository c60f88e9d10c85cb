"""Training the depth-adjusting agent with Stable-Baselines3's DQN."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import gymnasium
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from stereolint.core.errors import UsageError
from stereolint.core.files import atomic
from stereolint.papers.vcarl import network as comfort
from stereolint.papers.vcarl.agent import FILE, KIND, comfort_id, scaled
from stereolint.papers.vcarl.environment import DISCOUNT, BaselineEnv
from stereolint.papers.vcarl.maps import Maps
from stereolint.papers.vcarl.training.examples import Example
from stereolint.training.loop import Run
from stereolint.training.modelfile import halved, save_weights
from stereolint.training.options import Options
from stereolint.weights import SHIPPED

REPLAY, BATCH = 2000, 256
MOVES_A_STEP = 4


class _Scaling(BaseFeaturesExtractor):
    def __init__(self, space: gymnasium.spaces.Box) -> None:
        super().__init__(space, space.shape[0])

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return scaled(states)


class _OnDisk(Sequence[Maps]):
    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: int) -> Maps:  # type: ignore[override]
        return self._examples[index].load()[0]


def epsilon(done: float) -> float:
    """From 1 to 0.1 in steps of 0.1, over the first half of training."""
    return max(1, 10 - int(20 * done)) / 10


def provide_network(folder: Path, preset: str | None) -> comfort.ComfortNetwork:
    """The comfort network in `folder`, which gets a copy of the shipped one if it has none."""
    source = folder if (folder / comfort.FILE).exists() else SHIPPED
    network = comfort.load_network(source)
    if preset not in (None, network.preset.name):
        raise UsageError(f"{folder} has no {preset} comfort network; first run `train comfort --preset {preset}` there")
    if source != folder:
        with atomic(folder / comfort.FILE) as scratch:
            shutil.copyfile(source / comfort.FILE, scratch)
    return network


def train_agent(examples: Sequence[Example], folder: Path, options: Options) -> None:
    """Train an agent on the comfort network in `folder`, and save it beside that."""
    network = comfort.load_network(folder)
    preset = network.preset
    recipe = {"comfort": comfort_id(folder), "examples": len(examples)}
    run = Run(folder, "agent", options, steps=preset.q_steps, recipe=recipe)
    if run.accelerator.num_processes > 1:
        raise UsageError("the agent trains in one process; start it without `accelerate launch`")
    dqn = DQN(
        "MlpPolicy",
        BaselineEnv(network.to(run.device), _OnDisk(examples), practice=True),
        buffer_size=REPLAY,
        batch_size=BATCH,
        gamma=DISCOUNT,
        train_freq=MOVES_A_STEP,
        target_update_interval=400,
        policy_kwargs={"net_arch": list(preset.q_widths), "features_extractor_class": _Scaling},
        seed=options.seed,
        device=run.device,
    )
    dqn.set_logger(Logger(None, []))
    for layer in dqn.q_net.modules():
        if isinstance(layer, nn.Linear):
            nn.init.kaiming_normal_(layer.weight, a=2)
    dqn.q_net_target.load_state_dict(dqn.q_net.state_dict())
    optimizer = dqn.policy.optimizer
    optimizer.param_groups[0]["lr"] = preset.q_learning_rate
    run.add("policy", dqn.policy, optimizer)
    # The run owns the schedules, since it alone knows how far a resumed training has come.
    dqn.lr_schedule = lambda _: optimizer.param_groups[0]["lr"]
    dqn.exploration_schedule = lambda _: epsilon(run.done)
    # The replay memory is not kept in checkpoints, so it fills again before learning goes on.
    dqn.learning_starts = int(min(BATCH, run.max_steps - 1))
    for _ in run:
        dqn.learn(MOVES_A_STEP, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        run.log(loss=dqn.logger.name_to_value["train/loss"], epsilon=dqn.exploration_rate)
    save_weights(folder / FILE, KIND, halved(dqn.q_net.q_net), run.provenance())
