"""The `sim` engine: the Python simulator, which needs no C compiler."""

from earsmith.codegen.engines.base import Engine
from earsmith.fixedpoint.commands import Call
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Pipeline
from earsmith.fixedpoint.simulator import Simulator
from earsmith.fixedpoint.stage import Field, Readout


class SimEngine(Engine):
    def __init__(self, pipeline: Pipeline, checked: bool = False) -> None:
        super().__init__(pipeline)
        self._simulator = Simulator(pipeline, checked)

    @property
    def saturations(self) -> dict[str, int]:
        return dict(self._simulator.saturations)

    def _call(self, call: Call) -> int:
        return self._simulator.call(call)

    def _run(self, ticks: IntArray, watch: list[Field]) -> dict[Field, IntArray]:
        return self._simulator.run(ticks, watch)

    def _read(self, readout: Readout) -> IntArray:
        return readout.values(self._simulator.state)
