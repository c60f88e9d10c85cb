"""Pictures that a headset has masked, distorted for its lenses, or turned for its panels."""

import cv2
import numpy as np
import pytest
from layers import scene
from planted import write_clip

import stereolint
from stereolint.core.displays import HEADSETS
from stereolint.core.errors import InputError
from stereolint.synth.rigs import Rig

SIZE = (400, 450)


def shot(name, distance_m, *, inward_px=0, **how):
    """A card before a sky. The lenses lie `inward_px` nearer to the nose than the frustum has them."""
    rig = Rig(HEADSETS[name], **how).resized(SIZE)
    sky_px, card_px = ((rig.headset.offset + rig.headset.focal * 0.063 / m) * SIZE[0] for m in (1e9, distance_m))
    eyes = zip(("left", "right"), scene(sky_px, card_px, size=SIZE), (inward_px, -inward_px), strict=True)
    return [cv2.warpAffine(rig.photograph(eye, rgb), np.array([[1.0, 0, x], [0, 1, 0]]), SIZE) for eye, rgb, x in eyes]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("quest2", {"barrel": 0.2}),
        ("pico4", {"barrel": 0.2, "inward_px": 8}),
        ("quest3", {"barrel": 0.15, "panel_deg": 21, "mask": "lens"}),
    ],
)
def test_a_lens_is_undone(name, how):
    comfort = stereolint.comfort(*shot(name, 0.4, **how), display=name)
    assert comfort.nearest_m == pytest.approx(0.4, rel=0.15)
    assert not comfort.divergent_share
    assert any("lens" in reason for reason in comfort.reasons)


@pytest.mark.parametrize("name", ["quest2", "quest3"])
def test_a_mask_alone_is_no_lens_and_its_outline_has_no_depth(name):
    comfort = stereolint.comfort(*shot(name, 1.0, mask="hidden-area"), display=name)
    assert comfort.nearest_m == pytest.approx(1.0, rel=0.05)
    assert not comfort.divergent_share
    assert not any("lens" in reason for reason in comfort.reasons)


def test_adjust_leaves_infinity_where_the_lenses_put_it():
    left, right = shot("pico4", 0.4, barrel=0.2, inward_px=8)
    adjusted, sky = stereolint.adjust(left, right, display="pico4", baseline_scale=0.5).left, np.s_[50:90, 120:280]
    assert cv2.phaseCorrelate(*(np.float32(eye[sky][..., 1]) for eye in (left, adjusted)))[0][0] == pytest.approx(
        0, abs=1
    )


def test_turned_panels_are_scored_in_a_video_too_but_never_adjusted(tmp_path):
    eyes = shot("quest3", 0.4, barrel=0.15, panel_deg=21, mask="lens")
    clip = write_clip(tmp_path / "panel.mp4", [np.hstack(eyes)] * 3)
    assert stereolint.comfort(clip, display="quest3", layout="sbs").nearest_m == pytest.approx(0.4, rel=0.15)
    for source in (eyes, [clip]):
        with pytest.raises(InputError, match="rotated 42°"):
            stereolint.adjust(*source, display="quest3", layout="sbs" if len(source) == 1 else "auto")
