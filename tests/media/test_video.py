import struct
import zlib

import av
import numpy as np
import pytest
from PIL import Image
from planted import distance, panning, write_clip

from stereolint import media
from stereolint.core.errors import InputError, UsageError
from stereolint.core.pair import Panorama
from stereolint.media.formats.movie import mp4
from stereolint.media.formats.movie.sphere import Sphere

EYES = panning(12)
SBS = [np.hstack(pair) for pair in EYES]
PACKED = {
    "sbs": SBS,
    "crossed": [np.hstack(pair[::-1]) for pair in EYES],
    "tb": [np.vstack(pair) for pair in EYES],
    "bt": [np.vstack(pair[::-1]) for pair in EYES],
}


def read(source, **options):
    return list(media.Video(source, **options))


def copy(source, target, **options):
    video = media.Video(source)
    with media.write_video(target, video, **options) as out:
        for frame in video:
            out.write(frame, *(frame.pair.deep or frame.pair.eyes))
    return target


def assert_eyes(frames, layout, tolerance=4):
    assert [frame.index for frame in frames] == list(range(len(EYES)))
    for frame, (left, right) in zip(frames, EYES, strict=True):
        assert frame.pair.layout == layout
        assert max(distance(frame.pair.left, left), distance(frame.pair.right, right)) < tolerance


def sound(path):
    with av.open(str(path)) as file:
        return [
            (bytes(packet), round(packet.pts * packet.time_base, 2)) for packet in file.demux(audio=0) if packet.size
        ]


@pytest.mark.parametrize(
    ("name", "form", "codec"),
    [
        ("a.asf", "asf", "wmv2"),
        ("a.f4v", "f4v", "libx264"),
        ("a.m2v", "mpeg2video", "mpeg2video"),
        ("a.265", "hevc", "libx265"),
        ("a.mxf", "mxf", "mpeg2video"),
        ("a.ogv", "ogg", "libvpx"),
        ("a.y4m", "yuv4mpegpipe", "rawvideo"),
    ],
)
def test_a_rarer_container_in_a_folder_is_read(tmp_path, name, form, codec):
    with av.open(str(tmp_path / name), "w", form) as file:
        stream = file.add_stream(codec, 25, width=SBS[0].shape[1], height=SBS[0].shape[0], bit_rate=10**7)
        for pixels in SBS:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    (source,) = media.discover([tmp_path])
    assert_eyes(list(media.read(source)), "sbs", tolerance=8)


def test_a_short_clip_is_decoded_once(tmp_path):
    video = media.Video(clip := write_clip(tmp_path / "in.mp4", SBS))
    clip.unlink()
    for _ in range(2):
        assert_eyes(list(video), "sbs")


def test_a_long_clip_is_decoded_for_each_pass(tmp_path, monkeypatch):
    monkeypatch.setattr("stereolint.media.video.reading.MAX_HELD_BYTES", 3 * SBS[0].nbytes)
    video = media.Video(clip := write_clip(tmp_path / "in.mp4", SBS))
    for _ in range(2):
        assert_eyes(list(video), "sbs")
    clip.write_bytes(b"gone")
    with pytest.raises(InputError, match="not a video"):
        list(video)


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", SBS, metadata={"title": "cafXe", "handler_name": "cafXe"})
    clip.write_bytes(clip.read_bytes().replace(b"cafXe", b"caf\xe9e"))
    assert_eyes(read(copy(clip, tmp_path / "out.mp4")), "sbs")


@pytest.mark.parametrize(("mode", "cause"), [("checkerboard_lr", "checkerboard"), ("col_interleaved_lr", "columns")])
def test_a_packing_that_cannot_be_read_is_named(tmp_path, mode, cause):
    with pytest.raises(InputError, match=cause):
        read(write_clip(tmp_path / "in.mkv", SBS, metadata={"stereo_mode": mode}))


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
@pytest.mark.parametrize(
    ("mode", "layout"), [("left_right", "sbs"), ("right_left", "crossed"), ("top_bottom", "tb"), ("bottom_top", "bt")]
)
def test_matroska_stereo_mode_is_read_and_kept(tmp_path, mode, layout, suffix):
    clip = write_clip(tmp_path / "in.mkv", PACKED[layout], metadata={"stereo_mode": mode})
    assert_eyes(read(clip), layout)
    if (layout, suffix) == ("bt", "mp4"):
        with pytest.raises(UsageError, match="mkv"):
            copy(clip, tmp_path / "out.mp4")
    else:
        again = read(copy(clip, tmp_path / f"out.{suffix}"))
        assert_eyes(again, layout)
        assert "tags" in again[0].pair.assumed[0]


@pytest.mark.parametrize(("mode", "layout"), [(1, "tb"), (2, "sbs"), (4, "crossed")])
def test_st3d_is_read_and_kept(tmp_path, mode, layout):
    clip, box = write_clip(tmp_path / "in.mp4", PACKED[layout]), b"\0\0\0\x0dst3d\0\0\0\0" + bytes([mode])
    mp4.add_boxes(clip, box)
    assert_eyes(read(clip), layout)
    assert mp4.read_boxes(copy(clip, tmp_path / "out.mp4"))[mp4.VIDEO_ENTRY][b"st3d"] == box


def test_projection_bounds_are_read_and_kept(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", SBS)
    mp4.add_boxes(clip, Sphere.of(Panorama(-90, 90, -45, 60)).to_box())
    for path in (clip, copy(clip, tmp_path / "out.mp4")):
        assert read(path)[0].pair.projection == pytest.approx((-90, 90, -45, 60))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_copy_has_the_same_frames_times_and_sound(tmp_path, suffix):
    pts = [0, 18, 42, 60, 120, 138, 150, 180, 240, 258, 300, 318]
    clip = write_clip(tmp_path / f"in.{suffix}", SBS, pts=pts, sound=True, colorspace="bt709")
    before, after = read(clip), read(copy(clip, tmp_path / f"out.{suffix}"))
    assert [frame.time_s for frame in after] == pytest.approx([time / 600 for time in pts])
    for old, new in zip(before, after, strict=True):
        assert distance(old.pair.left, new.pair.left) < 2.5
        assert old.pair.left.mean() == pytest.approx(new.pair.left.mean(), abs=0.5)
    assert sound(tmp_path / f"out.{suffix}") == sound(clip)


@pytest.mark.parametrize(("name", "codec"), [("a.webm", None), ("a.mp4", "hevc"), ("a.mkv", "ffv1"), ("a.gif", None)])
def test_other_codecs(tmp_path, name, codec):
    assert_eyes(read(copy(write_clip(tmp_path / "in.mp4", SBS), tmp_path / name, codec=codec)), "sbs", tolerance=7)


def lens_mesh(drop):
    """A fisheye whose picture lies `drop` of its height too low, as a `mesh` box."""
    u, v = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, 12), np.linspace(0, 1, 12)))
    x, y = 2 * (u - 0.5), 2 * (v - 0.5 + drop)
    angle = np.hypot(x, y)
    table = np.column_stack([x * np.sinc(angle / np.pi), y * np.sinc(angle / np.pi), -np.cos(angle), u, v])
    steps = np.diff(np.arange(table.size).reshape(-1, 5), axis=0, prepend=0)
    bits = np.packbits([int(bit) for step in steps.ravel() for bit in f"{2 * step:011b}"]).tobytes()
    body = struct.pack(">I", table.size) + table.astype(">f4").tobytes() + struct.pack(">I", len(table)) + bits
    return struct.pack(">I4s", len(body) + 8, b"mesh") + body


def test_lens_meshes_undo_the_turn_between_raw_cameras_and_are_kept(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", [np.hstack([left, np.roll(right, 11, axis=0)]) for left, right in EYES])
    body = bytes(8) + b"dfl8" + zlib.compress(lens_mesh(0) + lens_mesh(11 / 176), wbits=-15)
    for kind in (b"mshp", b"proj", b"sv3d"):
        body = struct.pack(">I4s", len(body) + 8, kind) + body
    mp4.add_boxes(clip, body)
    (view,) = media.perspective_views(read(clip)[0].pair)
    assert distance(view.right[:160], EYES[0][1][:160]) < 3
    assert mp4.read_boxes(copy(clip, tmp_path / "out.mp4"))[mp4.VIDEO_ENTRY][b"sv3d"] == body
    assert media.Video(copy(clip, tmp_path / "out.mkv")).tags.sphere == media.Video(clip).tags.sphere


def test_ten_bits_stay_ten(tmp_path):
    with av.open(str(copy(write_clip(tmp_path / "in.mp4", SBS, pix_fmt="yuv420p10le"), tmp_path / "out.mp4"))) as file:
        assert file.streams.video[0].codec_context.pix_fmt == "yuv420p10le"
    assert_eyes(read(tmp_path / "out.mp4"), "sbs")


def test_a_rotated_phone_recording_is_turned_upright(tmp_path):
    assert_eyes(read(write_clip(tmp_path / "in.mp4", [np.rot90(rgb, -1) for rgb in SBS], rotation=90)), "sbs")


def test_an_animated_gif(tmp_path):
    first, *rest = (Image.fromarray(rgb) for rgb in SBS)
    first.save(tmp_path / "in.gif", save_all=True, append_images=rest, duration=50)
    frames = read(tmp_path / "in.gif")
    assert_eyes(frames, "sbs", tolerance=7)
    assert frames[-1].time_s == pytest.approx(0.55)


def test_a_video_for_each_eye(tmp_path):
    for index, eye in enumerate(("left", "right")):
        write_clip(tmp_path / f"run_{eye}.mp4", [pair[index] for pair in EYES])
    (source,) = media.discover([tmp_path])
    assert_eyes(read(source), "two-files")
    write_clip(tmp_path / "run_right.mp4", [right for _, right in EYES[:7]])
    with pytest.raises(InputError, match="right eye's video ends after 7 frames"):
        read(source)


def test_the_layout_comes_from_frames_that_show_something(tmp_path):
    boxed = [np.pad(rgb, ((40, 40), (60, 60), (0, 0))) for rgb in PACKED["tb"]]
    frames = read(write_clip(tmp_path / "in.mp4", [np.zeros_like(boxed[0])] * 20 + boxed))
    assert (frames[0].pair.layout, frames[0].pair.size) == ("tb", (160, 176))
    assert [place[:2] for place in frames[0].pair.placements] == [(60, 40), (60, 216)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", {"movflags": "faststart"}),
        ("in.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("in.mkv", {}),
        ("in.avi", {}),
        ("in.gif", {"codec": "gif", "pix_fmt": "rgb8"}),
    ],
)
def test_a_cut_off_video_gives_its_first_frames_and_an_error(tmp_path, name, options):
    clip = write_clip(tmp_path / name, SBS * 3, g="4", **options)
    assert len(read(clip)) == 36
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 6 // 10])
    frames = []
    video = media.Video(clip)
    with pytest.raises(InputError, match="cut short"):
        frames.extend(video)
    assert 10 < len(frames) < 30


def test_bad_calls_write_nothing(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", SBS, sound=True)
    for target, options, message in [
        (clip, {}, "is an input"),
        (tmp_path / "out.jpg", {}, "must end in"),
        (tmp_path / "out.webm", {}, r"cannot hold the video's audio \(aac\); write one of .mp4"),
        (tmp_path / "out.webm", {"codec": "h264"}, "cannot hold the codec"),
        (tmp_path / "out.mp4", {"codec": "xvid"}, "unknown codec"),
        (tmp_path / "out.mp4", {"quality": 99}, "quality"),
    ]:
        with pytest.raises(UsageError, match=message):
            copy(clip, target, **options)
    assert list(tmp_path.iterdir()) == [clip]


@pytest.mark.parametrize(
    ("codec", "pix_fmt"), [("libx264", "yuv420p"), ("libx264", "yuvj420p"), ("ffv1", "yuv420p10le"), ("ffv1", "bgr0")]
)
def test_a_frames_grey_eye_has_the_brightness_of_its_first_eye(tmp_path, codec, pix_fmt):
    source = write_clip(tmp_path / "in.mkv", SBS[:2], codec=codec, pix_fmt=pix_fmt)
    decoded = next(media.Video(source, layout="sbs").decoded())
    assert np.abs(decoded.grey_eye() - decoded.frame().pair.left @ [0.299, 0.587, 0.114]).mean() < 0.7
