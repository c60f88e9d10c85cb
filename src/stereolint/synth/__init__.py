"""Seeded stereo scenes with exact labels, rendered through OpenGL."""

from stereolint.synth.rigs import Rig, random_rig
from stereolint.synth.samples import Sample, render, render_clip

__all__ = ["Rig", "Sample", "random_rig", "render", "render_clip"]
