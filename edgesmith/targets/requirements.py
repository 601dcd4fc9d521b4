"""What the targets need from this computer, and whether it is there."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata

from edgesmith.base.cc import native
from edgesmith.base.errors import FULL_INSTALL, UserError
from edgesmith.chips import CHIPS, Chip
from edgesmith.targets import emulator, tflm
from edgesmith.targets.emulator.toolchain import (
    INSTALL_ARDUINO_CLI,
    find_arduino_cli,
    install_core,
    installed_cores,
)
from edgesmith.targets.ports import usb_ports

_CHIPS = sorted({chip.architecture: chip for chip in reversed(CHIPS.values())}.values(), key=lambda chip: chip.name)
_PROGRAM = "volatile int factor = 6; int product(void) { return factor * 7; }\n"


@dataclass(frozen=True)
class Check:
    name: str
    needed_for: str
    present: bool
    detail: str  # What was found, or how to get it.


def check_requirements() -> list[Check]:
    """Builds and runs a small program with each compiler, so that one that is present but broken shows."""
    probes: list[tuple[str, str, Callable[[], str]]] = [
        ("C compiler", "run, predict and verify", _host_compiler),
        ("TensorFlow", "train and convert", lambda: _version("tensorflow", FULL_INSTALL)),
        ("TFLite Micro", "verify and --on tflm", lambda: _version("tflite-micro", f"Run {tflm.INSTALL}.")),
        *((f"{chip.title} compiler", "bench and --on emulator", partial(_chip_compiler, chip)) for chip in _CHIPS),
        ("arduino-cli", "upload", _arduino_cli),
        ("ESP32 core", "upload", _core),
        ("Board", "upload, record and --on PORT", _ports),
    ]
    return [_check(*probe) for probe in probes]


def _check(name: str, needed_for: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, needed_for, True, probe())
    except (UserError, OSError) as error:
        return Check(name, needed_for, False, str(error))


def _version(package: str, remedy: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError as error:
        raise UserError(remedy) from error


def _host_compiler() -> str:
    native.build_library({"doctor.c": _PROGRAM}).product()
    return shlex.join(native.find_compiler())


def _chip_compiler(chip: Chip) -> str:
    image = emulator.build_image({"doctor.c": _PROGRAM + "int main(void) { return product() != 42; }\n"}, chip=chip)
    emulator.run_image(image, patience=30)
    return str(image.toolchain.tool("gcc"))


def _arduino_cli() -> str:
    if not (program := find_arduino_cli()):
        raise UserError(f"Run {INSTALL_ARDUINO_CLI}.")
    return program


def _core() -> str:
    if not (cores := installed_cores()):
        raise UserError(f"Run {install_core()}.")
    return f"{cores[-1].name}, in {cores[-1].parent}"


def _ports() -> str:
    if not (ports := usb_ports()):
        raise UserError("No USB serial port is plugged in. Try another cable: some carry only power.")
    return f"USB serial on {', '.join(ports)}"
