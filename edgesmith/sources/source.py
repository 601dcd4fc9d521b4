"""What every source tells the rest of the program."""

from abc import abstractmethod
from typing import ClassVar

from edgesmith.base.records import Record
from edgesmith.graph import Graph
from edgesmith.sources.signature import Signature


class Source(Record):
    """A subclass adds `type`, a literal that names it in bundle.json."""

    files: ClassVar[str | None] = None  # What `edgesmith predict` makes its input from, if anything.
    not_from: ClassVar[str] = ""  # How the media type starts, of a file that is meant for another source.

    @abstractmethod
    def misfit(self, graph: Graph) -> str | None:
        """The name of the field that contradicts the model's tensors, if any does."""

    def signature_of(self, graph: Graph) -> Signature:
        """The arrays that `edgesmith run` takes and gives."""
        return Signature.of(graph, per_step=False)

    def answer_size(self, graph: Graph) -> int | None:
        """How many values the model gives its task for each answer."""
        return graph.visible_outputs[0].size if len(graph.visible_outputs) == 1 else None
