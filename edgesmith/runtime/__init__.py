"""C and assembly written by hand: the kernels and the audio front end."""

import re
import zlib
from functools import cache
from importlib import resources


def runtime_files(*names: str) -> dict[str, str]:
    """Hand-written files by name, with the headers that they include and the sources of each header."""
    folder = resources.files(__name__)
    files: dict[str, str] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in files:
            files[name] = (folder / name).read_text(encoding="utf-8")
            pending += re.findall(r'^#include "(es_\w+\.h)"', files[name], re.MULTILINE)
            siblings = (name.removesuffix(".h") + suffix for suffix in (".c", "_mac16.S"))
            pending += [sibling for sibling in siblings if (folder / sibling).is_file()]
    return dict(sorted(files.items()))


@cache
def runtime_version() -> str:
    """A checksum of all the hand-written files, as a C constant."""
    files = sorted(resources.files(__name__).iterdir(), key=lambda file: file.name)
    text = "".join(file.read_text(encoding="utf-8") for file in files if file.name.startswith("es_"))
    return f"0x{zlib.crc32(text.encode()):08x}u"
