"""Reads the mutation-testing-report-schema, the JSON in which Stryker and other tools report their mutants.

A mutant is one deliberate fault in the code. Each `Entry` of a report becomes a `Mutant`, with a verdict such
as killed (a test failed) or survived (none did).
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import msgspec

from greenproof.ecosystems.variants import Judgement, Lines, Verdicts
from greenproof.model.record import MutantStatus
from greenproof.syntax.faults import Text
from greenproof.syntax.mutant import Mutant

_STATUSES = {
    "Killed": MutantStatus.KILLED,
    "Timeout": MutantStatus.TIMEOUT,
    "Survived": MutantStatus.SURVIVED,
    "NoCoverage": MutantStatus.UNCOVERED,
    "CompileError": MutantStatus.INVALID,
    "RuntimeError": MutantStatus.INVALID,
}


class Position(msgspec.Struct, frozen=True):
    line: int
    column: int


class Location(msgspec.Struct, frozen=True):
    start: Position
    end: Position

    @property
    def numbers(self) -> tuple[int, int, int, int]:
        return self.start.line, self.start.column, self.end.line, self.end.column


class Entry(msgspec.Struct, rename="camel"):
    """Without a `replacement`, all that is known of the fault is its line and its description."""

    mutator_name: str
    location: Location
    status: str
    replacement: str | None = None
    description: str | None = None
    killed_by: list[str] | None = None
    covered_by: list[str] | None = None
    id: str | int = ""
    path: str = ""  # in the repository; the schema has it one level up


def words(name: str) -> str:
    """`EqualityOperator` is `equality-operator`."""
    return "-".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", name)).lower()


def read(entries: Iterable[Entry], lines: Lines, text_of: Callable[[str], Text]) -> Verdicts:
    """The verdicts of the entries that start on `lines`."""
    return verdicts_of(by_mutant(entries, lines, text_of))


def by_mutant(entries: Iterable[Entry], lines: Lines, text_of: Callable[[str], Text]) -> dict[Mutant, Entry]:
    """Those that start on `lines`. A later entry takes the place of an earlier one for the same fault."""
    latest = {(entry.path, entry.id, entry.location, entry.replacement): entry for entry in entries}
    found: dict[Mutant, Entry] = {}
    times_seen: Counter[tuple[str, int, str]] = Counter()
    for entry in latest.values():
        line = entry.location.start.line
        if line not in lines.get(entry.path, ()) or entry.status == "Ignored":
            continue
        if entry.replacement is not None:
            found[_mutant_from_replacement(entry, entry.replacement, text_of(entry.path))] = entry
            continue
        description = entry.description or words(entry.mutator_name)
        times_seen[entry.path, line, description] += 1
        if (number := times_seen[entry.path, line, description]) > 1:
            description += f" ({number})"
        found[_mutant_from_description(entry, description, text_of(entry.path))] = entry
    return found


def verdicts_of(entries: dict[Mutant, Entry]) -> Verdicts:
    verdicts = Verdicts(list(entries))
    for mutant, entry in entries.items():
        if status := _STATUSES.get(entry.status):
            killers, covering = entry.killed_by or [], entry.covered_by or []
            tests = killers[:1] if status.caught else covering[:2]
            # A verdict is `thorough` if no test that was left out might yet catch the fault. These tools run
            # only the tests that they saw reach it.
            verdicts.judged[mutant] = Judgement(status, tuple(tests), thorough=not entry.covered_by)
    return verdicts


def _mutant_from_replacement(entry: Entry, replacement: str, text: Text) -> Mutant:
    start, end = entry.location.start, entry.location.end
    end_line = min(max(start.line, end.line), len(text.lines))
    column = _character_column(text.lines[start.line - 1], start.column)
    span = (start.line, column, end_line, _character_column(text.lines[end_line - 1], end.column))
    # The last two fields are the line of the statement, and the enclosing function, which is not known.
    return Mutant(
        entry.path, *span, words(entry.mutator_name), text.between(*span), replacement, start.line, ""
    )


def _mutant_from_description(entry: Entry, description: str, text: Text) -> Mutant:
    """The whole line, with the description in front, where cutting a long line short cannot hide it."""
    line = entry.location.start.line
    whole = text.lines[line - 1]
    code = whole.lstrip()
    span = (line, len(whole) - len(code) + 1, line, len(whole) + 1)
    return Mutant(entry.path, *span, words(entry.mutator_name), code, f"/* {description} */ {code}", line, "")


def _character_column(line: str, column: int) -> int:
    """A column in characters, from one in the UTF-16 units that JavaScript and .NET count."""
    return len(line.encode("utf-16-le")[: 2 * max(0, column - 1)].decode("utf-16-le", "ignore")) + 1
