"""A retraining or a change of geometry must not quietly cost accuracy. No detector was trained on these seeds."""

import numpy as np
import pytest

from stereolint import synth
from stereolint.core.categories import FAMILY
from stereolint.detect import judge
from stereolint.detect.thresholds import LOCAL_CATEGORIES
from stereolint.synth.samples import Sample
from stereolint.synth.takes import make_take

FIRST_SEED, SCENES = 900_000, 30


@pytest.mark.usefixtures("opengl")
def test_the_detector_keeps_its_accuracy_on_rendered_scenes():
    false_alarms, found, named = [], [], []
    for number in range(SCENES):
        rng = np.random.default_rng(FIRST_SEED + number)
        take = make_take(rng, rig=synth.random_rig(rng, plain=True), modern=number % 3 > 0)
        false_alarms.append(bool(judge(Sample(take).pair).findings))
        category = LOCAL_CATEGORIES[number % len(LOCAL_CATEGORIES)]
        if planted := take.plant(category, 1, rng):
            findings = judge(Sample(take, category, "right", planted).pair).findings
            found.append(bool(findings))
            named += [FAMILY[finding.category] == FAMILY[category] for finding in findings[:1]]
    assert len(found) >= 24
    assert sum(false_alarms) <= 2  # one scene has a thing that the near plane cuts, and one a refracting ball
    assert np.mean(found) >= 0.7
    assert np.mean(named) >= 0.6
