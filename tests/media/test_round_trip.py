"""Whatever a file says about itself is in its copy, as another program reads it, or is named as left out."""

import re
import struct

import av
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin
from planted import distance, eyes, panning, write_clip
from second_readers import exiftool, ffmpeg, ffprobe, run

from stereolint import media
from stereolint.media.formats import mpo
from stereolint.media.formats.iso_boxes import boxed
from stereolint.media.formats.movie import mp4
from stereolint.media.formats.movie.sphere import DEGREE, V1_BOX, Sphere

SBS = np.hstack(eyes(96, 64))
DEEP = SBS.astype(np.uint16) * 256 + 128
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Label="Gr\xc3\xbcn" %s/></rdf:RDF></x:xmpmeta>'
)


def camera():
    tags = Image.Exif()
    tags[0x010F], tags[0x8769] = "Maker", {0x920A: 4.5}
    return tags


def photo(path):
    Image.fromarray(SBS).save(path, exif=camera(), xmp=XMP % b"", dpi=(300, 300), comment="Hello", icc_profile=PROFILE)


def turned_photo(path):
    Image.fromarray(np.rot90(SBS)).save(path, xmp=XMP % b'xmlns:tiff="t" tiff:Orientation="6"', quality=95)


def phone_photo(path):
    Image.fromarray(SBS).save(path, xmp=XMP % b'xmlns:hdrgm="h" hdrgm:Version="1.0"', extra=b"\xff\xeb\0\x06JP\0\0")
    path.write_bytes(path.read_bytes() + b"a gain map")


def render(path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Author", "Zoë", zip=True)
    for kind, body in {b"gAMA": (100_000).to_bytes(4), b"prVt": b"safe", b"prVT": b"unsafe"}.items():
        chunks.add(kind, body)
    Image.fromarray(SBS).save(path, pnginfo=chunks, dpi=(300, 300))


def scan(path, pixels=SBS):
    tags = [(315, "s", 0, "Me"), (700, "B", len(XMP % b""), XMP % b"")]
    tifffile.imwrite(path, pixels, extratags=tags, resolution=(300, 300), metadata=None)


def hdr_photo(path):
    hdr = {b"clli": struct.pack(">HH", 4000, 400), b"mdcv": struct.pack(">8H2I", *range(1000, 9000, 1000), 10**7, 50)}
    media.save_picture(path, DEEP, colours=(9, 16), hdr=hdr, exif=camera().tobytes())


CAMERA = {"Make": "Maker", "FocalLength": 4.5}
PHOTO = CAMERA | {"Label": "Grün", "ProfileDescription": "sRGB built-in"}
PQ = CAMERA | {"ColorPrimaries": 9, "TransferCharacteristics": 16}
SCAN = {"Artist": "Me", "Label": "Grün", "XResolution": 300}
NO_DPI, NO_COMMENT = "the resolution (300×300 dpi)", "the text (Comment)"
PICTURES = [
    (photo, "jpg", "jpg", PHOTO | {"Comment": "Hello", "XResolution": 300}, []),
    (photo, "jpg", "mpo", PHOTO | {"Comment": "Hello", "NumberOfImages": 2}, []),
    (photo, "jpg", "png", PHOTO | {"Comment": "Hello", "PixelsPerUnitX": 11811}, []),
    (photo, "jpg", "tif", PHOTO | {"XResolution": 300}, [NO_COMMENT]),
    (photo, "jpg", "webp", PHOTO, [NO_DPI, NO_COMMENT]),
    (photo, "jpg", "heic", PHOTO, [NO_DPI, NO_COMMENT]),
    (photo, "jpg", "avif", PHOTO, [NO_DPI, NO_COMMENT]),
    (photo, "webp", "jpg", PHOTO, []),
    (
        photo,
        "jpg",
        "bmp",
        {"PixelsPerMeterX": 11811},
        ["the EXIF data (FocalLength, Make)", "the XMP data (xmp)", "the colour profile", NO_COMMENT],
    ),
    (turned_photo, "jpg", "jpg", {"Label": "Grün", "Orientation": None}, []),
    (
        phone_photo,
        "jpg",
        "jpg",
        {"Label": "Grün", "Version": None},
        ["the JPEG segments (APP11 JP)", "the XMP data (hdrgm)", "what follows the picture in its file"],
    ),
    (render, "png", "png", {"Author": "Zoë", "Gamma": 1, "PixelsPerUnitX": 11811}, ["the PNG chunks (prVT)"]),
    (render, "png", "jpg", {"XResolution": 300}, ["the PNG chunks (gAMA, prVT, prVt)", "the text (Author)"]),
    (scan, "tif", "tif", SCAN, []),
    (scan, "tif", "jpg", SCAN, []),
    (lambda path: scan(path, DEEP), "tif", "tif", SCAN | {"BitsPerSample": "16 16 16"}, []),
    (hdr_photo, "avif", "avif", PQ | {"ImagePixelDepth": "10 10 10"}, []),
    (hdr_photo, "avif", "png", PQ | {"BitDepth": 16}, []),
    (hdr_photo, "png", "heic", PQ | {"BitDepthLuma": 10}, ["the bit depth (16 bits became 10)"]),
    (
        hdr_photo,
        "heic",
        "jpg",
        CAMERA,
        [
            "the HDR metadata (content light level, mastering display)",
            "the bit depth (10 bits became 8)",
            "the colour tags (primaries, transfer)",
        ],
    ),
]


@pytest.fixture(scope="module")
def copied_pictures(tmp_path_factory):
    """All at once, since ExifTool is slow to start."""
    folder, copies = tmp_path_factory.mktemp("pictures"), []
    for number, (make, before, after, *_) in enumerate(PICTURES):
        make(folder / f"{number}.{before}")
        pair = media.read_pair(folder / f"{number}.{before}", layout="sbs")
        copies.append(media.save_pair(folder / f"copy{number}.{after}", pair, *(pair.deep or pair.eyes)))
    return list(zip(copies, exiftool(*(copy.paths[0] for copy in copies)), strict=True))


@pytest.mark.parametrize(
    "number", range(len(PICTURES)), ids=[f"{row[0].__name__}-{row[1]}-{row[2]}" for row in PICTURES]
)
def test_a_picture(copied_pictures, number):
    (copy, tags), (*_, kept, left_out) = copied_pictures[number], PICTURES[number]
    assert {name: tags.get(name) for name in kept} == kept
    assert "Warning" not in tags
    assert [phrase.partition(", such as")[0] for phrase in copy.left_out] == left_out
    assert distance(np.hstack(media.read_pair(copy.paths[0], layout="sbs").eyes), SBS) < 5


def test_ten_bits_of_an_avif_are_real(tmp_path):
    ramp = np.tile(np.arange(20_000, 20_000 + 32 * 192, 32, np.uint16)[:, None], (64, 1, 3))
    media.save_picture(tmp_path / "a.avif", ramp)
    assert distance(np.hstack(media.read_pair(tmp_path / "a.avif", layout="sbs").deep), ramp) < 40  # 8 bits give 64


def test_an_mpos_baseline_follows_the_new_one(tmp_path):
    left, right = np.hsplit(SBS, 2)
    cameras = [mpo.Viewpoint(left, baseline_m=0), mpo.Viewpoint(right, convergence_deg=1.5, baseline_m=0.075)]
    photo(tmp_path / "eye.jpg")
    (tmp_path / "a.mpo").write_bytes(mpo.join(*[(tmp_path / "eye.jpg").read_bytes()] * 2, cameras, 1))
    pair = media.read_pair(tmp_path / "a.mpo")
    assert media.save_pair(tmp_path / "b.mpo", pair, *pair.eyes, baseline_scale=0.4).left_out == []
    assert run("exiftool", "-ee", "-a", "-s3", "-BaselineLength", tmp_path / "b.mpo").stdout.split() == ["0", "0.03"]
    assert media.save_pair(tmp_path / "b.jpg", pair, *pair.eyes).left_out == ["the camera data (position)"]


@pytest.mark.parametrize("layout", [None, "tb"])
def test_alpha_goes_with_its_eye(tmp_path, layout):
    alpha = np.random.default_rng(0).integers(0, 256, SBS.shape[:2], np.uint8)
    pair = media.read_pair(np.dstack([SBS, alpha]), layout="sbs")
    left = np.dstack([pair.left, 255 - pair.alpha[0]])
    assert media.save_pair(tmp_path / "a.png", pair, left, pair.right, layout=layout).left_out == []
    again = media.read_pair(tmp_path / "a.png", layout=layout or "sbs")
    assert np.array_equal(again.alpha, (255 - pair.alpha[0], pair.alpha[1]))
    assert media.save_pair(tmp_path / "a.jpg", pair, left, pair.right).left_out == ["the alpha channel"]


def test_a_layout_that_the_file_cannot_say_is_named(tmp_path):
    pair = media.read_pair(SBS, layout="crossed")
    assert media.save_pair(tmp_path / "a.webp", pair, *pair.eyes).left_out == ["the stereo tag"]
    assert media.save_pair(tmp_path / "a_RL.webp", pair, *pair.eyes).left_out == []


FRAMES = [np.hstack(pair) for pair in panning(6, 64, 72)]
MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)"
HDR10 = "-pix_fmt yuv420p10le -color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc -c:v libx265"
HDR10 += f" -preset ultrafast -x265-params log-level=none:master-display={MASTERING}:max-cll=4000,400"
HDR = "color_transfer=smpte2084;red_x=34000/50000;max_luminance=40000000/10000;max_content=4000;max_average=400"
V1 = "Spherical=true Stitched=true StitchingSoftware=x ProjectionType=equirectangular StereoMode=left-right"
V1 += " CroppedAreaImageWidthPixels=64 CroppedAreaImageHeightPixels=72 CroppedAreaLeftPixels=32"
V1 += " FullPanoWidthPixels=128 FullPanoHeightPixels=72"
V1_XML = re.sub(r"(\w+)=(\S+)", r"<GSpherical:\1>\2</GSpherical:\1>", V1).encode()
POSED = Sphere(b"equi", bytes(20), (90 * DEGREE, -10 * DEGREE, 0)).to_box()
SA3D = boxed(b"SA3D", struct.pack(">BBIBB5I", 0, 0, 1, 0, 0, 4, 0, 1, 2, 3))
SOUND_ENTRY = mp4.Place("entry", mp4.SOUND)
HALF_SEI = "-c:v libx264 -x264-params frame-packing=3"
NEW_SOUND = "the sound's own codec (%s became flac)"
PLAIN = "codec_name=h264;profile=High;pix_fmt=yuv420p;r_frame_rate=30/1"
VIDEOS = {
    # What FFmpeg makes the input with, boxes to add, the two suffixes, what ffprobe must say, and what is left out.
    "plain": ("", {}, "mp4", "mp4", PLAIN + ";codec_name=aac", []),
    "to AVI": ("-an", {}, "mp4", "avi", PLAIN + ";nb_frames=6", []),
    "B-frames in AVI": ("-an -c:v libx264 -x264-params b-adapt=0", {}, "avi", "avi", PLAIN + ";nb_frames=6", []),
    "HDR10": (HDR10, {}, "mp4", "mp4", HDR + ";profile=Main 10;codec_tag_string=hvc1", []),
    "HDR10 to Matroska": (HDR10, {}, "mp4", "mkv", HDR + ";profile=Main 10", []),
    "HDR10 to WebM": (
        HDR10 + " -an",
        {},
        "mp4",
        "webm",
        "codec_name=av1;pix_fmt=yuv420p10le;max_content=4000;max_luminance=4000/1",
        [],
    ),
    "deep H.264": ("-pix_fmt yuv420p10le", {}, "mp4", "mp4", "codec_name=hevc;profile=Main 10", []),
    "4:4:4": ("-pix_fmt yuv444p", {}, "mp4", "mp4", PLAIN, ["the colour resolution (yuv444p became yuv420p)"]),
    "VP9": ("-c:v libvpx-vp9 -cpu-used 8", {}, "mp4", "mp4", "codec_name=vp9", []),
    "ProRes": ("-c:v prores_ks", {}, "mov", "mov", "codec_name=prores;profile=HQ", []),
    "MJPEG": ("-an -c:v mjpeg -q:v 2", {}, "avi", "avi", "codec_name=mjpeg", []),
    "MPEG-4": ("-an -c:v mpeg4 -q:v 2", {}, "avi", "avi", PLAIN, ["its own codec (mpeg4 became h264)"]),
    "half SEI": (HALF_SEI, {}, "mp4", "mp4", "side_data_type=Stereo 3D;TAG:stereo_mode=left_right", []),
    "half SEI to WebM": (HALF_SEI + " -an", {}, "mp4", "webm", "display_aspect_ratio=32:9", ["the frame-packing SEI"]),
    "display size": (
        "-c copy -aspect 32:9 -metadata:s:v stereo_mode=left_right",
        {},
        "mkv",
        "mkv",
        "display_aspect_ratio=32:9",
        [],
    ),
    "anamorphic": ("-vf setsar=3/2", {}, "mp4", "mkv", "sample_aspect_ratio=3:2", []),
    "late start": (
        "-c:v copy -output_ts_offset 600 -c:a ac3",
        {},
        "m2ts",
        "mkv",
        "start_time=0.000000;codec_name=ac3",
        [],
    ),
    "Blu-ray PCM": ("-c:v copy -c:a pcm_bluray", {}, "m2ts", "mkv", "codec_name=flac", [NEW_SOUND % "pcm_bluray"]),
    "WMA": ("-c:v copy -c:a wmav2", {}, "wmv", "mkv", "codec_name=flac", [NEW_SOUND % "wmav2"]),
    "AAC in a transport stream": ("-c copy", {}, "ts", "mkv", "codec_name=aac", []),
    "tags": ("-metadata title=T -metadata rig=A -metadata:s:v title=V", {}, "mkv", "mp4", "TAG:title=T;TAG:RIG=A", []),
    "a track's title": ("-metadata:s:v title=Grün", {}, "mkv", "mkv", "TAG:title=Grün", []),
    "pose": ("", {mp4.VIDEO_ENTRY: POSED}, "mp4", "mkv", "projection=equirectangular;yaw=90;pitch=-10", []),
    "V1": ("", {mp4.VIDEO_TRACK: boxed(b"uuid", V1_BOX[4:] + V1_XML)}, "mp4", "mp4", "bound_left=64", []),
    "V1 to Matroska": ("", {mp4.VIDEO_TRACK: boxed(b"uuid", V1_BOX[4:] + V1_XML)}, "mp4", "mkv", "bound_left=64", []),
    "spatial sound": ("-ac 4", {SOUND_ENTRY: SA3D}, "mp4", "mp4", "channels=4", []),
    "spatial sound to Matroska": ("-ac 4", {SOUND_ENTRY: SA3D}, "mp4", "mkv", "channels=4", ["the spatial sound"]),
    "unknown box": ("", {mp4.VIDEO_ENTRY: boxed(b"abcd", b"?")}, "mp4", "mp4", PLAIN, ["the MP4 boxes (abcd)"]),
    "to GIF": ("", {}, "mp4", "gif", "codec_name=gif", ["the audio track SoundHandler", "the exact frame times"]),
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "plain.mp4", FRAMES, sound=True)


def copied(source, target, **options):
    video = media.Video(source, layout="sbs")
    with media.write_video(target, video, **options) as out:
        for frame in video:
            out.write(frame, *(frame.pair.deep or frame.pair.eyes))
    return out.left_out


@pytest.mark.parametrize("name", VIDEOS)
def test_a_video(clip, tmp_path, name):
    options, boxes, before, after, kept, left_out = VIDEOS[name]
    source, target = ffmpeg(clip, options, tmp_path / f"in.{before}"), tmp_path / f"out.{after}"
    for place, box in boxes.items():
        mp4.add_boxes(source, box, place)
    assert copied(source, target) == left_out
    assert set(kept.split(";")) - ffprobe(target) == set()
    for old, new in zip(media.Video(source, layout="sbs"), media.Video(target, layout="sbs"), strict=True):
        assert new.time_s == pytest.approx(new.index / 30, abs=0.006)
        assert distance(np.hstack(old.pair.eyes), np.hstack(new.pair.eyes)) < 5
    if name == "spatial sound":
        assert "| | | | | | - Tag 'SA3D' (28 bytes)" in run("exiftool", "-v2", target).stdout  # in the sample entry


@pytest.mark.parametrize(("degrees", "hflip", "vflip"), [(0, 0, 1), (0, 1, 0), (90, 0, 0), (90, 1, 0), (-90, 1, 0)])
def test_a_turned_or_mirrored_video_is_read_and_written_as_it_is_shown(tmp_path, degrees, hflip, vflip):
    """PyAV turns counter-clockwise and then mirrors."""
    stored = [np.rot90(rgb[:: -1 if vflip else 1, :: -1 if hflip else 1], -degrees // 90) for rgb in FRAMES]
    with av.open(str(write_clip(tmp_path / "a.mp4", stored))) as plain, av.open(str(tmp_path / "b.mp4"), "w") as file:
        stream = file.add_stream_from_template(plain.streams.video[0])
        stream.set_display_rotation(degrees, bool(hflip), bool(vflip))
        for packet in (packet for packet in plain.demux() if packet.size):
            packet.stream = stream
            file.mux(packet)
    assert copied(tmp_path / "b.mp4", tmp_path / "c.mp4") == []
    with av.open(str(tmp_path / "c.mp4")) as file:
        assert distance(next(file.decode()).to_ndarray(format="rgb24"), FRAMES[0]) < 6


@pytest.mark.parametrize("codec", ["h264", "hevc"])
@pytest.mark.parametrize(("layout", "said"), [("half-crossed", (1, 1)), ("half-tb", (2, 0))])
def test_a_squeezed_output_says_so_in_the_stream(clip, tmp_path, codec, layout, said):
    copied(clip, tmp_path / "out.mkv", codec=codec, layout=layout)
    with av.open(str(ffmpeg(tmp_path / "out.mkv", "-c copy", tmp_path / f"bare.{codec}"))) as file:
        assert struct.unpack_from("2i", next(file.decode()).side_data["STEREO3D"]) == said


def test_av1_stays_av1(clip, tmp_path, capfd):
    copied(clip, tmp_path / "a.mp4", codec="av1")
    assert copied(tmp_path / "a.mp4", tmp_path / "b.mkv") == []
    assert "codec_name=av1" in ffprobe(tmp_path / "b.mkv")
    assert capfd.readouterr().err == ""


def test_an_odd_size_is_padded_for_a_profile_that_plays(tmp_path):
    source = write_clip(tmp_path / "a.gif", [rgb[:71] for rgb in FRAMES], codec="gif", pix_fmt="rgb8")
    assert "the odd frame size (its edge is repeated once)" in copied(source, tmp_path / "b.mp4")
    assert {"pix_fmt=yuv420p", "height=72"} <= ffprobe(tmp_path / "b.mp4")
