"""`make sketches`: export the committed sketches again from their committed bundles, with no training."""

from pathlib import Path

from edgesmith.commands.export import export

ROOT = Path(__file__).parents[2]
BUNDLES = ROOT / "tests" / "bundles"
SKETCHES = {"speaker": ("tflm", "int8"), "vowels": ("compiled", "Q4.4")}  # Engine and format.


def export_sketch(name: str, folder: Path) -> None:
    engine, format = SKETCHES[name]
    export(BUNDLES / name, folder / name, engine=engine, format=format)


if __name__ == "__main__":
    for sketch in SKETCHES:
        export_sketch(sketch, ROOT / "arduino")
        print(f"Exported arduino/{sketch}.")
