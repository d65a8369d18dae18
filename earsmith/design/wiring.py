"""Building a design's blocks in their order, and joining their audio into one chain."""

from collections.abc import Sequence
from dataclasses import replace

from earsmith.design.spec import BlockContext, BlockSpec, Place
from earsmith.fixedpoint.blame import blaming
from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.errors import WiringError
from earsmith.fixedpoint.pipeline import Block, Pipeline
from earsmith.fixedpoint.stage import EVERY_TICK, Field, Schedule, Stage
from earsmith.fixedpoint.stages.output import Output

_MOST_ADDED_Q8 = 2048  # 48 dB


def wire(tables: Sequence[BlockSpec], context: BlockContext, spectra: Schedule) -> Pipeline:
    """`tables` are in the order of their places. `spectra` is the front end's schedule."""
    filters = [table for table in tables if table.place == Place.FILTER]
    if len(filters) > 1:
        first, second, *_ = (table.block_name for table in filters)
        raise WiringError(f"[{first}] and [{second}] both stand at Place.FILTER; remove one")
    closing: dict[str, list[Stage]] = {table.block_name: [] for table in tables}

    def build(table: BlockSpec) -> None:
        had_delay = context.output_delay
        with blaming(f"building [{table.block_name}]"):
            block = _checked(table, table.build(context), context)
        needs = list(table.needs)
        if table.place == Place.AFTER_FILTER or block.added_gains_q8:
            if not filters:
                raise WiringError(f"[{block.name}] works on the filter of an AGC; add [agc]")
            needs.append(filters[0].block_name)
        if context.output_delay and not had_delay:
            closing[block.name].append(context.output_delay)
        context.blocks.append(replace(block, needs=needs, before_frontend=not context.analysis))
        context.audio = block.audio or context.audio

    for table in tables:
        if table.place == Place.INPUT:
            build(table)
    context.analysis = frontend(spectra, context.clock.sample_rate_hz, context.audio)
    for table in tables:
        if table.place != Place.INPUT:
            build(table)

    _follow_programs(context)

    # The filter's block closes the chain, so that nothing can come after its limiter.
    if filters and (stages := filters[0].close(context)):
        closing[filters[0].block_name][:0] = stages
    elif context.audio != context.clock.input or context.output_delay:
        last = [block for block in context.blocks if block.audio or closing[block.name]][-1]
        closing[last.name].insert(0, Output("audio_output", context.audio, context.clock.output))
    blocks = tuple(replace(block, closing=closing[block.name]) for block in context.blocks)
    return replace(context.analysis, blocks=blocks)


def _follow_programs(context: BlockContext) -> None:
    programs = next((block.programs for block in context.blocks if block.programs), None)
    for follower in (each for each in context.followers if each.by_name):
        if not programs:
            raise WiringError(f"{follower.name} differs by program, and those need [agc]; add it")
        follower.follow(programs.in_use, programs.names)


def _checked(table: BlockSpec, block: object, context: BlockContext) -> Block:
    name = table.block_name
    if not isinstance(block, Block) or block.name != name:
        raise WiringError(f"`build` of [{name}] must return a Block that is called {name!r}")
    if block.classifier and any(stage.name == name for stage in block.stages):
        raise WiringError(
            f"the C function that gives the label of [{name}] takes its name; call its stage "
            f"something else, such as {name}_decision"
        )
    written = {field: stage for stage in block.stages for field in stage.outputs}
    if context.clock.output in written:
        raise WiringError(f"[{name}] may not write the output; pass its audio on as Block.audio")
    for what, field in ("audio", block.audio), ("added_gains_q8", block.added_gains_q8):
        if field and field not in written:
            raise WiringError(f"the {what} of [{name}] must be an output of one of its stages")
    if block.audio:
        _check_audio(table, block.audio, written[block.audio], context.audio)
    if gains := block.added_gains_q8:
        if table.place >= Place.FILTER:
            raise WiringError(f"[{name}] adds gains too late; give it a place before the filter")
        if gains.size != len(context.knots_hz) or max(-gains.low, gains.high) > _MOST_ADDED_Q8:
            raise WiringError(
                f"[{name}] must add {len(context.knots_hz)} gains, one for each knot, and declare "
                f"them within ±{_MOST_ADDED_Q8}"
            )
    return block


def _check_audio(table: BlockSpec, audio: Field, writer: Stage, given: Field) -> None:
    name = table.block_name
    if table.place == Place.LISTEN:
        raise WiringError(f"[{name}] changes the audio, so give it a `place` other than LISTEN")
    if writer.schedule != EVERY_TICK:
        raise WiringError(f"the stage {writer.name} passes audio on, so it must run on every tick")
    is_alike = (audio.size, audio.low, audio.high) == (given.size, given.low, given.high)
    if table.place != Place.FILTER and not is_alike:
        raise WiringError(
            f"[{name}] must pass on audio of the length and the range that it gets; declare "
            f"{audio.path} with `output_like`"
        )
