"""The memory of the emulated DSP56001, which is wired as in an Atari Falcon.

Beyond the on-chip words, one 32K RAM serves all three spaces: external P is the whole of it,
external Y its lower half and external X its upper half. An instruction takes one more cycle for
each external access after its first, its own fetch included.
"""

ON_CHIP = {"P": range(0x200), "X": range(0x100), "Y": range(0x100)}
ADDRESSABLE = {"P": range(0x8000), "X": range(0x4000), "Y": range(0x4000)}

VECTORS = range(0x40)
# On-chip X hides these words of the RAM, so the monitor takes no data memory from the firmware.
MONITOR = range(0x4000, 0x4100)

# A division in which no two addresses share a word, and a short jump reaches all of P.
FIRMWARE_RANGES = {
    "P": (range(VECTORS.stop, 0x1000),),
    "X": (range(0x4000),),
    "Y": (range(0x200), range(0x1000, 0x4000)),
}

# The engine plays the caller's part, and keeps its audio and images here, off the chip.
AUDIO_BUFFER = range(0x3FC0, 0x4000)
IMAGE_BUFFER = range(0x3000, 0x3FC0)

STACK_LEVELS = 15


def external_word(space: str, address: int) -> int | None:
    """Where an address lies in the shared RAM, or None if it is on the chip."""
    if address in ON_CHIP[space]:
        return None
    return address + 0x4000 if space == "X" else address


def is_usable(space: str, addresses: range) -> bool:
    """Whether the addresses all exist, and none belongs to the vectors or the monitor."""
    if addresses.start < 0 or addresses.stop > ADDRESSABLE[space].stop:
        return False
    return space != "P" or not any(
        addresses.start < taken.stop and taken.start < addresses.stop
        for taken in (VECTORS, MONITOR)
    )
