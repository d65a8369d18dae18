"""Costs saved by `earsmith budget --json`, as limits that later costs may not exceed."""

import json
from collections.abc import Mapping

from earsmith.codegen.budget import BOUNDS, MEASURES, TOTAL
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import StrPath, read_text


def tightened(
    limits: Mapping[str, Mapping[str, float]], baseline: StrPath, target: str
) -> dict[str, dict[str, float]]:
    """The lower of each limit and of the saved cost."""
    tight = {block: dict(each) for block, each in limits.items()}
    try:
        saved = json.loads(read_text(baseline))
        saved_target = saved["target"]
        for block, costs in (saved["blocks"] | {TOTAL: saved[TOTAL]}).items():
            own = tight.setdefault(block, {})
            timed = ("mhz", *BOUNDS) if block == TOTAL else ("mhz",)  # a file need not have these
            for measure in (*MEASURES, *(name for name in timed if name in costs)):
                cost = float(costs[measure])
                if not cost >= 0:
                    raise ValueError(cost)
                own[measure] = min(cost, own.get(measure, cost))
    except EarsmithError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        raise EarsmithError(
            f"{baseline} is not a baseline; `earsmith budget --json` prints one"
        ) from None
    if saved_target != target:
        raise EarsmithError(f"{baseline} holds costs on {saved_target}, and the target is {target}")
    return tight


def require_same_cycles(baseline: StrPath, cycle_model: str | None) -> None:
    """For a file that `tightened` has taken. Cycles of another multiplier are no limit."""
    saved = json.loads(read_text(baseline)).get("cycle_model") or cycle_model
    if saved != cycle_model:
        raise EarsmithError(
            f"{baseline} counts cycles by another model ({saved}) than this design's "
            f"({cycle_model}); save the baseline again"
        )
