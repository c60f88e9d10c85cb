"""Choosing the frames to judge. Most of a frame was judged a moment ago, and a fault that begins shows as a pop."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from stereolint.core.judgement import Judgement
from stereolint.core.pair import StereoPair
from stereolint.detect.video.moments import Moment
from stereolint.geometry.threads import map_ahead

STRIDE_FRAMES = 8
"""While nothing pops and nothing is found, one frame in so many is judged."""
_AHEAD_FRAMES = 6
"""So many frames can be watched in the time that it takes to judge one."""

_Turn = tuple[Moment, bool]
"""A moment, and whether it is to be judged now."""


def judged(
    moments: Iterable[Moment],
    judge: Callable[[StereoPair], Judgement],
    *,
    least: float,
    stride: int,
    threads: int | None,
) -> Iterator[Moment]:
    """Every moment, in order. Those passed over are judged after all if a neighbour has a finding of `least`."""

    def work(turn: _Turn) -> Moment:
        moment, is_due = turn
        return replace(moment, judgement=judge(moment.frame.pair)) if is_due else moment

    sampled = map_ahead(work, _sampled(moments, stride), threads=threads, least_ahead=min(stride, _AHEAD_FRAMES))
    return map_ahead(work, _around_findings(sampled, least), threads=threads)


def _sampled(moments: Iterable[Moment], stride: int) -> Iterator[_Turn]:
    unjudged = 0
    for moment in moments:
        unjudged += moment.is_new or unjudged > 0
        is_due = _is_sudden(moment) or unjudged >= (1 if moment.is_last else stride)
        unjudged = 0 if is_due else unjudged
        yield moment, is_due


def _is_sudden(moment: Moment) -> bool:
    if moment.motions and moment.pops:
        return moment.pops.is_notable or any(motion.is_cut for motion in moment.motions)
    return moment.is_new


def _around_findings(moments: Iterable[Moment], least: float) -> Iterator[_Turn]:
    """Holds back the frames that were passed over, until the next judgement says whether they matter."""
    held: list[Moment] = []
    showed_something = False
    for moment in moments:
        if moment.judgement:
            shows_something = any(finding.confidence >= least for finding in moment.judgement.findings)
            yield from ((passed, passed.is_new and (showed_something or shows_something)) for passed in held)
            held, showed_something = [], shows_something
            yield moment, False
        elif held or moment.is_new:
            held.append(moment)
        else:
            yield moment, False
