"""Reads mutants in the mutation-testing-report-schema."""

import re
from collections import Counter
from collections.abc import Iterable

import msgspec

from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.execution.lab import Judgement
from greenproof.model.record import MutantStatus
from greenproof.syntax.model import Mutant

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


def read(order: Order, entries: Iterable[Entry]) -> Verdicts:
    """Those that start on the order's lines. A later entry takes the place of one with its id."""
    latest = {(entry.path, entry.id, entry.location, entry.replacement): entry for entry in entries}
    verdicts, seen = Verdicts(), Counter[object]()
    for entry in latest.values():
        line = entry.location.start.line
        if line not in order.lines.get(entry.path, ()) or entry.status == "Ignored":
            continue
        text, operator = order.text(entry.path), words(entry.mutator_name)
        if entry.replacement is None:
            code, said = text.lines[line - 1], entry.description or operator
            seen[entry.path, line, said] += 1
            said += f" ({seen[entry.path, line, said]})" * (seen[entry.path, line, said] > 1)
            span = (line, len(code) - len(code.lstrip()) + 1, line, len(code) + 1)
            replacement = f"{code.lstrip()}  // {said}"
        else:
            last = min(max(line, entry.location.end.line), len(text.lines))
            column = _characters(text.lines[line - 1], entry.location.start.column)
            span = (line, column, last, _characters(text.lines[last - 1], entry.location.end.column))
            replacement = entry.replacement
        mutant = Mutant(entry.path, *span, operator, text.between(*span), replacement, line, "")
        verdicts.mutants.append(mutant)
        if status := _STATUSES.get(entry.status):
            tests = (entry.killed_by or [])[:1] if status.caught else (entry.covered_by or [])[:2]
            # These tools run only the tests that they saw reach a fault.
            verdicts.judged[mutant] = Judgement(status, tuple(tests), thorough=not entry.covered_by)
    verdicts.mutants = list(dict.fromkeys(verdicts.mutants))
    verdicts.compared = [mutant for mutant in verdicts.mutants if mutant.path in order.with_baseline]
    return _fairly_cut(order, verdicts)


def _characters(line: str, column: int) -> int:
    """JavaScript and .NET count UTF-16 units."""
    return len(line.encode("utf-16-le")[: 2 * max(0, column - 1)].decode("utf-16-le", "ignore")) + 1


def _fairly_cut(order: Order, verdicts: Verdicts) -> Verdicts:
    """Uncovered mutants cost nothing, so a run that was cut short keeps only their share."""
    judged = verdicts.judged
    free = [m for m in order.in_order(judged) if judged[m].status is MutantStatus.UNCOVERED]
    costly = len(verdicts.mutants) - len(free)
    if costly and not order.baseline:
        for mutant in free[round(len(free) * (len(judged) - len(free)) / costly) :]:
            del judged[mutant]
    return verdicts
