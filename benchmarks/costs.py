"""The tables of costs in docs/measurements.md, as Markdown.

python benchmarks/costs.py
"""

import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import earsmith
from earsmith.codegen.budget import TOTAL, Budget, Cost

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import keywords  # type: ignore[import-not-found]
from support.aids import PROGRAMS  # type: ignore[import-not-found]

CHIPS = {"dsp56k": "56k", "cortex-m4": "M4", "cortex-m0plus": "M0+"}
ALGORITHMS = ("two-source", "multiband", "dual-front-end")
AGC = {"audiogram": "N3"}
DESIGNS: dict[str, dict[str, Any]] = {
    **{model: {"scene": {"model": model}} for model in ("default", "hmm", "thesis")},
    **{name: {"agc": AGC | {"algorithm": name}} for name in ALGORITHMS},
    "telephone": {"telephone": {}},
    "Scene and AGC": {"scene": {}, "agc": AGC},
    "Everything on": {"scene": {}, "telephone": {}, "agc": AGC | {"programs": PROGRAMS}}
    | keywords.design(keywords.model("one")),
}
WHOLES = ["Scene and AGC", "Everything on"]
BLOCKS = {  # a design, and a block of it
    "Front end alone": ("default", "frontend"),
    **{f"Scene, `{model}`": (model, "scene") for model in ("default", "hmm", "thesis")},
    "Telephone": ("telephone", "telephone"),
    "Front end of an AGC": ("two-source", "frontend"),
    **{f"AGC, {name}": (name, "agc") for name in ALGORITHMS},
}


@cache
def budgets(design: str) -> list[Budget]:
    return [earsmith.budget(design=DESIGNS[design], target=chip) for chip in CHIPS]


def costs(design: str, block: str) -> list[Cost]:
    """On each of CHIPS."""
    return [(each.blocks | {TOTAL: each.total})[block] for each in budgets(design)]


def print_markdown(heads: list[str], rows: Iterable[list[str]]) -> None:
    for row in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def block_row(name: str) -> list[str]:
    dsp, m4, m0 = costs(*BLOCKS[name])
    on_56k = [f"{dsp.mips:.3f} / {dsp.mips_worst_frame:.3f}", f"{dsp.words:,}"]
    on_m4 = [f"{m4.mips:.3f}; {m4.mhz:.3f}", f"{m4.data_words:,}"]
    return [name, *on_56k, *on_m4, f"{m0.mips:.2f}; {m0.mhz:.2f}"]


def whole_row(name: str, chip: str, cost: Cost) -> list[str]:
    rates = cost.mips, cost.mips_worst_frame, cost.mips_bound, cost.mhz, cost.mhz_bound
    flash = cost.by_space.get("flash_bytes")
    memory = f"{flash:,} B of flash" if flash else f"{cost.words:,} words"
    return [name, chip, *(f"{rate:.2f}" for rate in rates), memory]


def main() -> None:
    print_markdown(
        ["Design", "Chip", "MIPS, mean", "worst seen", "proven", "MHz, mean", "proven", "Memory"],
        (
            whole_row(name, chip, cost)
            for name in WHOLES
            for chip, cost in zip(CHIPS.values(), costs(name, TOTAL), strict=True)
        ),
    )
    heads = ["56k MIPS, mean / worst", "56k words", "M4 MIPS; MHz", "M4 data words"]
    print_markdown(["Block", *heads, "M0+ MIPS; MHz"], map(block_row, BLOCKS))
    shares = [cost.stage_mips for cost in costs("two-source", "agc")]
    print_markdown(
        ["Stage", *CHIPS.values()],
        ([f"`{stage}`", *(f"{each[stage]:.3f}" for each in shares)] for stage in shares[0]),
    )


if __name__ == "__main__":
    main()
