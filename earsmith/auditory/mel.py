"""The baseline that the ear is held against: log energies of a plain mel filterbank."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earsmith.auditory.cochlea import APEX_HZ, BASE_HZ
from earsmith.auditory.sound import FEATURES, FRAME_SAMPLES, whole_frames
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ

_WINDOW = np.hanning(2 * FRAME_SAMPLES + 1)[:-1]


class MelFilterbank:
    """48 triangles over the cochlea's range, on 32 ms windows, in dB SPL with a floor at 0."""

    name = "mel"

    def stream(self, chunks: Iterable[FloatArray]) -> Iterator[FloatArray]:
        bins_mel = np.log1p(np.fft.rfftfreq(len(_WINDOW), 1 / SAMPLE_RATE_HZ) / 700)
        lowest, highest = np.log1p([APEX_HZ / 700, BASE_HZ / 700])
        centres, step = np.linspace(lowest, highest, FEATURES, retstep=True)
        triangles = np.maximum(1 - np.abs(bins_mel[:, None] - centres) / step, 0)
        triangles *= 2 / len(_WINDOW) / np.sum(_WINDOW**2)
        before: FloatArray = np.zeros(FRAME_SAMPLES)
        for block in whole_frames(chunks):
            windows = sliding_window_view(np.r_[before, block], len(_WINDOW))[::FRAME_SAMPLES]
            power = np.abs(np.fft.rfft(windows * _WINDOW)) ** 2
            yield (10 * np.log10(1 + power @ triangles)).astype(np.float32)
            before = block[-FRAME_SAMPLES:]
