import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import edgesmith as api
from tests.support.bundles import BUNDLES
from tests.support.cli import edgesmith, refusal
from tests.support.small_models import dense

COMMANDS = [name for name in api.__all__ if name.islower()]
PROGRAM = [sys.executable, "-m", "edgesmith"]


@pytest.fixture
def model(tmp_path):
    (tmp_path / "dense.tflite").write_bytes(dense(name="größe 音"))
    return tmp_path / "dense.tflite"


def imported(*arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in result.stderr.splitlines()}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_a_function_and_a_section_of_the_manual(name):
    assert edgesmith(name, "--help")[0] == 0
    assert getattr(api, name).__name__ == name
    assert f"edgesmith {name}" in (Path(__file__).parents[2] / "docs/commands.md").read_text("utf-8")


def test_help_imports_nothing_heavy():
    assert not imported("--help") & {"numpy", "rich", "pydantic"}


def test_only_training_imports_the_training_libraries(model, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((1, 1, 4), np.int8))
    heavy = {"tensorflow", "keras", "librosa", "scipy", "pandas", "matplotlib", "sklearn"}
    assert not imported("inspect", model) & heavy
    assert not imported("run", model, tmp_path / "x.npy", "-o", tmp_path / "y.npz") & heavy


@pytest.mark.parametrize("arguments", [["nonsense"], ["run"], ["train", "x", "-o", "y", "--seed", "one"]])
def test_a_wrong_command_line_gets_usage(arguments):
    status, printed, said = edgesmith(*arguments)
    assert (status, printed) == (2, "")
    assert "Usage: " in said


@pytest.mark.parametrize("ram", ["8k", "64KB", "65,536", "-1", "1.5"])
def test_ram_that_is_no_whole_number_is_refused_with_an_example(ram):
    assert f"such as 65536, not '{ram}'" in refusal("inspect", "model.tflite", f"--ram={ram}")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (PermissionError(errno.EACCES, "Permission denied", "a.wav"), "a.wav: Permission denied"),
        (MemoryError, "memory"),
    ],
)
def test_the_systems_errors_are_messages(error, message, monkeypatch):
    def fail():
        raise error

    monkeypatch.setattr("edgesmith.commands.doctor.doctor", fail)
    assert message in refusal("doctor")


@pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX signals and named pipes.")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_gets_one_line_and_leaves_nothing(model, tmp_path, number):
    os.mkfifo(tmp_path / "x.npy")
    command = [*PROGRAM, "run", model, tmp_path / "x.npy", "-o", tmp_path / "y.npz"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        with (tmp_path / "x.npy").open("wb"):  # Returns once the command is reading its inputs.
            process.send_signal(number)
            assert process.stderr.read() == "Interrupted.\n"
        assert process.wait() == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dense.tflite", "x.npy"]


def test_a_closed_pipe_gets_one_line(model):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*PROGRAM, "inspect", model], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1


def test_any_name_prints_in_any_encoding(model):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run([*PROGRAM, "inspect", model], env=environment, capture_output=True, check=True)
    assert r"größe \u97f3" in result.stdout.decode("cp1252")


@pytest.mark.parametrize(
    ("bundle", "file", "takes"), [("audio", "a.csv", "recordings"), ("activities", "a.wav", "logs")]
)
def test_predict_says_which_kind_of_file_a_bundle_takes(bundle, file, takes, tmp_path):
    (tmp_path / file).write_text("1,2,3\n")
    status, _, said = edgesmith("predict", BUNDLES / "2" / bundle, tmp_path / file)
    assert status == 1
    assert f"{takes}, and" in " ".join(said.split())
