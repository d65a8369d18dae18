"""One side of a design, for the work that is done on one ear at a time."""

from earsmith.codegen.targets import written_in
from earsmith.design.design import Design
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.pipeline import Side

EARS = "left", "right"  # in the order of a stereo recording's channels


def one_ear(design: Design, ear: str | None) -> Design:
    """A design for both ears needs `ear`. Any other is returned as it is, unless `ear` is wrong."""
    if ear is None:
        if design.ears:
            raise EarsmithError("this design is for both ears; choose left or right with --ear")
        return design
    if (side := str(ear).lower()) not in EARS:
        raise EarsmithError(f"unknown ear {ear!r}; choose left or right")
    if not design.ears and not design.pipeline.has_fitting_for(Side[side.upper()]):
        raise EarsmithError(
            f'this design is not for the {side} ear; choose no ear, or set ear = "both" in [agc]'
        )
    return design.ears.get(side, design)


def needs_a_build_per_ear(design: Design, target: str) -> bool:
    """The C serves both ears with two states, but assembly is a single instance."""
    return bool(design.ears) and target in written_in("assembly")


def built_for(design: Design, target: str, ear: str | None) -> Design:
    """What one chip holds: the whole design, or the side that is asked for."""
    if ear is None and needs_a_build_per_ear(design, target):
        raise EarsmithError(
            f"the assembly for {target} serves one ear; choose left or right with --ear"
        )
    return design if ear is None else one_ear(design, ear)
