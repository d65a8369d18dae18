"""An acoustic figure beside the most that the design allows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limited:
    """It is false if the figure is beyond the limit, or could not be measured."""

    name: str
    unit: str
    measured: float
    limit: float

    def __bool__(self) -> bool:
        return self.measured <= self.limit

    def __str__(self) -> str:
        return f"{self.name} is {self.measured:.2f} {self.unit}, and the limit is {self.limit:g}"


def under_the_ceiling(peak_db_spl: float, ceiling_db_spl: float) -> Limited:
    """The ceiling is a limit that every design has."""
    return Limited("true peak", "dB SPL", peak_db_spl, ceiling_db_spl)
