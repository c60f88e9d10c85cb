"""The VCA-RL paper's objective assessment, with the solver and two naive rivals beside the agent."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.stats import wilcoxon

from stereolint import media
from stereolint.core.displays import HEADSETS, SCREENS, Headset
from stereolint.core.errors import InputError, UsageError
from stereolint.core.files import write_text
from stereolint.core.text import counted
from stereolint.papers.markdown import table
from stereolint.papers.vcarl import methods
from stereolint.papers.vcarl.agent import load_policy, run_episode
from stereolint.papers.vcarl.environment import BASELINES_MM, ETA, MOVES_MM, START_MM, TARGET
from stereolint.papers.vcarl.training.comfort import agreement
from stereolint.retarget.goal import Plan
from stereolint.retarget.pipeline import plan_by_solver
from stereolint.retarget.render import render, stored_eyes
from stereolint.viewing.profile import LEVELS
from stereolint.viewing.scene import Scene
from stereolint.weights import SHIPPED

FIRST_SEED = 9_000_000
"""Far from every seed that training uses."""
EYE_SIZE = (384, 288)


class Outcome(NamedTuple):
    """A pair as the default `comfort` measures it, and what it took to get there."""

    score: float
    depth_deg: float
    steps: int = 0
    seconds: float = 0.0


class Trial(NamedTuple):
    name: str
    before: Outcome
    predicted: float
    reachable: bool
    """Whether any whole number of millimetres that the agent may choose gives a score within 3 ± 0.3."""
    after: dict[str, Outcome]


def synthetic_scene(number: int, model: Path | None) -> Scene:
    """A scene for a headset or a screen in turn, shot with anything from far too little depth to far too much."""
    from stereolint import synth

    rng, seed = np.random.default_rng(number), FIRST_SEED + number
    display = (HEADSETS["quest2"], SCREENS["tv"], HEADSETS["quest3"], SCREENS["monitor"])[number % 4]
    rig = synth.Rig(display if isinstance(display, Headset) else Headset.custom(60), supersample=1.5).resized(EYE_SIZE)
    probe = synth.render(seed, rig=rig)
    plane_px = 0.0 if isinstance(display, Headset) else float(np.quantile(probe.disparity[0], rng.uniform(0, 0.8)))
    strain = Scene(probe.clean, display, disparity=probe.disparity[0] - plane_px).profile.strain
    scale = float(np.exp(rng.uniform(np.log(0.35), np.log(3)))) / max(strain, 0.05)
    if plane_px:
        rig = replace(rig, headset=Headset.custom(60, offset=-scale * plane_px / EYE_SIZE[0])).resized(EYE_SIZE)
    pair = synth.render(seed, rig=rig, baseline_scale=scale).clean
    return Scene(replace(pair, source=f"synthetic {number}"), display, model=model)


def _by_agent(scene: Scene, rng: np.random.Generator) -> tuple[Plan, int]:
    plan = methods.plan(scene, TARGET)
    return plan, len(plan.trace or []) - 1


def _by_solver(scene: Scene, rng: np.random.Generator) -> tuple[Plan, int]:
    return plan_by_solver(scene, target=TARGET, converge=False), 1


def _at_random(scene: Scene, rng: np.random.Generator) -> tuple[Plan, int]:
    steps, _ = run_episode(methods.environment_for(scene), lambda _: rng.random(len(MOVES_MM)), may_revisit=True)
    return Plan(steps[-1].baseline_mm / START_MM), len(steps) - 1


def _by_shifting(scene: Scene, rng: np.random.Generator) -> tuple[Plan, int]:
    """The smallest sideways shift of the whole left eye that comes about as near the target as any."""
    shifts, depth = np.linspace(-0.2, 0.2, 401), scene.profile.brief
    misses = [abs(depth.score(1, shift) - TARGET) + abs(shift) for shift in shifts]
    return Plan(1.0, float(shifts[np.argmin(misses)])), 1


RIVALS: dict[str, Callable[[Scene, np.random.Generator], tuple[Plan, int]]] = {
    "Agent": _by_agent,
    "Solver": _by_solver,
    "Random policy": _at_random,
    "Horizontal shift": _by_shifting,
}


def _measure(scene: Scene) -> Outcome:
    far, near = np.interp((0.05, 0.95), LEVELS, scene.profile.depths_deg)
    return Outcome(scene.profile.score(), near - far)


def try_all(scene: Scene, rng: np.random.Generator) -> Trial:
    """Let each rival adjust the scene, write the result, and measure the written files afresh."""
    before, predicted, after = _measure(scene), methods.score(scene), {}
    for name, rival in RIVALS.items():
        start = time.process_time()
        plan, steps = rival(scene, rng)
        seconds = time.process_time() - start
        with TemporaryDirectory() as scratch:
            eyes = render(scene, plan), stored_eyes(scene.pair)[1]
            files = media.save_pair(Path(scratch, "pair.png"), scene.pair, *eyes, layout="two-files").paths
            written = Scene(media.read_pair(files[0], files[1]), scene.display)
        try:
            after[name] = _measure(written)._replace(steps=steps, seconds=seconds)
        except InputError:  # A result that can no longer be matched is as bad as can be.
            after[name] = Outcome(1.0, 0.0, steps, seconds)
    depth = scene.profile.brief
    reachable = any(abs(depth.score(mm / START_MM) - TARGET) < ETA for mm in BASELINES_MM)
    return Trial(scene.pair.source, before, predicted, reachable, after)


def _successes(trials: Sequence[Trial]) -> str:
    reachable = [trial for trial in trials if trial.reachable]
    groups = {
        "All reachable": reachable,
        "From below 2.7": [trial for trial in reachable if trial.before.score <= TARGET - ETA],
        "From above 3.3": [trial for trial in reachable if trial.before.score >= TARGET + ETA],
    }
    rows = []
    for name in RIVALS:
        hits = [[abs(trial.after[name].score - TARGET) < ETA for trial in group] for group in groups.values()]
        _, _, steps, seconds = np.mean([trial.after[name] for trial in trials], axis=0)
        shares = [f"{sum(own)} of {len(own)} ({np.mean(own):.0%})" if own else "none" for own in hits]
        rows.append([name, *shares, f"{steps:.1f}", f"{1000 * seconds:.2f}"])
    return table("Ending within 3 ± 0.3", ["Method", *groups, "Steps", "CPU ms to choose"], rows)


def _change(title: str, trials: Sequence[Trial]) -> str:
    before = np.array([trial.before[:2] for trial in trials])
    rows = [["Before", f"{before[:, 0].mean():.2f}", "", f"{before[:, 1].mean():.2f}", ""]]
    for name in RIVALS:
        after, cells = np.array([trial.after[name][:2] for trial in trials]), [name]
        for old, new in zip(before.T, after.T, strict=True):
            cells += [f"{new.mean():.2f}", f"{wilcoxon(old, new).pvalue:.2g}" if (old != new).any() else "1"]
        rows.append(cells)
    return table(f"{title} ({counted(len(trials), 'pair')})", ["Method", "Comfort", "p", "Depth, degrees", "p"], rows)


def _row(trial: Trial) -> list[str]:
    scores = trial.before.score, trial.predicted, *(outcome.score for outcome in trial.after.values())
    return [trial.name, "yes" if trial.reachable else "no", *(f"{score:.2f}" for score in scores)]


def write_report(scenes: Iterable[tuple[str, Callable[[], Scene]]], model: Path | None, folder: Path, seed: int) -> str:
    """Assess the named scenes, and write `assessment.md` in `folder`."""
    load_policy(model or SHIPPED)
    trials, left_out, rng = [], [], np.random.default_rng(seed)
    for name, make in scenes:
        try:
            trials.append(try_all(make(), rng))
        except InputError as error:
            left_out.append([name, error])
    if len(trials) < 2:
        causes = "".join(f"\n{name}: {why}" for name, why in left_out[:5])
        raise UsageError(f"the assessment takes at least 2 pairs that can be matched{causes}")
    ranked, tenth = sorted(trials, key=lambda trial: trial.before.score), max(1, round(len(trials) / 10))
    figures = agreement(*np.transpose([(trial.predicted, trial.before.score) for trial in trials]))
    summary = [
        f"# VCA-RL on {len(trials)} pairs\n",
        "Comfort is the default score of the written files. Depth is the span of vergence from the 5th to the 95th\n"
        "percentile of the picture. p is from Wilcoxon's signed-rank test against the pairs before.\n",
        table("The network against the default score", list(figures), [list(figures.values())]),
        _successes(trials),
        _change("The least comfortable tenth", ranked[:tenth]),
        _change("The most comfortable tenth", ranked[-tenth:]),
        *([table("Left out", ["Pair", "Reason"], left_out)] if left_out else []),
    ]
    details = table("Each pair", ["Pair", "Reachable", "Before", "Network", *RIVALS], map(_row, trials))
    write_text(folder / "assessment.md", ["\n".join([*summary, details])])
    return "\n".join(summary)
