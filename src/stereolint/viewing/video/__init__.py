"""Comfort along a video."""
