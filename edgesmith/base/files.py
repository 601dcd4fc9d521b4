"""Writing output all at once or not at all, and never over a file that edgesmith did not write.

Output is staged in a hidden folder on the same disk, by one process at a time, and moved into place when it is
complete. A folder lists the files that edgesmith wrote in `.edgesmith.json`; a zip archive says so in its comment.
"""

import errno
import hashlib
import itertools
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from edgesmith.base import progress
from edgesmith.base.errors import UserError

MANIFEST = ".edgesmith.json"
_ZIP_COMMENT = b"Written by edgesmith"
_NEW = ".new"
_UNFINISHED = " (unfinished)"  # After an owner's name: the files that it is about to move in.

_FULL = "the disk is full. Free some space, or write to another disk"
_READ_ONLY = "the folder is read-only. Change its permissions, or write to another folder"
_CAUSES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: "the disk has no room for a file this large. Write to another disk",
    errno.EACCES: _READ_ONLY,
    errno.EPERM: _READ_ONLY,
    errno.EROFS: _READ_ONLY,
}

_Manifest = dict[str, dict[str, str]]  # Owner -> file name -> digest.


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the disk into a message about `path`."""
    try:
        yield
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0, f"{error.strerror or error}. Check the name and the disk's free space")
        raise UserError(f"Cannot write {path}: {cause}.") from error


def check_writable(path: Path) -> None:
    """Fail now, before long work, if nothing can be written in the folder `path`, which need not exist yet."""
    with writing(path), tempfile.TemporaryFile(prefix=".edgesmith-", dir=_nearest_folder(path)) as probe:
        probe.write(b"\0")


def check_file(path: Path) -> None:
    """Fail now if `replacing_file(path)` would."""
    with writing(path):
        _refuse_foreign_file(path)
    check_writable(path.parent)


def check_folder(path: Path, owner: str, names: Iterable[str]) -> None:
    """Fail now if `replacing_folder(path, owner)` would for files of these names."""
    check_writable(path)
    with writing(path):
        _refuse_foreign_files(path, set(names) - set(_claims(path, owner)[0]), path)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` when the block ends without an error.

    The only file that it replaces is a zip archive that it wrote before.
    """
    with writing(path), _workspace(path, path.parent) as workspace:
        _refuse_foreign_file(path)
        staged = workspace / path.name
        yield staged
        if zipfile.is_zipfile(staged):
            with zipfile.ZipFile(staged, "a") as archive:
                archive.comment = _ZIP_COMMENT
        _flush(staged)
        _refuse_foreign_file(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(path)


@contextmanager
def replacing_folder(
    path: Path, owner: str, *, keep: Collection[str] = (), shown: Path | None = None
) -> Iterator[Path]:
    """Yield an empty folder to fill. When the block ends without an error, its files replace `owner`'s in `path`.

    `owner` names the kind of output, such as "bundle"; everything else in `path` stays. A file named in `keep` is left
    as it is once the user has edited it, even if its name has changed; if the new one differs from the one that they
    edited, it goes beside theirs as NAME.new. Any other edited file is set aside as NAME.bak. Messages call the folder
    `shown`.
    """
    with writing(shown or path), _workspace(path, path) as workspace:
        staged = workspace / "new"
        staged.mkdir()
        yield staged
        _install(staged, path, owner, keep, shown or path)


@contextmanager
def all_or_nothing(path: Path) -> Iterator[None]:
    """For a block that writes several outputs under `path`. After an error or Ctrl-C, they are all as they were.

    Output is only ever replaced by a rename, so a hard link keeps the old file and takes no room.
    """
    with ExitStack() as stack:
        with writing(path):
            workspace = stack.enter_context(_workspace(path / MANIFEST, path))
            kept = {file: workspace / str(number) for number, file in enumerate(_written(path))}
            for file, link in kept.items():
                try:
                    link.hardlink_to(file)
                except OSError:  # This disk has no links.
                    shutil.copyfile(file, link)
        try:
            yield
        except BaseException:
            written = _written(path)
            for file in written:
                file.unlink()
            for file, link in kept.items():
                if not os.path.lexists(file):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    link.replace(file)
            for parent in sorted(_parents(file.relative_to(path).as_posix() for file in written), reverse=True):
                with suppress(OSError):  # Only an empty folder goes.
                    (path / parent).rmdir()
            raise


def outputs_in(folder: Path) -> set[Path]:
    """The files that edgesmith wrote as the output `folder`, edited or not."""
    return {folder / name for files in _read_manifest(folder).values() for name in files}


def _written(path: Path) -> set[Path]:
    """The manifests under `path`, and the files that are still as they say."""
    manifests = set(path.rglob(MANIFEST))
    claims = [(each.parent, files) for each in manifests for files in _read_manifest(each.parent).values()]
    return manifests | {at / name for at, files in claims for name in files if _digest(at / name) == files[name]}


def replace_folder(path: Path, owner: str, files: Mapping[str, str | bytes], keep: Collection[str] = ()) -> None:
    with replacing_folder(path, owner, keep=keep) as staged:
        write_files(staged, files)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Fill a staged folder. Names may hold "/"; text is UTF-8 with the same line ends on every system."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content.encode(errors="replace") if isinstance(content, str) else content  # A path need not be Unicode.
        (folder / name).write_bytes(data)


def claim(folder: Path, owner: str, names: Iterable[str]) -> None:
    """Make these files `owner`'s, in a folder that has no manifest."""
    write_files(folder, {MANIFEST: _text({owner: {name: _digest(folder / name) for name in names}})})


def _nearest_folder(folder: Path) -> Path:
    nearest = next(parent for parent in (folder, *folder.parents) if os.path.lexists(parent))
    if not nearest.is_dir():
        raise UserError(f"Cannot write in {folder}: {nearest} is not a folder. Choose another name.")
    return nearest


@contextmanager
def _workspace(output: Path, folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder` or its nearest existing parent, so that moving files in is only a rename.

    It is the only one for `output`: another process waits for it, and clears what a killed one left there.
    """
    from filelock import FileLock  # Slow to import, and most commands write nothing.

    def hidden_name(key: object) -> str:
        return f".edgesmith-{hashlib.sha256(ascii(key).encode()).hexdigest()[:16]}"

    identity = os.path.expanduser("~"), os.path.realpath(output).casefold()  # noqa: PTH111 (there may be no home)
    with FileLock(Path(tempfile.gettempdir(), f"{hidden_name(identity)}.lock")):
        nearest = _nearest_folder(folder)
        workspace = nearest / hidden_name(output.relative_to(nearest).parts)
        shutil.rmtree(workspace, ignore_errors=True)
        try:
            workspace.mkdir()
            yield workspace
        finally:
            shutil.rmtree(workspace, ignore_errors=True)


def _install(staged: Path, folder: Path, owner: str, keep: Collection[str], shown: Path) -> None:
    new = {file.relative_to(staged).as_posix(): _digest(file) for file in sorted(staged.rglob("*")) if file.is_file()}
    old, manifest = _claims(folder, owner)
    for name, former in itertools.product(set(keep) - old.keys(), old.keys() - new.keys()):
        if Path(former).with_stem(Path(name).stem) == Path(name):
            _follow_rename(folder, old, former, name)
    outdated = [name for name in keep if name in old and name in new and _outdated(folder / name, old[name], new[name])]
    for name in outdated:
        new[name + _NEW] = _digest(shutil.copyfile(staged / name, staged / (name + _NEW)))
    others = {name for files in manifest.values() for name in files}
    present = {name: _digest(folder / name) for name in old | new if os.path.lexists(folder / name)}
    outgoing = [name for name in present if present[name] != new.get(name) and (name in new or name not in others)]
    _refuse_foreign_files(folder, [name for name in new if name not in old and present.get(name) != new[name]], shown)

    edited = [name for name in outgoing if present[name] != old[name]]
    kept = [name for name in edited if name in keep]
    backups = {name: _backup_path(folder / name) for name in edited if name not in keep}
    workspace = staged.parent
    write_files(staged, {MANIFEST: _text(manifest | {owner: new})})
    write_files(workspace, {MANIFEST: _text(manifest | {owner: old, owner + _UNFINISHED: new})})
    for path in [workspace / MANIFEST, *(staged / name for name in [*new, MANIFEST])]:
        _flush(path)

    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(folder)
        return
    # While files move, the manifest claims the old and the new alike, so a kill at any point leaves none unclaimed.
    changing = [name for name in new | old if name not in kept and (name in outgoing or name not in present)]
    moves = [(workspace / MANIFEST, folder / MANIFEST)]
    for name in changing:
        moves += [(folder / name, backups.get(name, workspace / "old" / name))] * (name in present)
        moves += [(staged / name, folder / name)] * (name in new)
    try:
        _move_all([*moves, (staged / MANIFEST, folder / MANIFEST)], workspace)
    finally:
        for parent in sorted(_parents(changing), reverse=True):
            with suppress(OSError):  # Only an empty folder goes.
                (folder / parent).rmdir()
    for name in kept:
        if name in outdated:
            progress.warn(
                f"Kept your edits to {shown / name}, but it was written for another model or other options, and may "
                f"not suit these. Compare it with {name}{_NEW}, and then delete that."
            )
        else:
            progress.note(f"Kept your edits to {shown / name}.")
    for name, backup in backups.items():
        progress.warn(f"{shown / name} had been edited. Your version is now {backup.name}.")


def _outdated(file: Path, old: str, new: str) -> bool:
    """Whether the user edited a version before the `new` one, and has not yet dealt with that."""
    return _digest(file) not in ("", old, new) and (old != new or _digest(file.with_name(file.name + _NEW)) == new)


def _follow_rename(folder: Path, old: dict[str, str], former: str, name: str) -> None:
    """A sketch's main file is named after its folder. Its edits survive the renaming of the folder, or of both."""
    if (folder / former).is_file() and not os.path.lexists(folder / name):
        (folder / former).rename(folder / name)
    if former in old and not os.path.lexists(folder / former):
        old[name] = old.pop(former)


def _parents(names: Iterable[str]) -> set[Path]:
    return {parent for name in names for parent in Path(name).parents[:-1]}


def _move_all(moves: list[tuple[Path, Path]], workspace: Path) -> None:
    """Make every move, or after any error or Ctrl-C undo those already made. A move replaces its destination."""
    begun = []
    try:
        for number, (source, destination) in enumerate(moves):
            replaced = shutil.copyfile(destination, workspace / str(number)) if destination.is_file() else None
            begun.append((source, destination, replaced))
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.replace(destination)
    except BaseException:
        for source, destination, replaced in reversed(begun):
            if replaced:
                replaced.replace(destination)
            elif not os.path.lexists(source):
                destination.replace(source)
        raise


def _refuse_foreign_files(folder: Path, names: Collection[str], shown: Path) -> None:
    """Refuse whatever stands at one of these names, or where one of them needs a folder."""
    taken = {name for name in names if os.path.lexists(folder / name)}
    taken |= {parent.as_posix() for parent in _parents(names) if (folder / parent).is_file()}
    foreign = sorted(taken | ({MANIFEST} if (folder / MANIFEST).is_dir() else set()))
    if foreign:
        listed = ", ".join(foreign[:5]) + (f" and {len(foreign) - 5} more" if len(foreign) > 5 else "")
        raise UserError(
            f"{shown} already holds {listed}, which this command did not write and will not replace. "
            f"Choose another folder, or move {'it' if len(foreign) == 1 else 'them'} away."
        )


def _refuse_foreign_file(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file to write.")
    if path.is_file():
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if archive.comment == _ZIP_COMMENT:
                return
    if os.path.lexists(path):
        raise UserError(f"{path} already exists, and edgesmith will not replace it. Choose another name, or delete it.")


def _claims(folder: Path, owner: str) -> tuple[dict[str, str], _Manifest]:
    """The files that `owner` wrote, in its last finished run or a later one that was killed; and everyone else's."""
    manifest = _read_manifest(folder)
    finished, unfinished = manifest.pop(owner, {}), manifest.pop(owner + _UNFINISHED, {})
    arrived = {name: digest for name, digest in unfinished.items() if _digest(folder / name) == digest}
    return unfinished | finished | arrived, manifest


def _text(manifest: _Manifest) -> str:
    return json.dumps(manifest, indent=2, sort_keys=True) + "\n"


def _read_manifest(folder: Path) -> _Manifest:
    """A manifest that is missing or damaged claims nothing, and no manifest claims a file outside its folder."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        root = folder.resolve()
        return {
            owner: {name: digest for name, digest in files.items() if root in (root / name).resolve().parents}
            for owner, files in manifest.items()
        }
    except (OSError, ValueError, AttributeError, RuntimeError):
        return {}


def _digest(path: Path) -> str:
    """Git's conversion of line ends on Windows is not an edit."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() if path.is_file() else ""


def _backup_path(path: Path) -> Path:
    suffixes = itertools.chain([".bak"], (f".{number}.bak" for number in itertools.count(2)))
    return next(backup for suffix in suffixes if not os.path.lexists(backup := path.with_name(path.name + suffix)))


def _flush(path: Path) -> None:
    """Some disks report that they are full only now."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
