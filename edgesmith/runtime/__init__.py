"""C and assembly written by hand: the kernels and the audio front end."""

import re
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
