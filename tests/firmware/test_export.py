import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from edgesmith.base.errors import UserError
from edgesmith.commands.export import export
from edgesmith.graph.reader import read_tflite
from edgesmith.targets import tflm as tflm_target
from edgesmith.targets.reference import reference_test
from tests.support.sketches import audio_bundle, change, classifier, edit
from tests.support.tflite import Builder


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(classifier((1, 16), 4))
    return path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def one_operator(path, kind, size=8):
    model = Builder()
    operands = [model.input((1, size), "float32"), *([model.constant(1)] if kind == "CUMSUM" else [])]
    path.write_bytes(model.build(model.op(kind, operands, model.tensor((1, size), "float32"))))
    return path


def test_exporting_again_keeps_the_makers_edits_and_renews_the_model(tmp_path):
    sketch = tmp_path / "door"
    export(audio_bundle(tmp_path / "first"), sketch)
    change(sketch, ES_PIN_SD=32, ES_ENGINE="ES_TFLM")
    edit(sketch / "door.ino", "Serial.print(result.label);", "digitalWrite(2, result.index == 0);")
    (sketch / "notes.txt").write_text("mine")
    before = contents(sketch)

    result = export(audio_bundle(tmp_path / "second", seed=1), sketch, name="voices")

    after = contents(sketch)
    assert all(after[name] == before[name] for name in ("door.ino", "settings.h", "notes.txt"))
    assert "src/voices.c" in after and "src/model.c" not in after
    assert result.engine == "tflm"


def test_an_edited_sketch_for_another_kind_of_model_gets_the_new_one_beside_it(model, tmp_path, capsys):
    sketch, fresh = tmp_path / "door", tmp_path / "fresh/door"
    export(model, sketch)
    edit(sketch / "door.ino", "void setup()", "// Mine.\nvoid setup()")
    export(model, sketch)
    assert not list(sketch.glob("*.new")) and "Warning" not in capsys.readouterr().err

    for folder in (sketch, fresh):
        export(audio_bundle(tmp_path / "voices"), folder)
    assert "// Mine." in (sketch / "door.ino").read_text()
    assert (sketch / "door.ino.new").read_text() == (fresh / "door.ino").read_text()
    assert "Compare it with door.ino.new" in capsys.readouterr().err


def test_exporting_again_says_that_the_chip_has_changed(model, tmp_path, capsys):
    for _ in range(2):
        export(model, tmp_path / "s", chip="esp32s3")
    assert not capsys.readouterr().err
    export(model, tmp_path / "s")
    assert "again with --chip esp32s3" in capsys.readouterr().err


def test_an_engine_that_the_makers_settings_override_gets_a_warning(model, tmp_path, capsys):
    export(model, tmp_path / "s")
    assert export(model, tmp_path / "s", engine="tflm").engine == "tflm"
    change(tmp_path / "s", ES_SERIAL_INPUT=0)
    assert export(model, tmp_path / "s", engine="compiled").engine == "tflm"
    assert "Set ES_ENGINE to ES_COMPILED" in capsys.readouterr().err


def test_someone_elses_sketch_is_left_alone(model, tmp_path):
    (tmp_path / "blink").mkdir()
    (tmp_path / "blink" / "blink.ino").write_text("void setup() {}")
    with pytest.raises(UserError, match=r"blink\.ino"):
        export(model, tmp_path / "blink")
    assert contents(tmp_path / "blink") == {"blink.ino": b"void setup() {}"}


def test_the_resolver_has_exactly_the_models_operators(model, tmp_path):
    export(model, tmp_path / "s", engine="tflm")
    source = (tmp_path / "s/src/model_tflm.cpp").read_text()
    assert [line.strip() for line in source.splitlines() if "resolver.Add" in line] == [
        "session->resolver.AddFullyConnected();",
        "session->resolver.AddSoftmax();",
    ]
    assert "MicroMutableOpResolver<2>" in source


def test_c_is_one_flat_folder_that_two_models_can_share(model, tmp_path):
    for name in ("first", "second"):
        export(model, tmp_path / "c", form="c", name=name)
    export(audio_bundle(tmp_path / "bundle"), tmp_path / "c", form="c", name="voices")
    names = set(contents(tmp_path / "c"))
    assert {"first.c", "second.h", "voices_labels.h", "voices_listener.c"} <= names
    assert not any("/" in name or name.endswith(".cpp") for name in names)


def test_a_zipped_library_holds_what_the_folder_does(model, tmp_path):
    export(model, tmp_path / "Wake word", form="library")
    for _ in range(2):
        export(model, tmp_path / "Wake word.zip", form="library")
    with zipfile.ZipFile(tmp_path / "Wake word.zip") as archive:
        zipped = {name.removeprefix("Wake_word/"): archive.read(name) for name in archive.namelist()}
    folder = contents(tmp_path / "Wake word")
    assert zipped == folder
    assert {"library.properties", "src/Wake_word.h", "examples/Minimal/Minimal.ino"} <= set(zipped)


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("out", {"form": "hex"}, "sketch, library, c"),
        ("out", {"engine": "fast"}, "compiled, tflm"),
        ("out.zip", {}, "--as library"),
        ("out", {"name": "math"}, "my_math"),
        ("out", {"name": "es_link"}, "would clash"),
        ("out", {"format": "float32"}, "only a bundle"),
    ],
)
def test_bad_options_write_nothing(model, tmp_path, output, options, message):
    with pytest.raises(UserError, match=message):
        export(model, tmp_path / output, **options)
    assert list(tmp_path.iterdir()) == [model]


def test_a_model_that_neither_engine_runs_is_refused_by_name(tmp_path):
    model = one_operator(tmp_path / "m.tflite", "MyOwnLayer")
    for engine in ("compiled", "tflm"):
        with pytest.raises(UserError, match="MyOwnLayer"):
            export(model, tmp_path / "s", engine=engine)
    assert not (tmp_path / "s").exists()


def test_a_model_that_only_the_interpreter_runs_points_there(tmp_path):
    model = one_operator(tmp_path / "m.tflite", "CUMSUM")
    with pytest.raises(UserError, match="--engine tflm"):
        export(model, tmp_path / "s")
    assert "src/model_tflm.cpp" in export(model, tmp_path / "s", engine="tflm").files


def test_a_sketch_that_cannot_fit_is_refused_with_the_figures(tmp_path, capsys):
    wide = one_operator(tmp_path / "wide.tflite", "RELU", size=30_000)
    with pytest.raises(UserError, match=r"RAM arena needs 120,\d\d\d bytes, of 110,000"):
        export(wide, tmp_path / "s")
    with pytest.raises(UserError, match="It fits with --engine compiled"):
        export(one_operator(tmp_path / "half.tflite", "RELU", size=20_000), tmp_path / "s", engine="tflm")
    (tmp_path / "heavy.tflite").write_bytes(classifier((1, 1100), 1000))
    with pytest.raises(UserError, match=r"Flash.* needs 1,4\d\d,\d\d\d bytes, of 1,310,720"):
        export(tmp_path / "heavy.tflite", tmp_path / "s", engine="tflm")
    assert not (tmp_path / "s").exists()

    export(wide, tmp_path / "library", form="library")
    assert "larger chip" in capsys.readouterr().err


def test_an_engine_without_room_is_left_out(tmp_path):
    result = export(one_operator(tmp_path / "m.tflite", "RELU", size=20_000), tmp_path / "s")
    assert "src/model.c" in result.files and "src/model_tflm.cpp" not in result.files


def test_the_wheel_makes_no_difference(tflm, model, tmp_path, monkeypatch):
    export(model, tmp_path / "with" / "s", engine="tflm")
    monkeypatch.setattr(tflm_target, "available", lambda: False)
    export(model, tmp_path / "without" / "s", engine="tflm")
    assert contents(tmp_path / "with") == contents(tmp_path / "without")
    assert export(one_operator(tmp_path / "m.tflite", "CUMSUM"), tmp_path / "sums", engine="tflm").engine == "tflm"


def test_the_self_test_does_not_hide_behind_a_saturated_softmax():
    model = Builder()
    x = model.input((1, 8), scale=2.0)
    graph = read_tflite(model.build(model.op("SOFTMAX", [x], model.tensor((1, 8), "int8", 1 / 256, -128), beta=1.0)))
    test = reference_test(graph, compiles=True)
    assert test.tolerances == (0,)
    assert test.input_ranges < (32,) and len(np.unique(test.answers)) >= 8


def test_export_imports_nothing_heavy(tmp_path):
    heavy = {"tensorflow", "keras", "librosa", "scipy", "pandas", "matplotlib", "sklearn", "av"}
    script = "import sys; from edgesmith.commands.export import export; export(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, audio_bundle(tmp_path / "bundle"), tmp_path / "sketch"]
    assert not heavy & set(subprocess.check_output(command, text=True).split())


def test_the_interpreter_is_refused_for_a_type_that_it_lacks(tmp_path):
    model = Builder()
    operands = [model.input((1, 4, 2), "int16", 0.1), model.constant([1])]
    path = tmp_path / "model.tflite"
    path.write_bytes(model.build(model.op("REDUCE_MAX", operands, model.tensor((1, 2), "int16", 0.1))))
    with pytest.raises(UserError, match="REDUCE_MAX for int16"):
        export(path, tmp_path / "c", form="c", engine="tflm")


@pytest.mark.parametrize("engine", ["compiled", "tflm"])
def test_the_header_says_how_to_quantize(model, tmp_path, engine):
    export(model, tmp_path / "c", form="c", engine=engine)
    lines = (tmp_path / "c/model.h").read_text().splitlines()
    macros = dict(line.split()[1:] for line in lines if line.startswith("#define MODEL_OUTPUT_0"))
    assert macros == {
        "MODEL_OUTPUT_0_BYTES": "4",
        "MODEL_OUTPUT_0_SCALE": "0.00390625f",
        "MODEL_OUTPUT_0_ZERO_POINT": "(-128)",
    }


def test_a_bundles_file_exported_alone_gets_a_warning(tmp_path, capsys):
    export(Path(__file__).parents[1] / "bundles/vowels/model.tflite", tmp_path / "c", form="c")
    assert "recurrent state" in " ".join(capsys.readouterr().err.split())


@pytest.mark.slow
def test_each_remedy_works_beside_the_options_already_given(corpus, tmp_path):
    with pytest.raises(UserError, match=r"It fits with --ram 110000, or --psram\.$"):
        export(corpus / "mlperf_ad_int8.tflite", tmp_path, ram=300_000)
