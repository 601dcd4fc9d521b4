"""The C that surrounds a model on a target."""

from pathlib import Path

SOURCES = Path(__file__).parent / "c"


def sources(*names: str) -> dict[str, str]:
    return {name: (SOURCES / name).read_text(encoding="utf-8") for name in names}
