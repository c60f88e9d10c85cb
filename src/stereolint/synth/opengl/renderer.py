"""Draws a scene through OpenGL, with no window."""

import sys
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from stereolint.core.errors import UsageError, needs_extra
from stereolint.synth.scenery.meshes import Mesh, build, pose
from stereolint.synth.scenery.scene import ON_HEAD, Scenery, Thing
from stereolint.synth.scenery.textures import Texture, paint

with needs_extra("synth"):
    import moderngl

SHADOW_SIDE = 512
SHADOW_REACH_M = 14
_WIDEST_CASTER_M = 6
"""What is wider and longer than this is ground or ceiling, whose shadow would only put everything in the dark."""

# The order of these fields is the order in which `_pack` writes them.
_COMMON = """
uniform vec4 thing[10];
uniform mat4 camera;
#define TINT thing[4]
#define REPEATS thing[5].x
#define LIGHT thing[5].y
#define GLOSS thing[5].z
#define MIRROR thing[5].w
#define BUMP thing[6].x
#define MIP_BIAS thing[6].y
#define DIRECT thing[6].z
#define SHADOW thing[6].w
#define ON_SCREEN_X thing[7].xyz
#define SHININESS thing[7].w
#define ON_SCREEN_Y thing[8].xyz
#define CLIP thing[9].xyz
#define NUMBER thing[9].w
"""
_LIGHT_UNIFORMS = ("ambient", "sun", "sun_direction", "fog", "baked", "fog_per_m", "lamp_places", "lamp_colours")
_GL_CLIP_DISTANCE0 = 0x3000


def _pack(thing: Thing, head: np.ndarray, number: int) -> bytes:
    place = head @ thing.place if thing.role in ON_HEAD else thing.place
    fields = [
        *place.T.ravel(),
        *(*thing.tint, thing.alpha),
        *(thing.repeats_per_m, thing.light, thing.gloss, thing.mirror),
        *(thing.bump, thing.mip_bias, thing.direct_light, thing.shadow),
        *(*thing.on_screen[0], thing.shininess, *thing.on_screen[1], 0),
        *(*thing.clip, number),
    ]
    return np.array(fields, np.float32).tobytes()


def _drawing_order(thing: Thing, eye: np.ndarray) -> tuple[int, float]:
    """Solid things near to far, so that hidden pixels cost nothing; then see-through ones far to near."""
    held = thing.role in ON_HEAD
    distance = float(np.linalg.norm(thing.place[:3, 3] - (0 if held else eye)))
    if thing.on_top:
        return 5, 0
    if thing.blend in ("alpha", "additive"):
        return (3 if thing.role == "scenery" else 4), -distance
    return {"sky": 2, "scenery": 1}.get(thing.role, 0), distance


def _casts_shadow(thing: Thing) -> bool:
    width_m, _, length_m = np.abs(thing.place[:3, :3]).max(axis=1)
    return thing.role in ("object", "scenery") and min(width_m, length_m) <= _WIDEST_CASTER_M


def _bytes(matrix: np.ndarray) -> bytes:
    return matrix.T.astype(np.float32).tobytes()


class Renderer:
    """One OpenGL context and what is loaded in it. Cameras put the top of the picture at y = -1."""

    def __init__(self) -> None:
        try:
            # EGL is what needs no display server on Linux; other systems have a headless context of their own.
            options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
            self.gl = moderngl.create_context(standalone=True, require=330, **options)
        except Exception as error:
            raise UsageError(
                f"cannot start OpenGL 3.3 ({error}). It comes with the graphics driver or with Mesa, which on Debian "
                "and Ubuntu is libegl1, libgl1 and libgl1-mesa-dri"
            ) from error
        self.gl.enable_direct(_GL_CLIP_DISTANCE0)
        self.shadow_map = self.gl.depth_texture((SHADOW_SIDE, SHADOW_SIDE))
        self.shadow_map.repeat_x = self.shadow_map.repeat_y = False
        self.shadow_target = self.gl.framebuffer(depth_attachment=self.shadow_map)
        self.shadowed: Scenery | None = None
        self.sun_camera = np.eye(4)
        self.targets: dict[str, Any] = {}
        for loader in ("_program", "_buffer", "_vertices", "_texture"):
            setattr(self, loader, cache(getattr(self, loader)))

    def colour(
        self,
        scene: Scenery,
        camera: np.ndarray,
        eye: np.ndarray,
        size: tuple[int, int],
        *,
        supersample: float = 1,
        shadows_of: Scenery | None = None,
        box: tuple[int, int, int, int] | None = None,
    ) -> np.ndarray:
        """The picture from `eye`. With a `box`, only that part is drawn, and the rest is undefined."""
        self._cast_shadows(shadows_of or scene)
        large = (round(size[0] * supersample), round(size[1] * supersample))
        target = self._target(large, "f1")
        target.scissor = box and tuple(round(value * supersample) for value in box)
        target.clear(*scene.lighting.fog)
        light = scene.lighting
        self._texture(light.sky).use(1)
        self.shadow_map.use(2)
        uniforms = {name: getattr(light, name) for name in _LIGHT_UNIFORMS} | {"eye": eye}
        uniforms["sun_camera"] = (pose((light.shadow_shift, 0, 0)) @ self.sun_camera).T
        self._draw(scene, camera, eye, uniforms, geometry=False)
        pixels = np.frombuffer(target.read(components=4), np.uint8).reshape(large[1], large[0], 4)
        return cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGBA2RGB)

    def surfaces(self, scene: Scenery, camera: np.ndarray, eye: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """For each pixel: the depth in metres, the index of the thing there, and its normal's bearing and height."""
        target = self._target(size, "f4")
        target.clear(1e4)
        self._draw(scene, camera, eye, {}, geometry=True)
        return np.frombuffer(target.read(components=4, dtype="f4"), np.float32).reshape(size[1], size[0], 4)

    def _cast_shadows(self, scene: Scenery) -> None:
        if scene is self.shadowed:
            return
        x, y, z = scene.lighting.sun_direction
        sun = pose((0, 0, -5), yaw=np.arctan2(x, z), pitch=-np.arcsin(y))
        self.sun_camera = pose(size=np.array([1, 1, -0.2]) / SHADOW_REACH_M) @ np.linalg.inv(sun)
        self.shadow_target.use()
        self.shadow_target.clear()
        casters = replace(scene, things=tuple(filter(_casts_shadow, scene.things)))
        self._draw(casters, self.sun_camera, np.zeros(3), {}, geometry=True)
        self.shadowed = scene

    def _draw(
        self, scene: Scenery, camera: np.ndarray, eye: np.ndarray, uniforms: dict[str, Any], *, geometry: bool
    ) -> None:
        gl, ready = self.gl, set()
        for number, thing in sorted(enumerate(scene.things), key=lambda item: _drawing_order(item[1], eye)):
            blended = thing.blend in ("alpha", "additive")
            switches = {
                "GEOMETRY": geometry,
                "CUTOUT": thing.blend == "cutout" or (geometry and blended and not thing.refraction),
                "LIT": not geometry and thing.light > 0,
                "SHINY": not geometry and thing.gloss > 0,
                "PHYSICAL": not geometry and thing.physical,
            }
            defines = tuple(name for name, on in switches.items() if on)
            program = self._program(defines)
            if defines not in ready:
                ready.add(defines)
                program["camera"].write(_bytes(camera))
                for name in uniforms.keys() & set(program):
                    program[name].write(np.asarray(uniforms[name], np.float32).tobytes())
            program["thing"].write(_pack(thing, scene.head, number))
            blending = blended and not geometry
            gl.enable_only((0 if thing.on_top else gl.DEPTH_TEST) | (gl.BLEND if blending else 0))
            gl.blend_func = gl.SRC_ALPHA, gl.ONE if thing.blend == "additive" else gl.ONE_MINUS_SRC_ALPHA
            gl.fbo.depth_mask = not blending
            self._texture(thing.texture).use(0)
            self._vertices(thing.mesh, defines).render()
        gl.fbo.depth_mask = True

    def _target(self, size: tuple[int, int], dtype: str) -> Any:
        target = self.targets.get(dtype)
        if target is None or target.size != size:
            if target is not None:
                for part in (*target.color_attachments, target.depth_attachment, target):
                    part.release()
            target = self.gl.framebuffer(self.gl.renderbuffer(size, dtype=dtype), self.gl.depth_renderbuffer(size))
            self.targets[dtype] = target
        target.use()
        return target

    def _program(self, defines: tuple[str, ...]) -> Any:
        head = "#version 330\n" + "".join(f"#define {name}\n" for name in defines) + _COMMON
        vertex, fragment = (
            head + (files(__package__) / name).read_text("utf-8") for name in ("scene.vert", "scene.frag")
        )
        program = self.gl.program(vertex, fragment)
        for unit, name in enumerate(("image", "sky", "shadows")):
            if name in set(program):
                program[name] = unit
        return program

    def _buffer(self, mesh: Mesh) -> Any:
        return self.gl.buffer(build(mesh).tobytes())

    def _vertices(self, mesh: Mesh, defines: tuple[str, ...]) -> Any:
        layout = (self._buffer(mesh), "3f 3f 2f 3f", "in_position", "in_normal", "in_uv", "in_colour")
        return self.gl.vertex_array(self._program(defines), [layout], skip_errors=True)

    def _texture(self, texture: Texture) -> Any:
        pixels = paint(texture)
        loaded = self.gl.texture(pixels.shape[1::-1], 4, pixels.tobytes())
        loaded.build_mipmaps()
        return loaded


@cache
def renderer() -> Renderer:
    """This process's renderer. It belongs to the thread that first asks for it."""
    return Renderer()
