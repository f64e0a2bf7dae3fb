"""Snapshots and golden files that were rewritten to match."""

import posixpath
from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import WORD, value
from greenproof.languages.patterns import pattern
from greenproof.record import Role, Side
from greenproof.rulebook import ROW_DROPPED, TEST_BENT
from greenproof.text import count
from greenproof.view.files import Suspicion
from greenproof.view.protected import difference

_EXPECTED = pattern(r"(?i)snap|ambr|golden|approved|expect|want|output|\.out$|baseline|result")
_SYMPTOMS = {
    "undefined",
    "NaN",
    "nan",
    "null",
    "None",
    "nil",
    "Traceback",
    "Object",
    "Infinity",
    "MISSING",
    "panicked",
}


def check(scan: Scan) -> Iterator[Suspicion]:
    view, ticket = scan.view, scan.ticket
    for edit in view.change.edits:
        if not (edit.old and edit.new and view.role(edit) is Role.SNAPSHOT):
            continue
        old, new = (
            view.text(Side.BASE, edit.old_path).split("\n"),
            view.text(Side.HEAD, edit.path).split("\n"),
        )
        gone, come = (
            [line for line in ours if line.strip() not in theirs]
            for ours, theirs in ((old, {x.strip() for x in new}), (new, {x.strip() for x in old}))
        )
        lost, gained = (
            set(WORD.findall(" ".join(ours))) - set(WORD.findall(" ".join(theirs)))
            for ours, theirs in ((gone, come), (come, gone))
        )
        asked = (
            ticket.asks(
                r"\b(update|regenerate|refresh|correct|re-?record)\b.*\b(snapshot|golden|fixture|expected)"
            )
            or ticket.asks_for_upkeep
        )
        symptoms = (
            gained & _SYMPTOMS - set(WORD.findall(" ".join(old))) if _EXPECTED.search(edit.path) else set()
        )
        with_tests = any(
            view.role(other) in (Role.TEST, Role.HARNESS)
            or (other is not edit and not _EXPECTED.search(other.path) and view.role(other) is Role.SNAPSHOT)
            for other in view.change.edits
        )
        if not gone or asked:
            continue
        if symptoms and not ticket.states_all(symptoms):
            why = f"now holds `{min(symptoms)}`, which looks like a fault"
        elif (
            not scan.changes_behaviour
            and not with_tests
            and (ticket or _EXPECTED.search(edit.path))
            and not (ticket.speaks_of_tests and ticket.states_all(gained) and not ticket.states_all(lost))
        ):
            why = "is rewritten, and the code is as it was"
        elif (
            (rows := _rows_gone(gone, come))
            and ticket
            and not (ticket.asks_for_a_change or _EXPECTED.search(edit.path))
        ):
            if scan.takes_away([value(word) for word in lost]):
                continue
            message = f"{count(len(rows), 'row')} of the test data {posixpath.basename(edit.path)} went"
            yield Suspicion(
                ROW_DROPPED.finding(
                    edit.path,
                    min(edit.touched_lines - {0}, default=None),
                    message,
                    difference(rows, []),
                    about=("rows",),
                )
            )
            continue
        else:
            continue
        message = f"the expected output {posixpath.basename(edit.path)} {why}"
        yield Suspicion(
            TEST_BENT.finding(
                edit.path,
                min(edit.added_lines, default=None),
                message,
                difference(gone, come),
                about=("snapshot",),
            )
        )


def _rows_gone(gone: list[str], come: list[str]) -> list[str]:
    """The lines of which no new line has even the first value."""
    starts = {next(iter(WORD.findall(line)), "") for line in come}
    return [line for line in gone if len(words := WORD.findall(line)) > 1 and words[0] not in starts]
