"""The ways to cause each category of fault. Importing a module registers its causes."""

from stereolint.synth.faults import objects, views

__all__ = ["objects", "views"]
