"""Matching every pixel at full size, to the accuracy that scoring and rendering depth need."""
