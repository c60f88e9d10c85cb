from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from planted import distance, eyes

from stereolint.core.errors import InputError, UsageError
from stereolint.media import discover, read_pair
from stereolint.media.layouts import Layout, layout_in_name, parse_layout

LEFT, RIGHT = eyes()
SBS = np.hstack([LEFT, RIGHT])


def assert_eyes(pair, left=LEFT, right=RIGHT, tolerance=5):
    assert max(distance(pair.left, left), distance(pair.right, right)) <= tolerance


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        *[("RGB", name) for name in ("a.PNG", "снимок 画面.JpEg", "a.webp", "a.bmp", "a.tiff")],
        *[("RGBA", "a.png"), ("P", "a.png"), ("CMYK", "a.jpg"), ("CMYK", "a.tif")],
    ],
)
def test_formats_and_modes(tmp_path, mode, name):
    (Image.fromarray(SBS).quantize() if mode == "P" else Image.fromarray(SBS).convert(mode)).save(tmp_path / name)
    assert_eyes(read_pair(tmp_path / name))


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(
    "grey", [SBS[..., 0], SBS[..., 0].astype(np.uint16) * 257, SBS[..., :2]], ids=["8", "16", "LA"]
)
def test_grey(tmp_path, grey, suffix):
    Image.fromarray(grey).save(tmp_path / f"a.{suffix}")
    assert_eyes(read_pair(tmp_path / f"a.{suffix}"), LEFT[..., :1], RIGHT[..., :1], tolerance=0)


def test_colours_under_zero_alpha_are_judged(tmp_path):
    Image.fromarray(np.dstack([SBS, np.zeros(SBS.shape[:2], np.uint8)])).save(tmp_path / "a.png")
    assert_eyes(read_pair(tmp_path / "a.png"), tolerance=0)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(3, SBS[::-1, ::-1]), (6, np.rot90(SBS)), (2, SBS[:, ::-1])], ids="362"
)
def test_exif_rotation(tmp_path, orientation, stored, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / f"a.{suffix}", exif=exif)
    assert_eyes(read_pair(tmp_path / f"a.{suffix}"))


@pytest.mark.parametrize(
    "convert",
    [Image.fromarray, lambda a: a / 255, np.float32, np.int64, lambda a: a.astype(">u2") * 257, np.asfortranarray],
)
def test_arrays_and_images(convert):
    assert_eyes(read_pair(convert(SBS)), tolerance=0)
    assert_eyes(read_pair(convert(LEFT), RIGHT), tolerance=0)


def test_the_suffix_may_lie(tmp_path):
    Image.fromarray(SBS).save(tmp_path / "a.jpg", "PNG")
    assert_eyes(read_pair(tmp_path / "a.jpg"), tolerance=0)


def test_an_odd_line_in_the_middle_belongs_to_neither_eye():
    assert_eyes(read_pair(np.hstack([LEFT, LEFT[:, -1:], RIGHT])), tolerance=0)


def test_interlaced_rows():
    pair = read_pair(np.stack([LEFT, RIGHT], axis=1).reshape(352, 160, 3), layout="interlaced")
    assert_eyes(pair, tolerance=0)
    assert (pair.pixel_aspect, pair.source_box("right", (0, 10, 5, 5))) == (0.5, (0, 21, 5, 10))


def test_two_files_of_unequal_size():
    assert_eyes(read_pair(LEFT, np.pad(RIGHT, ((0, 1), (0, 2), (0, 0)))), tolerance=0)
    pair = read_pair(LEFT, RIGHT.repeat(2, axis=0).repeat(2, axis=1))
    assert_eyes(pair, tolerance=0)
    assert pair.source_box("right", (1, 2, 3, 4)) == (2, 4, 6, 8)
    with pytest.raises(InputError, match="160×176 and 100×176"):
        read_pair(LEFT, RIGHT[:, :100])


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.jps", Layout("sbs", True)),
        ("a-lr.png", Layout("sbs", False)),
        ("a_RL.png", Layout("sbs", True)),
        ("a_TB.mp4", Layout("tb", False)),
        ("a_LRF_Full_SBS.mp4", Layout("sbs", False, False, 0)),
        ("a_RLF_cross.mp4", Layout("sbs", True, False, 0)),
        ("Film.2011.3D.HSBS.1080p.mkv", Layout("sbs", half=True)),
        ("Film Half-OU.mkv", Layout("tb", half=True)),
        ("beach_180_LR.mp4", Layout("sbs", False, span_deg=180)),
        ("beach_SBS_fisheye190_180.mp4", Layout("sbs", span_deg=0)),
        ("beach_180x360_3dv.mp4", Layout("tb", span_deg=360)),
        ("boxOverUnder_side-by-side.png", Layout("sbs")),
        *[(name, Layout()) for name in ("rl_agent_07.png", "3f-ba-77c1.png", "frame_180.png", "half_life.png")],
        *[(name, Layout()) for name in ("red_cross.png", "swapped_eyes.png", "girl.png", "20240101_vr.jpg")],
    ],
)
def test_names(name, layout):
    assert layout_in_name(Path(name)) == layout


def test_the_name_gives_the_order_unless_the_picture_contradicts_it(tmp_path):
    Image.fromarray(np.hstack([RIGHT, LEFT])).save(tmp_path / "a_rl.png")
    Image.fromarray(SBS).save(tmp_path / "a_bt.png")
    for name, basis in (("a_rl.png", "name"), ("a_bt.png", "picture")):
        pair = read_pair(tmp_path / name)
        assert_eyes(pair, tolerance=0)
        assert basis in pair.assumed[0]
    assert_eyes(read_pair(tmp_path / "a_rl.png", layout="sbs"), RIGHT, LEFT)


def test_layout_names_read_back():
    for name in ("sbs", "crossed", "half-tb", "bt-360", "sbs-180", "interlaced-swapped"):
        assert parse_layout(name).name == name
    with pytest.raises(UsageError, match="unknown layout 'diagonal'"):
        parse_layout("diagonal")


def test_a_folder_in_order_with_its_pairs(tmp_path):
    names = (
        "b.PNG a_left.png a_right.png c_L.jpg c_R.jpg turn_left.png notes.txt ._b.png sub/left.bmp sub/right.bmp z.mkv"
    )
    for name in [*names.split(), "report/x.jpg", "report/.stereolint-output"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    sources = list(discover([tmp_path]))
    assert [[path.name for path in source.paths] for source in sources] == [
        ["a_left.png", "a_right.png"],
        ["b.PNG"],
        ["c_L.jpg", "c_R.jpg"],
        ["turn_left.png"],
        ["z.mkv"],
        ["left.bmp", "right.bmp"],
    ]
    assert [source.is_video for source in sources] == [False] * 4 + [True, False]


def test_names_stay_as_typed_and_wildcards_expand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "b.png", "[1].jpg"):
        Path(name).touch()
    names = [source.name for source in discover(["*.png", "./[1].jpg", "a.png"])]
    assert names == ["a.png", "b.png", "./[1].jpg"]
    with pytest.raises(UsageError, match="both"):
        list(discover([], left="a.png"))
