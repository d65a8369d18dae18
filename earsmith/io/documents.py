"""Checking the contents of design and model files, with one plain message for a fault."""

import json
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import StrPath, read_text


class Section(BaseModel):
    """A table of a file: immutable, finite, and without unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        return known_keys(data, "key", list(cls.model_fields))


def lower_case_keys(table: Any, what: str) -> Any:
    if not isinstance(table, dict):
        return table
    lowered = {str(key).lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError(f"a {what} is given twice, in different letter case: {', '.join(table)}")
    return lowered


def known_keys(table: Any, what: str, known: Sequence[str]) -> Any:
    """`table` with its keys in lower case, provided that each is known and occurs once."""
    for key in table if isinstance(table, dict) else ():
        if str(key).lower() not in known:
            raise ValueError(unknown(what, str(key), known))
    return lower_case_keys(table, what)


def unknown(what: str, name: str, known: Sequence[str]) -> str:
    """Say that `name` is not among `known`, and what was probably meant."""
    close = get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from: {', '.join(known)}"
    return f"unknown {what} {name!r}; {hint}"


def read_versioned(path: StrPath, name: str, version: int, what: str, maker: str) -> dict[str, Any]:
    """A JSON file whose "format" is `name`, if it is of the version that this release reads."""
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise EarsmithError(f"{path}: not valid JSON ({error})") from None
    if not isinstance(data, dict) or data.get("format") != name:
        raise EarsmithError(f"{path}: not a {what}; {maker} makes one")
    if data.get("version") != version:
        raise EarsmithError(
            f"{path}: unknown {what} version {data.get('version')!r}; this Earsmith reads version "
            f"{version}, so upgrade it or run {maker} again"
        )
    return data


Checked = TypeVar("Checked", bound=Section)


def check(kind: type[Checked], data: object, origin: object) -> Checked:
    """Validate parsed `data`. A refusal names `origin` and the place of the first fault."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"] if part != "[key]")
        reason = fault["msg"].removeprefix("Value error, ")
        reason = "should be a table" if fault["type"] == "model_type" else reason
        reason = reason[0].lower() + reason[1:]
        raise EarsmithError(": ".join(filter(None, (str(origin), place, reason)))) from None
