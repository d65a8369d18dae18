"""DSP56001 assembly to words, through a56, with every word traced to its source line."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from earsmith.codegen.dsp56k.tools import require_tool
from earsmith.fixedpoint.errors import EarsmithError

SPACES = ("P", "X", "Y")
WORD_MASK = 0xFFFFFF
MAX_LINE_LENGTH = 500  # a56 takes what follows column 1023 for a new line, even in a comment.

_FIELDS = re.compile(r"(?P<label>[^\s;]*)\s*(?P<operation>[^\s;]*)\s*(?P<operands>[^;]*)")
_DIAGNOSTIC = re.compile(r"line (\d+): (.*?)(?: \(tok=.*\))?$", re.MULTILINE)
_PROBE = "earsmith__"


@dataclass(frozen=True)
class SourceLine:
    number: int
    text: str
    operation: str  # The mnemonic or directive, in lower case.
    operands: str
    addresses: range  # What the line fills or reserves.
    values: tuple[int | float, ...]  # Its constants or its immediate, before they were encoded.

    def __str__(self) -> str:
        return f"line {self.number}: {' '.join(self.text.split())}"


@dataclass(frozen=True)
class Image:
    """`memory` and `lines` go by space, then by address; `lines` also covers what `ds` reserves."""

    memory: dict[str, dict[int, int]]
    symbols: dict[str, int]
    lines: dict[str, dict[int, SourceLine]]


@dataclass(frozen=True)
class _Statement:
    number: int
    text: str
    label: str
    operation: str
    operands: str

    @property
    def expressions(self) -> list[str]:
        if self.operation == "dc":
            return [] if '"' in self.operands else self.operands.split(",")
        return re.findall(r"#\s*[<>]?([^,]+)", self.operands)

    def refusal(self, cause: str) -> EarsmithError:
        return EarsmithError(f"56k assembly, line {self.number}: {cause}: {self.text.strip()[:99]}")


def assemble(source: str) -> Image:
    """Assemble one self-contained source. Warnings and overlapping sections are errors."""
    statements = _parse(source)
    memory: dict[str, dict[int, int]] = {space: {} for space in (*SPACES, "L")}
    values: dict[str, int | float] = {}
    for kind, key, value in map(str.split, _run_a56(statements).splitlines()):
        if kind == "I":
            values[value] = int(key, 16)
        elif kind == "F":
            values[value] = float(key)
        else:
            memory[kind][int(key, 16)] = int(value, 16) & WORD_MASK
    del memory["L"]
    symbols = {
        name: value
        for name, value in values.items()
        if isinstance(value, int) and not name.startswith(_PROBE)
    }
    return Image(memory, symbols, _place(statements, values))


def _parse(source: str) -> list[_Statement]:
    statements = []
    for number, text in enumerate([" org p:0", *source.split("\n")]):
        fields = _FIELDS.match(text)
        assert fields
        label, operation, operands = fields.groups()
        statement = _Statement(number, text, label, operation.lower(), operands.strip())
        if len(text.encode()) > MAX_LINE_LENGTH:
            raise statement.refusal(f"split this line, which is over {MAX_LINE_LENGTH} bytes")
        if statement.operation in ("include", "psect"):
            raise statement.refusal("give one whole source, placed with org")
        if (label or operation) and statement.operation != "end":
            statements.append(statement)
    return statements


def _run_a56(statements: list[_Statement]) -> str:
    """Return a56's output for the statements, with symbols added that probe each of them.

    Its listing gives neither the extent of every line nor the values that it truncated; a label
    after each statement and `equ`s for each expression do. An integer symbol keeps only 24
    bits, so the first `equ` gives the type and the second, a float, the whole value.
    """
    probed = [
        (statement, text)
        for statement in statements
        for text in (statement.text, f"{_PROBE}{statement.number}")
    ] + [
        (statement, f"{_PROBE}{statement.number}_{index}{definition}")
        for statement in statements
        for index, expression in enumerate(statement.expressions)
        for definition in (f" equ {expression}", f"_whole equ ({expression})+0.0")
    ]
    with tempfile.TemporaryDirectory(prefix="earsmith-") as folder:
        Path(folder, "in.asm").write_text("".join(f"{text}\n" for _, text in probed), "utf-8")
        process = subprocess.run(
            [require_tool("a56"), "-o", "out.txt", "in.asm"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if diagnostic := _DIAGNOSTIC.search(process.stderr):
            statement, _ = probed[min(int(diagnostic[1]), len(probed)) - 1]
            remedy = "; if the design is too large for the 56k's short jumps, make it smaller"
            raise statement.refusal(diagnostic[2] + remedy * ("address operand" in diagnostic[2]))
        if process.returncode or not process.stdout.endswith("errors=0\nwarnings=0\n"):
            raise EarsmithError(
                f"a56 failed with status {process.returncode}; check that it is installed whole: "
                f"{process.stderr.strip()[-300:]}"
            )
        return Path(folder, "out.txt").read_text("utf-8")


def _place(
    statements: list[_Statement], values: dict[str, int | float]
) -> dict[str, dict[int, SourceLine]]:
    lines: dict[str, dict[int, SourceLine]] = {space: {} for space in SPACES}
    spaces, start = "P", 0
    for statement in statements:
        probe = f"{_PROBE}{statement.number}"
        end = int(values[probe])
        # a56 takes any unknown word for a label, so a misspelt RTS would silently vanish.
        name = statement.text.split(";")[0].split()[0]
        if (statement.label not in values) if statement.label else (name in values):
            raise statement.refusal("misspelt or misplaced; labels alone start in column one")
        if statement.operation == "org":
            spaces, start = statement.operands[0].upper().replace("L", "XY"), end
        elif statement.operation == "dsm" and statement.label:
            start = int(values[statement.label])
        if not 0 <= start <= end <= 2**16:
            raise statement.refusal("this lies outside the 16-bit address space")
        if spaces == "XY" and start < end and statement.operation not in ("ds", "dsm"):
            raise statement.refusal("a56 loses half of each word under org l:; fill x: and y:")
        line = SourceLine(
            statement.number,
            statement.text,
            statement.operation,
            statement.operands,
            range(start, end),
            tuple(
                type(values[f"{probe}_{index}"])(values[f"{probe}_{index}_whole"])
                for index in range(len(statement.expressions))
            ),
        )
        for space in spaces:
            for address in line.addresses:
                if (other := lines[space].setdefault(address, line)) is not line:
                    raise statement.refusal(f"{space}:${address:04X} overlaps line {other.number}")
        start = end
    return lines
