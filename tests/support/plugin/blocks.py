"""Small blocks, one for each thing that a plugin can do."""

import numpy as np

from earsmith import Block, BlockSpec, Classifier, Place, Stage
from earsmith.fixedpoint import Q15


class Mix(Stage):
    kind = "mix"

    def __init__(self, name, audio, other, gain):
        super().__init__(name)
        self.input("audio", audio, audio.size)
        self.input("other", other, audio.size)
        self.gain_q15 = Q15.from_float(gain)
        self.value = self.output_like("value", audio, "the audio, and a share of the other")

    def run(self, state, inputs):
        return [Q15.add(inputs[0], Q15.mul(inputs[1], self.gain_q15))]


class Constant(Stage):
    kind = "constant"

    def __init__(self, name, levels, values):
        super().__init__(name)
        self.input("levels", levels, levels.size)
        self.values = self.table("values", values, (len(values),), "what it always gives")
        self.value = self.output("value", len(values), (-2048, 2048), "those values")

    def run(self, state, inputs):
        return [np.tile(self.values.values, (len(inputs[0]), 1))]


class Above(Stage):
    kind = "above"

    def __init__(self, name, audio, threshold):
        super().__init__(name)
        self.input("audio", audio, audio.size)
        self.threshold = threshold
        self.label = self.output("label", None, (-1, 1), "1 if a sample is above", initial=-1)
        self.readout("loud_label", self.label, "whether the last tick was loud")

    def run(self, state, inputs):
        return [(inputs[0].max(axis=1, keepdims=True) > self.threshold).astype(int)]


class Double(Stage):
    """It overflows."""

    kind = "double"

    def __init__(self, name, audio):
        super().__init__(name)
        self.input("audio", audio, audio.size)
        self.value = self.output_like("value", audio, "twice the audio")

    def run(self, state, inputs):
        result = self.value.rows(len(inputs[0]))
        result[:] = 2 * inputs[0]
        return [result]


class Count(Stage):
    """Its state overflows."""

    kind = "count"

    def __init__(self, name, audio):
        super().__init__(name)
        self.input("audio", audio, audio.size)
        self.count = self.state("count", None, (0, 20), "the ticks so far")

    def run(self, state, inputs):
        state[self.count][0] += len(inputs[0])
        return []


class Counter(BlockSpec):
    block_name = "counter"

    def build(self, context):
        return Block("counter", [Count("counter", context.audio)])


class Halve(BlockSpec):
    block_name = "halve"
    place = Place.BEFORE_FILTER

    def build(self, context):
        stage = Mix(self.block_name, context.audio, context.audio, -0.5)
        return Block(self.block_name, [stage], audio=stage.value)


class Trim(Halve):
    block_name = "trim"
    place = Place.INPUT


class Echo(BlockSpec):
    block_name = "echo"
    place = Place.BEFORE_FILTER
    gain: float = 0.5

    def build(self, context):
        stage = Mix(self.block_name, context.audio, context.last_output, self.gain)
        return Block(self.block_name, [stage], audio=stage.value)


class EarlyEcho(Echo):
    block_name = "early_echo"
    place = Place.INPUT


class Cut(BlockSpec):
    block_name = "cut"
    gain_q8: int = -256
    from_samples: bool = False

    def build(self, context):
        source = context.audio if self.from_samples else context.front.levels
        stage = Constant("cut", source, [self.gain_q8] * len(context.knots_hz))
        return Block("cut", [stage], added_gains_q8=stage.value)


class Loud(BlockSpec):
    block_name = "loud"

    def build(self, context):
        stage = Above("loud_decision", context.audio, 1000)
        return Block("loud", [stage], Classifier(("soft", "loud"), stage.label))


class Doubler(BlockSpec):
    block_name = "doubler"
    place = Place.BEFORE_FILTER

    def build(self, context):
        stage = Double("doubler", context.audio)
        return Block("doubler", [stage], audio=stage.value)
