"""Recordings as training holds them: the mel energies of their one-second windows, and never the samples."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.data.folders import UNKNOWN, AudioFile
from edgesmith.sources.audio.frames import stream_energies
from edgesmith.sources.audio.gate import window_frames
from edgesmith.sources.audio.spec import FRAME_SECONDS, WINDOW_FRAMES, FrontEnd
from edgesmith.training.audio.reading import Reader, Recording


@dataclass(frozen=True, eq=False)
class Speech:
    """All or part of one recording, less its silence."""

    file: AudioFile
    energies: Array  # (frames, bands): only the frames that some window holds.
    windows: Array  # (windows, WINDOW_FRAMES): rows of `energies`. A sound shorter than a window repeats its rows.
    original: Path | None = None  # The first recording that this is a copy of.

    @classmethod
    def of(cls, file: AudioFile, energies: Array, windows: Array) -> "Speech":
        used, rows = np.unique(windows, return_inverse=True)
        return cls(file, energies[used], rows.reshape(windows.shape).astype(np.int32))

    @classmethod
    def heard(cls, recording: Recording, front_end: FrontEnd) -> "Speech":
        windows = window_frames(front_end, recording.energies)
        return replace(cls.of(recording.file, recording.energies, windows), original=recording.original)

    @classmethod
    def hear(cls, file: AudioFile, front_end: FrontEnd, blocks: Iterable[Array]) -> "Speech":
        return cls.heard(Recording(file, stream_energies(front_end, blocks), file.path), front_end)

    @property
    def label(self) -> str:
        return self.file.label

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def session(self) -> str:
        return self.file.session

    @property
    def content(self) -> Path:
        return self.original or self.file.path

    @property
    def size(self) -> int:
        return len(self.windows)

    @property
    def size_apart(self) -> int:
        """How many of the windows share no frame with each other."""
        count, end = 0, -1
        for first, last in zip(self.windows.min(axis=1), self.windows.max(axis=1), strict=True):
            if first > end:
                count, end = count + 1, last
        return count

    @property
    def seconds(self) -> float:
        return len(self.energies) * FRAME_SECONDS

    def select(self, windows: Array) -> "Speech":
        """Some of the windows, by number or mask. Audio that only the others hold is gone from the result."""
        return replace(self.of(self.file, self.energies, self.windows[windows]), original=self.original)

    def cut(self, share: float) -> "tuple[Speech, Speech] | None":
        """The windows across the cut are in neither half."""
        end = np.arange(self.size) >= self.size - max(1, round(share * self.size))
        start = self.windows.max(axis=1) < self.windows[end].min()
        return (self.select(start), self.select(end)) if start.any() else None


def speech_reader(front_end: FrontEnd) -> Reader[Speech]:
    return Reader(front_end, lambda recording: [Speech.heard(recording, front_end)])


def read_speech(files: Collection[AudioFile], front_end: FrontEnd) -> list[Speech]:
    return speech_reader(front_end).read(files)


def mostly_short(speech: Collection[Speech]) -> bool:
    """Whether most windows of the known classes are sounds of under a second, such as keywords."""
    speech = [part for part in speech if part.label != UNKNOWN]
    short = sum(int((part.windows[:, -1] - part.windows[:, 0] < WINDOW_FRAMES - 1).sum()) for part in speech)
    return 2 * short > sum(part.size for part in speech)
