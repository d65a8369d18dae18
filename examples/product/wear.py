"""Wears the product under QEMU, and checks that the simulator gives the very same audio.

Usage: python wear.py [WORD.bin [RECORDING]], once CMake has built it in build/.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

import earsmith

HERE = Path(__file__).absolute().parent
BUILD = HERE / "build"
TICK, PAGES_ADDRESS, PAGE_BYTES = 64, 0x20000, 4096
VOLUME, PROGRAM = 1, 2
PRESSES = {500: VOLUME, 1000: PROGRAM, 1500: PROGRAM, 1750: PROGRAM, 2500: VOLUME}  # by tick


def on_the_board(frames, presses, pages):
    """`pages` are the images of the left fitting, the right fitting and the word, or None."""
    flash = b"".join(
        (b"" if words is None else words.astype("<i2").tobytes()).ljust(PAGE_BYTES, b"\xff")
        for words in pages
    )
    (BUILD / "pages.raw").write_bytes(flash)
    (BUILD / "microphones.raw").write_bytes(frames.astype("<i4").tobytes())
    (BUILD / "buttons.raw").write_bytes(
        bytes(presses.get(n, 0) for n in range(len(frames) // TICK))
    )
    command = "qemu-system-arm -M mps2-an386 -display none -semihosting -kernel product.elf"
    programmer = f"-nic none -device loader,file=pages.raw,addr={PAGES_ADDRESS}"
    subprocess.run([*command.split(), *programmer.split()], cwd=BUILD, check=True)
    return np.fromfile(BUILD / "receivers.raw", "<i4").reshape(-1, 2)


def in_the_simulator(frames, presses, pages, kept=-1):
    """main.c once more, with the same calls."""
    firmware = earsmith.Design.load(HERE).firmware()
    left, right = sides = [earsmith.open_engine("sim", firmware) for _ in range(2)]
    for side, ear, fitting in zip(sides, ("left", "right"), pages, strict=False):
        side.init_ear(ear)
        side.require_fitting()
        if fitting is not None:
            side.load_fitting(fitting)
    if pages[2] is not None:
        left.load_word(pages[2], 1)
    left.restore_controls(kept)

    heard = []
    for tick, half in enumerate(frames.reshape(-1, TICK, 2)):
        half, _ = left.process_q31(half, 0)
        right.restore_controls(left.save_controls())
        right.set_program(left.program_in_use())
        heard.append(right.process_q31(half, 1)[0])
        if presses.get(tick) == VOLUME:
            left.set_volume(left.volume() + 3 if left.volume() + 3 <= 6 else -6)
        elif presses.get(tick) == PROGRAM and left.muted():
            left.set_program("automatic")
            left.mute(False)
        elif presses.get(tick) == PROGRAM and left.program() == "music":
            left.mute()
        elif presses.get(tick) == PROGRAM:
            left.set_program("music")
    return np.concatenate(heard)


def fittings():
    return [earsmith.fit(HERE / "wearer.csv", HERE, ear=ear).image for ear in ("left", "right")]


def as_frames(sound):
    """As 24-bit I2S frames, with the right side further from the talker."""
    sound = sound[: len(sound) // TICK * TICK].astype(np.int32)
    return np.column_stack([sound << 16, np.roll(sound, 5) * 181 << 8])


def main(word=None, recording=None):
    sound = earsmith.read_audio(recording or earsmith.SYNTHETIC_CLIP)
    frames = as_frames(sound if recording else sound[: 20 * 16000])
    pages = [*fittings(), np.fromfile(word, "<i2") if word else None]
    (BUILD / "kept.raw").unlink(missing_ok=True)
    heard = on_the_board(frames, PRESSES, pages)
    soundfile.write(BUILD / "heard.wav", heard, 16000, "PCM_16")
    if not np.array_equal(heard, in_the_simulator(frames, PRESSES, pages)):
        sys.exit("the board and the simulator differ")
    print(f"{len(heard):,} stereo frames are bit-exact; listen to {BUILD / 'heard.wav'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
