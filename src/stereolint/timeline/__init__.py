"""Checking a video: each frame is judged as a picture, and time decides what counts."""

from stereolint.timeline.checking import check_video

__all__ = ["check_video"]
