"""An Arduino sketch: the maker's files, and in src/ the model, its application and the link to the computer."""

import json
import re
from pathlib import Path

from edgesmith.base import progress
from edgesmith.base.errors import UserError
from edgesmith.base.files import outputs_in, replace_folder
from edgesmith.firmware import boards, fit, settings
from edgesmith.firmware.engines import TITLES, Engine
from edgesmith.firmware.fingerprint import fingerprint
from edgesmith.firmware.lineup import Lineup, line_up
from edgesmith.firmware.model import SECOND_CORE, Firmware
from edgesmith.firmware.rendering import sketch_sources, under
from edgesmith.runtime import runtime_files

_EVERY_SKETCH = ("es_sketch", "es_engine", "es_link")
_SKETCH_NAME = re.compile(r"\w[\w.-]{0,62}", re.ASCII)  # Arduino's sketch specification.


def write_sketch(firmware: Firmware, engine: Engine, path: Path) -> list[str]:
    if shortfall := fit.shortfall(firmware.demands(engine)):
        chip = firmware.hardware.chip.title
        raise UserError(f"This sketch would not fit an {chip}: {shortfall}. {firmware.remedy(engine)}")
    stem, lineup = path.resolve().name, line_up(firmware, engine)
    files = harness_files(firmware, lineup, stem, pinned=True) | under("src", model_files(firmware, lineup))
    if all(each.arena_bytes <= firmware.hardware.chip.arena_bytes for each in lineup.engines):
        files["src/es_internal_arena.h"] = firmware.render("internal_arena.h")
    earlier = boards.board_of_sketch(path) if path / boards.PROJECT_FILE in outputs_in(path) else None
    replace_folder(path, "sketch", files, makers_files(stem))
    if not _SKETCH_NAME.fullmatch(stem):
        progress.warn(
            f"The Arduino IDE may ask you to rename {stem!r}. A sketch's name takes up to 63 unaccented letters, "
            "digits, underscores, dots and dashes."
        )
    _check_board(firmware, path, earlier)
    return sorted(files)


def engine_of_sketch(path: Path, wanted: str | None) -> str | None:
    """The maker's settings have the last word."""
    selected = settings.selected_engine((path / settings.FILE).read_bytes())
    if wanted and selected and selected != wanted:
        progress.warn(f"Your {settings.FILE} still selects {TITLES[selected]}. Set ES_ENGINE to ES_{wanted.upper()}.")
    return selected


def makers_files(stem: str) -> list[str]:
    return [f"{stem}.ino", settings.FILE, boards.PROJECT_FILE]


def model_files(firmware: Firmware, lineup: Lineup) -> dict[str, str]:
    return firmware.packaged_files(*lineup.engines) | runtime_files("es_errata.h")


def harness_files(firmware: Firmware, lineup: Lineup, stem: str, *, pinned: bool) -> dict[str, str]:
    """Everything but the model, for a folder named `stem`. `pinned` offers a profile with a known core."""
    pair = (lineup.chosen, lineup.other)
    variables = dict(zip(("kCompiled", "kTflm"), pair if pair[0].kind == "compiled" else pair[::-1], strict=True))
    formats = [{"variable": "kFormat", "name": firmware.format, "graph": firmware.graph, "test": lineup.test}]
    if lineup.float32:
        engine, test = lineup.float32
        variables["kTflmFloat32"] = engine
        formats.append({"variable": "kFloat32", "name": "float32", "graph": engine.graph, "test": test})
    application, chip = firmware.application, firmware.hardware.chip
    values = {
        "title": firmware.title,
        "fingerprint": fingerprint(firmware.graph),
        "options": json.dumps(vars(firmware.hardware) | {"chip": chip.name}),
        "engines": lineup.engines,
        "variables": variables,
        "absent": {variable: why for variable, why in variables.items() if isinstance(why, str)},
        "instruction_sets": [isa for isa in chip.kernels if any(f"es_{isa}.h" in e.files for e in lineup.engines)],
        "shares_work": any(SECOND_CORE in engine.files for engine in lineup.engines),
        "titles": TITLES,
        "formats": formats,
        "module": (*application.modules, _EVERY_SKETCH[0])[0],
        "settings": [*settings.common_settings(lineup.chosen.kind), *application.settings(chip)],
    }
    board = boards.board_for(firmware.hardware)
    glue = {file: firmware.render(file, **values) for file in ("edgesmith.h", "edgesmith.cpp")}
    return {
        f"{stem}.ino": firmware.render("sketch.ino", **values),
        settings.FILE: firmware.render(settings.FILE, **values),
        boards.PROJECT_FILE: firmware.render(boards.PROJECT_FILE, board=board, pinned=pinned, index=boards.CORE_INDEX),
        **under("src", glue | sketch_sources(*_EVERY_SKETCH, *application.modules)),
    }


def _check_board(firmware: Firmware, path: Path, earlier: str | None) -> None:
    """An edited sketch.yaml is kept, and may name the board of an earlier export. Any other follows the options."""
    wanted, named = boards.board_for(firmware.hardware), boards.board_of_sketch(path) or ""
    chip = boards.chip_of(named)
    if chip and (chip != firmware.hardware.chip or (firmware.hardware.psram and "PSRAM=" not in named)):
        progress.warn(f"Your {boards.PROJECT_FILE} still names the board {named}. Set default_fqbn to {wanted}.")
    elif (former := boards.chip_of(earlier or "")) and chip and former != chip:
        progress.warn(
            f"{path} was for an {former.title}, and is now for an {chip.title}, whose pins differ. To go back, export "
            f"again with --chip {former.name}."
        )
