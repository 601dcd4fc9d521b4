"""The compiler's entry point."""

import functools
from collections.abc import Mapping
from dataclasses import replace

from edgesmith.base.errors import UserError
from edgesmith.base.limits import MAX_ARENA_BYTES
from edgesmith.chips import DEFAULT_HARDWARE, Chip, Hardware
from edgesmith.compiler import figures
from edgesmith.compiler.emit import ctext, source
from edgesmith.compiler.emit.rendering import renderer
from edgesmith.compiler.lowering import lower
from edgesmith.compiler.plan.layout import Plan
from edgesmith.compiler.plan.planner import Planner
from edgesmith.compiler.plan.timing import Timing
from edgesmith.compiler.program import Program, Trade
from edgesmith.compiler.rewrites.parts import cut_into_parts
from edgesmith.compiler.scheduling import make_schedule
from edgesmith.compiler.steps import Lowering
from edgesmith.graph import Graph
from edgesmith.graph.variables import resolve_variables
from edgesmith.runtime import runtime_files, runtime_version

WORTH_SHOWING = 0.97  # A larger arena is listed if it takes at most this share of the time of the one before.
_PLANS_KEPT = 64  # Enough for one model's `trades`.
_render = renderer("edgesmith.compiler.emit")


def unsupported(graph: Graph, chip: Chip = DEFAULT_HARDWARE.chip) -> dict[int, str]:
    """Why the compiler cannot take each node that it cannot take, by node index."""
    return dict(_lower(graph, chip).refused)


def compile_graph(
    graph: Graph, name: str = "model", hardware: Hardware = DEFAULT_HARDWARE, *, probe: bool = False
) -> Program:
    """With `probe`, the code reports each kernel's output to `NAME_probe`, which the caller defines."""
    if name != ctext.identifier(name) or name.lower().startswith("es_") or name.lower() == "es":
        raise UserError(f"{name!r} cannot name C functions. Use letters, digits and single underscores, without es_.")
    plan = _plan(graph, hardware)
    lowering = plan.lowering
    hook = f"{name}_probe" if probe else None
    schedule = make_schedule(lowering, plan, hook)
    values = {
        "name": name,
        "arena_bytes": plan.arena_bytes,
        "inputs": lowering.inputs,
        "outputs": lowering.outputs,
        "kernels": runtime_version(),
        "probe": hook,
        "schedule": schedule,
        "source": source,
    }
    files = {f"{name}.{suffix}": _render(f"model.{suffix}", **values) for suffix in "hc"}
    files |= runtime_files(*schedule.headers)
    blocks = tuple(figures.blocks(graph, lowering, plan))
    layers = tuple(figures.layer_costs(graph, lowering, plan, blocks))
    return Program(
        name, files, plan.arena_bytes, graph.visible_inputs, graph.visible_outputs, layers, blocks, plan.internal.size
    )


def trades(graph: Graph, hardware: Hardware = DEFAULT_HARDWARE) -> list[Trade]:
    """Time against RAM, from the smallest arena to the chip's largest. The plan that `hardware` gets is one."""
    chosen, planner = _trade(_plan(graph, hardware)), _planner(graph, replace(hardware, ram=None))
    least, most = planner.smallest.arena_bytes, hardware.chip.arena_bytes
    ceilings = [least, *(ram for ram in (*(2**n for n in range(8, most.bit_length())), most) if ram > least)]
    # A user asks for the arena that is listed, so each figure is what that gets.
    arenas = {_fastest(graph, hardware, ram).arena_bytes for ram in ceilings}
    found = [_trade(_fastest(graph, hardware, ram)) for ram in arenas]
    shown: list[Trade] = []
    for each in sorted({chosen, *found}, key=lambda each: (each.arena_bytes, each.cycles)):
        if each == chosen or not shown or each.cycles <= WORTH_SHOWING * shown[-1].cycles:
            shown.append(each)
    return shown


@functools.lru_cache(maxsize=_PLANS_KEPT)
def _trade(plan: Plan) -> Trade:
    times = Timing(plan.stages, plan.lowering.chip).steps(plan.residents)
    return Trade(plan.arena_bytes, sum(round(time.cycles) for time in times))


@functools.lru_cache(maxsize=2)  # Commands ask what is supported, then compile, often twice.
def _lower(graph: Graph, chip: Chip) -> Lowering:
    return lower(resolve_variables(graph), chip)


@functools.lru_cache(maxsize=2)
def _planner(graph: Graph, hardware: Hardware) -> Planner:
    lowering = _lower(graph, hardware.chip)
    if lowering.refused:
        lines = "".join(f"  {line}\n" for line in refusal_lines(graph, lowering.refused))
        raise UserError(
            f"The compiler cannot take this model:\n{lines}"
            "Replace these layers, or export with --engine tflm if `edgesmith inspect` says TFLite Micro runs them."
        )
    return Planner(lowering, hardware.cores)


@functools.lru_cache(maxsize=2)
def _planner_of_parts(graph: Graph, hardware: Hardware) -> Planner | None:
    whole = resolve_variables(graph)
    cut = cut_into_parts(whole, hardware.chip)
    return None if cut is whole else Planner(lower(cut, hardware.chip), hardware.cores)


def _fastest(graph: Graph, hardware: Hardware, ram: int) -> Plan:
    """With the layers whole, or with the large ones in parts."""
    unbounded = replace(hardware, ram=None)
    planners = (
        _planner(graph, unbounded),
        _planner_of_parts(graph, unbounded) if 2 * ram > hardware.chip.cache.size else None,
    )
    plans = (planner.fastest(ram) for planner in planners if planner and planner.smallest.arena_bytes <= ram)
    return min(plans, key=lambda plan: _trade(plan).cycles)


@functools.lru_cache(maxsize=2)
def _plan(graph: Graph, hardware: Hardware) -> Plan:
    planner = _planner(graph, replace(hardware, ram=None))
    if hardware.ram is None:
        plan = planner.balanced()
    elif hardware.ram >= (least := planner.smallest.arena_bytes):
        stays_inside = hardware.psram and least <= hardware.chip.arena_bytes  # PSRAM would only slow it down.
        most = hardware.chip.arena_bytes if stays_inside else max(least, MAX_ARENA_BYTES)
        plan = _fastest(graph, hardware, min(hardware.ram, most))
    else:
        raise UserError(
            f"The model does not fit in {hardware.ram:,} bytes of RAM. The least that will do is --ram {least}."
        )
    if plan.size > MAX_ARENA_BYTES:
        raise UserError(
            f"The model needs {plan.size:,} bytes of RAM, and the limit is {MAX_ARENA_BYTES:,}. "
            "Use a smaller input or fewer channels."
        )
    return planner.in_psram(plan) if hardware.psram and plan.size > hardware.chip.arena_bytes else plan


def refusal_lines(graph: Graph, reasons: Mapping[int, str]) -> list[str]:
    """One line for each kind of operator and reason."""
    groups: dict[tuple[str, str], list[str]] = {}
    for node in graph.nodes:
        if node.index in reasons:
            groups.setdefault((node.kind, reasons[node.index]), []).append(str(node.index))
    return [
        f"{kind} (layer{'s' * (len(at) > 1)} {', '.join(at[:8])}{', ...' * (len(at) > 8)}): {reason}."
        for (kind, reason), at in groups.items()
    ]
