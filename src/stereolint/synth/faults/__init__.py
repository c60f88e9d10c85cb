"""The ways to cause each category of fault. Importing a module registers its causes."""

from stereolint.synth.faults import modern, objects, views

__all__ = ["modern", "objects", "views"]
