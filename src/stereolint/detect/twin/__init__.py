"""Judging a driven app's pair by its twin: the same view, drawn with both eyes at one point."""
