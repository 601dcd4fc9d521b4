"""es_arithmetic.h: int8 ADD, SUB and MUL."""

from collections.abc import Mapping
from dataclasses import replace

from edgesmith.chips import Chip
from edgesmith.compiler.calls import Call, Constant, Count, Divisible, Field, In, Out, Struct, elementwise
from edgesmith.compiler.fixedpoint import SLOPE_LEAST_SHIFT
from edgesmith.compiler.operands import known
from edgesmith.compiler.operators.arithmetic import Arithmetic, Operand, broadcast_loops
from edgesmith.compiler.registry import kernel
from edgesmith.compiler.strides import strides, walk_counts


@kernel(Arithmetic)
def arithmetic(work: Arithmetic, chip: Chip) -> Call | Divisible:
    name, fields = _line(work)
    fields |= {"line": f"es_{name}_s8", "low": work.low, "high": work.high}
    adjacent = all(level[2:] == (1, 1) for level in broadcast_loops(work.a.tensor, work.b.tensor, work.out.tensor)[-1:])
    sloped = SLOPE_LEAST_SHIFT <= work.out.scale.shift < 0
    usual = not work.linear and adjacent and work.high - work.low == 255 and sloped
    return arithmetic_call(work, "es_arithmetic.h", fields, {name + "_usual" * usual: work.out.tensor.size})


def arithmetic_call(
    work: Arithmetic, header: str, fields: dict[str, Field], counts: Mapping[str, float], granule: int = 1
) -> Call | Divisible:
    """Around any innermost loop. The other arguments are that loop's."""
    a, b, output = work.a.tensor, work.b.tensor, work.out.tensor
    levels, values = broadcast_loops(a, b, output), known(b)
    repeats = values is not None and a.size == output.size and [steps[3] for steps in levels] == [0, 1]
    if repeats or a.size == b.size == output.size:
        layer = Struct("es_arithmetic_layer", fields | {"period": b.size})
        operand = Constant("operand", values) if repeats and values is not None else In(b)
        call = Call("es_pairwise_s8", header, (layer, In(a), operand, Out(output), Count()))
        counts = {**counts, "line": output.size // b.size}
        return elementwise(replace(call, counts=counts), granule=b.size if repeats else granule)
    layer = Struct("es_arithmetic_layer", fields | {"strides": strides(levels)})
    lead = 0 if a.size == output.size and known(a) is None else None
    arguments = (layer, In(a), In(b), Out(output))
    return Call("es_broadcast_s8", header, arguments, {**counts, **walk_counts(levels)}, lead=lead)


def _line(work: Arithmetic) -> tuple[str, dict[str, Field]]:
    if work.linear:
        return "add_linear", {"linear": work.linear}
    return "mul" if work.multiplies else "add", {"a": _fields(work.a), "b": _fields(work.b), "out": _fields(work.out)}


def _fields(operand: Operand) -> Field:
    return {"zero_point": operand.tensor.zero_point, "scale": operand.scale.fields, "sign": operand.sign}
