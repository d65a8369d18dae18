"""A plugin's stage with C and assembly beside it, of which the generators know nothing."""

import numpy as np

from earsmith.fixedpoint.stage import Stage


class Tally(Stage):
    """Adds a table and a setting to its sums, modulo 256. It never changes its other fields."""

    kind = "tally"

    def __init__(self, name, levels_q8):
        super().__init__(name)
        self.input("levels_q8", levels_q8, levels_q8.size)
        self.steps = self.table("steps", [3, -5, 7], (3,), "what each sum moves by")
        self.extra_q15 = self.setting("extra_q15", [11], (1,), (0, 99), "what all sums move by")
        self.sums = self.state("sums", 3, (0, 255), "the running sums", initial=1)
        self.state("wide", 2, (-(2**30), 2**30), "two words each", initial=-(2**28) - 3)
        self.state("refitted", None, (0, 1), "1 once a fitting is loaded", on_refit=1)
        self.value = self.output("value", 3, (0, 255), "the sums after this tick")

    def run(self, state, inputs):
        ticks = np.arange(1, len(inputs[0]) + 1)[:, None]
        rows = (state[self.sums] + ticks * (self.steps.values + state[self.extra_q15])) & 255
        state[self.sums][:] = rows[-1]
        return [rows.astype(self.value.dtype)]
