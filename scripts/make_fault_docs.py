"""Write docs/faults.md, its pictures and the example screenshots. Needs the synth extra.

With --text, write only the page.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from stereolint import synth
from stereolint.core.categories import CATEGORIES, FAMILIES
from stereolint.synth.samples import Sample

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ("object_omission", "shader_absence", "view_misalignment")
RIG = synth.Rig(supersample=2)
INTRODUCTION = """# The kinds of fault

<!-- Written by scripts/make_fault_docs.py. -->

There are 18 categories in six families. Fifteen are StereoID's; `temporal_lag`, `swapped_eyes` and `no_stereo`
come from public bug reports. Two pictures often cannot separate the categories within a family, nor tell which eye is
wrong, so trust the family and the message more than the category. [Accuracy](accuracy.md) says how often each is found.

The report shows [the usual causes](../src/stereolint/report/assets/causes.toml) of each, in any engine and in Unity,
Unreal, Godot and WebXR. In these pictures the left eye is correct, and a frame marks a small fault.
"""
SEEN = {
    "monocular_blindness": "One eye is black or one flat colour.",
    "view_misalignment": "One eye's whole view is shifted.",
    "warped_view": "One eye's whole view is scaled or stretched.",
    "asymmetric_angle": "One eye is turned, flipped, or shows something else entirely.",
    "temporal_lag": "One eye shows an older moment. In a video the message gives the lag in frames.",
    "object_omission": "An object, a text or a ray is missing from one eye.",
    "unilateral_object": "One eye has an extra or repeated object.",
    "partial_object": "Part of an object is missing from one eye.",
    "particle_effect": "Smoke, sparks or another effect differs between the eyes.",
    "object_position": "An object lies elsewhere in one eye than depth explains.",
    "object_warping": "An object has another shape or size in one eye.",
    "lighting_shadow": "Light, shadow or glow differs between the eyes.",
    "shader_absence": "A surface is one flat colour in one eye.",
    "material_texture": "A surface has another colour or texture in one eye, or a text has other words.",
    "level_of_detail": "A surface is blurrier or coarser in one eye.",
    "post_processing": "One whole eye differs in brightness, colour, sharpness or an effect.",
    "swapped_eyes": "Each eye has the other's view, so the depth is inside out.",
    "no_stereo": "Both eyes see a near scene from the same place.",
}


def page():
    yield INTRODUCTION
    for family, categories in FAMILIES.items():
        yield f"## {family.capitalize()}\n"
        for category in categories:
            yield f"**`{category}`**: {SEEN[category]}\n\n![](images/faults/{category}.jpg)\n"


def plain_case(take, category):
    """Of a few faults of that category, the one that is easiest to see."""
    rng = np.random.default_rng(CATEGORIES.index(category))
    planted = [fault for _ in range(30) if (fault := take.plant(category, 1, rng))]

    def clarity(fault):
        change = cv2.absdiff(fault.picture, take.pictures[1])[fault.mask].mean()
        return change**0.5 / (1 + abs(np.log(fault.mask.mean() / 0.035)))

    return Sample(take, category, "right", max(planted, key=clarity))


def write_pictures():
    room = synth.render(500016, rig=RIG, world="room")
    Image.fromarray(np.hstack(room.pair.eyes)).save(ROOT / "examples/screenshots/clean.jpg", quality=90, subsampling=0)
    landscape = synth.render(500035, rig=RIG, world="landscape").take
    for category in CATEGORIES:
        sample = plain_case(landscape, category)
        picture = np.hstack(sample.pair.eyes)
        if category in EXAMPLES:
            Image.fromarray(picture).save(ROOT / f"examples/screenshots/{category}.jpg", quality=88, subsampling=0)
        x, y, width, height = cv2.boundingRect(sample.mask.view(np.uint8))
        if width * height < 0.4 * sample.mask.size:
            cv2.rectangle(picture, (512 + x - 6, y - 6), (512 + x + width + 6, y + height + 6), (255, 230, 0), 3)
        small = cv2.resize(picture, (448, 252), interpolation=cv2.INTER_AREA)
        Image.fromarray(small).save(ROOT / f"docs/images/faults/{category}.jpg", quality=82, subsampling=0)


if __name__ == "__main__":
    (ROOT / "docs/faults.md").write_text("\n".join(page()), encoding="utf-8")
    if "--text" not in sys.argv:
        write_pictures()
