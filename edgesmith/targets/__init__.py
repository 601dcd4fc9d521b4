"""Places to run a model, behind one interface: host, tflm, emulator, board."""

from edgesmith.compiler.graph import Graph
from edgesmith.targets.target import Target

__all__ = ["LOCAL_TARGETS", "Target", "open_target"]

LOCAL_TARGETS = ("host", "tflm", "emulator")


def open_target(on: str, graph: Graph) -> Target:
    """`on` is "host", "tflm", "emulator", or the serial port of a board. Use the result as a context manager."""
    if on == "host":
        from edgesmith.targets.host import Host

        return Host(graph)
    if on == "tflm":
        from edgesmith.targets.tflm import Tflm

        return Tflm(graph)
    if on == "emulator":
        from edgesmith.targets.emulator.target import Emulator

        return Emulator(graph)
    from edgesmith.targets.board import BoardTarget

    return BoardTarget(on, graph)
