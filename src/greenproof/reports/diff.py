"""The change as the HTML page shows it: each file's diff, with what was found set on its lines.

A line can carry entries (findings, and edits that need sign-off), missed mutants (faults that we put in and
no test caught), and units (changed pieces of code, such as functions, each with whether a test depends on
it).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from greenproof.model.change import Change, FileEdit, lines_of
from greenproof.model.record import ChangedFile, MutantInfo, MutantStatus, Record, UnitProof
from greenproof.reports import proof
from greenproof.reports.entries import Entry

_CONTEXT_LINES = 3
# Past these, only the lines with something to say are shown.
_MOST_LINES_A_FILE = 2_000
_MOST_LINES = 30_000
_LINE_CHARACTERS = 500
_MOST_UNFOLDED_FILES = 20


@dataclass
class Row:
    kind: Literal["same", "added", "removed", "gap"]
    old: int | None = None  # its number at base
    new: int | None = None
    text: str = ""
    coverage: str = ""
    units: list[UnitProof] = field(default_factory=list)  # those that start here
    entries: list[Entry] = field(default_factory=list)
    mutants: list[MutantInfo] = field(default_factory=list)

    @property
    def is_marked(self) -> bool:
        return bool(self.units or self.entries or self.mutants)


@dataclass
class File:
    path: str
    about: str = "unchanged"
    rows: list[Row] = field(default_factory=list)
    units: list[UnitProof] = field(default_factory=list)  # those that stand on no line of it
    entries: list[Entry] = field(default_factory=list)  # likewise
    remark: str = ""
    unfolded: bool = False


def files_of(record: Record, change: Change, listed: Sequence[Entry]) -> Iterator[File]:
    """Those with something that holds the change back come first."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    for entry in listed:
        entries[entry.path].append(entry)
    missed = _missed_mutants(record)
    edits = {edit.path: edit for edit in change.edits}
    described = {file.path: file for file in record.change.files}
    holding_back = {entry.path for entry in listed if entry.open}
    lines_left = _MOST_LINES
    for path in sorted({*edits, *entries, *missed}, key=lambda path: (path not in holding_back, path)):
        unchanged = FileEdit(path, path, change.head.get(path), change.head.get(path))
        file = File(path, rows=list(_rows(edits.get(path, unchanged))))
        _place_findings(file, entries[path], missed[path])
        _place_proof(file, record)
        _cut_to_an_excerpt(file, min(lines_left, _MOST_LINES_A_FILE))
        lines_left = max(0, lines_left - len(file.rows))
        if path in described:
            file.about = _about(described[path])
        is_one_of_few = len(edits) <= _MOST_UNFOLDED_FILES and not path.startswith(".greenproof/")
        file.unfolded = bool(entries[path] or missed[path]) or is_one_of_few
        yield file


def _missed_mutants(record: Record) -> dict[str, list[MutantInfo]]:
    missed: dict[str, list[MutantInfo]] = defaultdict(list)
    if record.mutation:
        for mutant in record.mutation.mutants:
            if mutant.status in (MutantStatus.SURVIVED, MutantStatus.UNCOVERED):
                missed[mutant.path].append(mutant)
    return missed


def _about(file: ChangedFile) -> str:
    about = f"{file.role}, {file.status}"
    return f"{about} from {file.old_path}" if file.old_path else about


def _place_findings(file: File, entries: Sequence[Entry], mutants: Sequence[MutantInfo]) -> None:
    rows = {row.new: row for row in file.rows if row.new}
    for entry in entries:
        if entry.rule == "mutant-survived" and mutants:
            continue  # the mutants themselves stand on their lines
        holder = rows.get(entry.line or 0, file)
        holder.entries.append(entry)
    for mutant in mutants:
        if mutant.line in rows:
            rows[mutant.line].mutants.append(mutant)


def _place_proof(file: File, record: Record) -> None:
    rows = {row.new: row for row in file.rows if row.new}
    for unit in proof.units_of(record):
        if unit.path == file.path:
            holder = rows.get(unit.line, file) if unit.end_line else file
            holder.units.append(unit)
    for coverage in record.coverage or ():
        if coverage.path == file.path:
            for number in rows.keys() & coverage.covered:
                rows[number].coverage = "covered"
            for number in rows.keys() & coverage.uncovered:
                rows[number].coverage = "uncovered"


def _rows(edit: FileEdit) -> Iterator[Row]:
    old, new = lines_of(edit.old), lines_of(edit.new)
    # A hunk is two ranges of line numbers: those removed and those added. An empty one after the last line
    # makes the loop yield the unchanged lines at the end.
    end_of_file = (range(len(old) + 1, 0), range(len(new) + 1, 0))
    at_old = at_new = 1
    for removed, added in [*edit.hunks, end_of_file]:
        for step in range(added.start - at_new):
            yield Row("same", at_old + step, at_new + step, _display_text(new[at_new + step - 1]))
        yield from (Row("removed", number, None, _display_text(old[number - 1])) for number in removed)
        yield from (Row("added", None, number, _display_text(new[number - 1])) for number in added)
        at_old, at_new = removed.stop, added.stop


def _display_text(line: bytes) -> str:
    text = line[: 4 * _LINE_CHARACTERS].decode(errors="replace").expandtabs(4)
    return text if len(text) <= _LINE_CHARACTERS else text[:_LINE_CHARACTERS] + " ..."


def _cut_to_an_excerpt(file: File, most_edited: int) -> None:
    """Keeps the edited and the marked rows, each with a few around it."""
    rows = file.rows
    edited = [place for place, row in enumerate(rows) if row.kind != "same"]
    marked = [place for place, row in enumerate(rows) if row.is_marked]
    kept: set[int] = set()
    for place in (*edited[:most_edited], *marked):
        kept.update(range(max(0, place - _CONTEXT_LINES), min(len(rows), place + _CONTEXT_LINES + 1)))
    file.rows = []
    for place in sorted(kept):
        if place > 0 and place - 1 not in kept:
            file.rows.append(Row("gap"))
        file.rows.append(rows[place])
    if len(edited) > most_edited:
        file.remark = "This diff is too long to show whole."
    elif not kept:
        file.remark = "No text differs."
