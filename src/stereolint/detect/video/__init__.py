"""Judging a video: each frame is judged as a picture, and time decides what counts."""
