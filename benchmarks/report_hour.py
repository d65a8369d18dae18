"""The time and size of the report on an hour of audio, with the demo's blocks and limits."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import earsmith
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.recordings.audio import audio_writer


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        audio, page = Path(name, "hour.wav"), Path(name, "report.html")
        with audio_writer(audio, SAMPLE_RATE_HZ) as append:
            append(np.resize(earsmith.read_audio(earsmith.SYNTHETIC_CLIP), 3600 * SAMPLE_RATE_HZ))
        design = earsmith.init(name)
        design.write_text(design.read_text() + '\n[agc]\naudiogram = "N3"\n')
        command = [sys.executable, "-m", "earsmith", "report", str(audio), "-d", name]
        environment = os.environ | {"EARSMITH_CACHE": str(Path(name, "cache"))}
        for cache in ("empty", "filled"):
            cpu_s, clock_s = sum(os.times()[2:4]), time.perf_counter()
            subprocess.run(
                [*command, "-o", str(page)], env=environment, check=True, capture_output=True
            )
            print(
                f"cache {cache}: {sum(os.times()[2:4]) - cpu_s:.1f} s of CPU, "
                f"{time.perf_counter() - clock_s:.1f} s by the clock, "
                f"{page.stat().st_size / 1e6:.1f} MB"
            )


if __name__ == "__main__":
    main()
