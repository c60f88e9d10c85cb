"""Moving the left camera, as a Gymnasium environment."""

from collections.abc import Sequence
from typing import Any, Protocol

import gymnasium
import numpy as np

from stereolint.papers.vcarl.maps import Maps
from stereolint.viewing.solver import MAX_SCALE

MOVES_MM = (-7, -3, 3, 7, 0)
"""By action. Negative is leftward, which widens the baseline, and 0 is stop."""
STOP = MOVES_MM.index(0)
START_MM = 63
BASELINES_MM = range(1, int(MAX_SCALE * START_MM) + 1)
TARGET, ETA, DISCOUNT = 3.0, 0.3, 0.9
STEP_LIMIT = 40


class Observer(Protocol):
    """What the environment needs of a comfort network."""

    feature_size: int

    def state(self, maps: Maps) -> np.ndarray: ...


def reward(action: int, score: float, next_score: float) -> float:
    """R for a move, and R_stop for stopping."""
    if action == STOP:
        return ETA if abs(TARGET - score) < ETA else -ETA
    return float(np.sign(abs(TARGET - score) - abs(TARGET - next_score)))


class BaselineEnv(gymnasium.Env[np.ndarray, Any]):
    """Each episode adjusts one of `pairs`. A state always comes from the pair's own maps, so errors cannot pile up.

    With `practice`, episodes start from random baselines, and a move that does not help ends one. Otherwise the best
    policy would never stop: one step of 7 mm away costs 1, and the steps of 3 mm back earn 2.
    """

    def __init__(self, network: Observer, pairs: Sequence[Maps], *, practice: bool = False) -> None:
        self.network, self.pairs, self.practice = network, pairs, practice
        self.action_space = gymnasium.spaces.Discrete(len(MOVES_MM))
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (network.feature_size + 1,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._maps = self.pairs[int(self.np_random.integers(len(self.pairs)))]
        self._steps, self._shot_at_mm, start_mm = 0, float(START_MM), float(START_MM)
        if self.practice:
            self._shot_at_mm = float(np.exp(self.np_random.uniform(np.log(8), np.log(BASELINES_MM[-1]))))
            start_mm = self._shot_at_mm * self.np_random.lognormal(sigma=self.np_random.choice([0.3, 1.2]))
        self._go(round(start_mm))
        return self._state, self._info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        before = self._state[-1]
        if action != STOP:
            self._go(self._baseline_mm - MOVES_MM[action])
        self._steps += 1
        earned = reward(action, before, self._state[-1])
        ended = bool(action == STOP or (self.practice and earned <= 0))
        return self._state, earned, ended, self._steps >= STEP_LIMIT, self._info()

    def _go(self, baseline_mm: int) -> None:
        self._baseline_mm = min(max(baseline_mm, BASELINES_MM[0]), BASELINES_MM[-1])
        self._state = self.network.state(self._maps.at(self._baseline_mm / self._shot_at_mm))

    def _info(self) -> dict[str, Any]:
        return {"baseline_mm": self._baseline_mm, "score": float(self._state[-1])}
