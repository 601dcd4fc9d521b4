"""The Makefile's handling of variables, and the rule that CI skips nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLEAN = {name: os.environ[name] for name in ("PATH", "HOME", "SYSTEMROOT") if name in os.environ}


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for Python is a shell script.")
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["vowels"], ["pipelines.vowels"]),
        (["vowels", "SEEDS=10"], ["pipelines.vowels", "--seeds", "10"]),
        (
            ["librispeech-cnn", "LIBRISPEECH=/it's my/data"],
            ["pipelines.librispeech_cnn", "--librispeech", "/it's my/data"],
        ),
        (["bench", 'MODELS=my "models"'], ["tools.corpus", 'my "models"']),
    ],
)
def test_variables_arrive_whole(tmp_path, arguments, expected):
    checkout = tmp_path / "my checkout"
    (checkout / ".venv/bin").mkdir(parents=True)
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy2(ROOT / name, checkout)
    (checkout / ".venv/installed").touch()
    (checkout / ".venv/bin/python").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (checkout / ".venv/bin/python").chmod(0o755)
    printed = subprocess.check_output(["make", "--silent", *arguments], cwd=checkout, env=CLEAN, text=True)
    assert printed.splitlines() == ["-m", *expected]


@pytest.mark.parametrize(("variables", "status"), [({}, 0), ({"CI": "true"}, 1)])
def test_a_missing_data_set_skips_with_advice_but_fails_in_ci(tmp_path, variables, status):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text("def test_it(librispeech):\n    assert librispeech.is_dir()\n")
    command = [sys.executable, "-m", "pytest", "-ra", "--disable-plugin-autoload"]
    result = subprocess.run(command, cwd=tmp_path, env=CLEAN | variables, capture_output=True, text=True)
    assert result.returncode == status
    assert "Set LIBRISPEECH to" in result.stdout
