"""The agent in the app, as a source of shots."""

from collections import deque

from stereolint.capture.agent import Agent
from stereolint.capture.driving import AppSource, Setup
from stereolint.capture.review import Review
from stereolint.capture.shot import Shot, Shots
from stereolint.capture.sight import Sight
from stereolint.capture.steps import Step
from stereolint.capture.trail import Replay
from stereolint.capture.visit import Visit

SECOND_LOOKS = 2
SECOND_LOOKS_PER_FIRST = 0.5
"""So that a fault that shows everywhere does not use up the run in one corner."""
NEVER_DREW = "the app stopped drawing, or never began: both eyes were blank in {tries} views on end"


def explore(source: AppSource, setup: Setup, agent: Agent, frames: int) -> Shots:
    """Start the app, and explore it."""
    with source.start(setup) as app:
        yield from explore_from(Visit(app, source, setup), agent, frames, sparse=setup.sparse)


def explore_from(visit: Visit, agent: Agent, frames: int, *, sparse: bool) -> Shots:
    """`frames` shots, with second looks at those in which something was found. The last says how much was seen."""
    review, first_looks, second_looks = Review(), 0, 0
    wanted: deque[tuple[Step, str]] = deque()
    for number in range(1, frames + 1):
        if shot := _second_look(visit, wanted):
            second_looks += 1
        else:
            step, sight = _find_view(visit, agent, review)
            shot, first_looks = visit.shoot(sight), first_looks + 1
        result = yield shot if number < frames else _reviewed(shot, review, sparse)
        # What is accepted or ignored counts too, or accepting a bug would change the path.
        is_suspect = result and (result.findings or result.ignored) and not shot.links
        if result and is_suspect and second_looks < SECOND_LOOKS_PER_FIRST * first_looks:
            wanted.extend((agent.look_again(step), result.source) for _ in range(SECOND_LOOKS))


def _second_look(visit: Visit, wanted: deque[tuple[Step, str]]) -> Shot | None:
    while wanted:
        step, first = wanted.popleft()
        if not (sight := visit.look(step)).is_blank:
            return visit.shoot(sight, second_look_at=first)
    return None


def _find_view(visit: Visit, agent: Agent, review: Review) -> tuple[Step, Sight]:
    """The agent's next view that shows something. There is nothing to judge in the others."""

    def attempt() -> tuple[Step, Sight] | None:
        sight = visit.look(step := agent.explore())
        agent.observe(step, None if sight.is_blank else sight.points_m)
        review.add(step, sight)
        return None if sight.is_blank else (step, sight)

    return visit.wait_for(attempt, NEVER_DREW)


def _reviewed(shot: Shot, review: Review, sparse: bool) -> Shot:
    too_little = None if sparse else review.too_little()
    shot = shot.with_about(remarks=[review.summary()])
    return shot.spoilt(too_little) if too_little else shot


def replay(earlier: Replay, agent: Agent) -> Shots:
    """The earlier run's steps again, with a shot at each chosen one, and then shots from near the last of them."""
    with earlier.source.start(earlier.setup) as app:
        visit = Visit(app, earlier.source, earlier.setup)
        for number, (step, redraws) in enumerate(earlier.steps):
            if number in earlier.pictures:
                yield visit.shoot(visit.look(step), redraws=redraws, replay_of=str(earlier.pictures[number]))
            else:
                visit.pass_through(step, redraws)
        while True:
            yield visit.shoot(visit.look(agent.look_again(step)), second_look_at=str(earlier.pictures[number]))
