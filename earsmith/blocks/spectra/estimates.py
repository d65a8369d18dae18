"""What the spectra block has estimated, in decibels."""

from dataclasses import dataclass

from earsmith.codegen.engines.base import Engine
from earsmith.fixedpoint.blocks.auditory_scale import band_edges_hz


@dataclass(frozen=True)
class SceneSpectra:
    """The long-term level in each band, and the SNR over 250-7500 Hz."""

    band_edges_hz: list[float]
    signal_db_spl: list[float]
    noise_db_spl: list[float]
    snr_db: float


def read_spectra(engine: Engine) -> dict[str, SceneSpectra]:
    """The estimates so far, for each scene that has been heard. Empty without `[spectra]`."""
    pipeline = engine.pipeline
    return {
        pipeline.classifiers["scene"].labels[label]: SceneSpectra(
            [float(hz) for hz in band_edges_hz(pipeline)],
            (estimate.signal_db_spl_q6 / 64).tolist(),
            (estimate.noise_db_spl_q6 / 64).tolist(),
            estimate.snr_db_q6 / 64,
        )
        for label, estimate in engine.spectra.items()
    }
