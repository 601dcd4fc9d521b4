"""What an ESP32 pays for. These are estimates from published board times; none was measured here."""

CYCLES_PER_INSTRUCTION = 1.7  # What ESP-DSP's MAC16 dot product takes for each term. Whole models take 1.3 to 1.8.
CYCLES_PER_FLASH_BYTE = 8
CACHE_BYTES = 28 * 1024  # Of the 32 KB flash cache; the kernels' own code takes the rest.
THRASHING_BYTES = 16 * 1024  # The cache has two ways, so a loop over half as much again finds nothing in it.


def miss_rate(hot_bytes: int) -> float:
    """The share of a loop's constants that come from flash again on each pass."""
    return min(max(hot_bytes - CACHE_BYTES, 0) / THRASHING_BYTES, 1)


def cycles(instructions: float, flash_bytes: float) -> float:
    return CYCLES_PER_INSTRUCTION * instructions + CYCLES_PER_FLASH_BYTE * flash_bytes
