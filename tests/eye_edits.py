"""Ways to change an eye by a known amount. They share no code with the product's own model of a lens."""

import cv2
import numpy as np


def moved(eye, *, right=0.0, down=0.0, clockwise_deg=0.0, scale=(1, 1), border=cv2.BORDER_REFLECT):
    """Shifts are shares of the eye's size."""
    height, width = eye.shape[:2]
    centre = np.array([width - 1, height - 1]) / 2
    linear = cv2.getRotationMatrix2D((0, 0), -clockwise_deg, 1)[:, :2] * scale
    shift = centre - linear @ centre + (right * width, down * height)
    return cv2.warpAffine(eye, np.c_[linear, shift], (width, height), borderMode=border)


def through_lens(eye, k=0.2):
    """Polynomial barrel distortion inside an oval mask."""
    height, width = eye.shape[:2]
    y, x = np.indices((height, width), np.float32)
    u, v = (2 * x + 1) / width - 1, (2 * y + 1 - height) / width
    bend = (1 + k * (u * u + v * v)) / (1 + k) * width / 2
    picture = cv2.remap(eye, u * bend + (width - 1) / 2, v * bend + (height - 1) / 2, cv2.INTER_LINEAR)
    return picture * oval(eye)[..., None]


def oval(eye):
    height, width = eye.shape[:2]
    y, x = np.indices((height, width))
    return np.hypot(2 * x / width - 1, 2 * y / height - 1) < 0.97


def graded(eye, gains):
    return (eye * np.asarray(gains)).clip(0, 255).astype(np.uint8)


def jpeg(eye, quality):
    return cv2.imdecode(cv2.imencode(".jpg", eye, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
