"""Help and usage errors, which are what a mismatch between typer and click breaks first."""

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from earsmith.cli import app


def commands(command, words=()):
    yield words
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, name))


@pytest.mark.parametrize("words", list(commands(get_command(app))), ids=" ".join)
def test_every_command_has_help(words):
    result = CliRunner().invoke(app, [*words, "--help"])
    assert result.exit_code == 0
    assert " ".join(words) in result.output.splitlines()[0]


@pytest.mark.parametrize("words", ["run", "eval scene"])
def test_a_missing_argument_is_named(words):
    result = CliRunner().invoke(app, words)
    assert result.exit_code == 2
    assert "Missing argument" in result.output
