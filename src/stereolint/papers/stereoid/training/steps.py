"""One training step for each kind of translator: Painter's WGAN, CycleGAN's cycle, and plain regression."""

from collections.abc import Callable
from functools import partial

import torch
from torch import nn
from torch.nn.functional import l1_loss, mse_loss
from torch.optim import Adam

from stereolint.papers.stereoid.baselines import CycleGenerator
from stereolint.papers.stereoid.painter import Translator, patch_critic
from stereolint.papers.stereoid.presets import Preset
from stereolint.training.loop import Run

Draw = Callable[[int], tuple[torch.Tensor, torch.Tensor]]
"""Gives so many random training crops: their nine channels, and their right eyes."""
Update = Callable[[Draw], None]
GAN_BETAS = (0.5, 0.999)


def weighted_mse(painted: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
    """Equations 3 and 4."""
    error = (real - painted).abs()
    return (error.detach().sigmoid() * error.square()).mean()


def gradient_penalty(
    critic: Callable[[torch.Tensor], torch.Tensor], real: torch.Tensor, painted: torch.Tensor
) -> torch.Tensor:
    """The last term of equation 1, without λ. `critic` gives one number a picture."""
    between = torch.lerp(real, painted, torch.rand(len(real), 1, 1, 1, device=real.device)).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (slope.flatten(1).norm(dim=1) - 1).square().mean()


def wasserstein(run: Run, painter: Translator, preset: Preset) -> Update:
    """Equations 1 to 6."""
    critic = patch_critic(12 if painter.uses_depth else 6, preset)
    for_painter = run.add("translator", painter, Adam(painter.parameters(), preset.learning_rate, GAN_BETAS))
    for_critic = run.add("critic", critic, Adam(critic.parameters(), preset.learning_rate, GAN_BETAS))

    def rate(nine: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        with run.autocast():
            return critic(2 * torch.cat([painter.seen(nine), right], dim=1) - 1).float().mean(dim=(1, 2, 3))

    def step(draw: Draw) -> None:
        for _ in range(preset.critic_steps):
            nine, real = draw(preset.critic_batch)
            with torch.no_grad(), run.autocast():
                painted = painter(nine)
            penalty = preset.gradient_penalty * gradient_penalty(partial(rate, nine), real, painted)
            run.descend(for_critic, (rate(nine, painted) - rate(nine, real)).mean() + penalty, label="critic")
        nine, real = draw(preset.batch)
        with run.autocast():
            painted = painter(nine)
        l1 = l1_loss(painted, real)
        loss = -rate(nine, painted).mean() + preset.alpha * l1 + preset.beta * weighted_mse(painted, real)
        run.descend(for_painter, loss)
        run.log(l1=l1.item())

    return step


def cycle(run: Run, rightward: Translator, preset: Preset) -> Update:
    """Zhu et al. 2017: unpaired eyes, least-squares critics, cycle weight 10, identity weight 5, a batch of one."""
    leftward = CycleGenerator(preset)
    generators = nn.ModuleList([rightward, leftward])
    critics = nn.ModuleList(patch_critic(3, preset) for _ in generators)
    rate = preset.learning_rate / 5  # Their 0.0002 where the paper's other networks have 0.001.
    for_generators = run.add("translator", generators, Adam(generators.parameters(), rate, GAN_BETAS))
    for_critics = run.add("critic", critics, Adam(critics.parameters(), rate, GAN_BETAS))

    def step(draw: Draw) -> None:
        left, right = draw(1)[0][:, :3], draw(1)[1]
        generator_losses, critic_losses = [], []
        with run.autocast():
            for there, back, critic, start, goal in (
                (rightward, leftward, critics[0], left, right),
                (leftward, rightward, critics[1], right, left),
            ):
                painted = there(start)
                fooled = (critic(painted).float() - 1).square().mean()
                generator_losses += [fooled, 10 * l1_loss(back(painted), start), 5 * l1_loss(there(goal), goal)]
                on_real, on_painted = critic(goal).float(), critic(painted.detach()).float()
                critic_losses += [(on_real - 1).square().mean() / 2, on_painted.square().mean() / 2]
        run.descend(for_generators, torch.stack(generator_losses).sum())
        run.descend(for_critics, torch.stack(critic_losses).sum(), label="critic")

    return step


def regression(
    run: Run, translator: Translator, preset: Preset, *, loss: Callable[..., torch.Tensor], pace: float = 1.0
) -> Update:
    """Descend `loss` between the painted and the real right eye, at `pace` times the preset's learning rate."""
    optimizer = run.add("translator", translator, Adam(translator.parameters(), pace * preset.learning_rate))

    def step(draw: Draw) -> None:
        nine, real = draw(preset.batch)
        with run.autocast():
            painted = translator(nine)
        run.descend(optimizer, loss(painted, real), clip=1.0)

    return step


UPDATES: dict[str, Callable[[Run, Translator, Preset], Update]] = {
    "autoencoder": partial(regression, loss=mse_loss),
    "unet": partial(regression, loss=l1_loss),
    "cyclegan": cycle,
    "deep3d": partial(regression, loss=l1_loss),
    "dibr": partial(regression, loss=l1_loss, pace=5),
    "painter-nd": wasserstein,
    "painter": wasserstein,
}
