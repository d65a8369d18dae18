"""Golden vectors, with which users prove the firmware bit-exact on their own chip."""

import re

import numpy as np

from earsmith.codegen.edge_inputs import edge_inputs
from earsmith.codegen.engines.base import split_record
from earsmith.codegen.engines.sim import SimEngine
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.verify import Verification, first_mismatch
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import TICK_SAMPLES

# The input is one short table, played once for each of these shifts, so that it takes little flash.
SAMPLES = np.concatenate(list(edge_inputs(2 * TICK_SAMPLES).values()))
SHIFTS = np.array([0, 7, 14, 5, 12, 3, 10, 1, 8, 15, 6, 13, 4, 11, 2, 9])
INPUT = (SAMPLES >> SHIFTS[:, None]).astype(np.int16).ravel()
TICKS = len(INPUT) // TICK_SAMPLES
MULTIPLIER = 69069  # odd, so that no change to one value can leave a checksum as it was
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def golden_record(firmware: Firmware) -> IntArray:
    """One row for each tick, of every field that this build keeps, side by side."""
    trace = SimEngine(firmware.pipeline).process(INPUT, firmware.lasting).trace
    return np.hstack(list(trace.values()), dtype=np.int64)


def checksums(record: IntArray) -> IntArray:
    sums = np.zeros(len(record), np.int64)
    for column in record.T:
        sums = (sums * MULTIPLIER + column) % 2**32
    return sums


def verify_dump(firmware: Firmware, name: str, text: str) -> Verification:
    """Compare what a board's self-test printed with the simulator. Other lines are passed over."""
    builds = {sum(x.size for x in each.lasting): each for each in (firmware, firmware.traceable)}
    actual = _read_dump(name, text, f"{firmware.prefix}_tick", list(builds))
    pipeline, build = firmware.pipeline, builds[actual.shape[1]]
    expected = golden_record(build)
    traces = (split_record(each[: len(actual)], build.lasting) for each in (expected, actual))
    mismatch = first_mismatch(name, 0, *traces)
    if mismatch and mismatch.tick < len(actual) - 1:
        raise EarsmithError(
            f"{name} differs at tick {mismatch.tick}, which the board itself passed; check that "
            "the board runs this design, and that the link loses no characters"
        )
    if mismatch and _is_cut_short(actual[-1], expected[mismatch.tick]):
        raise EarsmithError(
            f"{name} is incomplete: it ends inside the last number of tick {mismatch.tick}, at "
            f"{mismatch.target} for {mismatch.simulator}, and all before that match; "
            "capture the rest"
        )
    if not mismatch and len(actual) < TICKS:
        raise EarsmithError(
            f"{name} ends after {len(actual)} of {TICKS} ticks, which all match; capture the rest"
        )
    ticks = mismatch.tick if mismatch else TICKS
    return Verification("the board", ticks * pipeline.tick_s, expected[:ticks].size, mismatch)


def _is_cut_short(row: IntArray, whole: IntArray) -> bool:
    """A line end proves nothing, since terminals and editors add one to what they save."""
    return np.array_equal(row[:-1], whole[:-1]) and str(whole[-1]).startswith(str(row[-1]))


def _read_dump(name: str, text: str, tag: str, widths: list[int]) -> IntArray:
    """A tick has one of `widths` numbers, by whether the board's build keeps its scratch."""
    lines = {
        number: found
        for number, line in enumerate(_COLOUR.sub("", text).split("\n"), 1)
        if (found := re.search(rf"\b{tag}\s+(\d{{1,9}}):(.*)", line))
    }
    rows: list[list[int]] = []
    for number, found in lines.items():
        place, values = f"{name}, line {number}", found[2].split()
        if not rows:
            width = len(values) if len(values) in widths else widths[0]
        if int(found[1]) != len(rows) or len(rows) == TICKS:
            raise EarsmithError(
                f"{place}: tick {found[1]} is out of turn; capture one run from its start, and "
                "check that the link loses no characters"
            )
        if 0 < len(rows) == len(lines) - 1 and (len(values) < width or values[-1] == "-"):
            raise EarsmithError(
                f"{name} is incomplete: it ends inside tick {len(rows)}; capture the rest"
            )
        if len(values) != width or not all(re.fullmatch(r"-?\d{1,18}", each) for each in values):
            raise EarsmithError(
                f"{place}: a tick of this design is {width} whole numbers; check that the board "
                "runs this design, and that the link loses no characters"
            )
        rows.append([int(each) for each in values])
    if not rows:
        raise EarsmithError(f"{name} has no line with '{tag}'; capture what the self-test prints")
    return np.array(rows, np.int64)
