"""Finding the recordings in a folder per class."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgesmith.base import progress
from edgesmith.base.errors import UserError
from edgesmith.base.files import outputs_in
from edgesmith.data.audio import SUFFIXES
from edgesmith.data.names import label_key, spellings

UNKNOWN = "unknown"  # The label of background audio: other people and noise.

_NOTES = {".csv", ".db", ".html", ".ini", ".json", ".log", ".md", ".rtf", ".tsv", ".txt", ".xml", ".yaml", ".yml"}
_LAYOUT = "Give each class a folder of its own, as in voices/ada/1.wav and voices/bob/1.wav."


@dataclass(frozen=True)
class AudioFile:
    path: Path
    label: str
    session: str  # The sub-folder of the class that holds it, or "".


def class_files(root: Path, *, skip: Collection[Path] = ()) -> list[AudioFile]:
    """The recordings in each folder of `root` but those in `skip`. A folder named "unknown" is background audio."""
    if root.is_file():
        raise UserError(f"{root} is one file, and training takes a folder. {_LAYOUT}")
    folders = class_folders(root, skip, SUFFIXES, "recordings", _LAYOUT)
    labelled = zip(folders, class_labels(folders), strict=True)
    return [file for folder, label in labelled for file in audio_files(folder, label)]


def class_folders(root: Path, skip: Collection[Path], suffixes: Collection[str], what: str, layout: str) -> list[Path]:
    """Warns of files with these suffixes that lie beside the folders. `what` and `layout` word the messages."""
    skipped = {path.resolve() for path in skip}
    contents = [path for path in entries(root) if path.resolve() not in skipped]
    folders = [path for path in contents if path.is_dir()]
    if not folders:
        raise UserError(f"{root} has no class folders. {layout}")
    if loose := [path for path in contents if path.suffix.lower() in suffixes and path not in folders]:
        progress.warn(f"These {what} are in no class folder, and are not used: {listing(loose)}.")
    return folders


def audio_files(folder: Path, label: str) -> list[AudioFile]:
    """The recordings at any depth, in the same order on every system."""
    paths = list(walk(folder))
    if others := [path for path in paths if path.suffix.lower() not in SUFFIXES and not _is_note(path)]:
        progress.warn(f"These files are not named as audio, and are not used: {listing(others)}.")
    found = [
        AudioFile(path, label, "".join(path.relative_to(folder).parts[:-1][:1]))
        for path in paths
        if path.suffix.lower() in SUFFIXES
    ]
    if not found:
        raise UserError(f"{folder} holds no recordings. Put audio files such as WAV or MP3 in it, or remove it.")
    return found


def listing(items: Collection[object], most: int = 10) -> str:
    return ", ".join(map(str, list(items)[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")


def _is_note(path: Path) -> bool:
    return path.suffix.lower() in _NOTES or path.name.upper() in ("README", "LICENSE", "LICENCE")


def class_labels(folders: Sequence[Path]) -> list[str]:
    """Folders whose names differ only in case or spaces are one class."""
    for folder in folders:
        if any(unicodedata.category(character) == "Cs" for character in folder.name) or not folder.name.strip():
            raise UserError(f"The name of the folder {os.fsencode(folder)!r} is blank or not valid Unicode. Rename it.")
    usual = spellings(folder.name for folder in folders)
    labels = [UNKNOWN if label_key(folder.name) == UNKNOWN else usual[folder.name] for folder in folders]
    if joined := [repr(folder.name) for folder, label in zip(folders, labels, strict=True) if labels.count(label) > 1]:
        progress.note(f"Folders that differ only in case or spaces are one class: {listing(joined)}.")
    return labels


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterable[Path]:
    if folder.resolve() in above:  # A link that leads back up.
        return
    for path in entries(folder):
        yield from walk(path, above | {folder.resolve()}) if path.is_dir() else [path]


def entries(folder: Path) -> list[Path]:
    """In order of name, without hidden files, what macOS adds to archives, and edgesmith's bundles and exports."""
    try:
        names = [path.name for path in folder.iterdir()]
    except OSError as error:
        fix = "Check its permissions" if isinstance(error, PermissionError) else "Give a folder of recordings"
        raise UserError(f"Cannot read the folder {folder}: {error.strerror}. {fix}.") from error
    paths = [folder / name for name in sorted(names) if not name.startswith(".") and name != "__MACOSX"]
    written = outputs_in(folder)
    return [path for path in paths if not _is_output(path, written)]


def _is_output(path: Path, written: set[Path]) -> bool:
    """A file that edgesmith wrote, or a folder of nothing else."""
    if not path.is_dir():
        return path in written
    written = {file for file in written | outputs_in(path) if path in file.parents}
    return bool(written) and all(file in written or file.is_dir() for file in path.rglob("[!.]*"))
