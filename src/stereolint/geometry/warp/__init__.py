"""Rendering an eye from another place on the baseline."""
