"""A driven app of textured panels under a sky, with a switch for each fault and for each harmless oddity."""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import cv2
import numpy as np
from planted import texture

from stereolint.capture.driving import TURN_DEG, Drawn, Trouble, cameras_of
from stereolint.core.errors import InputError
from stereolint.core.result import Culprit
from stereolint.geometry.cameras import Pose

TEXELS = 96
CRATE_M, SIGN_M, POST_M = (-0.7, 1.3, -2.0), (0.6, 1.8, -2.5), (2.1, 1.6, -1.8)


@cache
def paper(seed, side=TEXELS):
    return cv2.resize(texture(2 * side, 2 * side, seed), (side, side), interpolation=cv2.INTER_AREA)


@cache
def words(text):
    return cv2.putText(np.full((TEXELS, TEXELS, 3), 240, np.uint8), text, (4, 60), 0, 1.1, (20, 20, 20), 4)


@cache
def stereo_photo(picture_seed, side, eye, most_px):
    """Its disparity varies from place to place."""
    x, y = np.indices((side, side), np.float32)[::-1]
    disparity = most_px * (0.55 + 0.45 * np.sin(x / side * 9) * np.cos(y / side * 7)) * eye
    return cv2.remap(paper(picture_seed, side), x + disparity, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


@dataclass(frozen=True)
class Panel:
    pose: Pose
    side_m: float
    picture: np.ndarray


@dataclass(frozen=True)
class Panels:
    """The source. `switches` are words that `Running` looks for."""

    kind: ClassVar[str] = "panels"
    name: ClassVar[str] = "panels"
    switches: str = ""

    def arguments(self):
        return [self.switches]

    def notes(self):
        return {}

    def replaying(self, notes):
        return self

    @contextmanager
    def start(self, setup):
        yield Running(set(self.switches.split()), setup)


class Running:
    def __init__(self, on, setup):
        self.on, self.size, self.cameras = on, setup.eye_size, cameras_of(setup.headset)
        self.frame, self.last, self.presses, self.held_frames = 0, None, 0, 0
        self.pixels = np.indices(self.size[::-1])[::-1].transpose(1, 2, 0)

    def look(self, step):
        self.step, head = step, step.head
        aimed_off_m = step.right.pose.from_room(SIGN_M)[:2]
        self.presses += "trigger" in step.right.buttons and np.hypot(*aimed_off_m) < 0.4
        before = replace(head, yaw_deg=head.yaw_deg - TURN_DEG[0], pitch_deg=head.pitch_deg - TURN_DEG[1])
        self.redraw(self.cameras, head=before, read=False)
        drawn, self.held_frames = self.redraw(self.cameras), 0
        return drawn

    pass_through = look

    def redraw(self, cameras, *, read=True, head=None, only=None):
        on, self.frame, self.held_frames = self.on, self.frame + 1, self.held_frames + 1
        if not (read or on & {"late", "taa", "ghost"}):
            return None
        head = head or self.step.head
        (left, left_m), (right, right_m) = (self.eye(head, cameras, side) for side in (0, 1))
        left, right = self.finish(left, right)
        if only is not None:  # Nothing may rest on the eye that was not asked for.
            left, right = (left, 255 - right) if only == 0 else (255 - left, right)
        return Drawn(left, right, (left_m, right_m) if "depth" in on else None)

    def panels(self, head, cameras, side):
        on, is_right = self.on, side == 1
        panels = {"sign": Panel(Pose(SIGN_M), 0.9, words("EXIT" if is_right and "words" in on else "OPEN"))}
        if "card" in on or ("menu" in on and not self.presses):
            return panels
        panels |= {
            "floor": Panel(Pose((0, 0, -1), pitch_deg=-90), 9, paper(1, 256)),
            "crate": Panel(Pose(CRATE_M, 20), 0.7, paper(2) // 2),
            "post": Panel(Pose(POST_M, -50), 0.3, paper(3) // 3),
            "wall": Panel(Pose((0, 1.5, 2), 180), 3, paper(4)),
        }
        if is_right and ("missing" in on or ("missing-apart" in on and cameras[1].offset_m > 0.01)):
            del panels["crate"]
        if is_right and "moved" in on:
            panels["crate"] = replace(panels["crate"], pose=Pose(np.add(CRATE_M, (0.1, 0, 0)), 20))
        if is_right and "tint" in on:
            panels["sign"] = replace(panels["sign"], picture=np.uint8(panels["sign"].picture * (1, 0.9, 0.9)))
        if "skewed" in on and cameras[side].left < -cameras[side].right:
            panels["pot"] = Panel(Pose((1.4, 1.0, -2.0)), 0.25, np.full((2, 2, 3), 20, np.uint8))
        if "edge" in on and not is_right:
            panels["bar"] = Panel(Pose((1.85, 1.0, -2.0)), 0.7, np.full((2, 2, 3), 20, np.uint8))
        if "at-nose" in on:
            slat_m = self.step.head.to_room((-0.02, -0.02, -0.07))
            panels["slat"] = Panel(Pose(tuple(slat_m)), 0.03, np.full((2, 2, 3), 20, np.uint8))
        if is_right and "nudged" in on:
            panels["crate"] = replace(panels["crate"], pose=Pose(np.add(CRATE_M, (-0.03, 0, 0)), 20))
        if "photo" in on:
            panels["sign"] = replace(panels["sign"], side_m=1.4, picture=stereo_photo(5, TEXELS, side, 7))
        if "culling" in on:
            x, _, z = head.from_room(POST_M)
            if z < 0 and x / -z > cameras[0].right + 0.15:
                del panels["post"]
        if "spinning" in on:
            panels["post"] = Panel(Pose(np.add(POST_M, (0, 0.3 * np.sin(self.frame / 5), 0)), -50), 0.3, paper(3) // 3)
        return {} if on & {"panorama", "stereo-panorama"} else panels

    def eye(self, head, cameras, side):
        on, camera = self.on, cameras[side]
        if "own-eyes" in on:
            camera = replace(camera, offset_m=self.cameras[side].offset_m)
        if on & {"flat", "swapped"}:
            camera = replace(camera, offset_m=0 if "flat" in on else -camera.offset_m)
        if "raised" in on and side == 1:
            head = replace(head, position_m=head.to_room((0, 0.05, 0)))
        if "higher" in on and side == 1:
            camera = replace(camera, top=camera.top + 0.1, bottom=camera.bottom + 0.1)
        rays = (camera.rays(self.pixels, self.size) @ head.rotation.T).astype(np.float32)
        origin_m = head.to_room(camera.pose.position_m)
        picture, depth_m = self.sky(rays, origin_m - head.position_m, side), np.full(rays.shape[:2], np.inf, np.float32)
        panels = self.panels(head, cameras, side)
        if "fragile" in on and abs(cameras[0].offset_m) < 0.01:
            return np.full_like(picture, 128), depth_m
        for name, panel in panels.items():
            seen_from_m = head.position_m if name == "crate" and "flat-crate" in on else origin_m
            start, own = np.float32(panel.pose.from_room(seen_from_m)), rays @ np.float32(panel.pose.rotation)
            reach = -start[2] / np.where(own[..., 2] == 0, 1e-9, own[..., 2])
            at = (start[:2] + own[..., :2] * reach[..., None]) / np.float32((panel.side_m, -panel.side_m)) + 0.5
            hit = (reach > 0) & (reach < depth_m) & (cv2.inRange(at, (0, 0), (1, 1)) > 0)
            colours = cv2.remap(panel.picture, at * (len(panel.picture) - 1), None, cv2.INTER_LINEAR)
            cv2.copyTo(colours, hit.view(np.uint8), picture)
            depth_m[hit] = reach[hit]
        return picture, depth_m

    def sky(self, rays, off_centre_m, side):
        if self.on & {"card", "menu"}:
            return np.full((*rays.shape[:2], 3), 30, np.uint8)
        rays = rays / np.linalg.norm(rays, axis=2, keepdims=True)
        if "near-sky" in self.on:
            rays = rays + np.float32(off_centre_m / 2.5)
        x, y, z = rays.transpose(2, 0, 1)
        drift = 0.7 * self.frame * ("clouds" in self.on)
        eye = 1 - side if "wrong-halves" in self.on else side
        picture = stereo_photo(0, 512, eye if "stereo-panorama" in self.on else 0, 3)
        across, down = np.arctan2(x, -z) * 81 + 255 + drift, 255 - np.arctan2(y, np.hypot(x, z)) * 81
        return cv2.remap(picture, across, down, cv2.INTER_LINEAR)

    def finish(self, left, right):
        """What happens on the screen."""
        on, (width, height), last = self.on, self.size, self.last
        if "ray" in on:
            left = cv2.add(
                left, cv2.line(np.zeros_like(left), (width // 2, height // 2), (width - 20, height - 9), (24,) * 3)
            )
        if "visor" in on:
            for eye in (left, right):
                cv2.circle(eye, (width // 2, height // 5), 7, (255, 255, 255), -1)
        if on & {"glow", "bleed"}:
            parts = [np.hstack([left, right])] if "bleed" in on else [left, right]
            glowing = [cv2.addWeighted(part, 0.6, cv2.blur(part, (31, 31), borderType=0), 0.6, 0) for part in parts]
            left, right = np.hsplit(np.hstack(glowing), 2)
        if "vignette" in on:
            fade = 1 - 1.5 * np.square(self.pixels / self.size - 0.5).sum(axis=2, keepdims=True)
            left, right = np.uint8(left * fade), np.uint8(right * fade)
        if "tunnel" in on:  # Not quite where the frusta would have it, and closing.
            for eye, centre in ((left, 0.6), (right, 0.4)):
                eye[np.linalg.norm(self.pixels / self.size - (centre, 0.5), axis=2) > 0.37 - 0.002 * self.frame] = 0
        if "grain" in on:
            grain = np.random.default_rng(self.frame).integers(0, 14, (2, height, width, 1), np.uint8)
            left, right = left + grain[0], right + grain[1]
        if "taa" in on and last:
            left, right = (
                cv2.addWeighted(now, 0.4, then, 0.6, 0) for now, then in zip((left, right), last, strict=True)
            )
        if "ghost" in on:
            right = cv2.addWeighted(right, 0.7, left, 0.3, 0)
        self.last = left, right
        if "late" in on and last:
            right = last[1]
        if on & {"darker", "black"}:
            right = np.uint8(right * (0.8 if "darker" in on else 0))
        return (right, left) if "exchanged" in on else (left, left) if "copied" in on else (left, right)

    def blame(self, masks):
        self.redraw(self.cameras, read=False)
        return [Culprit("Crate", only_in="left") if "named" in self.on else None for _ in masks]

    def troubles(self):
        return [Trouble("a font did not load")] * ("font" in self.on) + [Trouble("ship.glb did not load", True)] * (
            "model" in self.on
        )

    def failure(self, cause):
        return InputError(cause)
