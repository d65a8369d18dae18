"""What one line of a title, a section's name, a note or a footer says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from earsmith.audiology.readers import vocabulary as v
from earsmith.audiology.readers.cells import is_level
from earsmith.audiology.readers.vocabulary import EARS, Tags, Term, is_key, tags, terms
from earsmith.fixedpoint.errors import EarsmithError

# The keys that must have an answer that we know, and those answers.
ANSWERS = {"side": EARS, "route": frozenset({"air", "bone", "field", "aided"}), "unit": v.UNITS}

_PARTS = re.compile(r"[;:=|]|,(?!\d| \d{4})|(?<=[a-z]{3})\.\s|\s[-/\N{EN DASH}\N{EM DASH}]\s")
_BRACKET = re.compile(r"\s\((?!a\))", re.I)  # but not that of "dB (A)"
_FIGURE = re.compile(r"[>≥]?\s?\d+(?:[.,]\d+)?[+↓]?")
_ALSO_WORDS = ("as", "le", "re", "li", "i", "d", "g")  # ears only in capitals
_NOT_KNOWN = frozenset({v.UNKNOWN, v.NUMERAL})
_DENIALS = frozenset({"no", "absent", "untested"})
_DENIABLE = v.TELLING - EARS | v.FINDINGS | {"aid"}


@dataclass
class Statement:
    tags: Tags = frozenset()
    plain: Tags = frozenset()  # those of the fields in which we know every word
    sure_ear: Tags = frozenset()  # as in "Left" and "Ann's left ear", but not in "she left"
    unanswered: Tags = frozenset()  # keys of ANSWERS
    person: tuple[str, ...] = ()
    date: str = ""
    figures: list[str] = field(default_factory=list)

    @property
    def gives_discomfort(self) -> bool:
        return "discomfort" in self.tags and bool(self.figures)


@dataclass
class Caption:
    """Text that is no value or heading."""

    place: str
    cells: tuple[str, ...]  # none where a table was left empty, which still ends its titles
    is_note: bool = False  # it stands beside the values, not above or below them

    @cached_property
    def said(self) -> Statement:
        return _statement(self.cells)

    @property
    def is_strange(self) -> bool:
        """Whether it has unknown words, and neither a key nor a word that tells what it is."""
        is_telling = self.said.tags & (v.TELLING | v.DETAILS) or self.said.date
        is_keyed = ":" in self.cells[0] or is_key(self.cells[0])
        return v.UNKNOWN in self.said.tags and not (is_telling or is_keyed)

    def quoted(self) -> str:
        return f"{self.place}: {', '.join(self.cells)[:200]!r}"

    def fault(self, cause: str, remedy: str) -> EarsmithError:
        return EarsmithError(f"{self.quoted()} {cause}; {remedy}")


@lru_cache(maxsize=4096)
def _statement(cells: tuple[str, ...]) -> Statement:
    found = Statement()
    for key, answer in _fields(cells):
        _add_field(found, key, answer)
    order = [term.tag for term in terms(" ".join(cells)) if term.tag in ("air", "bone", "masking")]
    is_list = order[:1] == ["air"] and "air" in found.tags and "masking" not in order
    if is_list and found.tags != found.plain:
        found.tags -= {"bone"}  # "Air and bone conduction" names the whole test, or a legend.
    if found.tags == found.plain and "aid" not in found.tags:
        found.sure_ear = found.tags & EARS
    if len(found.tags & EARS) > 1:
        found.sure_ear = frozenset()
    return found


def _fields(cells: tuple[str, ...]) -> list[tuple[str, str]]:
    """The phrases of a line, each with its answer if it has one."""
    fields: list[tuple[str, str]] = []
    for part in filter(None, (part.strip() for cell in cells for part in _PARTS.split(cell))):
        key, answer = fields[-1] if fields else ("", "")
        is_reply = len(tags(part)) == 1 and tags(part) <= _DENIALS | {"yes"}
        is_answer = is_reply or is_level(part) or (is_key(key) and not is_key(part))
        if key and not answer and is_answer:
            fields[-1] = key, part
        else:  # Each answer of "Aided, no, yes, no" is to the same key.
            fields.append((key, part) if is_reply and answer else (part, ""))
    return fields


def _add_field(found: Statement, key: str, answer: str) -> None:
    text, asked = f"{key} {answer}", tags(key)
    words = _undenied([x for part in _BRACKET.split(text) for x in _in_running_text(part)])
    said, figures = v.said_by(words), _FIGURE.findall(v.DATE.sub(" ", text))
    first = next((word.tag for word in terms(key) if word.tag != "filler"), "")
    has_result = v.UNKNOWN in tags(answer) or re.search(r"\d\d", "".join(figures))
    is_finding = first == "aside" or (
        first in v.FINDINGS and has_result and "threshold" not in said
    )
    is_plain = not said & _NOT_KNOWN and not (asked & v.DETAILS and (said & EARS or "aid" in said))
    if not ("discomfort" in said and figures):
        if is_finding and (answer or figures):  # It tells of something else, as "MCL: 65" does.
            said, figures, is_plain = said & EARS, [], False
        elif first in ("person", "date", "detail"):
            is_name = said <= {"person", "detail", v.UNKNOWN, "bone"}
            is_surname = is_name and re.search(r"[^\W\d]\.? bone$", answer or key, re.I)
            said, figures = said - {"bone"} if is_surname else said, []
    if is_plain and ("yes" in said or ("aid" in said and not said & EARS)):
        said = frozenset(v.WHEN_IN_USE.get(tag, tag) for tag in said)
    found.tags |= said
    found.plain |= said if is_plain else frozenset()
    found.sure_ear |= said & EARS if "side" in said else frozenset()
    found.figures += map(str.strip, figures)
    if v.UNKNOWN in tags(answer) and not figures:
        found.unanswered |= {x for x in ANSWERS if asked == {x} and not said & ANSWERS[x]}
    if first == "person" and (answer or {first} < said <= {first, *_NOT_KNOWN}):
        found.person += (answer or key,)
    day = v.DATE.search(text)
    if first == "date" and "detail" not in asked and (answer or day):
        found.date = day[0] if day else answer
    elif day and not (found.date or asked & v.DETAILS - {"date"}):
        found.date = day[0]


def _undenied(words: list[Term]) -> list[Term]:
    """A denial cancels one word for a kind: the next, in "no masking", or else the last before."""
    kept, rest = list[Term](), [word for word in reversed(words) if word.tag != "filler"]
    while rest:
        word = rest.pop()
        if word.tag not in _DENIALS:
            kept.append(word)
        elif word.tag == "no" and rest:
            rest = rest[:-1] if rest[-1].tag in _DENIABLE else rest
        else:
            told = [x for x in kept if x.tag in _DENIABLE | EARS | _NOT_KNOWN]
            ear = told.pop() if told and told[-1].tag in EARS else None
            if told and told[-1].tag in _DENIABLE:
                kept = [x for x in kept if x not in (told[-1], ear)]
            elif ear and word.tag == "untested":  # So the values are the other ear's.
                (other,) = EARS - {ear.tag}
                kept = [Term(other, other) if x == ear else x for x in kept]
    return kept


def _in_running_text(text: str) -> Iterator[Term]:
    """Among unknown words, one or two letters may be an initial or an article, as in 'R. Smith'."""
    edge, typed = Term("", "filler"), re.split(r"[\W_]+", text)
    words = [edge, *terms(text), edge]
    for before, (word, tag), after in zip(words, words[1:], words[2:], strict=False):
        if len(word) > 2 or not tags(text) & _NOT_KNOWN or word in ("ac", "bc", "kl"):
            counts = True
        elif tag in EARS:
            is_code = word not in _ALSO_WORDS or word.upper() in typed
            counts = "side" in (before.tag, after.tag) or (is_code and after.tag != v.UNKNOWN)
        else:
            counts = tag not in v.KINDS or not {before.tag, after.tag} <= {*_NOT_KNOWN, "filler"}
        yield Term(word, tag if counts else v.UNKNOWN)
