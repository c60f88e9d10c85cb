import json
import os
import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from planted import eyes, panning, write_clip

from stereolint import media
from stereolint.core.displays import HEADSETS
from stereolint.core.errors import InputError, NotStereoError, UsageError
from stereolint.core.pair import Panorama
from stereolint.media.formats import vr_photo
from stereolint.media.formats.movie import mp4
from stereolint.media.formats.movie.sphere import Sphere

LEFT, RIGHT = eyes(64, 48)
PICTURES = ["png", "jpg", "jps", "mpo", "webp", "bmp", "tif", "heic", "vr.jpg", "rig.png", "ster.heic"]
VIDEOS = ["mp4", "mkv", "gif"]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, pair = tmp_path_factory.mktemp("samples"), media.read_pair(LEFT, RIGHT)
    for suffix in PICTURES:
        media.save_pair(folder / f"a.{suffix}", pair, LEFT, RIGHT)
    media.save_capture(folder / "a.rig.png", np.hstack(pair.eyes), display=HEADSETS["quest3"])
    media.save_pair(folder / "a.ster.heic", replace(pair, layout="spatial-heic"), LEFT, RIGHT)
    jpeg = (folder / "a.jpg").read_bytes()
    (folder / "a.vr.jpg").write_bytes(vr_photo.with_tags(jpeg, {"GPano:ProjectionType": b"equirectangular"}, jpeg))
    frames = [np.hstack(pair) for pair in panning(4, 64, 48)]
    mp4.add_boxes(write_clip(folder / "a.mp4", frames), Sphere.of(Panorama(-90, 90)).to_box())
    write_clip(folder / "a.mkv", frames, metadata={"stereo_mode": "left_right"})
    write_clip(folder / "a.gif", frames, codec="gif", pix_fmt="rgb8")
    return {suffix: (folder / f"a.{suffix}").read_bytes() for suffix in PICTURES + VIDEOS}


def read(path):
    (source,) = media.discover([path])
    if not source.is_video:
        return list(media.perspective_views(media.read_pair(source)))
    video = media.Video(source)
    return [view for frame in video for view in media.perspective_views(frame.pair)]


@pytest.mark.parametrize("suffix", PICTURES + VIDEOS)
def test_a_cut_off_file_is_never_read_as_whole(tmp_path, samples, suffix, capfd):
    path, data = tmp_path / f"a.{suffix}", samples[suffix]
    for share in (0.02, 0.3, 0.6, 0.9):
        path.write_bytes(data[: int(share * len(data))])
        with pytest.raises(InputError, match="cut short"):
            read(path)
    assert capfd.readouterr() == ("", "") or suffix == "tif"  # libtiff writes to the console itself


@pytest.mark.parametrize("suffix", PICTURES + VIDEOS)
def test_damage_gives_a_pair_or_our_own_error(tmp_path, samples, suffix, capfd):
    rng, path = np.random.default_rng(0), tmp_path / f"a.{suffix}"
    for _ in range(20):
        data = np.frombuffer(samples[suffix], np.uint8).copy()
        data[rng.integers(-900, 900, 3) % len(data)] = rng.choice(
            [0, 255, rng.integers(256)]
        )  # the headers and indexes
        path.write_bytes(data.tobytes())
        with suppress(InputError):
            assert all(pair.left.shape == pair.right.shape and pair.left.dtype == np.uint8 for pair in read(path))
    assert capfd.readouterr() == ("", "") or suffix == "tif"  # libtiff writes to the console itself


@pytest.mark.parametrize("seed", range(60))
def test_any_picture_gives_equal_eyes_inside_it_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 2, 15, 16, 31, 33, 64, 65, 128, 129, 256, 3000], 2, replace=False)
    rgb = rng.integers(0, rng.choice([1, 30, 256]), (height, width, 3), np.uint8)
    for _ in range(rng.integers(5)):
        (y0, y1), (x0, x1) = (
            np.sort(rng.integers(-side // 2, side * 3 // 2 + 1, 2)).clip(0) for side in (height, width)
        )
        rgb[y0:y1, x0:x1] = rng.choice([0, 255, 90])
    try:
        pair = media.read_pair(rgb, layout=rng.choice(["auto", "auto", "sbs", "bt", "interlaced"]))
    except NotStereoError as error:
        assert "--crop" in str(error)
    except InputError as error:
        assert "too small" in str(error)
        assert min(height, width) < 64
    else:
        for eye, (x, y, _, step) in zip(pair.eyes, pair.placements, strict=True):
            assert np.array_equal(eye, rgb[y :: int(step), x:][: pair.size[1], : pair.size[0]])


@pytest.mark.parametrize("size", [(13000, 13000), (60000, 60000), (40000, 20)])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, samples, size):
    header = b"IHDR" + struct.pack(">II", *size) + samples["png"][24:29]
    (tmp_path / "a.png").write_bytes(
        samples["png"][:12] + header + zlib.crc32(header).to_bytes(4) + samples["png"][33:]
    )
    with pytest.raises(InputError, match=r"too large.*160 million"):
        read(tmp_path / "a.png")


def test_each_cause_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("version https://git-lfs.github.com/spec/v1")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    causes = {
        "empty": "holds no pictures",
        "empty.png": "is empty",
        "text.png": "Git LFS",
        "list.mp4": "not a video",
        "missing.png": "no such file",
        "missing.mp4": "no such file",
        "nul\0.png": "no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)
    with pytest.raises(InputError, match="right eye: the file is empty"):
        media.read_pair(LEFT, tmp_path / "empty.png")


@pytest.mark.skipif(os.name == "nt", reason="links and pipes need privileges on Windows")
def test_link_loops_and_pipes_cost_one_result_each(tmp_path, samples):
    (tmp_path / "a.png").write_bytes(samples["png"])
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "loop.png").symlink_to(tmp_path / "loop.png")
    os.mkfifo(tmp_path / "pipe.png")
    good, loop, pipe = media.discover([tmp_path])
    assert media.read_pair(good).size == (64, 48)
    for source, cause in ((loop, "symbolic links"), (pipe, "not a regular file")):
        with pytest.raises(InputError, match=cause):
            media.read_pair(source)


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids these names")
@pytest.mark.parametrize("stem", ["concat:a|b", "-i %03d", "a\n'\"*?", "画面"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, samples, stem):
    monkeypatch.chdir(tmp_path)
    for suffix in ("jpg", "mkv"):
        (tmp_path / f"{stem}.{suffix}").write_bytes(samples[suffix])
        assert read(f"{stem}.{suffix}")[0].size == (64, 48)


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (np.zeros(5), InputError),
        (np.zeros((3, 64, 64)), InputError),
        (np.full((64, 64), np.nan), InputError),
        (7, UsageError),
    ],
)
def test_values_that_are_no_picture(value, error):
    with pytest.raises(error, match="a picture must"):
        media.read_pair(value)


def test_a_crop_outside_the_picture():
    with pytest.raises(InputError, match="does not lie within the picture, which is 64×48"):
        media.read_pair(LEFT, crop=(10, 0, 64, 48))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "version 2"), ({"headset": {"name": "x"}}, "damaged"), ({"layout": 3}, "damaged")],
)
def test_a_stored_rig_that_cannot_be_trusted(tmp_path, change, message):
    chunks = PngImagePlugin.PngInfo()
    record = {"version": 1, "layout": "sbs", "fills": True, "headset": None, "notes": {}}
    chunks.add_text("stereolint", json.dumps(record | change))
    Image.fromarray(LEFT).save(tmp_path / "a.png", pnginfo=chunks)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.png")
