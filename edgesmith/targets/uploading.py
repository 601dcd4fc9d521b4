"""Building a sketch and putting it on a board, with arduino-cli."""

import shutil
import subprocess
from pathlib import Path

from edgesmith.base import progress
from edgesmith.base.errors import UserError
from edgesmith.targets.emulator.toolchain import INSTALL_ARDUINO_CLI, find_arduino_cli, install_core, installed_cores
from edgesmith.targets.ports import describe_ports

_LINES_SHOWN = 30


def sketch_folder(path: Path) -> Path:
    """`path` is the folder, or its .ino file."""
    folder = (path.parent if path.suffix == ".ino" else path).resolve()
    if not (folder / f"{folder.name}.ino").is_file():
        raise UserError(
            f"{path} is not a sketch: it has no {folder.name}.ino. Give the folder that `edgesmith export` wrote."
        )
    return folder


def find_uploader() -> str:
    if not (program := find_arduino_cli()):
        raise UserError(f"arduino-cli is not installed. Run {INSTALL_ARDUINO_CLI}, then {install_core()}.")
    if not (installed_cores() or shutil.which("arduino-cli")):  # The kit's comes with no core.
        raise UserError(f"The ESP32 core is not installed. Run {install_core()}.")
    return program


def compile_and_upload(program: str, folder: Path, board: str, port: str) -> None:
    with progress.task(f"Compiling the sketch for {board}"):
        compiled = _run([program, "compile", f"--fqbn={board}", str(folder)])
    if compiled.returncode and "platform not installed" in compiled.stdout.lower():
        raise UserError(f"arduino-cli has no core for {board}. For an ESP32, run {install_core()}.")
    if compiled.returncode:
        raise UserError(f"{folder} does not compile:\n{_ending(compiled.stdout)}")
    with progress.task(f"Uploading to {port}"):
        uploaded = _run([program, "upload", f"--fqbn={board}", f"--port={port}", str(folder)])
    if uploaded.returncode:
        raise UserError(
            f"The upload to {port} failed. Close any Serial Monitor, check the port and that the board is {board}, and "
            f"on some boards hold BOOT while it connects. {describe_ports()}\n{_ending(uploaded.stdout)}"
        )


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*command, "--no-color"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )


def _ending(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-_LINES_SHOWN:])
