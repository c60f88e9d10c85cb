"""Faults planted in a driven app, and found again from its twin."""

import cv2
import numpy as np
import pytest
from planted import texture
from stand_ins.app import CRATE_M, SIGN_M, Panels

import stereolint
from stereolint.capture import drive
from stereolint.core.displays import HEADSETS
from stereolint.detect.twin import naming
from stereolint.detect.twin.frames import twin_cameras
from stereolint.detect.twin.pixels.comparing import differing
from stereolint.detect.twin.pixels.homographies import shift
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.pixels.patches import Patch
from stereolint.detect.twin.pixels.sifting import sifted
from stereolint.detect.twin.stereo_content import StereoContent
from stereolint.triage.settings import Settings

WIDTH_PX = 192


@pytest.fixture
def take(tmp_path):
    def take(switches, *, standing_m=None, **options):
        options = {"eye_width": WIDTH_PX, "settings": Settings(), "overwrite": True} | options
        with drive(Panels(switches), tmp_path, **options) as player:
            if standing_m is not None:
                player.move_to(standing_m)
                player.look_at(CRATE_M)
            return player.take()

    return take


@pytest.mark.parametrize(
    "switches",
    ["", "photo", "panorama", "stereo-panorama", "glow", "vignette", "grain", "taa", "spinning", "clouds", "tunnel"],
)
def test_what_is_harmless_passes_on_the_twins_word(take, switches):
    result = take(switches)
    assert (result.verdict, result.summary) == ("ok", None)


@pytest.mark.parametrize(
    ("switches", "categories", "basis", "said"),
    [
        ("missing", "object_omission", "twin", "the right eye lacks"),
        ("moved", "object_position", "twin", "another place"),
        ("words", "material_texture", "twin", "another pattern"),
        ("tint", "material_texture", "twin", "another colour"),
        ("ray", "object_omission", "twin", "The left eye shows"),
        ("culling", "object_omission", "twin", "outer edge, the right eye"),
        ("visor", "object_position", "twin", "same pixels"),
        ("bleed", "post_processing", "twin", "seam"),
        ("ghost", "post_processing", "twin", "other's camera"),
        ("black", "monocular_blindness", "twin", "right eye is black"),
        ("copied", "no_stereo", "twin", "same picture"),
        ("flat", "no_stereo", "cameras", "Near things"),
        ("flat-crate", "no_stereo", "cameras", "A near thing"),
        ("swapped", "swapped_eyes", "cameras", "inside out"),
        ("stereo-panorama wrong-halves", "swapped_eyes", "cameras", "panorama"),
        ("near-sky", "object_position", "cameras", "as if it were 2."),
        ("late", "temporal_lag", "cameras", "right eye"),
    ],
)
def test_a_fault_is_one_finding(take, switches, categories, basis, said):
    (finding,) = take(switches, eye_width=256).findings
    assert (finding.category, finding.basis) == (categories, basis)
    assert said in finding.message


@pytest.mark.parametrize(
    ("switches", "categories"),
    [
        ("higher missing", {"view_misalignment", "object_omission"}),
        ("higher swapped", {"view_misalignment", "swapped_eyes"}),
        ("darker missing", {"post_processing", "object_omission"}),
        ("exchanged words", {"swapped_eyes", "material_texture"}),
        ("late swapped", {"temporal_lag", "swapped_eyes"}),
        ("flat tint", {"no_stereo", "material_texture"}),
        ("photo missing", {"object_omission"}),
        ("tunnel missing", {"object_omission"}),
        ("glow missing", {"object_omission"}),
    ],
)
def test_one_fault_does_not_hide_another(take, switches, categories):
    assert {finding.category for finding in take(switches).findings} == categories


@pytest.mark.parametrize(
    ("switches", "categories"),
    [("at-nose", []), ("at-nose tint", ["material_texture"]), ("at-nose nudged", ["object_position"])],
)
def test_a_thing_at_the_nose_has_parallax_in_the_twin_and_is_no_fault(take, switches, categories):
    result = take(switches, eye_width=512)
    assert ([each.category for each in result.findings], result.captured.judged_by) == (categories, "twin")


def test_a_large_eye_is_measured_like_a_small_one(take):
    assert {each.category for each in take("late swapped", eye_width=430).findings} == {"temporal_lag", "swapped_eyes"}


def test_a_fault_of_a_whole_eye_is_measured(take):
    sizes = {finding.quantity: finding.size for finding in take("higher darker").findings}
    headset = HEADSETS["quest3"]
    expected = {"vertical_shift": 0.1 / (headset.top - headset.bottom), "brightness_change": -0.25}
    assert sizes == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("switches", ["edge", "skewed named"])
def test_a_thing_at_the_edge_of_the_overlap_is_taken_for_no_stereo_photo_and_no_effect(take, switches):
    assert [finding.category for finding in take(switches).findings] == ["object_omission"]


@pytest.mark.parametrize(("width_px", "left_edge"), [(256, 0.5), (512, 0.5), (512, 0.85)])
def test_a_moved_thing_with_a_soft_outline_is_no_stereo_photo_even_half_in_view(width_px, left_edge):
    paint, wall = (cv2.resize(texture(256, 256, seed), (1024, 1024)) for seed in (1, 2))

    def eye(moved_px):
        cover = np.zeros((1024, 1024), np.float32)
        cover[400:650, round(1024 * left_edge) + moved_px :][:, :200] = 1
        cover = cv2.blur(cover, (31, 31))[..., None]
        scene = cover * np.roll(paint // 2, moved_px, axis=1) + (1 - cover) * (wall // 4 + 90)
        return cv2.resize(np.uint8(scene), (width_px, width_px), interpolation=cv2.INTER_AREA)

    assert len(StereoContent(Overlay((eye(0), eye(24)), shift(0))).faults()) == 1


@pytest.mark.parametrize("smaller_px", [28, 32, 36])
def test_a_thing_that_is_smaller_in_one_eye_is_no_stereo_photo(smaller_px):
    paint = cv2.resize(texture(64, 64, 1), (384, 384))[:64, :64] // 2

    def eye(side_px):
        wall, span = texture(384, 384, 2) // 8 + 150, np.s_[200 - side_px // 2 : 200 + side_px // 2]
        wall[span, span] = cv2.resize(paint, (side_px, side_px), interpolation=cv2.INTER_AREA)
        return wall

    assert len(StereoContent(Overlay((eye(40), eye(smaller_px)), shift(0))).faults()) == 1


@pytest.mark.parametrize(("spread_px", "category"), [(0, "object_omission"), (60, "particle_effect")])
def test_dashes_in_a_row_are_a_line_and_no_particles(spread_px, category):
    left, right = np.zeros((2, 256, 256, 3), np.uint8)
    for at in range(12):
        left[50 + 9 * at :, 50 + 9 * at + spread_px * (at % 2) :][:3, :3] = 255
    assert naming.name(left, right, Patch(left[..., 0] > 0), holder=0)[0] == category


def test_behind_a_black_eye_nothing_was_judged(take):
    assert take("black").findings[0].unjudged


@pytest.mark.parametrize("display", ["index", "pico4"])
def test_canted_and_symmetric_headsets_have_twins_too(take, display):
    assert take("", display=display).ok
    assert [finding.category for finding in take("ghost", display=display).findings] == ["post_processing"]


@pytest.mark.parametrize("depth", ["", "depth"])
@pytest.mark.parametrize("seed", range(2))
def test_the_place_is_the_same_from_anywhere(take, depth, seed):
    standing_m = np.random.default_rng(seed).uniform((-1, 1.3, -0.7), (1, 1.8, 0.5))
    (finding,) = take(f"missing named {depth}", standing_m=standing_m).findings
    assert finding.place_m == pytest.approx(CRATE_M, abs=0.2)
    assert finding.radius_m == pytest.approx(0.35, abs=0.12)
    assert finding.culprit.name == "Crate"


def test_the_box_is_where_the_pair_shows_the_thing(take):
    result = take("tint")
    (finding,), pair = result.findings, stereolint.media.read_pair(result.source)
    assert finding.place_m == pytest.approx(SIGN_M, abs=0.3)
    for eye, (x, y, width, height) in finding.boxes.items():
        rows, columns = np.nonzero(getattr(pair, eye)[..., 0] == 240)
        found = x % WIDTH_PX, y, x % WIDTH_PX + width, y + height
        assert found == pytest.approx((columns.min(), rows.min(), columns.max(), rows.max()), abs=3)


@pytest.mark.parametrize(("switches", "why"), [("fragile", "draws something else"), ("own-eyes", "its cameras")])
def test_an_app_that_misbehaves_under_the_twin_is_judged_by_the_picture(take, switches, why):
    result = take(f"{switches} darker")
    assert why in result.summary
    assert {finding.basis for finding in result.findings} == {"picture"}


@pytest.mark.parametrize("switches", ["missing-apart", "own-eyes missing"])
def test_a_fault_that_the_twin_cannot_show_is_left_to_the_picture(take, switches):
    result = take(switches)
    assert (result.verdict, result.captured.judged_by) == ("fault", "picture")


@pytest.mark.parametrize("headset", HEADSETS.values(), ids=HEADSETS)
@pytest.mark.parametrize("width_px", [128, 333, 2064])
def test_the_twins_eyes_are_a_whole_number_of_pixels_apart(headset, width_px):
    cameras, size = twin_cameras(headset, width_px), headset.eye_size(width_px)
    left, right = (camera.project(np.array([[3e6, 1e6, -1e7]]), size)[0] for camera in cameras)
    assert left - right == pytest.approx((round((left - right)[0]), 0), abs=1e-3)
    assert (left - right)[0] / width_px == pytest.approx(max(headset.offset, 0.08), abs=0.005)


def test_a_level_edge_may_fall_on_the_next_row_but_a_level_line_may_not_vanish():
    sky, lower_sky, lined = np.full((3, 60, 200, 3), 200, np.uint8)
    sky[30:] = lower_sky[31:] = lined[30:] = lined[15] = 90
    assert not differing(sky, lower_sky).any()
    assert differing(sky, lined)[15].all()


@pytest.mark.parametrize("share", [0, 0.001, 0.5], ids=["none", "few", "many"])
def test_sifting_gives_what_testing_the_whole_picture_gives(share):
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, 256, (2, 300, 200, 3), np.uint8)
    mask = rng.random((300, 200)) < share
    mask[[0, -1], :3] = mask[-3:, -1] = share > 0

    def is_brighter(one, other):
        return cv2.blur(one, (7, 7))[..., 1] > cv2.dilate(other, None)[..., 2] // 2 + 8

    assert np.array_equal(sifted(mask, is_brighter, first, second, reach_px=3), mask & is_brighter(first, second))


def test_comparing_within_a_patch_gives_the_same_there_and_nothing_far_away():
    first = texture(200, 200, 1)
    second = first.copy()
    second[20:40, 20:40] = second[150:170, 150:170] = 255, 0, 255
    whole, near = differing(first, second), np.zeros((200, 200), bool)
    near[10:50, 10:50] = True
    assert whole[20:40, 20:40].all()
    assert whole[150:170, 150:170].all()
    assert np.array_equal(differing(first, second, within=Patch(near)), whole & near)


@pytest.mark.parametrize("seed", range(5))
def test_dither_and_a_shift_of_under_a_pixel_are_no_difference(seed):
    rng = np.random.default_rng(seed)
    picture = rng.integers(10, 240, (12, 12, 3)).repeat(8, 0).repeat(8, 1)
    share = rng.random()
    shifted = picture * (1 - share) + np.roll(picture, 1, axis=1) * share + rng.integers(-3, 4, picture.shape)
    assert not differing(np.uint8(picture[:, 4:-4]), np.uint8(shifted[:, 4:-4])).any()
