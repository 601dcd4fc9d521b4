"""The ESP32's instruction set in QEMU: exact instruction counts without a board."""

from edgesmith.targets.emulator.image import Image, build_image
from edgesmith.targets.emulator.qemu import run_image

__all__ = ["Image", "build_image", "run_image"]
