"""Adjusting a video: `course` plans it, `spot_check` backs off where that does harm, and `frames` renders it."""
