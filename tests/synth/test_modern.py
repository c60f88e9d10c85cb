from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereolint import synth
from stereolint.synth.eye_view import EyeView
from stereolint.synth.faults.registry import MODERN_CAUSES
from stereolint.synth.scenery.meshes import Mesh, pose
from stereolint.synth.scenery.scene import Lighting, Passes, Scenery, Thing
from stereolint.synth.scenery.textures import Texture, paint
from stereolint.synth.takes import Take

pytestmark = pytest.mark.usefixtures("opengl")
RIG = synth.Rig().resized((200, 224))
FLOOR = Thing("scenery", Mesh("quad"), pose(size=30, pitch=-np.pi / 2), tint=np.full(3, 0.2))
LAMP = Thing("object", Mesh("box"), pose((0, 1, -3), 0.6), tint=np.array([0.0, 1, 0]), light=0.0)


def _take(*things, rig=RIG, **passes):
    """Things before a black sky, seen from a height of one metre."""
    sky = Thing("sky", Mesh("dome"), pose(size=8000), tint=np.zeros(3), light=0.0)
    none, sun = np.zeros(3), np.array([0.6, 0.8, 0])
    lighting = Lighting(none + 0.5, none + 2, sun, np.ones((3, 3)), np.zeros((3, 3)), 0, none, 0, Texture("white"))
    scene = Scenery((sky, *things), lighting, pose((0, 1, 0)), none, none[:2], Passes(**passes))
    return Take((EyeView(scene, rig, "left"), EyeView(scene, rig, "right")))


def _green_at(take, point):
    """How much greener than red the left eye is where it sees that point."""
    x, y, _, depth = take.views[0].camera @ (*point, 1)
    column, row = ((np.array([x, y]) / depth + 1) / 2 * RIG.size).astype(int)
    red, green, _ = take.pictures[0][row, column].astype(int)
    return green - red


def test_a_polished_floor_mirrors_a_lamp_where_its_image_lies():
    take = _take(replace(FLOOR, screen_mirror=0.5), LAMP, reflections=True)
    assert _green_at(take, (0, -1, -2.7)) == pytest.approx(127, abs=15)
    assert _green_at(take, (1, -1, -2.7)) == _green_at(take, (0, -2, -2.7)) == 0


def test_a_reflection_runs_out_when_its_lamp_leaves_the_screen():
    rig = replace(RIG, headset=replace(RIG.headset, top=-0.15))
    assert _green_at(_take(replace(FLOOR, screen_mirror=0.5), LAMP, rig=rig, reflections=True), (0, -1, -2.7)) == 0


def test_bloom_spreads_beyond_a_lamp():
    assert _green_at(_take(FLOOR, LAMP), (0, 1.45, -2.7)) == 0
    assert _green_at(_take(FLOOR, LAMP, bloom=2, bloom_reach=0.04), (0, 1.45, -2.7)) > 20


def test_glass_bends_what_lies_behind_it():
    glass = Thing("glass", Mesh("ball"), pose((0.25, 1, -1.5), 0.9), blend="alpha", alpha=0.05)
    straight, bent = (_take(LAMP, replace(glass, refraction=bend)).pictures[0][..., 1] > 128 for bend in (0, 0.2))
    assert bent.any()
    assert (straight ^ bent).sum() > straight.sum() / 2


@pytest.mark.parametrize("category", sorted(MODERN_CAUSES))
def test_each_modern_cause_plants_a_fault_in_a_scene_that_allows_it(category):
    sign = Thing("object", Mesh("quad"), pose((0, 1.8, -2), (2, 0.5, 1)), Texture("sign"), light=0.0)
    ray = Thing("ray", Mesh("box"), pose((0.2, -0.2, -1.5), (0.02, 0.02, 2)), light=0.0)
    held = Thing("held", Mesh("furniture"), pose((-0.25, -0.2, -0.5), 0.2), Texture("photo"))
    floor = replace(FLOOR, texture=Texture("pattern"), repeats_per_m=1, screen_mirror=0.5)
    take = _take(floor, LAMP, sign, ray, held, bloom=2, reflections=True)
    for cause in dict.fromkeys(MODERN_CAUSES[category]):
        planted = take.spoil(0, cause(take.views[0], np.random.default_rng(2)))
        assert planted.core.any(), planted.fault.cause
        assert np.array_equal(cv2.absdiff(planted.picture, take.pictures[0]).max(2) > 14, planted.mask)


@pytest.mark.parametrize("wording", ["other", "scrambled", "blank"])
@pytest.mark.parametrize("kind", ["sign", "menu"])
def test_another_wording_changes_the_ink_and_not_the_panel(kind, wording):
    for variant in range(5):
        changed = (paint(Texture(kind, variant)) != paint(Texture(kind, variant, wording))).any(2)
        assert 0 < changed.mean() < 0.5


def test_foveation_and_a_tunnel_leave_the_middle_alone():
    picture = np.random.default_rng(0).integers(1, 256, (224, 200, 3), np.uint8)
    foveated = replace(RIG, fovea=0.5).photograph("left", picture)
    tunnelled = replace(RIG, mask="tunnel").photograph("left", picture)
    for finished in (foveated, tunnelled):
        assert np.array_equal(finished[90:130, 80:120], picture[90:130, 80:120])
    assert (foveated[:4, :4] == picture[0, 0]).all()
    assert not tunnelled[:30].any()
