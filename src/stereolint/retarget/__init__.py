"""Choosing a new baseline, and rendering it."""
