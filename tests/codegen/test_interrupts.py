"""Every call of the main loop, interrupted by a tick at every instruction, on QEMU's Cortex-M4."""

import subprocess
from pathlib import Path

import pytest

import earsmith
from earsmith.fixedpoint import image
from support import programs
from support.words import hostile_word, released

SUPPORT = Path(__file__).parents[1] / "support"
# The tick then hears a word, which steps the volume and changes the program.
SAID = "state->keyword_trigger.label = 0;"


def design():
    agc = {"programs": {"slot_1": 2}, "volume": {"slot_1": 3}, "manual_programs": {"music": -4}}
    return earsmith.Design.load({"keyword": {"slots": 1}, "agc": {"audiogram": "N3"} | agc})


def slots_of(design):
    return next(stage for stage in design.pipeline.stages if stage.kind == "slots")


def fitting(audiogram):
    agc = design().settings.agc.model_copy(update={"audiogram": audiogram})
    return image.encode(design().with_tables(agc=agc).pipeline)


def whole(call, before=SAID):
    """A call that comes wholly before the tick, or wholly after it."""
    return before, call, [f"tick(); now.result = {call};", f"now.result = {call}; tick();"]


def load(name, words="sizeof {0} / sizeof *{0}"):
    return f"ha_load_fitting(state, {name}, {words.format(name)})"


SAVED = "saved = (ha_set_volume(state, 9), ha_set_program(state, 2), ha_mute(state, 1), "
SAVED += "ha_save_controls(state)); ha_init(state); tick(); tick();"
LOAD_WORD = "ha_load_word(state, 1, {0}, sizeof {0} / sizeof *{0})".format
# The next tick scores the slot's word, and decides on it.
HAS_A_WORD = f"{LOAD_WORD('first')}; for (int i = 0; i < 21; i++) tick();"
RESTORE = "ha_restore_controls(state, saved)"
CASES = {
    "set_volume": whole("ha_set_volume(state, -7)"),
    "set_program": whole("ha_set_program(state, HA_PROGRAM_MUSIC)"),
    "mute": whole("(ha_mute(state, 1), 0)"),
    "require_fitting": whole("(ha_require_fitting(state), 0)", f"{load('mild')};"),
    **{name: whole(f"ha_{name}(state)") for name in ("volume", "program", "program_in_use")},
    "muted": whole("ha_muted(state)"),
    "save_controls": whole("ha_save_controls(state)"),
    "load_fitting": whole(load("mild")),
    "load_fitting, refused": whole(load("mild", "7"), f"{load('steep')};"),
    # A fitting that no tick has taken up yet is withdrawn, and the one before it stays a tick more.
    "load_fitting, over another": (
        f"{load('steep')};",
        load("mild"),
        [*whole(load("mild"))[2], f"state->refit = 0; tick(); now.result = {load('mild')};"],
    ),
    "empty_slot": whole("(ha_empty_slot(state, 1), 0)", HAS_A_WORD),
    "slot_is_full": whole("ha_slot_is_full(state, 1)", HAS_A_WORD),
    "load_word": (
        HAS_A_WORD,
        LOAD_WORD("second"),
        [
            *whole(LOAD_WORD("second"))[2],
            f"ha_empty_slot(state, 1); tick(); now.result = {LOAD_WORD('second')};",
        ],
    ),
    # It is three controls, and each is set whole.
    "restore_controls": (
        SAVED,
        RESTORE,
        [
            f"{first} tick(); now.result = {RESTORE};"
            for first in (
                "",
                "ha_set_program(state, 2);",
                "ha_set_program(state, 2); ha_set_volume(state, 9);",
                f"{RESTORE};",
            )
        ],
    ),
}


def cases_header(cases, images):
    def switch(bodies):
        rows = "".join(f"    case {number}: {body}\n" for number, body in bodies)
        return f"    switch (number) {{\n{rows}    }}\n"

    arrays = "".join(
        f"static const ha_word {name}[] = {{{','.join(map(str, words))}}};\n"
        for name, words in images.items()
    )
    outcomes = [
        (8 * number + which, f"{steps} return 1;")
        for number, case in enumerate(cases)
        for which, steps in enumerate(case[2])
    ]
    return (
        f"{arrays}static long saved;\nenum {{ CASES = {len(cases)} }};\n"
        "static void prepare(int number) {\n    ha_init(state); tick(); tick();\n"
        + switch((number, f"{case[0]} break;") for number, case in enumerate(cases))
        + "}\nstatic long call(int number) {\n"
        + switch((number, f"return {case[1]};") for number, case in enumerate(cases))
        + "    return 0;\n}\nstatic int outcome(int number, int which) {\n"
        + f"    number = 8 * number + which;\n{switch(outcomes)}    return 0;\n}}\n"
    )


def sweep(firmware, cases, folder, *flags):
    """For each case: its instructions, the places interrupted, the tears and the outcomes seen."""
    images = {"mild": fitting("N1"), "steep": fitting("S2"), "first": released().image()}
    images["second"] = hostile_word(slots_of(design()), 0)
    sources = firmware.c_sources | {"cases.h": cases_header(list(cases.values()), images)}
    for name, text in sources.items():
        (folder / name).write_text(text)
    board = [SUPPORT / "board" / "start.c", f"-T{SUPPORT / 'board' / 'board.ld'}", "-nostartfiles"]
    compiler = ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4", "-O2", "-I.", *flags, *board]
    emulator = ["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-nic", "none"]
    output = ["-chardev", "file,id=log,path=board.log", "-semihosting-config", "chardev=log"]
    for command in (
        [*compiler, SUPPORT / "interrupted.c", "ha.c", "-o", "board"],
        [*emulator, *output, "-icount", "shift=7,sleep=off", "-kernel", "board"],
    ):
        subprocess.run(command, cwd=folder, check=True, timeout=900)
    lines = (folder / "board.log").read_text().splitlines()
    return dict(zip(cases, ([*map(int, line.split())] for line in lines), strict=True))


def test_every_command_has_a_case():
    commands = design().pipeline.commands.keys() - {"init_ear"}
    assert {name.partition(",")[0] for name in CASES} == commands


@pytest.mark.slow
def test_nothing_tears_even_if_the_calls_are_inlined(arm_gcc, qemu, tmp_path):
    found = sweep(design().firmware(), CASES, tmp_path, "-flto")
    for name, (instructions, places, torn, seen) in found.items():
        assert torn == 0, name
        assert places >= instructions - 3, name  # the count includes reading the timer
        # These leave the same state whichever comes first.
        if name not in ("muted", "slot_is_full", "load_fitting, refused", "load_word"):
            assert seen == 2 ** len(CASES[name][2]) - 1, name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("load_fitting, over another", "    state->refit = 0;\n    ha_fence", "    ha_fence"),
        ("load_word", "RANGE;\n    ha_put_status(state, slot, HA_SLOT_EMPTY);", "RANGE;"),
        ("save_controls", "while (again != saved);", "while (0);\n    saved = again;"),
    ],
)
def test_a_call_that_tears_is_found(arm_gcc, qemu, tmp_path, name, good, bad):
    faulty = programs.planted(design().firmware(), "ha.c", good, bad)
    assert sweep(faulty, {name: CASES[name]}, tmp_path)[name][2] > 0
