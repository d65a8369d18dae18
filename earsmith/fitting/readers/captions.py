"""What one line of a title, a section's name, a note or a footer says."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from earsmith.fitting.readers.cells import is_level
from earsmith.fitting.readers.table import Caption
from earsmith.fitting.readers.vocabulary import (
    EARS,
    NUMERAL,
    UNKNOWN,
    WHEN_IN_USE,
    Term,
    is_known,
    tags,
    terms,
)
from earsmith.fixedpoint.errors import EarsmithError

DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{2,4}")

_CLAUSES = re.compile(r"[;:=()\[\]|]|,(?!\d)|\s[-\N{EN DASH}\N{EM DASH}]\s")
_ALSO_WORDS = ("as", "le", "re", "li", "i", "d", "g")  # ears only in capitals
_DENIALS = ("no", "absent", "untested")
# Figures that we have no use for. With its figure, as in "MCL: 65", such a word heads nothing.
_FINDINGS = frozenset({"summary", "speech", "comfort", "masking", "limit"})


class Clause(NamedTuple):
    tags: frozenset[str]
    is_plain: bool  # we know every word of it


@dataclass
class Statement:
    caption: Caption
    clauses: list[Clause] = field(default_factory=list)
    person: list[str] = field(default_factory=list)
    date: str = ""
    levels: list[str] = field(default_factory=list)  # of discomfort, as in "UCL, 85"

    @property
    def tags(self) -> frozenset[str]:
        return frozenset[str]().union(*(clause.tags for clause in self.clauses))

    @property
    def is_plain(self) -> bool:
        return all(clause.is_plain for clause in self.clauses)

    @property
    def names_one_ear(self) -> bool:
        """Whether it surely does, as "Left" and "Ann's left ear" do, and "she left" does not."""
        is_bare = self.is_plain and ("side" in self.tags or not self.tags & {"person", "aid"})
        sure = (each for each in self.clauses if is_bare or "side" in each.tags)
        return len(self.tags & EARS) == 1 and any(clause.tags & EARS for clause in sure)

    def says_plainly(self, tag: str) -> bool:
        return any(tag in clause.tags and clause.is_plain for clause in self.clauses)

    def fault(self, cause: str, remedy: str) -> EarsmithError:
        text = ", ".join(self.caption.cells)[:200]
        return EarsmithError(f"{self.caption.place}: {text!r} {cause}; {remedy}")


def statement(caption: Caption) -> Statement:
    """Names and other details are set aside, and so is what is denied, as in "Aided: no"."""
    found, key = Statement(caption), frozenset[str]()
    parts = [part.strip() for cell in caption.cells for part in _CLAUSES.split(cell)]
    # Of a run of answers, as in "Aided, no, yes, no", one yes is enough.
    runs = groupby(filter(None, parts), lambda part: tags(part) in ({"yes"}, {"no"}))
    parts = [
        part
        for are_answers, run in runs
        for part in ([max(run, key=lambda each: "yes" in tags(each))] if are_answers else run)
    ]
    for part in parts:
        said, words = _in_running_text(part), terms(part)
        is_detail = bool(key & {"person", "date", "detail"}) and not _is_of_the_test(said)
        if is_detail and "detail" not in key:
            if "date" in key:
                found.date = part
            else:
                found.person.append(part)
        key = said if is_known(part) and not is_detail else frozenset()
        if is_detail or not words:
            continue
        if DATE.fullmatch(part):
            found.date = found.date or part
        elif words[0].tag == "person" and words[-1].tag == NUMERAL and len(words) < 4:
            found.person.append(part)
        _add_clause(found, part, said)
    return found


def _add_clause(found: Statement, text: str, said: frozenset[str]) -> None:
    words, (lead, level) = terms(text), _split_level(text)
    if words[-1].tag in _DENIALS:
        del found.clauses[len(found.clauses) - (len(words) == 1) :]
        return
    if words[0].tag == "no" and is_known(text):
        return
    if said == {"yes"} and found.clauses and found.clauses[-1].is_plain:
        asked = found.clauses.pop().tags
        clause = Clause(frozenset(WHEN_IN_USE.get(tag, tag) for tag in asked), is_plain=True)
    elif level and not lead and found.clauses:  # The level is that of the words before it.
        before = found.clauses.pop()
        clause = Clause(before.tags | said, before.is_plain)
    else:
        clause = Clause(said, is_known(lead))
    if level and clause.tags & _FINDINGS and "discomfort" not in clause.tags:
        found.clauses.append(Clause(clause.tags & EARS, is_plain=False))
    else:
        found.clauses.append(clause)
        found.levels += [level] if level and "discomfort" in found.tags else []


def _is_of_the_test(said: frozenset[str]) -> bool:
    """Whether words in the place of a name are no name: 'left ear' is none, but 'Ann Left' is."""
    return len(said - {UNKNOWN, NUMERAL}) > 1 or bool(said & {"discomfort", "spl", "aided"})


def _split_level(text: str) -> tuple[str, str]:
    """'UCL 85 dB' as its words and its level, which is empty if there is none."""
    lead = "" if is_level(text) else re.split(r"[\d>≥]", text, maxsplit=1)[0]
    return (lead, text[len(lead) :]) if is_level(text[len(lead) :]) else (text, "")


def _in_running_text(text: str) -> frozenset[str]:
    """Among unknown words, one or two letters may be an initial or an article, as in 'R. Smith'."""
    if UNKNOWN not in tags(text):
        return tags(text)
    words = [Term("", "edge"), *terms(text), Term("", "edge")]
    kept = set()
    for before, (word, tag), after in zip(words, words[1:], words[2:], strict=False):
        around = {before.tag, after.tag}
        if tag in EARS:
            is_code = word not in _ALSO_WORDS or word.upper() in re.split(r"[\W_]+", text)
            counts = "side" in around or (is_code and after.tag != UNKNOWN)
        else:
            counts = word in ("bc", "kl") or not around <= {UNKNOWN, NUMERAL, "filler", "edge"}
        if len(word) > 2 or counts:
            kept.add(tag)
    return tags(text) & (kept | {UNKNOWN} | (EARS if "both" in kept else set()))
