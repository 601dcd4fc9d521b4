"""From counted instructions to time on an ESP32. Only a board can measure that."""

_MHZ = 240
# Published board times come to between 1.3 and 1.8, and ESP-DSP's MAC16 dot product takes 1.7.
_CYCLES_PER_INSTRUCTION = 1.7
_CYCLES_PER_FLASH_BYTE = 8
_CACHE_KB = 32

METHOD = (
    f"An estimate, not a measurement: {_CYCLES_PER_INSTRUCTION} cycles an instruction at {_MHZ} MHz, plus "
    f"{_CYCLES_PER_FLASH_BYTE} for each byte of weights read if the model outgrows the {_CACHE_KB} KB flash cache."
)


def esp32_milliseconds(instructions: int, flash_bytes: int, flash_bytes_read: int) -> float:
    streamed = flash_bytes_read if flash_bytes > _CACHE_KB * 1024 else 0
    return (instructions * _CYCLES_PER_INSTRUCTION + streamed * _CYCLES_PER_FLASH_BYTE) / (_MHZ * 1000)
