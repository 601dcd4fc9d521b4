"""Drops the channels of an int8 network that no input can change, or that nothing reads.

Training with weight decay leaves many. What a constant channel adds to the next layer's sums goes into its bias.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from edgesmith.base.numeric import Array
from edgesmith.compiler import geometry
from edgesmith.compiler.calls import Unsupported, aligned
from edgesmith.compiler.filters import Filters, totals
from edgesmith.compiler.operands import operands
from edgesmith.compiler.operators.reduce import reduced_axes
from edgesmith.graph import Graph, Node, Tensor

_ANY_VALUE = (-128, 127)


@dataclass(frozen=True, eq=False)
class _Link:
    """A layer whose channels are understood. Unless it `mixes`, each comes from the same channel of its input."""

    node: Node
    source: Tensor
    output: Tensor
    filters: Filters | None = None
    mixes: bool = False
    padded: bool = False  # Whether some of its taps fall outside the input.


def drop_channels(graph: Graph, multiple: int) -> Graph:
    """Kernels are fastest on a `multiple` of channels, so a few useless ones may stay."""
    links = [link for node in graph.nodes if (link := _link(node))]
    bounds: dict[Tensor, Array] = {}  # [channel][least, greatest]
    origins: dict[Tensor, Tensor] = {}  # The mixing layer's output whose channels a tensor has.
    for link in links:
        if (known := _bounds(link, bounds.get(link.source))) is not None:
            bounds[link.output] = known
        if link.mixes:
            origins[link.output] = link.output
        elif link.source in origins:
            origins[link.output] = origins[link.source]

    understood = {link.node for link in links}
    opaque = [tensor for node in graph.nodes if node not in understood for tensor in node.inputs]
    needed = {origin: np.zeros(origin.shape[-1], bool) for origin in origins.values()}
    for tensor in (*opaque, *graph.outputs):
        if tensor in origins:
            needed[origins[tensor]][:] = True
    for link in reversed([link for link in links if link.mixes]):  # Its readers have been through by now.
        wanted = needed[link.output]
        spare = min(aligned(max(wanted.sum(), 1), multiple), len(wanted)) - wanted.sum()
        wanted[np.flatnonzero(~wanted)[:spare]] = True
        if link.source in origins:
            needed[origins[link.source]] |= _read(link, bounds, len(needed[origins[link.source]]), wanted)

    masks = {tensor: np.resize(needed[origin], tensor.shape[-1]) for tensor, origin in origins.items()}
    kept = {tensor: mask for tensor, mask in masks.items() if not mask.all()}
    narrow = {t: replace(t, index=-1, shape=(*t.shape[:-1], int(mask.sum()))) for t, mask in kept.items()}
    changed = {
        link.node: _narrowed(link, kept, narrow, bounds) for link in links if {link.source, link.output} & kept.keys()
    }
    return replace(graph, nodes=tuple(changed.get(node, node) for node in graph.nodes))


def _link(node: Node) -> _Link | None:
    """None also for a node that its operator will refuse."""
    try:
        (source,), output = operands(node, 1, optional=2)
        plain = source.dtype == output.dtype == np.int8 and source.shape and output.shape
        if node.custom or not plain or source.variable or output.variable:
            return None
        if node.kind == "FULLY_CONNECTED":
            whole = source.shape[-1] == geometry.dense(node)[1]
            return _Link(node, source, output, Filters.of(node), mixes=True) if whole else None
        if node.kind in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            shape, filters = geometry.convolution(node), Filters.of(node)
            padded = any(a.padding or (a.outputs - 1) * a.stride + a.extent > a.size for a in (shape.y, shape.x))
            mixes = node.kind == "CONV_2D" or shape.channels == 1
            if node.kind == "DEPTHWISE_CONV_2D":
                filters = replace(filters, weights=filters.weights[..., None])
            fits = shape.channels == (filters.weights.shape[3] if mixes else shape.filters)
            return _Link(node, source, output, filters, mixes, padded) if fits else None
        if node.kind in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
            apart = bool(geometry.pooling(node))
        elif node.kind in ("MEAN", "REDUCE_MAX"):
            apart = len(source.shape) - 1 not in reduced_axes(node)[2] and source.shape[-1] == output.shape[-1]
        else:  # Flattening repeats the channels along the last axis.
            apart = node.kind == "RESHAPE" and source.size == output.size and output.shape[-1] % source.shape[-1] == 0
        return _Link(node, source, output) if apart else None
    except Unsupported:
        return None


def _bounds(link: _Link, given: Array | None) -> Array | None:
    """Of each element of the output's last axis, from those of the input's."""
    if not (filters := link.filters):
        unmoved = link.node.kind != "MEAN" and link.node.options.get("fused_activation_function", "NONE") == "NONE"
        return np.tile(given, (link.output.shape[-1] // len(given), 1)) if unmoved and given is not None else None
    low, high = (np.tile(_ANY_VALUE, (link.source.shape[-1], 1)) if given is None else given).T
    if link.padded:
        low, high = np.minimum(low, link.source.zero_point), np.maximum(high, link.source.zero_point)
    weights = _by_channel(filters)
    above, below = (part.sum(axis=1, dtype=np.int64) for part in (np.maximum(weights, 0), np.minimum(weights, 0)))
    if not link.mixes:
        low, high = low[:, None], high[:, None]
    sums = (
        np.stack([above * low + below * high, above * high + below * low], axis=1).sum(axis=2) + filters.bias[:, None]
    )
    return np.array([_scaled(filters, number, ends) for number, ends in enumerate(sums)])


def _scaled(filters: Filters, number: int, sums: Array) -> Array:
    scale = filters.scales[number]
    if int(np.abs(sums).max()) << max(scale.shift, 0) >= 2**31 - 256:  # The output may wrap around as the sum rises.
        return np.array([filters.low, filters.high])
    return np.asarray(np.clip(scale.apply(sums) + filters.output.zero_point, filters.low, filters.high))


def _by_channel(filters: Filters) -> Array:
    """The weights as [filter][tap][channel]."""
    return filters.weights.reshape(len(filters.weights), -1, filters.weights.shape[-1])


def _read(link: _Link, bounds: Mapping[Tensor, Array], channels: int, wanted: Array) -> Array:
    """The channels that a mixing layer needs, to compute its `wanted` filters."""
    assert link.filters
    varying = wanted & (bounds[link.output][:, 0] != bounds[link.output][:, 1])
    read = _by_channel(link.filters)[varying].any(axis=(0, 1))
    if link.source in bounds:
        low, high = bounds[link.source].T
        read &= (low != high) | (link.padded & (low != link.source.zero_point))
    return np.asarray(read.reshape(-1, channels).any(axis=0))


def _narrowed(
    link: _Link, kept: Mapping[Tensor, Array], narrow: Mapping[Tensor, Tensor], bounds: Mapping[Tensor, Array]
) -> Node:
    node, source, output = link.node, link.source, link.output
    node = replace(node, inputs=(narrow.get(source, source), *node.inputs[1:]), outputs=(narrow.get(output, output),))
    if not (filters := link.filters):
        return node
    outputs = kept.get(output, np.ones(output.shape[-1], bool))
    tensor, weights = node.inputs[1], filters.weights
    assert tensor
    bias = filters.bias + source.zero_point * totals(weights)  # As the file has it.
    if link.mixes and source in kept:
        inputs = kept[source]
        # A dropped channel is constant, or meets only zero weights, or cannot move the output: any value will do.
        values = bounds[source][:, 0] if source in bounds and not link.padded else source.zero_point
        bias += _by_channel(filters).sum(axis=1, dtype=np.int64) @ ((values - source.zero_point) * ~inputs)
        weights = weights[..., inputs]
    weights, options = weights[outputs], node.options
    if node.kind == "DEPTHWISE_CONV_2D":
        options = {**options, "depth_multiplier": len(weights) if link.mixes else 1}
        weights = np.moveaxis(weights[..., 0], 0, -1)[None]
    constants = (
        tensor.with_channels(np.flatnonzero(outputs), weights),
        Tensor(-1, "bias", (int(outputs.sum()),), np.dtype(np.int32), data=bias[outputs].astype(np.int32)),
    )
    return replace(node, inputs=(node.inputs[0], *constants), options=options)
