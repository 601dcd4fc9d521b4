"""The command line. Each command parses its arguments, calls the function of the same name, and prints the result."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import edgesmith
from edgesmith.base.terminal import reporting, show
from edgesmith.chips import CHIPS, choose_hardware

# Plain help appears in half the time that Rich's takes to import.
app = typer.Typer(
    help="From recordings or a Keras model to a verified int8 sketch on an ESP32.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)

Model = Annotated[Path, Argument(metavar="MODEL", help="A bundle folder, a .tflite file or a C array of one.")]
Format = Annotated[
    str | None, Option("--format", metavar="int8|float32|Qm.n", help="Which of a bundle's formats.  [default: int8]")
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
NewBundle = Annotated[Path, Option("-o", "--output", metavar="BUNDLE", help="The folder to write.")]


def _whole(text: str) -> int | str:
    """Anything else goes on as it is, to be refused with an example."""
    return int(text) if text.strip().isdecimal() else text


# One for each keyword of `choose_hardware`, which has the defaults.
_HARDWARE_OPTIONS = {
    "chip": Annotated[str, Option(metavar="|".join(CHIPS), help="The chip to compile for.")],
    "ram": Annotated[
        int | None, Option(metavar="BYTES", parser=_whole, help="Take the fastest plan whose arena fits in this.")
    ],
    "cores": Annotated[int, Option(metavar="1|2", help="Share each heavy layer between this many cores.")],
    "psram": Annotated[bool, Option("--psram", help="Put an arena that outgrows internal RAM in PSRAM.")],
}


def with_hardware(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the hardware's options in place of the command's `**hardware`."""
    own = [parameter for parameter in signature(command).parameters.values() if parameter.kind != Parameter.VAR_KEYWORD]
    shared = [p.replace(annotation=_HARDWARE_OPTIONS[p.name]) for p in signature(choose_hardware).parameters.values()]
    command.__signature__ = signature(command).replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ |= _HARDWARE_OPTIONS
    return command


def _on(choices: str) -> Any:
    return Option("--on", metavar=choices, help="Where to run. PORT is a board's, such as /dev/ttyUSB0 or COM3.")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"edgesmith {version('edgesmith')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


@app.command()
def train(
    data: Annotated[
        str, Argument(metavar="DATA", help="A folder per class of audio, sensor logs, a .ts file, or `vowels`.")
    ],
    output: NewBundle,
    task: Annotated[
        str | None,
        Option(
            "--task",
            metavar="TASK",
            help="classification, keywords, activities, gestures, regression or anomaly. Inferred if left out.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            "--model", metavar="NAME", help="Audio: compact, mfcc-cnn. Logs: conv1d, window-mlp, elman, gru, lstm, mlp."
        ),
    ] = None,
    test: Annotated[Path | None, Option(metavar="DATA", help="Score on this, and hold nothing out of DATA.")] = None,
    background: Annotated[
        Path | None, Option(metavar="DIR", help="Speech and noise to learn `unknown` from, or `librispeech`.")
    ] = None,
    false_triggers: Annotated[
        float | None, Option(metavar="N", help="Keywords: set the threshold for N an hour.  [default: about 1 each]")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The column to learn. The default is `label`.")] = None,
    columns: Annotated[str, Option(metavar="A,B,C", help="The columns that the model takes, in order.")] = "",
    rate: Annotated[float | None, Option(metavar="HZ", help="The model's rows a second.")] = None,
    window: Annotated[
        str | None,
        Option(metavar="LENGTH", help="A time (2s, 500ms) or a number of rows. 1 makes each row an example."),
    ] = None,
) -> None:
    """Train a model on recordings or sensor logs."""
    with reporting():
        logs: dict[str, Any] = {"target": target, "columns": columns, "rate": rate, "window": window}
        audio: dict[str, Any] = {"background": background, "false_triggers": false_triggers}
        show(edgesmith.train(data, output, task=task, model=model, test=test, seed=seed, **audio, **logs))


@app.command()
def convert(
    model: Annotated[Path, Argument(metavar="MODEL", help="A .keras or .h5 file, or a float .tflite file.")],
    calibration: Annotated[Path, Option(metavar="X.npy", help="Typical inputs, as model.predict takes them.")],
    output: NewBundle,
    labels: Annotated[str | None, Option(metavar="A,B,...", help="The names of the outputs' classes.")] = None,
    test: Annotated[
        tuple[Path, Path] | None,
        Option(metavar="X.npy Y.npy", help="Score float and int8 on these inputs and answers."),
    ] = None,
    recurrent: Annotated[
        str, Option(metavar="auto|step|window", help="What one invocation of a recurrent model takes.")
    ] = "auto",
    activations: Annotated[int, Option(metavar="8|16", help="Their bits. 16 is more exact, and slower.")] = 8,
) -> None:
    """Quantize a float model to int8, and check the result."""
    with reporting():
        names = None if labels is None else [label.strip() for label in labels.split(",")]
        result = edgesmith.convert(
            model, calibration, output, labels=names, test=test, recurrent=recurrent, activations=activations
        )
        show(result)
    raise typer.Exit(0 if result.passed else 1)


@app.command()
def predict(
    bundle: Annotated[Path, Argument(metavar="BUNDLE", help="A bundle from `edgesmith train`.")],
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Recordings, or CSV or .ts files.")],
    on: Annotated[str, _on("host|emulator|PORT")] = "host",
    format: Format = None,
    as_json: Json = False,
) -> None:
    """Label recordings or sequences as the chip would."""
    with reporting():
        show(edgesmith.predict(bundle, files, format=format, on=on), as_json)


@app.command()
@with_hardware
def inspect(model: Model, format: Format = None, as_json: Json = False, **hardware: Any) -> None:
    """List a model's layers, their costs, and which engine runs them."""
    with reporting():
        show(edgesmith.inspect(model, format=format, **hardware), as_json)


@app.command()
@with_hardware
def run(
    model: Model,
    inputs: Annotated[Path, Argument(metavar="INPUTS", help="A .npy file, or a .npz with arr_0, arr_1, ...")],
    output: Annotated[Path, Option("-o", "--output", metavar="OUTPUTS.npz", help="The file to write.")],
    on: Annotated[str, _on("host|tflm|emulator|PORT")] = "host",
    format: Format = None,
    **hardware: Any,
) -> None:
    """Run a model on arrays."""
    with reporting():
        show(edgesmith.run(model, inputs, output, on=on, format=format, **hardware))


@app.command()
@with_hardware
def verify(
    model: Model,
    inputs: Annotated[Path | None, Argument(metavar="[INPUTS]", help="As for `run`. Random if left out.")] = None,
    on: Annotated[str, _on("host|emulator|PORT")] = "host",
    format: Format = None,
    **hardware: Any,
) -> None:
    """Check the compiled engine against TFLite Micro, layer by layer."""
    with reporting():
        result = edgesmith.verify(model, inputs, on=on, format=format, **hardware)
        show(result)
    raise typer.Exit(0 if result.passed else 1)


@app.command()
@with_hardware
def bench(
    model: Model,
    on: Annotated[str, _on("emulator|host|PORT")] = "emulator",
    format: Format = None,
    as_json: Json = False,
    **hardware: Any,
) -> None:
    """Measure a model's cycles, RAM, flash and time."""
    with reporting():
        show(edgesmith.bench(model, on=on, format=format, **hardware), as_json)


@app.command()
@with_hardware
def export(
    model: Model,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder, or a library's .zip file.")],
    form: Annotated[str, Option("--as", metavar="sketch|library|c|component", help="What to write.")] = "sketch",
    engine: Annotated[
        str | None, Option(metavar="compiled|tflm", help="What runs the model.  [default: compiled]")
    ] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The prefix of the C names.")] = None,
    format: Format = None,
    **hardware: Any,
) -> None:
    """Write an Arduino sketch, a library, plain C or an ESP-IDF component."""
    with reporting():
        show(edgesmith.export(model, output, form=form, engine=engine, name=name, format=format, **hardware))


@app.command()
def upload(
    sketch: Annotated[Path, Argument(metavar="SKETCH", help="A folder from `edgesmith export`.")],
    on: Annotated[str | None, Option(metavar="PORT", help="Needed only if several boards are plugged in.")] = None,
    fqbn: Annotated[str | None, Option("--fqbn", metavar="FQBN", help="The board.  [default: the sketch's]")] = None,
) -> None:
    """Compile a sketch and upload it, with arduino-cli."""
    with reporting():
        show(edgesmith.upload(sketch, on=on, fqbn=fqbn))


@app.command()
def record(
    name: Annotated[str, Argument(metavar="NAME", help="The class: a person, a word or a motion.")],
    on: Annotated[str, Option(metavar="PORT", help="A board that runs an audio sketch, a sensor's or `logger`.")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="The folder of classes.  [default: voices or logs]")
    ] = None,
    seconds: Annotated[float, Option(metavar="N", help="How long to record.")] = 60,
    takes: Annotated[int, Option(metavar="N", help="From a sensor: so many logs, with a pause before each.")] = 1,
) -> None:
    """Record training data through a board's own microphone or sensor."""
    with reporting():
        show(edgesmith.record(name, on=on, output=output, seconds=seconds, takes=takes))


@app.command()
def doctor() -> None:
    """List the tools that are present, and how to get the rest."""
    with reporting():
        show(edgesmith.doctor())


def main() -> None:
    # Collecting among a start-up's imports, and again at exit, takes a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Tidy up as after Ctrl-C.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # A label may be in any alphabet.
    app(prog_name="edgesmith")
