"""The package, installed away from the checkout: whole and small, from a wheel and from a git URL."""

import ast
import os
import re
import shutil
import site
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib import metadata

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from edgesmith.firmware.boards import board_of_sketch
from tests.support import boards
from tests.support.pages import ROOT, Page
from tools import lowest
from tools.arduino import standin

PROJECT, SMALL = (tomllib.loads((ROOT / at / "pyproject.toml").read_text())["project"] for at in (".", "small"))
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def call(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build_wheel(source, folder):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index", source, cwd=folder)
    return next(folder.glob("*.whl"))


class Installation:
    """A wheel in a new environment, which borrows its dependencies from these folders."""

    def __init__(self, wheel, dependencies):
        folder = wheel.parent / "my env"
        venv.create(folder, symlinks=os.name != "nt")
        self.scripts = folder / ("Scripts" if os.name == "nt" else "bin")
        call(sys.executable, "-m", "pip", "--python", folder, "install", "--no-deps", "--no-index", wheel, cwd=folder)
        # A folder added like this does not have its own .pth files read, so the editable checkout stays out of reach.
        (next(folder.glob("**/site-packages")) / "dependencies.pth").write_text("\n".join(map(str, dependencies)))
        assert str(folder) in self.python("import edgesmith; print(edgesmith.__file__)")

    def python(self, code):
        return call(self.scripts / "python", "-c", code, cwd=self.scripts)

    def __call__(self, *arguments):
        command = [self.scripts / "edgesmith", *map(str, arguments)]
        result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
        return result.returncode, result.stdout, result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(ROOT, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """Of the checkout as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("edgesmith", "small"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*author, "commit", "--message", "All"]):
        call("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


def package_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {entry.filename: entry.CRC for entry in archive.infolist() if entry.filename.startswith("edgesmith/")}


@pytest.mark.slow
def test_the_readme_ends_in_working_sketches_from_a_wheel_on_the_oldest_dependencies(toolchain, wheel, request):
    if not lowest.FOLDER.is_dir():
        pytest.skip("Run `make lowest` for the oldest release of each dependency.")
    installation, oldest = Installation(wheel, [lowest.FOLDER, *site.getsitepackages()]), lowest.oldest_releases()
    found = installation.python(f"from importlib.metadata import version; print(*map(version, {list(oldest)}))")
    assert list(map(Version, found.split())) == list(map(Version, oldest.values()))
    with Page(request, installation) as page:
        page.read(ROOT / "README.md")
        sketches = [path.parent for path in page.folder.glob("*/*.ino")]
        assert sketches
        for sketch in sketches:
            image, _ = standin.compile_sketch(toolchain, sketch, page.folder / "home", board=board_of_sketch(sketch))
            assert b"Self-test passed" in boards.run(image)


@pytest.mark.slow
def test_a_git_url_installs_what_the_wheel_does(wheel, git_url, tmp_path):
    assert package_files(build_wheel(git_url, tmp_path)) == package_files(wheel)


def link_distributions(requirements, folder):
    """These packages alone, with those that they need."""
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(requirement.name)
            tops = {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}
            if missing := [top for top in tops if not (folder / top).exists()]:
                for top in missing:
                    (folder / top).symlink_to(distribution.locate_file(top))
                link_distributions(distribution.requires or [], folder)


@pytest.mark.slow
def test_the_small_install_compiles_models_and_says_what_it_cannot_do(toolchain, wheel, git_url, tmp_path, monkeypatch):
    small, packages = build_wheel(f"{git_url}#subdirectory=small", tmp_path), tmp_path / "packages"
    assert package_files(small) == package_files(wheel)
    packages.mkdir()
    link_distributions(SMALL["dependencies"], packages)
    edgesmith, bundles = Installation(small, [packages]), ROOT / "tests/bundles"
    monkeypatch.chdir(tmp_path)
    shutil.copy(bundles / "speaker/model.tflite", tmp_path)
    np.save("x.npy", np.ones((2, 5, 3)))
    for words in [
        *([command, "model.tflite"] for command in ("inspect", "verify", "bench")),
        ["run", bundles / "keras", "x.npy", "-o", "y.npz"],
        ["export", "model.tflite", "-o", "net.zip", "--as", "library", "--chip", "esp32s3"],
        *(["export", bundle, "-o", bundle.name] for bundle in (bundles / "2").iterdir()),
        ["doctor"],
    ]:
        status, printed, said = edgesmith(*words)
        assert status == 0, said
    assert re.search("missing +TensorFlow .*pip install", printed)
    for words in [
        ["train", "vowels", "-o", "b"],
        ["convert", ROOT / "tests/data/keras2/nested.h5", "--calibration", "x.npy", "-o", "b"],
        ["predict", bundles / "speaker", "x.npy"],
    ]:
        status, _, said = edgesmith(*words)
        assert status == 1 and "The small install leaves it out" in said and "Traceback" not in said, said


def test_the_small_install_has_the_same_bounds():
    assert {line for line in SMALL["dependencies"] if "ziglang" not in line} < set(PROJECT["dependencies"])
    assert [SMALL[key] for key in ("version", "requires-python")] == [PROJECT["version"], PROJECT["requires-python"]]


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


def test_pip_installs_no_major_release_that_the_tests_have_not_run_on():
    for requirement in map(Requirement, PROJECT["dependencies"] + SMALL["dependencies"]):
        if not requirement.marker or requirement.marker.evaluate():
            following = Version(metadata.version(requirement.name)).major + 1
            assert not requirement.specifier.contains(str(following)), requirement
