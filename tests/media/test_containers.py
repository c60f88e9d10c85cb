"""Each container's conventions, in files that are planted byte by byte or by another library."""

import base64
import io
import struct
import zlib
from dataclasses import replace

import av
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image
from planted import distance, eyes, write_clip

import stereolint
from stereolint import media
from stereolint.core.errors import InputError, NotStereoError
from stereolint.core.pair import Panorama
from stereolint.media.formats import mpo, vr_photo
from stereolint.media.formats.heif import boxes as heif_boxes
from stereolint.media.formats.iso_boxes import boxed

LEFT, RIGHT = eyes()
OTHER = eyes(seed=3)[0]
SBS = np.hstack([LEFT, RIGHT])
DISPARITY, THUMBNAIL, PANORAMA = 0x020002, 0x010001, 0x020001


def assert_eyes(pair, left=LEFT, right=RIGHT, tolerance=5):
    assert max(distance(pair.left, left), distance(pair.right, right)) <= tolerance


def encoded(rgb, kind="JPEG", **options):
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, kind, quality=92, **options)
    return buffer.getvalue()


def exif(orientation=1):
    tags = Image.Exif()
    tags[0x010F], tags[0x0112] = "Maker", orientation
    tags.get_ifd(0x8769)[0x920A] = 4.5
    return tags


def with_segment(jpeg, number, data):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, 0xE0 + number, len(data) + 2) + data + jpeg[2:]


def stored(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


def multi_picture(*images):
    """A little-endian MPO of (JPEG, type, viewpoint number)."""

    def attributes(number):
        return struct.pack("<HHHIII", 1, 0xB101, 4, 1, number, 0)

    start, count = b"MPF\0II*\0\x08\0\0\0", len(images)
    index = struct.pack("<HHHIIHHIII", 2, 0xB001, 4, 1, count, 0xB002, 7, 16 * count, 38, 38 + 16 * count)
    files = [with_segment(jpeg, 2, start + attributes(number)) for jpeg, _, number in images]
    sizes = [len(file) for file in files]
    sizes[0] += len(index) + 16 * count
    entries = b"".join(
        struct.pack("<4I", kind, sizes[at], max(sum(sizes[:at]) - 10, 0), 0) for at, (_, kind, _) in enumerate(images)
    )
    return with_segment(images[0][0], 2, start + index + entries + attributes(images[0][2])) + b"".join(files[1:])


@pytest.mark.parametrize(
    "images",
    [
        [(LEFT, DISPARITY, 1), (RIGHT, DISPARITY, 2)],
        [(RIGHT, DISPARITY, 2), (LEFT, DISPARITY, 1)],
        [(SBS, DISPARITY, 0), (LEFT, DISPARITY, 1), (RIGHT, DISPARITY, 2)],
        [(LEFT, DISPARITY, 1), (OTHER, THUMBNAIL, 0), (RIGHT, DISPARITY, 2)],
        [(RIGHT, DISPARITY, 3), (OTHER, DISPARITY, 1), (OTHER, DISPARITY, 4), (LEFT, DISPARITY, 2)],
        [(LEFT, 0x030000, 0), (RIGHT, 0, 0)],
    ],
    ids=["plain", "right first", "composite", "thumbnail", "four views", "untyped"],
)
def test_an_mpo_follows_its_viewpoint_numbers(tmp_path, images):
    path = stored(tmp_path, "a.mpo", multi_picture(*((encoded(rgb), *rest) for rgb, *rest in images)))
    assert_eyes(media.read_pair(path))
    with Image.open(path) as image:
        assert_eyes(media.read_pair(image))


@pytest.mark.parametrize(
    ("second", "kind"),
    [
        (encoded(SBS[::4, ::4]), 0),
        (encoded(SBS), THUMBNAIL),
        (encoded(SBS), PANORAMA),
        (with_segment(encoded(SBS), 2, b"urn:iso:std:iso:ts:21496:-1\0"), 0),
        (encoded(SBS, xmp=b'<x hdrgm:Version="1.0"/>'), 0),
    ],
    ids=["preview", "full-size thumbnail", "panorama", "ISO gain map", "Adobe gain map"],
)
def test_other_second_images_are_no_eye(tmp_path, second, kind):
    data = multi_picture((encoded(SBS), 0x030000, 0), (second, kind, 0))
    with pytest.raises(NotStereoError, match="preview or gain map"):
        media.read_pair(stored(tmp_path, "a.mpo", data))
    assert_eyes(media.read_pair(stored(tmp_path, "a.jpg", data)))  # an HDR screenshot of both eyes


def test_the_first_view_of_an_mpo_may_hold_the_orientation_of_both(tmp_path):
    data = mpo.join(encoded(np.rot90(LEFT), exif=exif(6)), encoded(np.rot90(RIGHT)))
    assert_eyes(media.read_pair(stored(tmp_path, "a.mpo", data)))


def test_lost_data_in_the_second_view_is_not_painted_grey(tmp_path):
    right = encoded(RIGHT)
    with pytest.raises(InputError, match="damaged"):
        media.read_pair(stored(tmp_path, "a.mpo", mpo.join(encoded(LEFT), right[:-3000] + right[-2:])))


def test_a_written_mpo_holds_two_disparity_images(tmp_path):
    media.save_pair(tmp_path / "out.mpo", media.read_pair(LEFT, RIGHT), LEFT, RIGHT)
    with Image.open(tmp_path / "out.mpo") as image:
        entries = image.mpinfo[0xB002]
        assert distance(np.asarray(image), LEFT) < 2
    assert [entry["Attribute"]["MPType"] for entry in entries] == ["Multi-Frame Image: (Disparity)"] * 2
    assert sum(entry["Size"] for entry in entries) == (tmp_path / "out.mpo").stat().st_size


def jps(rgb, descriptor):
    return with_segment(encoded(rgb), 3, b"_JPSJPS_" + struct.pack(">HIH", 4, descriptor, 0))


@pytest.mark.parametrize(
    ("rgb", "descriptor", "layout"),
    [
        (SBS, 0x00040201, "sbs"),
        (SBS, 0x00060201, "half-sbs"),
        (np.hstack([RIGHT, OTHER[:, :9], LEFT]), 0x09000201, "crossed"),
        (np.vstack([LEFT, RIGHT]), 0x00050301, "half-tb"),
        (np.vstack([RIGHT, LEFT]), 0x00000301, "bt"),
    ],
)
def test_a_jps_descriptor_beats_the_suffix(tmp_path, rgb, descriptor, layout):
    pair = media.read_pair(stored(tmp_path, "a.jps", jps(rgb, descriptor)))
    assert pair.layout == layout
    assert_eyes(pair)


@pytest.mark.parametrize(("descriptor", "cause"), [(0, "one view"), (0x00040401, "anaglyph")])
def test_a_jps_that_says_it_is_no_pair(tmp_path, descriptor, cause):
    path = stored(tmp_path, "a.jps", jps(LEFT, descriptor))
    with pytest.raises(NotStereoError, match=cause):
        media.read_pair(path)
    assert_eyes(media.read_pair(path, RIGHT))


@pytest.mark.parametrize(("mode", "first", "second"), [(b"\0", RIGHT, LEFT), (b"\1", LEFT, RIGHT)], ids="01")
def test_png_stereo_chunk_and_its_padding(tmp_path, mode, first, second):
    png, chunk = encoded(np.hstack([first[:, :157], first[:, :3], second[:, :157]]), "PNG"), b"sTER" + mode
    png = png[:33] + (1).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + png[33:]
    pair = media.read_pair(stored(tmp_path, "a.png", png))
    again = media.read_pair(media.save_pair(tmp_path / "out.png", pair, *pair.eyes).paths[0])
    for read in (pair, again):
        assert_eyes(read, LEFT[:, :157], RIGHT[:, :157], tolerance=0)


@pytest.mark.parametrize(("name", "mark"), [("a.jps", b"_JPSJPS_"), ("a.pns", b"sTER\1"), ("a_rl.jpg", b"_JPSJPS_")])
def test_a_file_written_against_its_name_says_so(tmp_path, name, mark):
    (path,) = media.save_pair(tmp_path / name, media.read_pair(SBS), LEFT, RIGHT, layout="sbs").paths
    assert mark in path.read_bytes()
    assert_eyes(media.read_pair(path))


SPHERE = (
    '<rdf:Description GPano:ProjectionType="equirectangular" GPano:PoseRollDegrees="1.5" GAudio:Mime="audio/mp4" '
    'GPano:CroppedAreaLeftPixels="500" GPano:CroppedAreaImageWidthPixels="1000" GPano:FullPanoWidthPixels="2000" '
    'GPano:CroppedAreaTopPixels="100" GPano:CroppedAreaImageHeightPixels="800">'
    "<GPano:FullPanoHeightPixels>1000</GPano:FullPanoHeightPixels></rdf:Description>"
)


def vr_jpeg(left, right, xmp):
    """The pieces of extended XMP come out in reverse order, which readers must bear."""
    data, sound = (base64.b64encode(part).rstrip(b"=") for part in (encoded(right), b"sound" * 300))
    extended = b'<rdf:Description GImage:Data="%s" GAudio:Data="%s"/>' % (data, sound)
    jpeg = encoded(left, xmp=xmp.encode())
    for at in range(0, len(extended), 5000):
        header = b"http://ns.adobe.com/xmp/extension/\0" + b"A" * 32 + struct.pack(">II", len(extended), at)
        jpeg = with_segment(jpeg, 1, header + extended[at : at + 5000])
    return jpeg


def test_a_vr_photo_stays_one_with_its_pose_and_sound(tmp_path):
    left, right = eyes(512, 400)  # large enough to be written in several pieces
    pair = media.read_pair(stored(tmp_path, "a.vr.jpg", vr_jpeg(left, right, SPHERE)))
    (path,) = media.save_pair(tmp_path / "out.jpg", pair, left, right).paths
    for read in (pair, media.read_pair(path)):
        assert (read.layout, read.projection) == ("vr180", Panorama(-90, 90, -72, 72))
        assert_eyes(read, left, right)
    with Image.open(path) as image:
        tags = vr_photo.read_tags(image)
        assert distance(np.asarray(image), left) < 2
    assert (tags["GPano:PoseRollDegrees"], base64.b64decode(tags["GAudio:Data"])) == (b"1.5", b"sound" * 300)


def test_a_packed_panorama_keeps_its_angles(tmp_path):
    pair = media.read_pair(stored(tmp_path, "a.jpg", encoded(SBS, xmp=SPHERE.encode())))
    again = media.read_pair(media.save_pair(tmp_path / "out.jpg", pair, LEFT, RIGHT).paths[0])
    assert again.projection == pair.projection == Panorama(-90, 90, -72, 72)


def test_angles_that_are_no_numbers_mean_a_full_sphere(tmp_path):
    data = encoded(SBS, xmp=SPHERE.replace('"500"', '"n/a"').encode())
    assert media.read_pair(stored(tmp_path, "a.jpg", data)).projection == Panorama()


def test_the_sharp_original_in_a_portrait_is_no_eye(tmp_path):
    data = vr_jpeg(SBS, SBS, '<rdf:Description GDepth:Format="RangeInverse"/>')
    assert media.read_pair(stored(tmp_path, "a.jpg", data)).layout == "sbs"


POSITION = b"uuid" + bytes.fromhex("4363e9145b7d4aab97aebea69803b434")
ADJUSTMENT = b"uuid" + bytes.fromhex("de22508536cb436587432f8705e7c78a")
LENS = b"cmin" + struct.pack(">4I", 0x1000, 1 << 16, 1 << 15, 1 << 15)


def heic(*images, **info):
    file, buffer = pillow_heif.HeifFile(), io.BytesIO()
    for rgb in images:
        mode = "RGB" if rgb.dtype == np.uint8 else "RGB;16"
        file.add_frombytes(mode, rgb.shape[1::-1], rgb.tobytes()).info.update(info)
    file.save(buffer, quality=90)
    return buffer.getvalue()


def with_groups(data, *groups):
    """Move `meta` to the end, where it can grow without moving the pixels."""
    start = data.index(b"meta") - 4
    meta = data[start + 8 : start + int.from_bytes(data[start : start + 4])]
    boxes = b"".join(boxed(kind, struct.pack(f">{3 + len(ids)}I", 0, at, len(ids), *ids)) for kind, at, *ids in groups)
    return data.replace(b"meta", b"free", 1) + boxed(b"meta", meta + boxed(b"grpl", boxes))


@pytest.mark.parametrize(
    "groups", [[(b"ster", 99, 3, 2)], [(b"ster", 99, 98, 2), (b"altr", 98, 3, 1)]], ids=["items", "alternatives"]
)
def test_a_spatial_photo_follows_its_stereo_group_and_not_the_primary_image(tmp_path, groups):
    assert_eyes(media.read_pair(stored(tmp_path, "a.heic", with_groups(heic(OTHER, RIGHT, LEFT), *groups))))


def spatial_photo(left=LEFT, right=RIGHT, **info):
    cameras = [[LENS, POSITION + struct.pack(">Ii", 1, x_um)] for x_um in (0, 64_000)]
    boxes = [[boxed(box[:4], box[4:]) for box in part] for part in (*cameras, [ADJUSTMENT + (200).to_bytes(4)])]
    return heif_boxes.with_stereo_group(heic(left, right, **info), *boxes)


@pytest.mark.parametrize("tiling", [None, {"tile_width": 64}], ids=["whole", "tiled"])
@pytest.mark.parametrize(("player_shift", "adjustment"), [(-0.01, 100), (0, 0)])
def test_a_spatial_photo_stays_one_with_its_cameras_moved(tmp_path, tiling, player_shift, adjustment):
    pair = media.read_pair(stored(tmp_path, "a.heic", spatial_photo(tiling=tiling, exif=exif().tobytes())))
    assert pair.player_shift == -0.02
    moved = replace(pair, player_shift=player_shift)
    (path,), left_out = media.save_pair(tmp_path / "out.heic", moved, OTHER, RIGHT, baseline_scale=0.5)
    assert left_out == []
    file = pillow_heif.open_heif(path)
    (group,) = file.info["entity_groups"]
    left, right = (file[index] for index in group["images"])
    assert group["type"] == "ster"
    assert max(distance(np.array(left), OTHER), distance(np.array(right), RIGHT)) < 3
    assert right.info["heif"]["camera_intrinsic_matrix"]["focal_length_x"] == 160
    assert b"Maker" in right.info["exif"]
    properties = heif_boxes.properties(path.read_bytes())
    assert POSITION + struct.pack(">Ii", 1, 32_000) in properties[group["entities"][1]]
    assert properties[group["id"]] == [ADJUSTMENT + adjustment.to_bytes(4)]


def test_adjust_moves_the_cameras_of_a_spatial_photo(tmp_path):
    photo = stored(tmp_path, "a.heic", spatial_photo())
    (path,) = stereolint.adjust(photo, baseline_scale=0.5).save(tmp_path / "out.heic")
    assert POSITION + struct.pack(">Ii", 1, 32_000) in path.read_bytes()


def test_camera_data_that_may_not_hold_is_left_out(tmp_path):
    pair = media.read_pair(stored(tmp_path, "a.heic", spatial_photo()))
    data = media.save_pair(tmp_path / "moved.heic", pair, LEFT, RIGHT).paths[0].read_bytes()
    assert (LENS in data, POSITION in data) == (True, False)

    turned = spatial_photo(np.rot90(LEFT), np.rot90(RIGHT), exif=exif(6).tobytes())
    pair = media.read_pair(stored(tmp_path, "b.heic", turned))
    (path,) = media.save_pair(tmp_path / "upright.heic", pair, *pair.eyes, baseline_scale=1).paths
    assert_eyes(media.read_pair(path))
    assert LENS not in path.read_bytes()


def test_a_deep_heic_keeps_ten_bits_and_its_colours(tmp_path):
    ramp = np.tile(np.arange(20_000, 20_000 + 64 * 160, 64, np.uint16)[:, None], (64, 1, 3))
    colours = {"color_primaries": 9, "transfer_characteristics": 18, "matrix_coefficients": 9, "full_range_flag": 1}
    pair = media.read_pair(stored(tmp_path, "a.heic", spatial_photo(ramp, ramp, nclx_profile=colours)))
    again = media.read_pair(media.save_pair(tmp_path / "out.heic", pair, *pair.deep).paths[0])
    assert distance(again.deep[0], ramp) < 50  # a step of 8 bits is 257
    assert pillow_heif.open_heif(tmp_path / "out.heic").info["nclx_profile"].items() >= colours.items()


def test_an_avif_under_the_general_brand(tmp_path):
    data = encoded(SBS, "AVIF")
    assert_eyes(media.read_pair(stored(tmp_path, "a.avif", data[:8] + b"mif1" + data[12:])))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic", "avif", "mpo"])
def test_a_photo_is_written_upright_with_its_exif(tmp_path, suffix):
    pair = media.read_pair(stored(tmp_path, "a.jpg", encoded(np.rot90(SBS), exif=exif(6))))
    (path,) = media.save_pair(tmp_path / f"out.{suffix}", pair, LEFT, RIGHT).paths
    assert_eyes(media.read_pair(path))
    assert b"Maker" in path.read_bytes()


@pytest.mark.parametrize("orientation", [3, 6])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_are_turned_upright_too(tmp_path, suffix, orientation):
    deep = SBS.astype(np.uint16) * 256 + 37
    turned, path = np.rot90(deep, {3: 2, 6: 1}[orientation]).copy(), tmp_path / f"a.{suffix}"
    if suffix == "png":
        media.save_picture(path, turned, exif=exif(orientation).tobytes())
    else:
        tifffile.imwrite(path, turned, extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(np.hstack(media.read_pair(path).deep), deep)


def test_a_planar_tiff_of_sixteen_bits_is_refused_and_not_scrambled(tmp_path):
    planes = SBS.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "8.tif", planes, photometric="rgb", planarconfig="separate")
    tifffile.imwrite(tmp_path / "16.tif", planes.astype(np.uint16) * 257, photometric="rgb", planarconfig="separate")
    assert_eyes(media.read_pair(tmp_path / "8.tif"), tolerance=0)
    with pytest.raises(InputError, match="interleaved"):
        media.read_pair(tmp_path / "16.tif")


@pytest.mark.parametrize(
    ("stack", "mode", "eye_size", "pixel_aspect"),
    [
        (np.hstack, "left_right", (160, 90), 1),
        (np.hstack, "left_right", (80, 90), 2),
        (np.vstack, "top_bottom", (160, 90), 1),
        (np.vstack, "top_bottom", (160, 46), 0.5),
    ],
)
def test_a_matroska_display_size_that_is_the_whole_frame(tmp_path, stack, mode, eye_size, pixel_aspect):
    path = write_clip(tmp_path / "a.mkv", [stack(eyes(*eye_size))], metadata={"stereo_mode": mode})
    # FFmpeg wrote one eye's size. Halving its other side gives the whole frame's shape.
    element, side = (b"\x54\xba\x81", eye_size[1]) if stack is np.hstack else (b"\x54\xb0\x81", eye_size[0])
    assert element + bytes([side]) in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(element + bytes([side]), element + bytes([side // 2])))
    video = media.Video(path)
    assert next(iter(video)).pair.pixel_aspect == pixel_aspect


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "red", "blue"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593)])
def test_a_video_is_converted_by_its_own_matrix_and_range(tmp_path, matrix, red, blue, full_range, bits):
    """The formulas of ITU-T H.273."""
    r, g, b = np.divide(colour := (220, 90, 30), 255)
    luma = red * r + (1 - red - blue) * g + blue * b
    chroma = np.array([(b - luma) / (2 - 2 * blue), (r - luma) / (2 - 2 * red)])
    levels = [255 * luma, *(128 + 255 * chroma)] if full_range else [16 + 219 * luma, *(128 + 224 * chroma)]
    form, dtype = ("yuv444p", np.uint8) if bits == 8 else ("yuv444p10le", np.uint16)
    frame = av.VideoFrame(128, 64, form)
    for plane, level in zip(frame.planes, levels, strict=True):
        plane.update(np.full(plane.buffer_size // dtype().itemsize, round(level * 2 ** (bits - 8)), dtype))
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 30, width=128, height=64, pix_fmt=form)
        for tagged in (stream.codec_context, frame):
            tagged.colorspace, tagged.color_range = matrix, 1 + full_range
        file.mux([*stream.encode(frame), *stream.encode(None)])
    video = media.Video(tmp_path / "a.mkv", layout="sbs")
    assert np.abs(next(iter(video)).pair.left[30, 30] - np.array(colour)).max() <= 2
