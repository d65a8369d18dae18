import numpy as np

from earsmith.fixedpoint.stages.fir import FADE, LOOK_AHEAD, TAPS
from support.bench import around, bench, grid, rails

FIR = bench("agc_filter")
STAGE = FIR.stage
LOW, HIGH = rails(STAGE.samples)


def test_it_convolves_the_samples_less_their_offset_and_fades_from_the_last_taps():
    rng = np.random.default_rng(0)
    samples, offset = rng.integers(LOW, HIGH, (20, 64)), 1311 + 21 / 64
    taps, shifts = rng.integers(-2000, 2000, (20, TAPS // 2)), rng.integers(8, 15, 20)
    steps = [
        {"samples": x, "taps": half, "shift": shift, "offset_q6": round(64 * offset)}
        for x, half, shift in zip(samples, taps, shifts, strict=True)
    ]
    result, line = FIR.simulate(steps)["value"], samples.ravel() - offset
    filters = np.hstack([taps, taps[:, ::-1]]) / 2.0 ** shifts[:, None]
    share = np.minimum(np.arange(1, 65) / FADE, 1)
    for tick in range(1, 20):
        old, new = (
            np.convolve(line, each)[64 * tick - LOOK_AHEAD :][:64]
            for each in filters[tick - 1 : tick + 1]
        )
        error = old + share * (new - old) - result[tick]
        assert (error > -1e-6).all()
        assert (error < 1 + (share < 1)).all()  # one floor, and another in the fade


def test_an_offset_at_power_on_makes_no_thump():
    step = {"samples": 1311, "offset_q6": 64 * 1311, "taps": 2000, "shift": 8}
    assert not FIR.simulate([step, {}])["value"].any()


def worst_sums():
    """The largest taps, on samples of their own signs and the opposite, against either offset."""
    signs = np.random.default_rng(0).choice([-1, 1], TAPS // 2)
    lone, steps = 32767 * np.eye(TAPS // 2, dtype=int), []
    for half in (lone[0], -lone[-1], 2047 + 0 * signs, 2047 * signs):
        matched = np.resize(np.r_[half, half[::-1]], STAGE.history.size + 64) > 0
        for line in (np.where(matched, HIGH, LOW), np.where(matched, LOW, HIGH)):
            history, samples = np.split(line, [STAGE.history.size])
            steps += grid(
                history=[history],
                samples=[samples],
                taps=[half],
                last_taps=[-half],
                shift=[3, 6, 7, 14],
                last_shift=[3, 14],
                offset_q6=[*rails(STAGE.offset_q6), -1],
            )
    return steps


def test_boundary_values(engine):
    rng = np.random.default_rng(0)
    steps = grid(
        started=[0], offset_q6=[*rails(STAGE.offset_q6), *around(-64, 0, 64)], taps=[999], shift=[9]
    )
    steps += worst_sums()
    # A gain of 1024 takes these to the rails, and the small tap spreads the results a step apart.
    for sample in (-8192, 8192):
        samples = sample + np.pad([-16, -8, 8, 16], (0, 60))
        steps += grid(
            history=[sample],
            samples=[samples],
            taps=[[1, *[0] * 14, 4095]],
            shift=[3],
            offset_q6=[0],
        )
    steps += grid(
        samples=rng.integers(-9, 10, (1, 64)),
        taps=rng.integers(-2000, 2000, (2, TAPS // 2)),
        shift=range(3, 15),
        offset_q6=around(-32, 32),
    )
    steps += grid(history=[0], samples=[0], taps=[[1, *[0] * 15]], offset_q6=around(0, 32))
    assert FIR.mismatch(engine, steps) is None
