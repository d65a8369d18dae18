"""What two ears cost on one chip, which runs the same code on two states, one after the other."""

from dataclasses import dataclass, replace
from typing import Any, Self

from earsmith.codegen.budget import Budget, Cost
from earsmith.codegen.targets import TARGETS

EARS = 2


@dataclass(frozen=True, kw_only=True)
class PairBudget(Budget):
    """`total` is the pair's, and so are the limits on it. `blocks` and their limits are per ear."""

    one_ear: Cost  # the total of a single instance

    @classmethod
    def of(cls, one: Budget) -> Self:
        """From the costs of one instance of firmware that is built for both ears."""
        total = _twice(one.total, TARGETS[one.target].units_per_word)
        return replace(cls(**vars(one), one_ear=one.total), total=total)

    @property
    def scope(self) -> str:
        return (
            "Each block is for one ear. The total is for both: twice the work and the state, and "
            "the code, tables and stack once."
        )

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"ears": EARS, "one_ear": self.one_ear.to_json()}


def _twice(cost: Cost, bytes_per_word: int) -> Cost:
    """Both ears may be at their worst in the same tick."""

    def rate(value: float | None) -> float | None:
        return None if value is None else EARS * value

    state_bytes = cost.by_space["ram_bytes"]
    second_state = -(-state_bytes // bytes_per_word)
    return replace(
        cost,
        mips=EARS * cost.mips,
        mips_worst_frame=EARS * cost.mips_worst_frame,
        words=cost.words + second_state,
        data_words=cost.data_words + second_state,
        by_space=cost.by_space | {"ram_bytes": EARS * state_bytes},
        stage_mips={stage: EARS * mips for stage, mips in cost.stage_mips.items()},
        mhz=rate(cost.mhz),
        mips_bound=rate(cost.mips_bound),
        mhz_bound=rate(cost.mhz_bound),
    )
