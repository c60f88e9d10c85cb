"""FFmpeg's and ExifTool's own programs, which make and read files without any of our code."""

import json
import os
import shutil
import subprocess

import pytest


def run(program, *arguments):
    if not shutil.which(program) and not os.environ.get("CI"):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stderr
    return done


def ffmpeg(source, options, target):
    run("ffmpeg", "-v", "error", "-i", source, *options.split(), target)
    return target


def ffprobe(path):
    """The lines `key=value` about the file, its streams and its first frame. Any complaint is a failure."""
    done = run(
        "ffprobe", "-v", "error", "-show_format", "-show_streams", "-show_frames", "-read_intervals", "%+#4", path
    )
    assert done.stderr == ""
    return set(done.stdout.splitlines())


def exiftool(*paths):
    """For each file, its tags by name."""
    return json.loads(run("exiftool", "-json", "-n", *paths).stdout)
