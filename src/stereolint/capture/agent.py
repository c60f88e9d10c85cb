"""The agent: where to stand and what to look at next."""

from collections import deque
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from stereolint.capture.hands import hanging_hand, random_hand
from stereolint.capture.sight import FAR_M
from stereolint.capture.steps import Step
from stereolint.geometry.cameras import Pose

START = Pose((0.013, 1.6, 0.021), 0.4, -3.0)
"""Not quite round: with a vertex exactly in the eyes' plane, the software renderer smears its triangles."""
CANDIDATES, TURNS, AIMED = 24, 4, 12
"""The poses weighed for each step: anywhere within a stride, turning on the spot, and aimed at what was seen."""
SURVEY_VIEWS, SURVEY_EVERY = 5, 6
"""The first few views, and one in so many later, go by novelty alone. They find what has not been seen yet."""
WORTHWHILE = 0.5
"""The others must promise this share of what the best candidate does. Raising it keeps to the richest spot."""
FAR_WORTH = 0.2
"""A sky's detail counts for this much of a near thing's."""
FAR_FROM_M = FAR_M / 3
"""What was seen at `FAR_M` is known for sky by lying beyond this, wherever the agent has walked since."""
MIDDLE_TANGENT, VIEW_CELLS = 0.8, 6
"""What a view promises is counted out to this tangent from its middle, in a grid of so many cells each way."""
STRIDE_M, VEER_DEG = 1.0, 50
"""A step goes at most this far, and this far aside from the last gaze."""
RISE_M = (-0.4, 0.2)
"""How far the head may be below and above its first height."""
PITCH_DEG = (-45.0, -8.0, 25.0)
"""The lowest, the likeliest and the highest gaze. Most of what an app shows is near the horizon."""
PITCH_LIMITS_DEG = (-70.0, 70.0)
"""An aimed gaze may go this far."""
ROLL_SPREAD_DEG = 3
SECOND_LOOK, RETURN, AIM = (0.15, 6), (0.3, 20), (0, 20)
"""How many metres and degrees a pose may stray: from a finding's, from the last with a sight, and from a target."""
UNSEEN_M = 2.0
"""Standing this far from an earlier view is as new as turning 60° from it."""
CLEARANCE_M = 0.7
"""With a surface nearer than this the eyes see very different things, and one may be inside it."""
OBSTACLE_POINTS = 3
"""Fewer points than this may be false matches."""
REMEMBERED_VIEWS, REMEMBERED_POINTS = 40, 60
"""The agent knows its latest so many views, and aims at up to so many points of each."""
HAND_REACH_M = 0.25
"""What is this near a hand is taken for the controller, which is no obstacle."""
BLANKS_BEFORE_RETURN = 2
LONG_PRESS = range(4, 16)
"""The views through which the right trigger is held, since many apps start on "Hold trigger to continue"."""


class Agent:
    """Plans steps from a seed and from what it has seen. It knows nothing of the app."""

    def __init__(self, seed: int, *, start: Pose = START, roam_m: float = 3.0, buttons: bool = True) -> None:
        # Second looks have their own chance, so that what is found does not change the views in between.
        self._rng, self._second_rng = np.random.default_rng(seed).spawn(2)
        self._start = self._head = self._last_sight = start
        self._roam_m = roam_m
        self._buttons = buttons
        self._visited: list[np.ndarray] = []
        self._surfaces: deque[np.ndarray] = deque(maxlen=REMEMBERED_VIEWS)
        self._content: deque[np.ndarray] = deque(maxlen=REMEMBERED_VIEWS)
        self._blanks = 0

    def explore(self) -> Step:
        """The next step: first the view that the app starts with, and then the least familiar one that shows much."""
        if not self._visited:
            return Step(self._start, hanging_hand(self._start, -1), hanging_hand(self._start, 1))
        if self._blanks >= BLANKS_BEFORE_RETURN:
            # Most of a sparse scene is void, so new views alone might never find it again.
            return self._with_hands(_jitter(self._rng, self._last_sight, *RETURN))
        heads = [self._wander() for _ in range(CANDIDATES)]
        heads += [replace(head, position_m=self._head.position_m) for head in heads[:TURNS]]
        is_survey = len(self._visited) < SURVEY_VIEWS or len(self._visited) % SURVEY_EVERY == 0
        content_m = np.concatenate([np.zeros((0, 3)), *self._content])
        if is_survey or not len(content_m):
            heads = self._clearest(heads)
        else:
            heads = self._clearest(heads + [self._aimed(head, content_m) for head in heads[:AIMED]])
            amounts = [_amount_in_view(head, content_m) for head in heads]
            heads = [head for head, amount in zip(heads, amounts, strict=True) if amount >= WORTHWHILE * max(amounts)]
        return self._with_hands(self._least_familiar(heads))

    def look_again(self, step: Step) -> Step:
        """The same scene from nearby. The hands stay as they are, but for the sticks, which would move the player."""
        head = self._clearest([_jitter(self._second_rng, step.head, *SECOND_LOOK) for _ in range(CANDIDATES)])[0]
        return Step(head, replace(step.left, stick=(0.0, 0.0)), replace(step.right, stick=(0.0, 0.0)))

    def observe(self, step: Step, points_m: np.ndarray | None) -> None:
        """Learn what a step showed: points on what is in view, given from the head, or None if it showed nothing."""
        self._head = step.head
        self._visited.append(_view(step.head))
        self._blanks = self._blanks + 1 if points_m is None else 0
        if points_m is not None:
            self._last_sight = step.head
            points_m = step.head.to_room(points_m)
            for hand in (step.left, step.right):
                points_m = points_m[np.linalg.norm(points_m - hand.pose.position_m, axis=1) > HAND_REACH_M]
            self._surfaces.append(points_m[np.linalg.norm(points_m - step.head.position_m, axis=1) < FAR_FROM_M])
            self._content.append(points_m[:: 1 + len(points_m) // REMEMBERED_POINTS])

    def _wander(self) -> Pose:
        """A pose within a stride, towards where the last view showed the way."""
        rng = self._rng
        heading = Pose(self._head.position_m, self._head.yaw_deg + rng.uniform(-VEER_DEG, VEER_DEG))
        x, _, z = heading.to_room([0, 0, -rng.uniform(0, STRIDE_M)])
        # Held within the circle in which it may roam.
        centre_m = np.array(self._start.position_m[::2])
        away_m = (x, z) - centre_m
        x, z = centre_m + away_m * min(1, self._roam_m / max(np.hypot(*away_m), 1e-9))
        pitch_deg = rng.triangular(*PITCH_DEG)
        return Pose.rounded(
            (x, self._start.position_m[1] + rng.uniform(*RISE_M), z),
            rng.uniform(-180, 180),
            pitch_deg,
            rng.normal(0, ROLL_SPREAD_DEG),
        )

    def _aimed(self, head: Pose, content_m: np.ndarray) -> Pose:
        """From the same place, roughly at something that was seen."""
        aim = Pose.facing(head.position_m, self._rng.choice(content_m))
        return _jitter(self._rng, replace(aim, roll_deg=head.roll_deg), *AIM)

    def _clearest(self, heads: list[Pose]) -> list[Pose]:
        """The poses that keep clear of what has been seen or, failing that, the one that keeps furthest."""
        points_m = np.concatenate([np.zeros((0, 3)), *self._surfaces])
        in_reach = np.linalg.norm(points_m - self._head.position_m, axis=1) < 2 * STRIDE_M + CLEARANCE_M
        if in_reach.sum() < OBSTACLE_POINTS:
            return heads
        distances_m = _distances([head.position_m for head in heads], points_m[in_reach])
        rooms_m = np.partition(distances_m, OBSTACLE_POINTS - 1)[:, OBSTACLE_POINTS - 1].clip(max=CLEARANCE_M)
        return list(compress(heads, rooms_m == rooms_m.max()))

    def _least_familiar(self, heads: list[Pose]) -> Pose:
        return heads[_distances(list(map(_view, heads)), self._visited).min(axis=1).argmax()]

    def _with_hands(self, head: Pose) -> Step:
        left, right = (random_hand(self._rng, head, side, buttons=self._buttons) for side in (-1, 1))
        if self._buttons and len(self._visited) in LONG_PRESS:
            right = replace(right, buttons=("trigger",))
        return Step(head, left, right)


def _jitter(rng: np.random.Generator, head: Pose, shift_m: float, turn_deg: float) -> Pose:
    """A pose near another. A head moves and turns less up and down than sideways."""
    shift = rng.uniform(-1, 1, 3) * (shift_m, shift_m / 3, shift_m)
    yaw_deg, pitch_deg = rng.uniform(-1, 1, 2) * (turn_deg, turn_deg / 2) + (head.yaw_deg, head.pitch_deg)
    return Pose.rounded(head.position_m + shift, yaw_deg, np.clip(pitch_deg, *PITCH_LIMITS_DEG), head.roll_deg)


def _amount_in_view(head: Pose, content_m: np.ndarray) -> float:
    """How many cells of the middle of a view would show something that was seen before."""
    x, y, z = head.from_room(content_m).T
    inside = np.maximum(np.abs(x), np.abs(y)) < -z * MIDDLE_TANGENT
    column, row = ((each[inside] / -z[inside] / MIDDLE_TANGENT + 1) / 2 * VIEW_CELLS for each in (x, y))
    cells = np.zeros((VIEW_CELLS, VIEW_CELLS))
    np.maximum.at(cells, (row.astype(int), column.astype(int)), np.where(-z[inside] < FAR_FROM_M, 1, FAR_WORTH))
    return float(cells.sum())


def _distances(points: ArrayLike, others: ArrayLike) -> np.ndarray:
    """From each point to each of the others."""
    gaps = np.asarray(points)[:, None] - others
    return np.sqrt(np.einsum("...i,...i", gaps, gaps))


def _view(head: Pose) -> np.ndarray:
    """A view as a point, so that similar views lie close together."""
    return np.concatenate([np.divide(head.position_m, UNSEEN_M), head.rotation[:, 2]])
