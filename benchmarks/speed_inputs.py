"""What the speed benchmark reads: the user's files, or scenes that `synth` renders once and keeps."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from stereolint import media, synth
from stereolint.core.categories import CATEGORIES
from stereolint.core.displays import HEADSETS, Headset
from stereolint.synth.folders import write_clip

FIRST_SEED = 900_000_000
"""Far from the seeds that anything was trained or tuned on."""
SCENES, FOLDER_FILES, CLIP_FRAMES = 36, 360, 40
VIDEO_FRAMES = 120, 600
"""The first is short enough to be held in memory, and the second is not."""
QUEST = synth.Rig(HEADSETS["quest2"], supersample=2)
CAMERAS = synth.Rig(Headset("cameras", -0.6, 0.6, -0.3375, 0.3375), (1920, 1080))


@dataclass
class Inputs:
    store: Path
    given_folders: list[Path]
    given_large: list[Path]
    given_video: Path | None

    @cached_property
    def folders(self) -> list[Path]:
        """Side-by-side screenshots. Ours are 1024x576 JPEG files, a third of them faulty."""
        return self.given_folders or [self._kept("folder", _make_folder)]

    @cached_property
    def files(self) -> list[str]:
        return _listed(self.folders)

    def sample(self, count: int) -> list[str]:
        """Files from all over the folders. The step is prime, so as not to fall in with their repeats."""
        return [self.files[index * 37 % len(self.files)] for index in range(count)]

    @cached_property
    def large(self) -> list[str]:
        """Full headset frames, 4128x2208."""
        return _listed(self.given_large or [self._kept("large", _make_large)])

    @cached_property
    def photo(self) -> str:
        """A pair from parallel cameras, 1920x1080 an eye."""
        return str(self._kept("photo.jpg", lambda path: _save(path, _render(0, rig=CAMERAS))))

    @cached_property
    def videos(self) -> list[str]:
        """Side by side. Ours are H.264 of a camera that never stops, so no frame can be skipped."""
        if self.given_video:
            return [str(self.given_video)]
        return [str(self._kept(f"clip-{count}.mp4", partial(_make_clip, count))) for count in VIDEO_FRAMES]

    def _kept(self, name: str, make: Callable[[Path], None]) -> Path:
        path, draft = self.store / name, self.store / f"draft-{name}"
        if not path.exists():
            make(draft)
            draft.rename(path)
        return path


def _listed(folders: list[Path]) -> list[str]:
    return [source.name for source in media.discover(folders)]


def _render(index: int, **options) -> synth.Sample:
    return synth.render(FIRST_SEED + index, **options)


def _save(path: Path, sample: synth.Sample) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.hstack(sample.pair.eyes)).save(path, quality=90, subsampling=0)


def _make_folder(folder: Path) -> None:
    scenes = [folder / f"{index:03}.jpg" for index in range(SCENES)]
    for index, path in enumerate(scenes):
        _save(path, _render(index, rig=QUEST, category=None if index % 3 else CATEGORIES[index // 2]))
    for index, scene in zip(range(SCENES, FOLDER_FILES), cycle(scenes)):
        shutil.copy(scene, folder / f"{index:03}.jpg")


def _make_clip(count: int, path: Path) -> None:
    there = [sample.pair for sample in synth.render_clip(FIRST_SEED, CLIP_FRAMES, rig=QUEST)]
    write_clip(path, list(islice(cycle(there + there[-2:0:-1]), count)))


def _make_large(folder: Path) -> None:
    for index in range(2):
        _save(folder / f"{index}.jpg", _render(index + 1, rig=synth.Rig(QUEST.headset), size=(2064, 2208)))
