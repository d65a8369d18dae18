"""A model of one kind of sound, from which any amount of its band levels can be drawn.

A clip has a colour. A Markov chain moves through spectral shapes in steps of 32 ms, the levels
drift about those shapes, and each frame flutters. The chain remembers one step, so what it draws
has the sounds of speech but none of the words that it was fitted to.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from earsmith.fixedpoint.formats import FloatArray, IntArray
from earsmith.fixedpoint.stages.spectrum import BANDS
from earsmith.io.documents import Section
from earsmith.learning.quantiser import lloyd, nearest

STEP_FRAMES = 4
CLIP_STEPS = 312  # 10 s
CLIP_FRAMES = CLIP_STEPS * STEP_FRAMES
DEPTH_Q8 = 24 * 256  # 72 dB under a recording's peak; digital silence is raised to here

# [frame, step]: the share of the last, this and the next step in each frame of a step.
_OFFSETS = (np.arange(STEP_FRAMES) + 0.5) / STEP_FRAMES - 0.5
_BLEND = np.maximum(1 - np.abs(_OFFSETS[:, None] - [-1, 0, 1]), 0).astype(np.float32)


class SoundModel(Section):
    """In the units of band levels. White noise times a spread has the fitted covariance."""

    colour_q8: list[int]
    colour_spread_q8: list[list[int]]
    shapes_q8: list[list[int]]  # [state, band]
    successors: list[list[int]]  # of each state,
    counts: list[list[int]]  # and how often each of them followed it
    persistence: float  # of the drift, from one step to the next
    drift_spread_q8: list[list[int]]
    flutter_spread_q8: list[list[int]]

    @classmethod
    def fit(cls, recordings_q8: Sequence[IntArray], states: int, rng: np.random.Generator) -> Self:
        """Needs two recordings or more, to see how their colours differ."""
        whole = [each[: len(each) - len(each) % STEP_FRAMES] for each in recordings_q8]
        clips = [np.maximum(each, np.percentile(each, 99.9) - DEPTH_Q8) for each in whole]
        colours = np.array([clip.mean(axis=0) for clip in clips])
        frames = np.vstack([clip - colour for clip, colour in zip(clips, colours, strict=True)])
        steps = frames.reshape(-1, STEP_FRAMES, BANDS).mean(axis=1)
        # A state also knows where the sound came from and where it goes.
        contexts = np.hstack([steps, *(np.roll(steps, lag, axis=0) - steps for lag in (1, -1))])
        used, path = np.unique(nearest(contexts, lloyd(contexts, states, rng)), return_inverse=True)
        visits = [path == state for state in range(len(used))]
        shapes = np.array([steps[visit].mean(axis=0) for visit in visits])
        moves = [np.unique(np.roll(path, -1)[visit], return_counts=True) for visit in visits]
        drift = steps - shapes[path]
        return cls(
            colour_q8=np.rint(colours.mean(axis=0)).tolist(),
            colour_spread_q8=_spread(colours),
            shapes_q8=np.rint(shapes).tolist(),
            successors=[successors.tolist() for successors, _ in moves],
            counts=[counts.tolist() for _, counts in moves],
            persistence=round(float(np.sum(drift[1:] * drift[:-1]) / np.sum(drift**2)), 3),
            drift_spread_q8=_spread(drift),
            flutter_spread_q8=_spread(frames - _frames(steps)),
        )

    def draw(self, clips: int, rng: np.random.Generator) -> IntArray:
        """[clip, frame, band]"""

        def noise(spread_q8: list[list[int]], count: int) -> FloatArray:
            white = rng.standard_normal((clips, count, BANDS), np.float32)
            return np.asarray(white @ np.array(spread_q8, np.float32))

        steps = noise(self.drift_spread_q8, CLIP_STEPS)
        kept, new = self.persistence, (1 - self.persistence**2) ** 0.5
        for step in range(1, CLIP_STEPS):
            steps[:, step] = kept * steps[:, step - 1] + new * steps[:, step]
        steps += np.array(self.shapes_q8, np.float32)[self._walk(clips, rng)]
        steps += np.array(self.colour_q8, np.float32) + noise(self.colour_spread_q8, 1)
        frames = noise(self.flutter_spread_q8, CLIP_FRAMES)
        frames += _frames(steps)
        return frames.clip(0, out=frames).astype(np.int16)

    def _walk(self, clips: int, rng: np.random.Generator) -> IntArray:
        """[clip, step]. Each move is a lot drawn from the state's own part of one long list."""
        lots = np.repeat(np.concatenate(self.successors), np.concatenate(self.counts))
        bounds = np.cumsum([0, *map(sum, self.counts)])
        path = [rng.choice(lots, clips)]
        for _ in range(1, CLIP_STEPS):
            path.append(lots[rng.integers(bounds[path[-1]], bounds[path[-1] + 1])])
        return np.transpose(path)


def _spread(rows: FloatArray) -> list[list[int]]:
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    return list(np.rint(axes * np.sqrt(variances.clip(0))).T.tolist())


def _frames(steps: FloatArray) -> FloatArray:
    """[..., frame, band], by straight lines between the middles of the steps."""
    around = (np.arange(steps.shape[-2])[:, None] + [-1, 0, 1]).clip(0, steps.shape[-2] - 1)
    return np.asarray(_BLEND @ steps[..., around, :]).reshape(*steps.shape[:-2], -1, BANDS)
