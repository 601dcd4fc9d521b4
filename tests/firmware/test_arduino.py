"""What the real arduino-cli makes of libraries and uploads, and the limits of the stand-in core."""

import os
import shutil
import subprocess

import pytest

from edgesmith.base.errors import UserError
from edgesmith.chips import CHIPS
from edgesmith.commands.export import export
from edgesmith.commands.upload import upload
from edgesmith.targets import ports
from tests.support import boards
from tests.support.sketches import audio_bundle, classifier, edit, on_host, own_sketch
from tools import board_bench
from tools.arduino import __main__ as make_sketch
from tools.arduino import standin

pytestmark = pytest.mark.slow


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.tflite").write_bytes(classifier((1, 16), 4))
    return tmp_path / "model.tflite"


def test_zipped_libraries_install_and_their_examples_run(toolchain, model, tmp_path):
    """The SDK has a sensor.h of its own."""
    export(audio_bundle(tmp_path / "bundle"), tmp_path / "voices.zip", form="library")
    export(model, tmp_path / "sensor.zip", form="library")
    home = tmp_path / "home"
    environment = standin.install(toolchain, home) | {"ARDUINO_LIBRARY_ENABLE_UNSAFE_INSTALL": "true"}
    archives = [tmp_path / "voices.zip", tmp_path / "sensor.zip"]
    subprocess.run(["arduino-cli", "lib", "install", "--zip-path", *archives], env=environment, check=True)

    def run(sketch):
        return boards.run(standin.compile_sketch(toolchain, sketch, home)[0])

    libraries = home / "user" / "libraries"
    assert b"Engine: compiled C, MAC16 kernels" in run(libraries / "voices/examples/ESP32")
    scores = run(libraries / "sensor/examples/Minimal").splitlines()[0]
    assert [float(score) for score in scores.split()] == [0.25] * 4
    both = own_sketch(
        tmp_path / "both",
        "Serial.begin(115200); voices_init(a); voices_invoke(a); sensor_init(a); sensor_invoke(a); Serial.print(1);",
        "#include <edgesmith_sensor.h>\n#include <voices.h>\n"
        "alignas(16) char a[VOICES_ARENA_BYTES + SENSOR_ARENA_BYTES];",
    )
    assert run(both) == b"1"


@pytest.fixture
def with_standin(toolchain, tmp_path, monkeypatch):
    for name, value in standin.install(toolchain, tmp_path / "home").items():
        monkeypatch.setenv(name, value)


def test_upload_compiles_the_sketch_and_sends_it_to_the_only_port(with_standin, model, tmp_path, monkeypatch):
    export(model, tmp_path / "my sketch")
    monkeypatch.setattr(ports, "usb_ports", lambda: {str(tmp_path / "port"): 1})
    assert upload(tmp_path / "my sketch").port == str(tmp_path / "port")
    assert b"Self-test passed" in boards.run(tmp_path / "port.elf")


def test_upload_takes_the_board_from_the_sketch_and_turns_on_usb_serial(toolchain, model, tmp_path, monkeypatch):
    for name, value in standin.install(toolchain, tmp_path / "home", CHIPS["esp32c3"]).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "esp32c3/ports").mkdir(parents=True)
    export(model, tmp_path / "s", chip="esp32c3")
    edit(tmp_path / "s/s.ino", "begin(on_result);", "begin(on_result); Serial.print(ARDUINO_USB_CDC_ON_BOOT);")
    monkeypatch.setattr(ports, "usb_ports", lambda: {str(tmp_path / "esp32c3/ports/usb"): 0x303A})
    assert upload(tmp_path / "s").fqbn == "esp32:esp32:esp32c3:CDCOnBoot=cdc"
    assert boards.run(tmp_path / "esp32c3/ports/usb.elf").endswith(b"an inference.\r\n1")


def test_one_command_prints_measured_beside_simulated_times(toolchain, model, tmp_path, monkeypatch):
    """The board here is the emulator, so the two differ only by the sketch's own calls."""
    model.write_bytes(classifier((1, 256), 32))
    empty, _ = standin.compile_sketch(toolchain, own_sketch(tmp_path / "empty", ""), tmp_path / "home")
    with boards.Board(empty) as board:

        def put_on_board(sketch, **_):
            board.reset(standin.compile_sketch(toolchain, sketch, tmp_path / "home")[0])

        monkeypatch.setattr(board_bench, "upload", put_on_board)
        [(name, measured, simulated, ratio, _)] = board_bench.table([model], board.port, None, {"ram": 20_000}).rows
    assert (name, ratio) == ("model", pytest.approx(1, abs=0.1))
    assert measured == pytest.approx(simulated * ratio)


def test_upload_explains_each_failure(with_standin, tmp_path, monkeypatch):
    port = str(tmp_path / "port")
    with pytest.raises(UserError, match="is not a sketch"):
        upload(tmp_path, on=port)
    with pytest.raises(UserError, match=r"(?s)does not compile.*oops"):
        upload(own_sketch(tmp_path / "broken", "oops();"), on=port)
    empty = own_sketch(tmp_path / "empty", "")
    with pytest.raises(UserError, match=r"The upload to .* failed"):
        upload(empty, on=str(tmp_path / "no" / "port"))
    monkeypatch.setattr(ports, "usb_ports", dict)
    with pytest.raises(UserError, match="name its port with --on"):
        upload(empty)
    shutil.rmtree(tmp_path / "home" / "user" / "hardware")
    with pytest.raises(UserError, match="arduino-cli core install esp32:esp32"):
        upload(empty, on=port)


def test_upload_without_arduino_cli_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ARDUINO_DIRECTORIES_DATA", str(tmp_path))
    monkeypatch.setenv("EDGESMITH_TOOLCHAIN", str(tmp_path))
    with pytest.raises(UserError, match="brew install arduino-cli"):
        upload(own_sketch(tmp_path / "empty", ""), on=str(tmp_path / "port"))


def test_make_sketch_says_which_core_it_used_and_installs_nothing(toolchain, tmp_path, monkeypatch, capfd):
    sketch, home = own_sketch(tmp_path / "empty", ""), tmp_path / "user"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("ARDUINO_DIRECTORIES_DATA", str(home / "data"))
    make_sketch.build(sketch)
    assert "using the stand-in" in capfd.readouterr().out
    assert not [path for path in home.rglob("*") if "arduino" in str(path.relative_to(home)).lower()]

    core = home / "data/packages/esp32/hardware/esp32/3.3.11"
    core.mkdir(parents=True)
    (core / "platform.txt").touch()
    (home / "arduino-cli").write_text('#!/bin/sh\necho "called with $*"\n')
    (home / "arduino-cli").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    make_sketch.build(sketch)
    assert f"core 3.3.11.\ncalled with compile --fqbn esp32:esp32:esp32 {sketch}" in capfd.readouterr().out
    (sketch / "sketch.yaml").write_text("default_fqbn: esp32:esp32:esp32s3")
    make_sketch.build(sketch)
    assert "called with compile --fqbn esp32:esp32:esp32s3 " in capfd.readouterr().out


def test_upload_names_the_kits_arduino_cli_when_it_lacks_a_core(toolchain, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ARDUINO_DIRECTORIES_DATA", str(tmp_path))
    with pytest.raises(UserError, match=r"core is not installed.*/bin/arduino-cli'? core install"):
        upload(own_sketch(tmp_path / "empty", ""))


def test_the_stand_in_drops_what_overflows_the_serial_buffer(toolchain, tmp_path):
    setup = "Serial.begin(115200); Serial.available(); delay(100); Serial.print(Serial.available());"
    sketch = own_sketch(tmp_path / "s", setup)
    assert boards.run(on_host(toolchain, sketch, interpreter=False), bytes(1000)) == b"256"


def test_the_stand_in_has_the_chips_memory_limits(toolchain, tmp_path):
    large = own_sketch(tmp_path / "large", "Serial.write(big, sizeof big);", "uint8_t big[125000];")
    with pytest.raises(UserError, match="exceeds available space"):
        standin.compile_sketch(toolchain, large, tmp_path / "home")
    deep = own_sketch(tmp_path / "deep", "volatile char stack[9000]; for (auto &c : stack) c = 0;")
    with pytest.raises(AssertionError, match="overflowed loop"):
        boards.run(standin.compile_sketch(toolchain, deep, tmp_path / "home")[0])
