"""The trained networks as methods of `comfort` and `adjust`."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from stereolint import media
from stereolint.core.comfort import CameraMove
from stereolint.core.errors import UsageError
from stereolint.core.stamps import stamp
from stereolint.core.text import counted
from stereolint.geometry.dense.both_eyes import shrink
from stereolint.papers.vcarl.agent import load_policy, run_episode
from stereolint.papers.vcarl.environment import START_MM, TARGET, BaselineEnv
from stereolint.papers.vcarl.maps import perceptual_maps
from stereolint.papers.vcarl.network import load_network
from stereolint.retarget.goal import Plan
from stereolint.retarget.render import render
from stereolint.viewing.scene import Scene
from stereolint.weights import SHIPPED, weights_in

TRACE_WIDTH_PX = 480


@lru_cache(2)
def _remembered(load: Callable[[Path], Any], folder: Path, version: str) -> Any:
    return load(folder)


def _loaded(load: Callable[[Path], Any], scene: Scene) -> Any:
    """What `load` makes of the scene's model, which is read again only if it changes."""
    folder = scene.model or SHIPPED
    return _remembered(load, folder, stamp(weights_in(folder)))


def score(scene: Scene) -> float:
    network = _loaded(load_network, scene)
    return network.score(perceptual_maps(scene, network.preset, network.device))


def environment_for(scene: Scene) -> BaselineEnv:
    """An episode on this scene, from its own baseline."""
    network = _loaded(load_network, scene)
    return BaselineEnv(network, [perceptual_maps(scene, network.preset, network.device)])


def plan(scene: Scene, target: float) -> Plan:
    if target != TARGET:
        raise UsageError(f"the agent has learnt to reach a score of {TARGET:g}; for {target:g}, use --method solver")
    policy = _loaded(load_policy, scene)
    steps, ending = run_episode(environment_for(scene), policy)
    summary = (
        f"The agent took {counted(len(steps) - 1, 'step')} to a baseline of {steps[-1].baseline_mm} mm, which its "
        f"network scores {steps[-1].score:.2f}, and ended because {ending}."
    )
    pictures = _draw(scene.scored, steps) if scene.wants_pictures else []
    return Plan(steps[-1].baseline_mm / START_MM, trace=steps, summary=summary, pictures=pictures)


def _draw(scene: Scene, steps: list[CameraMove]) -> list[tuple[str, np.ndarray]]:
    """Each step's anaglyph, rendered small from the original pair."""
    zoom = min(1.0, TRACE_WIDTH_PX / scene.pair.size[0])
    left, right = (shrink(eye, zoom) for eye in scene.eyes)
    size = left.shape[1], left.shape[0]
    disparity = cv2.resize(scene.reduced.disparity[0], size, interpolation=cv2.INTER_NEAREST_EXACT)
    small = Scene(
        replace(scene.pair, left=left, right=right, deep=None),
        scene.display,
        disparity=disparity * size[0] / scene.reduced.size[0],
    )
    shift = -scene.profile.zone.offset
    pictures = []
    for number, step in enumerate(steps):
        action = f"Step {number}: camera {step.move_mm:+} mm" if number else "Input"
        picture = media.anaglyph(render(small, Plan(step.baseline_mm / START_MM, shift)), right)
        picture = cv2.resize(picture, None, fx=scene.pair.pixel_aspect, fy=1)
        pictures.append((f"{action}, baseline {step.baseline_mm} mm, score {step.score:.2f}", picture))
    return pictures
