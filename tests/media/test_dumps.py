"""What engines dump, pairs that programs build, and running out of memory."""

import struct
import subprocess
import sys

import cv2
import numpy as np
import OpenEXR
import pytest
from PIL import Image
from planted import distance, eyes, write_clip

import stereolint
from stereolint import media
from stereolint.core.errors import InputError

LEFT, RIGHT = eyes(96, 64)
SBS = np.hstack([LEFT, RIGHT])


def light(rgb):
    return (((rgb / 255 + 0.055) / 1.055) ** 2.4).astype(np.float32)


def channels(rgb, prefix=""):
    return {prefix + name: light(rgb)[..., at].copy() for at, name in enumerate("RGB")}


def exr(path, *parts):
    OpenEXR.File([OpenEXR.Part(header, found, f"part{at}") for at, (header, found) in enumerate(parts)]).write(
        str(path)
    )
    return path


def assert_eyes(path, tolerance=0.1, **options):
    assert distance(np.hstack(media.read_pair(path, **options).eyes), SBS) <= tolerance


DEPTH = {"Z": np.ones((64, 96), np.float32)}
BLENDER = channels(LEFT // 2, "Layer.Albedo.left.") | channels(LEFT, "Layer.Combined.left.")


@pytest.mark.parametrize(
    "parts",
    [
        [({}, channels(SBS))],
        [({"multiView": ["right", "left"]}, channels(RIGHT) | channels(LEFT, "left.") | DEPTH)],
        [({"multiView": ["left", "right"]}, BLENDER | channels(RIGHT, "Layer.Combined.right."))],
        [({"view": "right"}, channels(RIGHT)), ({"view": "left"}, channels(LEFT))],
    ],
    ids=["packed", "views", "layers", "parts"],
)
def test_an_exr_shows_as_its_png_would(tmp_path, parts):
    assert_eyes(exr(tmp_path / "a.exr", *parts))


def test_highlights_stay_apart_and_come_back(tmp_path):
    bright = channels(SBS)
    bright["G"][0, :7] = 0.001, 1, 4, 100, 5000, np.nan, -1
    pair = media.read_pair(exr(tmp_path / "a.exr", ({"owner": "Me"}, bright | {"Z": bright["R"]})), layout="sbs")
    assert pair.left[0, :7, 1].tolist() == [3, 238, 247, 251, 252, 0, 0]
    assert media.save_pair(tmp_path / "b.exr", pair, *pair.deep).left_out == [
        "the other EXR layers and channels (Z)",
        "the values that are negative, not numbers or out of range",
    ]
    written = OpenEXR.File(str(tmp_path / "b.exr"))
    assert written.channels()["RGB"].pixels[0, :5, 1] == pytest.approx(bright["G"][0, :5], rel=0.005)
    assert written.header()["owner"] == "Me"
    assert "the linear light (written as it is shown)" in media.save_pair(tmp_path / "b.png", pair, *pair.deep).left_out


def test_an_exr_that_stores_part_of_its_frame(tmp_path):
    windows = {"displayWindow": ((0, 0), (191, 63)), "dataWindow": ((0, 8), (191, 63))}
    pair = media.read_pair(exr(tmp_path / "a.exr", (windows, channels(SBS[8:]))), layout="sbs", crop=(0, 0, 192, 64))
    assert (pair.left[:8].max(), distance(pair.left[8:], LEFT[8:])) == (0, pytest.approx(0, abs=0.1))


def dds(path, form, pixels, slices=1):
    head = struct.pack("<4s7I44x2I4s40x", b"DDS ", 124, 0x1007, 64, 192 // slices, 0, 0, 1, 32, 4, b"DX10")
    path.write_bytes(head + struct.pack("<5I", form, 3, 0, slices, 0) + pixels.tobytes())
    return path


def opaque(pixels):
    return np.concatenate([pixels, np.ones_like(pixels[..., :1])], axis=-1)


def packed(fields, shifts):
    return (fields.astype(np.uint32) << np.array(shifts, np.uint32)).sum(axis=2, dtype=np.uint32)


@pytest.mark.parametrize(
    ("form", "pixels", "slices"),
    [
        (28, opaque(SBS), 1),
        (28, opaque(np.stack([LEFT, RIGHT])), 2),
        (87, opaque(SBS[..., ::-1]), 1),
        (10, opaque(light(np.stack([LEFT, RIGHT]))).astype("<f2"), 2),
        (24, packed(np.rint(SBS / 255 * 1023), [0, 10, 20]), 1),
        (26, packed(light(SBS).astype(np.float16).view(np.uint16) >> [4, 4, 5], [0, 11, 22]), 1),
    ],
    ids=["RGBA", "two slices", "BGRA", "half floats", "10 bits", "small floats"],
)
def test_a_render_target(tmp_path, form, pixels, slices):
    assert_eyes(dds(tmp_path / "a.dds", form, pixels, slices), tolerance=0.6)


def test_other_dumps(tmp_path):
    Image.fromarray(SBS).save(tmp_path / "a.dds", pixel_format="DXT1")
    assert_eyes(tmp_path / "a.dds", tolerance=8)
    for suffix in ("hdr", "pfm"):
        cv2.imwrite(str(tmp_path / f"a.{suffix}"), light(SBS)[..., ::-1])
        assert_eyes(tmp_path / f"a.{suffix}", tolerance=1)


def test_a_grey_float_map_is_linear_light_too(tmp_path):
    cv2.imwrite(str(tmp_path / "a.pfm"), light(SBS)[..., 1])
    assert distance(np.hstack(media.read_pair(tmp_path / "a.pfm").eyes), SBS[..., [1, 1, 1]]) < 1


def test_dumps_that_cannot_be_read_say_why(tmp_path):
    whole = exr(tmp_path / "whole.exr", ({}, channels(SBS))).read_bytes()
    (tmp_path / "cut.exr").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "a.jxl").write_bytes(b"\xff\x0a" + bytes(200))
    Image.fromarray(SBS).save(tmp_path / "raw.DNG", "TIFF")  # as camera raw begins, with its thumbnail
    for path, cause in {
        tmp_path / "cut.exr": "cut short",
        exr(tmp_path / "depth.exr", ({}, DEPTH)): "no R, G and B",
        dds(tmp_path / "cut.dds", 10, SBS): "cut short",
        dds(tmp_path / "many.dds", 28, opaque(SBS), 3): "3 slices",
        dds(tmp_path / "depth.dds", 40, opaque(SBS)): "DXGI format 40",
        tmp_path / "a.jxl": "does not read .jxl",
        tmp_path / "raw.DNG": "does not read .DNG",
    }.items():
        with pytest.raises(InputError, match=cause):
            media.read_pair(path)


@pytest.mark.parametrize(
    ("right", "cause"),
    [
        (RIGHT[:, 1:], "one size, not 96×64 and 95×64"),
        (RIGHT / 255, "right eye .* not float64"),
        (RIGHT[..., 0], r"shape \(64, 96\)"),
        (RIGHT[:0], r"shape \(0, 96, 3\)"),
        ("right.png", "not str"),
    ],
)
def test_a_malformed_pair_is_refused(right, cause):
    with pytest.raises(stereolint.StereolintError, match=cause):
        stereolint.StereoPair(LEFT, right)


STARVED = """
import resource, sys
import av, pillow_heif, psutil
from stereolint import media
media.Video, media.read_pair
for path in sys.argv[1:]:
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (12 << 20), -1))
    try:
        media.read(path)
    except Exception as error:
        print(type(error).__name__)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to a limit on its memory")
def test_running_out_of_memory_is_not_blamed_on_the_file(tmp_path):
    black = np.zeros((3000, 3000, 3), np.uint8)
    Image.fromarray(black).save(tmp_path / "a.webp", method=0)
    Image.fromarray(black).save(tmp_path / "a.jpg", progressive=True)
    write_clip(tmp_path / "a.mp4", [black], preset="ultrafast")
    done = subprocess.run([sys.executable, "-c", STARVED, *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.stdout.split() == ["MemoryError"] * 3, done.stderr
