"""The wheel, installed away from the checkout."""

import ast
import os
import re
import site
import subprocess
import sys
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the wheel's `edgesmith`, in a new environment that borrows this one's dependencies."""
    folder = tmp_path_factory.mktemp("my project")
    pip = [sys.executable, "-m", "pip"]
    call(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", ROOT, cwd=folder)
    venv.create(folder / "env", symlinks=os.name != "nt")
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    call(*pip, "--python", folder / "env", "install", "--no-deps", "--no-index", *folder.glob("*.whl"), cwd=folder)
    # A folder added like this does not have its own .pth files read, so the editable checkout stays out of reach.
    (next(folder.glob("env/**/site-packages")) / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    assert str(folder) in call(scripts / "python", "-c", "import edgesmith; print(edgesmith.__file__)", cwd=folder)
    call(scripts / "edgesmith", "train", "vowels", "-o", "b", cwd=folder)
    np.save(folder / "x.npy", np.random.default_rng(0).normal(0, 0.3, (3, 10, 12)))
    return folder, lambda *arguments: call(scripts / "edgesmith", *arguments, cwd=folder)


def test_the_wheel_trains_exports_and_runs(installed):
    folder, edgesmith = installed
    edgesmith("export", "b", "-o", "sketch")
    assert (folder / "sketch/sketch.ino").is_file()
    edgesmith("run", "b", "x.npy", "-o", "int8.npz")
    edgesmith("run", "b", "x.npy", "-o", "float32.npz", "--format", "float32")
    int8, float32 = (np.load(folder / f"{name}.npz")["arr_0"] for name in ("int8", "float32"))
    assert int8.shape == (3, 10, 9)
    assert np.corrcoef(int8.ravel(), float32.ravel())[0, 1] > 0.95


def test_the_wheel_has_what_the_emulator_needs(toolchain, installed):
    assert "byte for byte" in installed[1]("verify", "b", "--on", "emulator")


def test_everything_that_the_package_imports_is_declared():
    imported = set()
    for path in (ROOT / "edgesmith").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.split(".")[0] for name in names}
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    providers = metadata.packages_distributions()
    foreign = imported - set(sys.stdlib_module_names) - {"edgesmith"}
    assert {name for name in foreign if not declared & set(map(canonicalize_name, providers[name]))} == set()


def test_every_requirement_is_pinned_within_its_bounds():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.MULTILINE))
    for requirement in map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]):
        assert requirement.specifier.contains(pins[canonicalize_name(requirement.name)], prereleases=True)
