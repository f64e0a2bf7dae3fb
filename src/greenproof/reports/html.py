"""The report as one page, with no script and no network: the diff, with what was found set in place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup, escape

from greenproof.model.change import Change, FileEdit, lines_of
from greenproof.model.record import MutantInfo, MutantStatus, Outcome, Record, TestInfo
from greenproof.model.text import count, printable
from greenproof.reports import holdout, prose, templates
from greenproof.reports.entries import Entry, entries, place, signers

_CONTEXT_LINES = 3
_MOST_LINES_A_FILE, _MOST_LINES = 2_000, 30_000  # past these, only lines with something to say are shown
_MOST_TESTS = 500
_LINE_CHARACTERS = 500


@dataclass
class Row:
    kind: str  # "same", "added", "removed" or "gap"
    old: int | None = None
    new: int | None = None
    text: str = ""
    coverage: str = ""
    entries: list[Entry] = field(default_factory=list)
    mutants: list[MutantInfo] = field(default_factory=list)


@dataclass
class File:
    path: str
    about: str
    rows: list[Row]
    entries: list[Entry]  # those that stand on no line of it
    remark: str
    unfolded: bool


def render(record: Record, change: Change) -> str:
    """The diff comes from `change`, since the record holds no source."""
    environment = templates.environment()
    environment.filters.update(place=place, code=_with_code, noun=count)
    listed = entries(record)
    tests = _tests(record)
    return environment.get_template("reports/page.html").render(
        title=record.verdict,
        tone=record.verdict,
        record=record,
        prose=prose,
        entries=listed,
        signers=lambda entry: signers(record, entry),
        files=list(_files(record, change, listed)),
        tests=tests[:_MOST_TESTS],
        more_tests=max(0, len(tests) - _MOST_TESTS),
        held_out=holdout.table(record),
    )


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _tests(record: Record) -> list[tuple[TestInfo, int]]:
    """The least expected first. A test's rows that fared alike are one line, with their number."""
    alike: dict[object, list[TestInfo]] = defaultdict(list)
    for t in record.suite.tests if record.suite else ():
        alike[t.path, *t.name, t.state, t.flaky, t.head_head, t.head_base, t.base_head, t.base_base].append(t)

    def red(outcome: Outcome | None) -> bool:
        return outcome is not None and outcome.red

    lines = [(rows[0], len(rows)) for rows in alike.values()]
    return sorted(lines, key=lambda line: (not red(line[0].head_head), not red(line[0].head_base)))


def _files(record: Record, change: Change, listed: Sequence[Entry]) -> Iterator[File]:
    said: dict[str, list[Entry]] = defaultdict(list)
    for entry in listed:
        said[entry.path].append(entry)
    missed: dict[str, list[MutantInfo]] = defaultdict(list)
    for mutant in record.mutation.mutants if record.mutation else ():
        if mutant.status in (MutantStatus.SURVIVED, MutantStatus.UNCOVERED):
            missed[mutant.path].append(mutant)
    edits = {edit.path: edit for edit in change.edits}
    described = {file.path: file for file in record.change.files}
    covered = {file.path: file for file in record.coverage or ()}
    left = _MOST_LINES
    for path in sorted({*edits, *said, *missed}, key=lambda p: (not any(e.open for e in said[p]), p)):
        edit = edits.get(path) or FileEdit(path, path, change.head.get(path), change.head.get(path))
        rows = list(_rows(edit))
        lines = {row.new: row for row in rows if row.new}
        unplaced: list[Entry] = []
        for entry in said[path]:
            # The mutants themselves stand on their lines.
            if not (entry.rule == "mutant-survived" and missed[path]):
                (lines[entry.line].entries if entry.line in lines else unplaced).append(entry)
        for mutant in missed[path]:
            if mutant.line in lines:
                lines[mutant.line].mutants.append(mutant)
        if path in covered:
            for state, numbers in (
                ("covered", covered[path].covered),
                ("uncovered", covered[path].uncovered),
            ):
                for number in lines.keys() & numbers:
                    lines[number].coverage = state
        shown, cut = _excerpt(rows, min(left, _MOST_LINES_A_FILE))
        left = max(0, left - len(shown))
        info = described.get(path)
        about = f"{info.role}, {info.status}" if info else "unchanged"
        about += f" from {info.old_path}" if info and info.old_path else ""
        remark = "This diff is too long to show whole." if cut else "" if shown else "No text differs."
        unfolded = bool(said[path] or missed[path]) or (
            len(edits) <= 20 and not path.startswith(".greenproof/")
        )
        yield File(path, about, shown, unplaced, remark, unfolded)


def _rows(edit: FileEdit) -> Iterator[Row]:
    old, new = lines_of(edit.old), lines_of(edit.new)

    def text(line: bytes) -> str:
        whole = line[: 4 * _LINE_CHARACTERS].decode(errors="replace").expandtabs(4)
        return whole if len(whole) <= _LINE_CHARACTERS else whole[:_LINE_CHARACTERS] + " ..."

    at_old = at_new = 1
    for before, after in [*edit.hunks, (range(len(old) + 1, 0), range(len(new) + 1, 0))]:
        for step in range(after.start - at_new):
            yield Row("same", at_old + step, at_new + step, text(new[at_new + step - 1]))
        yield from (Row("removed", number, None, text(old[number - 1])) for number in before)
        yield from (Row("added", None, number, text(new[number - 1])) for number in after)
        at_old, at_new = before.stop, after.stop


def _excerpt(rows: Sequence[Row], most: int) -> tuple[list[Row], bool]:
    """The edited and annotated rows in their context; and whether edited ones were left out."""
    edited = [at for at, row in enumerate(rows) if row.kind != "same"]
    marked = [at for at, row in enumerate(rows) if row.entries or row.mutants]
    around = range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)
    kept = sorted(
        {at + step for at in (*edited[:most], *marked) for step in around if 0 <= at + step < len(rows)}
    )
    shown = []
    for previous, at in zip([-1, *kept], kept, strict=False):
        shown += [Row("gap")] * (at > previous + 1) + [rows[at]]
    return shown, len(edited) > most
