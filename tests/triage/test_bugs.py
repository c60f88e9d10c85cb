from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from stereolint.core.captured import Captured
from stereolint.core.result import Culprit, Finding, Look, Result
from stereolint.triage.accepted import Accepted
from stereolint.triage.bugs import Bugs
from stereolint.triage.settings import Settings
from stereolint.triage.sightings import sightings_of
from stereolint.triage.verdict import triage

CRATE, LAMP = ((150, 90, 30), (1.0, 0.5, -2.0)), ((40, 60, 220), (1.6, 0.5, -2.0))
CATEGORIES = ("object_omission", "partial_object", "material_texture")


def view(rng, thing, app="garden", radius_m=0.25, culprit=None):
    """A thing that the right eye lacks, from some viewpoint: lit otherwise, before another background, named anyhow."""
    (colour, place_m), x, y = thing, *rng.integers(0, 450, 2).tolist()
    lit = tuple(round(channel * shade) for shade in [rng.uniform(0.7, 1.1)] for channel in colour)
    finding = Finding(
        str(rng.choice(CATEGORIES)),
        1.0,
        {"left": (x, y, 30, 30), "right": (x + 512, y, 30, 30)},
        f"Wording {x}.",
        look=Look(lit, tuple(rng.integers(0, 256, 3).tolist()), "left"),
        place=(x / 512, y / 512, 0.06, 0.06),
        place_m=tuple((place_m + rng.uniform(-0.08, 0.08, 3)).tolist()),
        radius_m=radius_m * rng.uniform(0.7, 1),
        culprit=culprit,
    )
    return Result(f"shots/{rng.integers(10**6)}.png", "fault", 1.0, [finding], captured=Captured(app=app))


def ids(results):
    return [result.findings[0].bug for result in Bugs(results).labelled(results)]


def accepting(results, tmp_path):
    sightings = [sighting for result in results for sighting in sightings_of(result)]
    Accepted(tmp_path / "accepted.json").with_bugs({"abc123": sightings}, "known").save()
    record = Accepted.load(tmp_path / "accepted.json")
    return lambda result: triage(result, Settings(), record)


@pytest.mark.parametrize("seed", range(10))
def test_neighbouring_bugs_and_other_apps_are_an_entry_each(seed):
    rng = np.random.default_rng(seed)
    planted = [(CRATE, "garden"), (LAMP, "garden"), (CRATE, "toon")] * 8
    found = ids([view(rng, *each) for each in planted])
    assert found == found[:3] * 8
    assert len(set(found)) == 3


@pytest.mark.parametrize("seed", range(10))
def test_an_accepted_bug_passes_from_other_viewpoints_and_nothing_else_does(seed, tmp_path):
    rng = np.random.default_rng(seed)
    judged = accepting([view(rng, CRATE) for _ in range(4)], tmp_path)
    assert all(judged(view(rng, CRATE)).ok for _ in range(20))
    assert not any(judged(view(rng, LAMP)).ok for _ in range(20))
    assert not judged(view(rng, CRATE, app="toon")).ok
    assert not judged(view(rng, (CRATE[0], (-3.0, 0.5, 1.0)))).ok
    grown = judged(view(rng, CRATE, radius_m=0.6))
    assert (grown.verdict, grown.findings[0].bug) == ("fault", "abc123")


def test_a_culprit_decides_wherever_it_is_and_however_it_looks(tmp_path):
    rng, globe = np.random.default_rng(0), Culprit("Globe")
    run = [view(rng, CRATE, culprit=globe), view(rng, CRATE), view(rng, CRATE, culprit=Culprit("Stand"))]
    run.append(view(rng, LAMP, culprit=globe))
    first, _, stand, last = ids(run)
    assert first == last != stand
    judged = accepting(run[:1], tmp_path)
    assert [judged(result).verdict for result in run] == ["ok", "ok", "fault", "ok"]
    assert not judged(view(rng, CRATE, culprit=replace(globe, only_in="left"))).ok


def test_a_black_eye_comes_before_a_speck_and_an_accepted_bug_that_is_not_seen_comes_last(tmp_path):
    rng = np.random.default_rng(0)
    accepting([view(rng, LAMP)], tmp_path)
    black = Finding("monocular_blindness", 0.9, {"left": (0, 0, 512, 512)}, "")
    run = [view(rng, CRATE), replace(view(rng, CRATE), findings=[black])]
    entries = Bugs(run, Accepted.load(Path(tmp_path, "accepted.json"))).entries
    assert [(bug.state, bug.worst.finding is black) for bug in entries] == [
        ("new", True),
        ("new", False),
        ("gone", False),
    ]
