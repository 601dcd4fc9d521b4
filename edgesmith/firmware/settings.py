"""What a maker can change in a sketch's settings.h."""

import re
from dataclasses import dataclass

FILE = "settings.h"

_ENGINE = re.compile(rb"^\s*#\s*define\s+ES_ENGINE\s+ES_(COMPILED|TFLM)\b", re.MULTILINE)


@dataclass(frozen=True)
class Setting:
    name: str
    value: object
    help: str = ""
    audio: bool = False


def default_settings(engine: str) -> list[Setting]:
    return [
        Setting(
            "ES_ENGINE",
            f"ES_{engine.upper()}",
            "ES_COMPILED for edgesmith's C, or ES_TFLM for the TFLite Micro interpreter. The compiled engine takes "
            "over if the core has no interpreter, or the interpreter fails its self-test.",
        ),
        Setting(
            "ES_ALL_ENGINES",
            int(engine == "tflm"),
            "1 puts every engine in flash, so that `edgesmith bench --on PORT` can compare them.",
        ),
        Setting(
            "ES_SERIAL_INPUT",
            1,
            "0 leaves what arrives on Serial to your own code. The edgesmith commands then cannot reach the board.",
        ),
        Setting("ES_PIN_SCK", 26, "The GPIO for each of the INMP441's pins. Its VDD goes to 3V3.", audio=True),
        Setting("ES_PIN_WS", 25, audio=True),
        Setting("ES_PIN_SD", 33, audio=True),
        Setting("ES_SLOT", "ES_LEFT", "ES_LEFT if its L/R pin goes to GND, or ES_RIGHT if to 3V3.", audio=True),
        Setting(
            "ES_CALLBACK_MS",
            10,
            "The longest that your code in on_result and loop takes, in milliseconds. Audio is held for that long "
            "and for the model's own time. If the two pass 40, that takes about 100 bytes of RAM a millisecond.",
            audio=True,
        ),
    ]


def selected_engine(settings: bytes) -> str | None:
    found = _ENGINE.search(settings)
    return found[1].decode().lower() if found else None
