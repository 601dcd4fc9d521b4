"""`make sketch`: compile sketches against Espressif's core if it is installed, and otherwise against the stand-in."""

import subprocess
import tempfile
from pathlib import Path

import typer

from edgesmith.base.errors import UserError
from edgesmith.base.terminal import reporting
from edgesmith.firmware.boards import board_of_sketch
from edgesmith.targets.emulator.toolchain import (
    INSTALL_ARDUINO_CLI,
    Toolchain,
    find_arduino_cli,
    install_core,
    installed_cores,
    kit_folder,
)
from edgesmith.targets.uploading import sketch_folder
from tools.arduino.standin import FQBN, compile_sketch


def build(sketch: Path) -> None:
    kit = Toolchain(kit_folder())
    cores, program = installed_cores(), find_arduino_cli()
    board = board_of_sketch(sketch_folder(sketch)) or FQBN
    print(f"arduino-cli compile --fqbn {board} {sketch}")
    if cores and program:
        print(f"Using Espressif's ESP32 core {cores[-1].name}.", flush=True)
        if subprocess.run([program, "compile", "--fqbn", board, sketch]).returncode:
            raise UserError(f"{sketch} does not compile.")
    elif kit.exists():
        print("Espressif's ESP32 core is not installed, so using the stand-in. Its image is only for the emulator.")
        with tempfile.TemporaryDirectory() as home:
            _, printed = compile_sketch(kit, sketch, Path(home), board=board)
        print("\n".join(line for line in printed.splitlines() if line.startswith(("Sketch uses", "Global variables"))))
    else:
        raise UserError(
            f"There is no core to compile against. For a board, install arduino-cli with {INSTALL_ARDUINO_CLI}, then "
            f"run {install_core()}. For the stand-in core, run `make toolchain`."
        )


def main(sketches: list[Path]) -> None:
    with reporting():
        for sketch in sketches:
            build(sketch)


if __name__ == "__main__":
    typer.run(main)
