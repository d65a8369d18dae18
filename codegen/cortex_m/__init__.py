"""The cycles of Cortex-M machine code, and the proof of a tick's worst case."""
