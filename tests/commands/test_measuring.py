"""inspect, verify, bench and doctor."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from edgesmith.graph.reader import read_tflite
from edgesmith.sources import Tensors
from edgesmith.sources.signature import Port, Signature
from edgesmith.targets import tflm as wheel
from tests.support import boards
from tests.support.cli import edgesmith, refusal
from tests.support.small_models import WRONG_WEIGHTS, dense, save_bundle, single
from tools.arduino import standin


@pytest.fixture
def model(tmp_path):
    (tmp_path / "dense.tflite").write_bytes(dense(name="[bold]in[/red]"))
    return tmp_path / "dense.tflite"


@pytest.fixture
def bundle(tmp_path):
    signature = Signature(inputs=[Port(name="x", shape=(4,))], outputs=[Port(name="y", shape=(3,))])
    return save_bundle(tmp_path / "bundle", dense, source=Tensors(signature=signature))


@pytest.fixture
def no_wheel(monkeypatch):
    monkeypatch.setattr(wheel, "available", lambda: False)


def printed(*arguments):
    status, text, said = edgesmith(*arguments)
    assert status == 0, said
    return text


def test_inspect_lists_layers_and_keeps_names_as_text(model):
    text = printed("inspect", model)
    assert "[bold]in[/red]" in text
    assert re.search(r"0 +FULLY_CONNECTED +1x3 +12 .* yes +yes", text)
    assert "it fits" in text
    record = json.loads(printed("inspect", model, "--json"))
    assert record["inputs"] == [
        {"name": "[bold]in[/red]", "shape": [1, 4], "type": "int8", "scale": 0.5, "zero_point": 0}
    ]
    assert [layer["macs"] for layer in record["layers"]] == [12, 0]


@pytest.mark.parametrize(
    ("kind", "marks", "verdict"), [("CUMSUM", "no +yes", "--engine tflm"), ("MyOperator", "no +no", "Neither engine")]
)
def test_inspect_shows_what_the_compiler_cannot_take(model, kind, marks, verdict):
    model.write_bytes(single(kind))
    text = printed("inspect", model)
    assert re.search(f"{kind} +1x4 .* {marks}", text)
    assert f"{kind} (layer 0)" in text
    assert verdict in text


@pytest.mark.parametrize("command", ["inspect", "verify", "bench"])
def test_an_unknown_chip_is_refused(model, command):
    assert "no chip called 'esp8266'. Choose one of esp32" in refusal(command, model, "--chip", "esp8266")


def test_a_chip_may_be_named_as_on_its_box(model):
    assert printed("inspect", model, "--chip", "ESP-32") == printed("inspect", model)


def test_inspect_in_a_q_format(bundle):
    engines = json.loads(printed("inspect", bundle, "--format", "Q8.8", "--json"))["engines"]
    assert (engines["compiled"]["runs"], engines["tflm"]["runs"]) == (True, False)


@pytest.mark.slow
def test_verify_on_random_and_own_inputs(tflm, model, bundle, tmp_path):
    assert "byte for byte.\nCompared the outputs of 32 random invocation(s), and 1 inner" in printed("verify", model)
    np.save(tmp_path / "x.npy", np.ones((7, 4)))
    assert "7 invocation(s)" in printed("verify", bundle, tmp_path / "x.npy")
    assert "within rounding" in printed("verify", bundle, "--format", "float32")
    assert "Equal to the Q-format emulator" in printed("verify", bundle, "--format", "Q4.4")


def test_verify_names_the_first_layer_that_differs(tflm, model, monkeypatch):
    other, interpreter = read_tflite(dense(weights=WRONG_WEIGHTS)), wheel.Tflm
    monkeypatch.setattr(wheel, "Tflm", lambda graph: interpreter(other))
    status, text, _ = edgesmith("verify", model)
    assert status == 1
    assert "Layer 0 (FULLY_CONNECTED) is the first to differ" in text


def test_without_the_wheel(no_wheel, model, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((1, 1, 4), np.int8))
    assert "pip install tflite-micro" in refusal("verify", model)
    assert "pip install tflite-micro" in refusal(
        "run", model, tmp_path / "x.npy", "-o", tmp_path / "y.npz", "--on", "tflm"
    )
    record = json.loads(printed("bench", model, "--on", "host", "--json"))
    assert (record["instructions"], record["host_microseconds"]["TFLite Micro"]) == (None, None)
    assert record["host_microseconds"]["edgesmith"] > 0


@pytest.mark.slow
def test_without_the_wheel_the_emulator_is_compared_with_the_host(toolchain, no_wheel, model):
    assert "Equal to the compiled engine on this computer" in printed("verify", model, "--on", "emulator")


@pytest.mark.slow
def test_bench_agrees_with_the_exported_sketchs_own_clock_and_arena(toolchain, corpus_model, tmp_path):
    record = json.loads(printed("bench", corpus_model, "--json"))
    printed("export", corpus_model, "-o", tmp_path / "s")
    banner = boards.run(standin.compile_sketch(toolchain, tmp_path / "s", tmp_path)[0]).decode()
    arena, milliseconds = re.search(r"arena (\d+) bytes. Self-test passed, (\S+) ms", banner).groups()
    assert record["estimated_esp32_ms"] == pytest.approx(float(milliseconds), rel=0.1)
    assert int(arena) == record["arena_bytes"] < record["ram_bytes"] < int(arena) + 1024


@pytest.mark.slow
def test_each_layer_measured_apart_adds_up_to_the_whole(toolchain, tflm, corpus_model):
    record = json.loads(printed("bench", corpus_model, "--json"))
    assert sum(layer["instructions"] for layer in record["layers"]) == pytest.approx(record["instructions"], rel=0.03)
    assert record["instructions"] > sum(layer["macs"] for layer in record["layers"]) == 336_000
    assert sum(layer["cycles"] for layer in record["layers"]) == pytest.approx(record["cycles"], rel=0.03)
    assert record["flash_bytes"] > 16_000  # Its dense layer's weights, which a cold cache must fetch.
    assert record["cold_cycles"] - record["cycles"] > 16_000 * 9 - record["flash_cycles"]
    assert all(time > 0 for time in record["host_microseconds"].values())


@pytest.fixture
def corpus_model(corpus):
    return corpus / "tflm_micro_speech_quantized.tflite"


def test_inspect_says_which_chips_a_model_fits(cases):
    text = printed("inspect", cases / "models/arena_big.tflite")
    assert re.search(
        r"esp32 +[\d,]+ +with --psram +250,000\nesp32s3 +[\d,]+ +yes +1\d\d,\d+\nesp32c3 +[\d,]+ +no", text
    )


@pytest.mark.slow
def test_bench_counts_an_audio_bundles_whole_loop(toolchain):
    record = json.loads(printed("bench", Path(__file__).parents[1] / "bundles/speaker", "--json"))
    loop = record["listening"]
    network = record["instructions_per_audio_second"] - loop["front_end_instructions_per_second"]
    assert network == pytest.approx(loop["windows_per_second"] * record["instructions"], rel=0.02)
    assert loop["ram_bytes"] > record["ram_bytes"]


@pytest.mark.slow
def test_bench_says_that_its_time_is_simulated(toolchain, tflm, bundle):
    text = printed("bench", bundle, "--format", "Q8.8")
    assert re.search(r"Time, ms +[\d.]+ +simulated", text)
    assert "not measured on a board" in text
    assert "TFLite Micro and LiteRT cannot run" in " ".join(text.split())


def test_missing_tools_get_their_install_commands(model, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("EDGESMITH_TOOLCHAIN", str(tmp_path))
    monkeypatch.setenv("ARDUINO_DIRECTORIES_DATA", str(tmp_path))
    monkeypatch.setenv("CC", "no-such-compiler")
    assert re.search("EDGESMITH_TOOLCHAIN names.*--on host", refusal("bench", model))
    text = printed("doctor")
    for name in ("C compiler", "ESP32 compiler", "arduino-cli", "ESP32 core"):
        assert re.search(f"missing +{name} ", text)
    assert "core install esp32:esp32" in text


@pytest.mark.slow
def test_doctor_finds_the_toolchain(toolchain):
    text = printed("doctor")
    for name in ("C compiler", "TensorFlow", "ESP32 compiler", "ESP32-C3 compiler", "arduino-cli"):
        assert re.search(f"ok +{name} ", text)
