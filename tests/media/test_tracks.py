"""What a written video keeps besides its pictures."""

from fractions import Fraction

import av
import numpy as np
import pytest
from planted import distance, panning, write_clip

import stereolint
from stereolint import media
from stereolint.core.pair import Panorama
from stereolint.media.formats.movie import mp4
from stereolint.media.formats.movie.sphere import Sphere

FRAMES = [np.hstack(pair) for pair in panning(6)]
BOUNDS = Panorama(-90, 90, -45, 60)


def copy(source, target):
    adjustment = stereolint.adjust(source, layout="sbs", baseline_scale=1)
    adjustment.save(target)
    return adjustment.left_out


@pytest.fixture
def panorama(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", FRAMES)
    mp4.add_boxes(clip, Sphere.of(BOUNDS).to_box())
    return clip


def remuxed(source, target, add):
    with av.open(str(source)) as original, av.open(str(target), "w") as file:
        video = file.add_stream_from_template(original.streams.video[0])
        extra = add(file) or []
        for packet in original.demux(video=0):
            if packet.size:
                packet.stream = video
                file.mux(packet)
        file.mux(extra)
    return target


@pytest.mark.parametrize(("name", "codec"), [("out.mkv", None), ("out.mkv", "hevc"), ("out.webm", None)])
def test_matroska_keeps_a_projection(panorama, tmp_path, name, codec):
    video = media.Video(panorama, layout="sbs")
    with media.write_video(tmp_path / name, video, codec=codec) as out:
        for frame in video:
            out.write(frame, *frame.pair.eyes)
    video = media.Video(tmp_path / name, layout="sbs")
    assert video.tags.projection == pytest.approx(BOUNDS)
    assert max(distance(np.hstack(frame.pair.eyes), rgb) for frame, rgb in zip(video, FRAMES, strict=True)) < 5
    assert out.left_out == []


def test_a_projection_that_cannot_be_kept_is_named(panorama, tmp_path):
    video = media.Video(panorama, layout="sbs")
    with media.write_video(tmp_path / "out.avi", video) as out:
        for frame in video:
            out.write(frame, *frame.pair.eyes)
    assert out.left_out == ["the projection"]


@pytest.mark.parametrize(("suffix", "left_out"), [("mkv", []), ("mp4", ["the attachment track font.ttf"])])
def test_chapters_stay_and_so_do_attachments_where_they_can(tmp_path, suffix, left_out):
    def add(file):
        file.add_attachment("font.ttf", "font/ttf", b"glyphs")
        file.set_chapters(
            [{"id": 1, "start": 0, "end": 100, "time_base": Fraction(1, 1000), "metadata": {"title": "One"}}]
        )

    source = remuxed(write_clip(tmp_path / "plain.mkv", FRAMES), tmp_path / "in.mkv", add)
    assert copy(source, tmp_path / f"out.{suffix}") == left_out
    assert copy(tmp_path / f"out.{suffix}", tmp_path / f"again.{suffix}") == []
    with av.open(str(tmp_path / f"again.{suffix}")) as file:
        assert [chapter["metadata"]["title"] for chapter in file.chapters()] == ["One"]
        assert [track.data for track in file.streams.attachments] == ([] if left_out else [b"glyphs"])
        assert len(file.streams) == 2


def test_a_cameras_data_track_stays(tmp_path):
    def add(file):
        track, packet = file.add_data_stream("bin_data"), av.Packet(b"gyroscope")
        track.time_base = packet.time_base = Fraction(1, 600)
        packet.stream, packet.pts, packet.dts, packet.duration = track, 0, 0, 100
        return [packet]

    source = remuxed(write_clip(tmp_path / "plain.mp4", FRAMES), tmp_path / "in.mp4", add)
    assert copy(source, tmp_path / "out.mp4") == []
    with av.open(str(tmp_path / "out.mp4")) as file:
        assert [bytes(packet) for packet in file.demux(data=0) if packet.size] == [b"gyroscope"]
    assert len(copy(source, tmp_path / "out.mkv")) == 1
