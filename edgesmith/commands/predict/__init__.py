"""`edgesmith predict`: a bundle's answers for each recording or log."""

import mimetypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edgesmith.base.errors import UserError
from edgesmith.commands.loading import load

if TYPE_CHECKING:
    from edgesmith.commands.predict.audio import AudioPredictions, KeywordPredictions
    from edgesmith.commands.predict.sequences import SequencePredictions
    from edgesmith.commands.predict.windows import Timelines

_Path = str | os.PathLike[str]


def predict(
    bundle: _Path, files: _Path | Sequence[_Path], *, format: str | None = None, on: str = "host"
) -> "AudioPredictions | KeywordPredictions | SequencePredictions | Timelines":
    """The result's `records()` are what `--json` prints."""
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else [Path(file) for file in files]
    if not paths:
        raise UserError("There is nothing to predict. Give at least one file.")
    model = load(bundle, format)
    source = model.bundle.source if model.bundle else None
    if not (source and source.files):
        raise UserError(
            f"{bundle} does not say how to turn a file into model input, as a bundle from `edgesmith train` does. "
            "Give it arrays with `edgesmith run`."
        )
    for path in paths:
        if (mimetypes.guess_type(path)[0] or "").startswith(source.not_from):
            raise UserError(
                f"{bundle} takes {source.files}, and {path} is not one. Give another file, or another bundle."
            )
    if source.type == "audio":
        from edgesmith.commands.predict.audio import predict_audio

        return predict_audio(model, paths, on=on)
    if source.type == "windows":
        from edgesmith.commands.predict.windows import predict_windows

        return predict_windows(model, paths, on=on)
    from edgesmith.commands.predict.sequences import predict_sequences

    return predict_sequences(model, paths, on=on)
