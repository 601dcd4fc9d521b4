"""Finding a compiler for the ESP32: Espressif's, from the Arduino core, or the kit that `make toolchain` builds."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from edgesmith.base.errors import UserError
from edgesmith.firmware.boards import CORE_INDEX

PREFIX = "xtensa-esp32-elf-"
INSTALL = (
    "install the ESP32 Arduino core (`arduino-cli core install esp32:esp32`, or the IDE's Boards Manager), "
    "or run `make toolchain` in a checkout on Debian 12"
)
INSTALL_ARDUINO_CLI = (
    "`brew install arduino-cli` on macOS or Linux, or `winget install ArduinoSA.CLI` on Windows "
    "(other ways: https://arduino.github.io/arduino-cli/latest/installation/)"
)

_VARIABLE = "EDGESMITH_TOOLCHAIN"
_CORE_TOOLS = ("esp-x32", "xtensa-esp32-elf-gcc")  # Where cores 3.x and 2.x keep the compiler.


@dataclass(frozen=True)
class Toolchain:
    folder: Path  # Holds bin/.
    prefix: str = PREFIX
    flags: tuple[str, ...] = ()  # What it needs to find its C library.

    def tool(self, name: str) -> Path:
        """`name` is "gcc", "nm" and so on."""
        return self.folder / "bin" / f"{self.prefix}{name}{'.exe' if sys.platform == 'win32' else ''}"

    def exists(self) -> bool:
        return self.tool("gcc").is_file()


def kit_folder() -> Path:
    chosen = os.environ.get(_VARIABLE)
    return Path(chosen).absolute() if chosen else platformdirs.user_data_path("edgesmith") / "toolchain"


def arduino_data_folder() -> Path:
    """Where arduino-cli and the IDE install cores."""
    if chosen := os.environ.get("ARDUINO_DIRECTORIES_DATA"):
        return Path(chosen).absolute()
    if sys.platform == "win32":
        return platformdirs.user_data_path() / "Arduino15"
    return Path.home() / ("Library/Arduino15" if sys.platform == "darwin" else ".arduino15")


def installed_cores() -> list[Path]:
    """The folders of Espressif's Arduino core, each named for its version, oldest first."""
    cores = arduino_data_folder().glob("packages/esp32/hardware/esp32/*/platform.txt")
    return sorted((platform.parent for platform in cores), key=_version)


def find_arduino_cli() -> str | None:
    return shutil.which("arduino-cli") or shutil.which("arduino-cli", path=kit_folder() / "bin")


def install_core() -> str:
    """The command, which names the kit's arduino-cli if there is no other."""
    program = "arduino-cli" if shutil.which("arduino-cli") else shlex.quote(find_arduino_cli() or "arduino-cli")
    return f"`{program} core install esp32:esp32 --additional-urls {CORE_INDEX}`"


def core_toolchains(names: Sequence[str], prefix: str) -> list[Toolchain]:
    """Those that came with the Arduino core under these names, newest first."""
    tools = arduino_data_folder() / "packages" / "esp32" / "tools"
    folders = [folder for name in names for folder in sorted((tools / name).glob("*"), key=_version)[::-1]]
    return [toolchain for folder in folders if (toolchain := Toolchain(folder, prefix)).exists()]


def find_toolchain() -> Toolchain:
    """The one that EDGESMITH_TOOLCHAIN names, else the newest of Espressif's, else the kit."""
    kit = Toolchain(kit_folder())
    if os.environ.get(_VARIABLE):
        if not kit.exists():
            raise UserError(f"{_VARIABLE} names {kit.folder}, which has no bin/{PREFIX}gcc. Correct it, or unset it.")
        return kit
    for toolchain in (*core_toolchains(_CORE_TOOLS, PREFIX), kit):
        if toolchain.exists():
            return toolchain
    raise UserError(f"The emulator needs a compiler for the ESP32. To get one, {INSTALL}.")


def _version(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.name)]
