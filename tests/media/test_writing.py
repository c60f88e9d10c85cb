import numpy as np
import pytest
from PIL import Image, ImageCms
from planted import distance, eyes

from stereolint import media
from stereolint.core.displays import HEADSETS
from stereolint.core.errors import OutputError, UsageError

LEFT, RIGHT = eyes()
NEW = eyes(seed=1)[0]
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("suffix", ["png", "jpg", "jps", "pns", "mpo", "webp", "bmp", "tif", "tga", "heic", "avif"])
def test_every_format_gives_back_the_eyes_in_order(tmp_path, suffix):
    (path,) = media.save_pair(tmp_path / f"out.{suffix}", media.read_pair(LEFT, RIGHT), LEFT, RIGHT).paths
    pair = media.read_pair(path)
    assert max(distance(pair.left, LEFT), distance(pair.right, RIGHT)) < 3


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("layout", ["sbs", "crossed", "tb", "bt", "half-sbs", "half-tb", "interlaced-swapped"])
def test_the_file_says_what_its_pixels_cannot(tmp_path, layout, suffix):
    (path,) = media.save_pair(
        tmp_path / f"out.{suffix}", media.read_pair(LEFT, RIGHT), LEFT, RIGHT, layout=layout
    ).paths
    pair = media.read_pair(path)
    assert pair.layout == layout
    assert distance(pair.left, np.asarray(Image.fromarray(LEFT).resize(pair.size, Image.Resampling.BOX))) < 4


def test_a_jps_has_the_right_eye_on_the_left(tmp_path):
    media.save_pair(tmp_path / "out.jps", media.read_pair(np.hstack([LEFT, RIGHT])), LEFT, RIGHT)
    assert distance(np.asarray(Image.open(tmp_path / "out.jps")), np.hstack([RIGHT, LEFT])) < 2


def test_only_the_new_eye_changes(tmp_path):
    canvas = np.pad(np.hstack([LEFT, RIGHT]), ((30, 30), (20, 20), (0, 0)))
    alpha = np.random.default_rng(0).integers(0, 256, canvas.shape[:2], np.uint8)
    Image.fromarray(np.dstack([canvas, alpha])).save(tmp_path / "in.png", icc_profile=PROFILE)
    pair = media.read_pair(tmp_path / "in.png")
    media.save_pair(tmp_path / "out.png", pair, NEW, pair.right)
    canvas[30:-30, 20:180] = NEW
    with Image.open(tmp_path / "out.png") as image:
        assert np.array_equal(image, np.dstack([canvas, alpha]))
        assert image.info["icc_profile"] == PROFILE


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_and_the_profile_survive(tmp_path, suffix):
    deep = np.hstack([LEFT, RIGHT]).astype(np.uint16) * 256 + 37
    media.save_picture(tmp_path / f"in.{suffix}", deep, icc_profile=PROFILE)
    pair = media.read_pair(tmp_path / f"in.{suffix}")
    again = media.read_pair(media.save_pair(tmp_path / f"out.{suffix}", pair, *pair.deep).paths[0])
    assert np.array_equal(np.hstack(again.deep), deep)
    assert again.pictures[0].icc_profile == PROFILE


def test_two_files_are_found_again_as_a_pair(tmp_path):
    media.save_pair(tmp_path / "out.png", media.read_pair(LEFT, RIGHT), LEFT, RIGHT, layout="two-files")
    (source,) = media.discover([tmp_path])
    assert np.array_equal(media.read_pair(source).eyes, (LEFT, RIGHT))


def test_an_anaglyph_shows_the_left_eye_in_red():
    white, black = np.full((2, 2, 3), 255, np.uint8), np.zeros((2, 2, 3), np.uint8)
    assert media.anaglyph(white, black)[0, 0].tolist() == [255, 0, 0]
    assert media.anaglyph(black, white)[0, 0].tolist() == [0, 255, 255]


def test_a_capture_keeps_its_rig_and_is_not_searched(tmp_path):
    canvas = np.pad(np.hstack([LEFT, RIGHT]), ((30, 30), (0, 0), (0, 0)))
    media.save_capture(tmp_path / "in.png", canvas, display=HEADSETS["index"], pose=[1, 2, 3], url="à")
    pair = media.read_pair(tmp_path / "in.png")
    again = media.read_pair(media.save_pair(tmp_path / "out.png", pair, *pair.eyes).paths[0])
    for read in (pair, again):
        assert (read.size, read.display, read.notes) == ((160, 236), HEADSETS["index"], {"pose": [1, 2, 3], "url": "à"})


def test_a_failed_write_leaves_nothing(tmp_path):
    pair = media.read_pair(LEFT, RIGHT)
    with pytest.raises(UsageError, match="must end in"):
        media.save_pair(tmp_path / "out.txt", pair, LEFT, RIGHT)
    with pytest.raises(OutputError, match="WEBP"):
        media.save_picture(tmp_path / "long.webp", np.zeros((16, 20000, 3), np.uint8))
    (tmp_path / "out_right.png").mkdir()
    with pytest.raises(OutputError, match=r"out_right\.png"):
        media.save_pair(tmp_path / "out.png", pair, LEFT, RIGHT, layout="two-files")
    assert [path.name for path in tmp_path.iterdir()] == ["out_right.png"]
