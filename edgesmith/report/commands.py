"""A command line to show the user."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]

    def __str__(self) -> str:
        """Quoted for this system's shell. A path that starts with "-" would read as an option."""
        words = [
            f".{os.sep}{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
            for word in self.words
        ]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
