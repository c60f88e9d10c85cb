import numpy as np
import pytest

from stereolint.capture.webxr.compositor import Compositor
from stereolint.geometry.cameras import EyeCamera

SIZE = (200, 200)
CAMERAS = (EyeCamera(-0.03, 0, -1.2, 0.8, -1, 1), EyeCamera(0.03, 0, -0.8, 1.2, -1, 1))
AHEAD_2_M = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 2, 1]
AT_THE_HEAD = np.eye(4).ravel().tolist()
WHOLE_SPHERE = {"centralHorizontalAngle": 2 * np.pi, "upperVerticalAngle": np.pi / 2, "lowerVerticalAngle": -np.pi / 2}


def compose(*layers):
    """Each layer is its fields and one RGBA picture, top row first."""
    described = [
        {"id": number, "sent": 1, "height": len(picture), "width": picture.shape[1], "opacity": 1, "blended": True}
        | {"isBackdrop": False}
        | fields
        for number, (fields, picture) in enumerate(layers)
    ]
    return Compositor(SIZE).compose(described, b"".join(picture[::-1].tobytes() for _, picture in layers), CAMERAS)


def towards(right_deg, up_deg, distance_m):
    right, up = np.radians([right_deg, up_deg])
    return distance_m * np.array([np.sin(right) * np.cos(up), np.sin(up), -np.cos(right) * np.cos(up)])


@pytest.mark.parametrize(
    ("fields", "spot", "place_m"),
    [
        ({"kind": "quad", "width_m": 1, "height_m": 0.5, "fromHead": AHEAD_2_M}, (0.75, 0.25), (0.5, 0.25, -2)),
        (
            {"kind": "cylinder", "radius": 2, "centralAngle": np.pi / 2, "aspectRatio": np.pi},
            (0.75, 0.25),
            towards(22.5, 0, 2) + np.array([0, 0.25, 0]),
        ),
        ({"kind": "equirect", "radius": 0, **WHOLE_SPHERE}, (0.55, 0.4), towards(18, 18, 1e6)),
        ({"kind": "equirect", "radius": 1, **WHOLE_SPHERE}, (0.55, 0.4), towards(18, 18, 1)),
        ({"kind": "cube"}, (0.25, 1 / 12), (5e5, 0, -1e6)),
    ],
)
def test_a_spot_on_a_layer_is_seen_where_it_is_in_the_room(fields, spot, place_m):
    height, width = (1536, 256) if fields["kind"] == "cube" else (512, 1024)
    picture = np.zeros((height, width, 4), np.uint8)
    column, row, reach = round(spot[0] * width), round(spot[1] * height), 8 if fields["kind"] == "equirect" else 16
    picture[row - reach : row + reach, column - reach : column + reach] = 255
    for eye, camera in zip(compose(({"fromHead": AT_THE_HEAD} | fields, picture)), CAMERAS, strict=True):
        seen = np.average(np.argwhere(eye[..., 0])[:, ::-1], axis=0, weights=eye[..., 0][eye[..., 0] > 0])
        assert seen == pytest.approx(camera.project(np.array(place_m), SIZE), abs=0.6)


@pytest.mark.parametrize(
    ("fields", "colour"), [({}, (100, 0, 100)), ({"blended": False}, (0, 0, 100)), ({"opacity": 0.5}, (150, 0, 50))]
)
def test_a_later_layer_lies_over_an_earlier_one(fields, colour):
    red, half_blue = (np.full((*SIZE, 4), each, np.uint8) for each in ((200, 0, 0, 255), (0, 0, 100, 128)))
    left, _ = compose(({"kind": "projection"}, red), ({"kind": "projection"} | fields, half_blue))
    assert left[0, 0] == pytest.approx(colour, abs=1)


def test_a_layer_finer_than_the_eye_does_not_alias():
    stripes = np.zeros((1000, 1000, 4), np.uint8)
    stripes[:, ::2] = 255
    left, _ = compose(({"kind": "quad", "width_m": 1, "height_m": 1, "fromHead": AHEAD_2_M}, stripes))
    assert np.abs(left[80:120, 100:140] - 127.5).max() < 3
