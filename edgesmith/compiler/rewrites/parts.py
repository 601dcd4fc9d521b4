"""Cuts a large dense layer into parts by its outputs, so that spare RAM can hold some of its weights."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edgesmith.base.numeric import round_up
from edgesmith.chips import Chip
from edgesmith.graph import Graph, Node, Tensor


def cut_into_parts(graph: Graph, chip: Chip) -> Graph:
    """For a graph that the compiler takes. It returns the same one if no layer is large."""
    nodes = tuple(part for node in graph.nodes for part in _parts(node, chip))
    return graph if nodes == graph.nodes else replace(graph, nodes=nodes)


def _parts(node: Node, chip: Chip) -> Iterator[Node]:
    """Each is about half of the cache, but for the last, which has all that no arena could hold."""
    weights = node.inputs[1] if node.kind == "FULLY_CONNECTED" else None
    known = all(tensor.data is not None for tensor in node.inputs[1:] if tensor)
    if not (weights and known and weights.nbytes > chip.cache.size and node.outputs[0].size == weights.shape[0]):
        yield node
        return
    (output,), units = node.outputs, weights.shape[0]
    row = weights.nbytes // units
    step = round_up(max(chip.cache.size // 2 // row, 1), chip.alignment)
    ends = [*range(0, min(units, chip.arena_bytes // row + 1), step), units]
    made = []
    for start, stop in itertools.pairwise(ends):
        made.append(replace(output, index=-1, shape=(*output.shape[:-1], stop - start)))
        constants = (tensor and _rows(tensor, units, start, stop) for tensor in node.inputs[1:])
        yield replace(node, inputs=(node.inputs[0], *constants), outputs=(made[-1],))
    yield Node(node.index, "CONCATENATION", tuple(made), (output,), {"axis": -1, "fused_activation_function": "NONE"})


def _rows(tensor: Tensor, units: int, start: int, stop: int) -> Tensor:
    assert tensor.data is not None
    return tensor.with_channels(np.arange(start, stop), tensor.data.reshape(units, -1)[start:stop])
