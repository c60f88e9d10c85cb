"""Eyes that come in frames of their own, and pictures that hold several frames."""

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from planted import distance, panning, write_clip

from stereolint import media
from stereolint.core.errors import InputError
from stereolint.media.video.moments import MAX_DROPPED, Moment, paired

EYES = panning(12, 96, 64, speed=9)
SBS = [np.hstack(pair) for pair in EYES]


def assert_shows(video, numbers):
    for frame, number in zip(video, numbers, strict=True):
        assert distance(np.hstack(frame.pair.eyes), SBS[number]) < 5


def copy(video, target):
    with media.write_video(target, video) as out:
        for frame in video:
            out.write(frame, *frame.pair.eyes)
    return out.left_out


def two_tracks(path, titles, sides):
    with av.open(str(path), "w") as file:
        streams = [file.add_stream("ffv1", 30, width=96, height=64, pix_fmt="bgr0") for _ in sides]
        for stream, title in zip(streams, titles, strict=True):
            stream.metadata["title"] = title
        for pair in EYES:
            for stream, side in zip(streams, sides, strict=True):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pair[side].copy(), "rgb24")))
    return path


@pytest.mark.parametrize(("name", "titles", "sides"), [("a.avi", "12", (0, 1)), ("a.mkv", ("Right eye", "b"), (1, 0))])
def test_a_track_for_each_eye(tmp_path, name, titles, sides):
    video = media.Video(two_tracks(tmp_path / name, titles, sides))
    assert_shows(video, range(12))
    assert next(iter(video)).pair.layout == "two-tracks"
    left_out = copy(video, tmp_path / "out.mkv")
    assert left_out == []
    assert_shows(media.Video(tmp_path / "out.mkv"), range(12))


def test_a_track_that_is_not_read_is_mentioned(tmp_path):
    video = media.Video(two_tracks(tmp_path / "a.mkv", "12", (0, 1)), layout="sbs")
    assert "only 1 was read" in video.assumed[-1]


def test_frames_that_alternate(tmp_path):
    frames = [eye for pair in EYES for eye in pair]
    video = media.Video(write_clip(tmp_path / "a.mp4", frames, **{"x264-params": "frame-packing=5"}))
    assert_shows(video, range(12))
    assert (video.fps, [frame.time_s for frame in video][3]) == (15, pytest.approx(0.2))


def test_mvc_is_refused_by_name(tmp_path):
    tagged = write_clip(tmp_path / "a.mkv", SBS, metadata={"stereo_mode": "block_lr"})
    with av.open(str(write_clip(tmp_path / "a.ts", SBS))) as plain, av.open(str(tmp_path / "b.ts"), "w") as file:
        stream = file.add_stream_from_template(plain.streams.video[0])
        for old in (packet for packet in plain.demux() if packet.size):
            new = av.Packet(bytes(old) + b"\0\0\1\x74\x40\0\x45\x88")  # a slice of a second view
            new.stream, new.pts, new.dts, new.time_base = stream, old.pts, old.dts, old.time_base
            file.mux(new)
    for path in (tagged, tmp_path / "b.ts"):
        with pytest.raises(InputError, match="MVC"):
            media.Video(path)


def eye_files(folder, *shown):
    clips = [
        write_clip(folder / f"{side}.mp4", [EYES[at][side] for at in numbers], pts=[20 * at for at in numbers])
        for side, numbers in enumerate(shown)
    ]
    return media.Video(media.Source.of(*clips))


def test_two_files_pair_by_time(tmp_path):
    video = eye_files(tmp_path, [0, 1, 2, 4, 5, 6, 7, 8], [0, 1, 2, 3, 4, 5, 7, 8, 9])
    assert_shows(video, [0, 1, 2, 4, 5, 7, 8])
    assert "passed over 3 frames" in video.assumed[-1]


def test_an_eye_that_stalls_is_shown_as_a_player_shows_it(tmp_path):
    frames = {round(30 * frame.time_s): frame.pair for frame in eye_files(tmp_path, range(12), [0, 1, 11])}
    assert max(distance(frames[9].left, EYES[9][0]), distance(frames[9].right, EYES[1][1])) < 5


@pytest.mark.parametrize("seed", range(20))
def test_no_frame_is_paired_with_another_times_or_dropped_unnoticed(seed):
    rng = np.random.default_rng(seed)
    kept = [[at for at in range(60) if at % MAX_DROPPED == 0 or rng.random() < 0.7] for _ in range(2)]
    eyes = [iter([Moment((at + rng.uniform(-0.2, 0.2)) / 30, 1 / 30, (at,)) for at in numbers]) for numbers in kept]
    views = [moment.views for moment in paired(*eyes, 1 / 30)]
    assert views == [(at, at) if at in kept[0] and at in kept[1] else () for at in sorted({*kept[0], *kept[1]})]


def test_a_transport_stream_may_begin_anywhere(tmp_path):
    first = write_clip(
        tmp_path / "a.ts", SBS, pts=[6000 + 20 * at for at in range(12)], g="4", bf="0", sc_threshold="0"
    )
    with av.open(str(first)) as file:
        second_packet = [packet.pos for packet in file.demux() if packet.size][1]
    (tmp_path / "b.MTS").write_bytes(first.read_bytes()[second_packet:])
    assert_shows(media.Video(tmp_path / "b.MTS", layout="sbs"), range(4, 12))


@pytest.mark.parametrize("suffix", ["png", "webp", "avif", "tif"])
def test_every_frame_of_an_animation_is_read(tmp_path, suffix):
    first, *rest = (Image.fromarray(rgb) for rgb in SBS[:3])
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=[40, 80, 40], quality=95)
    video = media.read(tmp_path / f"a.{suffix}", layout="sbs")
    assert_shows(video, range(3))
    assert [frame.time_s for frame in video] == pytest.approx([0, 0.1, 0.2] if suffix == "tif" else [0, 0.04, 0.12])


@pytest.mark.parametrize("suffix", ["png", "webp"])
def test_an_animation_is_written_as_one(tmp_path, suffix):
    first, *rest = (Image.fromarray(rgb) for rgb in SBS[:3])
    first.save(
        tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=[40, 80, 40], loop=2, lossless=True
    )
    video = media.Video(tmp_path / f"a.{suffix}", layout="sbs")
    left_out = copy(video, tmp_path / f"b.{suffix}")
    again = list(media.Video(tmp_path / f"b.{suffix}", layout="sbs"))
    assert np.array_equal([np.hstack(frame.pair.eyes) for frame in again], SBS[:3])
    assert ([frame.time_s for frame in again], left_out) == (pytest.approx([0, 0.04, 0.12]), [])
    with Image.open(tmp_path / f"b.{suffix}") as image:
        assert image.info["loop"] == 2


@pytest.mark.parametrize("loop", [None, 0, 2])
def test_a_gif_repeats_as_often_as_it_did(tmp_path, loop):
    first, *rest = (Image.fromarray(rgb) for rgb in SBS[:2])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=50, loop=loop)
    video = media.Video(tmp_path / "a.gif", layout="sbs")
    left_out = copy(video, tmp_path / "b.gif")
    with Image.open(tmp_path / "b.gif") as image:
        assert (image.info.get("loop"), left_out) == (loop, [])


def test_a_tiffs_thumbnail_is_no_page_and_pages_must_agree(tmp_path):
    for name, kind in (("thumbnail.tif", 1), ("pages.tif", 0)):
        with tifffile.TiffWriter(tmp_path / name) as file:
            file.write(SBS[0])
            file.write(SBS[0][::2, ::2], subfiletype=kind)
    assert media.read(tmp_path / "thumbnail.tif", layout="sbs").size == (96, 64)
    with pytest.raises(InputError, match="pages differ in size"):
        list(media.read(tmp_path / "pages.tif", layout="sbs"))


def test_samples_are_spread_over_a_clip_with_one_key_frame(tmp_path):
    frames = [np.roll(SBS[0], at, axis=0) for at in range(60)]
    samples = [np.hstack(pair.eyes) for pair in media.Video(write_clip(tmp_path / "a.mp4", frames), "sbs").samples()]
    found = [min(range(60), key=lambda at: distance(sample, frames[at])) for sample in samples]
    assert found == pytest.approx([0, 15, 30, 45, 57], abs=1)
