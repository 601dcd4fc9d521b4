"""Finding the first layer at which two targets disagree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgesmith.compiler.graph import Array, Graph, Node, Tensor
from edgesmith.targets.target import Target

# Floats may differ by the order of their sums: this share of the tensor's largest magnitude.
FLOAT_TOLERANCE = 1e-4

_TRACED_BYTES = 1 << 26


@dataclass(frozen=True)
class Difference:
    node: Node | None  # None for an output that no layer writes.
    tensor: Tensor
    invocation: int
    position: tuple[int, ...]
    value: float
    expected: float
    count: int  # Values of this tensor that differ in this invocation.

    def __str__(self) -> str:
        where = f"Layer {self.node.index} ({self.node.kind})" if self.node else "An output"
        return (
            f"{where} is the first to differ, in invocation {self.invocation}: {self.count:,} of {self.tensor.size:,} "
            f"values of {self.tensor.name!r}. At {list(self.position)} it gave {self.value:.9g}, "
            f"not {self.expected:.9g}."
        )


@dataclass(frozen=True)
class Comparison:
    difference: Difference | None
    inner_tensors: int  # How many both targets could show, outputs aside.
    traced_invocations: int


def compare(target: Target, reference: Target, inputs: Sequence[Array], resets: Array | None = None) -> Comparison:
    """Compare every output, and the inner tensors of as many invocations as fit in a bounded amount of memory."""
    graph = target.graph
    outputs = zip(graph.visible_outputs, target.run(inputs, resets), reference.run(inputs, resets), strict=True)
    found = [_difference(graph, tensor, values, expected) for tensor, values, expected in outputs]
    total = len(inputs[0]) if inputs else 1
    tensors = {tensor.index: tensor for node in graph.nodes for tensor in node.outputs}
    count = min(total, 1 + _TRACED_BYTES // (1 + sum(tensor.nbytes for tensor in tensors.values())))
    # A wrong output past the first invocations is worth the memory that it takes to find its layer.
    count = max(count, min((difference.invocation + 1 for difference in found if difference), default=0))
    traced = [array[:count] for array in inputs], None if resets is None else resets[:count]
    ours = target.trace(*traced)
    theirs = reference.trace(*traced) if ours else {}
    shared = [tensor for index, tensor in tensors.items() if index in ours and index in theirs]
    found += [_difference(graph, tensor, ours[tensor.index], theirs[tensor.index]) for tensor in shared]
    first = min(
        filter(None, found),
        key=lambda difference: (difference.invocation, difference.node.index if difference.node else len(graph.nodes)),
        default=None,
    )
    return Comparison(first, len(set(shared) - set(graph.visible_outputs)), count)


def computes_in_float(graph: Graph) -> bool:
    """Floats at the edges of an integer model do not count: they must be exact too."""
    return any(tensor.dtype.kind == "f" for node in graph.nodes if node.kind != "DEQUANTIZE" for tensor in node.outputs)


def _difference(graph: Graph, tensor: Tensor, values: Array, expected: Array) -> Difference | None:
    seen = ~np.ma.getmaskarray(values) & ~np.ma.getmaskarray(expected)
    values, expected = np.asarray(values), np.asarray(expected)
    if tensor.dtype.kind == "f" and computes_in_float(graph):
        axes = tuple(range(1, expected.ndim))
        largest = np.abs(expected).max(axes, keepdims=True, initial=0, where=np.isfinite(expected))
        differs = seen & ~np.isclose(values, expected, rtol=0, atol=FLOAT_TOLERANCE * largest, equal_nan=True)
    else:
        differs = seen & (values != expected)
    if not differs.any():
        return None
    at = tuple(map(int, np.unravel_index(differs.argmax(), differs.shape)))
    node = next((node for node in graph.nodes if tensor in node.outputs), None)
    return Difference(node, tensor, at[0], at[1:], values[at].item(), expected[at].item(), int(differs[at[0]].sum()))
