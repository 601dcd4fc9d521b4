"""Audio, turned into features by one specification that training and the chip share."""

from typing import Literal, Self

from pydantic import model_validator

from edgesmith.graph import Graph
from edgesmith.sources.audio.spec import FrontEnd, Stream
from edgesmith.sources.signature import Signature
from edgesmith.sources.source import Source


class Audio(Source):
    """One-second windows of sound with the silence left out or, with `stream`, all of it a step at a time."""

    files, not_from = "recordings", "text/csv"

    type: Literal["audio"] = "audio"
    stream: Stream | None = None
    front_end: FrontEnd

    @model_validator(mode="after")
    def _check_stream(self) -> Self:
        if self.stream and (self.front_end.dct or self.front_end.mean_share):
            raise ValueError("a stream takes log-mel features, with no mean subtracted")
        return self

    @property
    def input_shape(self) -> tuple[int, ...]:
        return (self.stream.hop_frames * self.front_end.features,) if self.stream else self.front_end.input_shape

    def misfit(self, graph: Graph) -> str | None:
        return None if [tensor.shape for tensor in graph.visible_inputs] == [(1, *self.input_shape)] else "front_end"

    def signature_of(self, graph: Graph) -> Signature:
        return Signature.of(graph, per_step=self.stream is not None)
