"""Python values as C source. Text from a model or a user stays text."""

import math
import re
import unicodedata
from importlib import resources
from typing import Any

import numpy as np

from edgesmith.compiler.graph import Array

LINE_WIDTH = 120


def identifier(text: str) -> str:
    """The nearest name that C accepts, as a prefix: it may be a keyword."""
    name = "_".join(re.findall("[A-Za-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()))
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def string_literal(text: str) -> str:
    # Octal escapes end after three digits, where hexadecimal ones would swallow the next letter. ? starts a trigraph.
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in text.encode(errors="replace"))
    return f'"{"".join(plain)}"'


def comment(text: str) -> str:
    """One line of ASCII that can neither end the comment nor join the next line."""
    plain = re.sub(r"[^ -~]|[\\?]", "_", text)
    return f"/* {re.sub(r'(?<=[*])(?=/)|(?<=/)(?=[*])', ' ', plain)} */"


def type_name(dtype: np.dtype[Any]) -> str:
    return {"float32": "float", "float64": "double", "bool": "uint8_t"}.get(dtype.name, f"{dtype.name}_t")


def number(value: float) -> str:
    """An integer, or a float32 that reads back exactly."""
    if isinstance(value, int | np.integer | np.bool_):
        return f"({int(value) + 1} - 1)" if value in (-(2**31), -(2**63)) else str(int(value))
    if math.isfinite(value):
        return f"{np.float32(value)!s}f"
    return '__builtin_nanf("")' if math.isnan(value) else "-" * (value < 0) + "__builtin_inff()"


def braces(items: list[str]) -> str:
    """An initialiser list, in rows of equal length."""
    per_line = max(1, (LINE_WIDTH - 4) // (max(map(len, items)) + 2))
    lines = (", ".join(items[start : start + per_line]) for start in range(0, len(items), per_line))
    return "{\n    " + ",\n    ".join(lines) + ",\n}"


def array(name: str, values: Array, qualifiers: str = "static const") -> str:
    """The definition of a flat array, whose length spells out the shape: `static const int8_t w[8 * 3 * 3] = {...};`"""
    text = str if values.dtype.kind in "iu" and values.itemsize < 4 else number
    items = [text(value) for value in values.ravel().tolist()] or ["0"]
    length = " * ".join(map(str, values.shape)) if values.size and values.ndim else "1"
    return f"{qualifiers} {type_name(values.dtype)} {name}[{length}] = {braces(items)};"


def runtime_files(*names: str) -> dict[str, str]:
    """Hand-written files by name, with the headers that they include and the sources of each header."""
    folder = resources.files("edgesmith") / "runtime"
    files: dict[str, str] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in files:
            files[name] = (folder / name).read_text(encoding="utf-8")
            pending += re.findall(r'^#include "(es_\w+\.h)"', files[name], re.MULTILINE)
            siblings = (name.removesuffix(".h") + suffix for suffix in (".c", "_mac16.S"))
            pending += [sibling for sibling in siblings if (folder / sibling).is_file()]
    return dict(sorted(files.items()))
