"""Writes that the operating system really refuses, for root as for anyone else."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

NOBODY = 65534


def contents(folder):
    """Everything under a folder, hidden files and empty folders included."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")
    }


@contextmanager
def room_for(size):
    """No file can grow past `size` bytes: a write stops part-way, as on a disk that fills up."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def public_folder():
    """A temporary folder that any user can reach, unlike pytest's."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@contextmanager
def read_only(folder):
    """Root ignores permissions, so it acts as an ordinary user meanwhile. Use inside a `public_folder`."""
    user = os.geteuid()
    folder.chmod(0o555)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)
