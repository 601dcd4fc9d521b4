"""Reading and checking a folder of clips for each keyword."""

from collections.abc import Sequence
from dataclasses import replace

from edgesmith.base.errors import UserError
from edgesmith.data.folders import UNKNOWN, AudioFile, listing
from edgesmith.training.audio.reading import Reader
from edgesmith.training.keywords.clips import Clip, clips_of, with_speakers
from edgesmith.training.keywords.learner import NAME, KeywordLearner, front_end
from edgesmith.training.request import Request
from edgesmith.training.splits import by_label
from edgesmith.training.trainer import Job

_LEAST_CLIPS = 8


def keyword_job(request: Request, files: Sequence[AudioFile], test_files: Sequence[AudioFile]) -> Job[Clip]:
    if request.model not in (None, NAME):
        raise UserError(f"Keywords have one model, {NAME}. Leave out --model, or give --task classification.")
    reader = Reader(front_end(), clips_of)
    clips = reader.read(with_speakers(files))
    found = by_label(clips)
    counts = {file.label: len(found.get(file.label, [])) for file in files if file.label != UNKNOWN}
    if lacking := [f"{label!r} has {count}" for label, count in counts.items() if count < _LEAST_CLIPS]:
        raise UserError(
            f"Too few words: {listing(lacking)}. Each keyword needs at least {_LEAST_CLIPS}, and 40 work far better. "
            "Give a clip for each, or leave half a second between them."
        )
    split = replace(reader.split(clips, test_files, request), sessions="speakers or sittings")
    return Job([KeywordLearner(request.false_triggers)], split, request.seed)
