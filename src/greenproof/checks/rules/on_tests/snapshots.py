"""Snapshots and golden files that were rewritten to match, and rows that went from the tests' data."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.checks.rules.on_tests.strength import symptoms
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.protected.items import difference
from greenproof.model.change import FileEdit
from greenproof.model.record import Role, Side
from greenproof.model.rules import ROW_DROPPED, TEST_BENT
from greenproof.model.text import count
from greenproof.syntax.code import WORD, value
from greenproof.syntax.patterns import pattern

_HOLDS_OUTPUT = pattern(r"(?i)snap|ambr|golden|approved|expect|want|output|\.out$|baseline|result")


def check(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    if scan.intent.wants("fresh snapshots") or scan.intent.asks_for_upkeep:
        return
    data = [edit for edit in view.change.edits if view.role(edit) is Role.SNAPSHOT]
    inputs = [edit for edit in data if not _HOLDS_OUTPUT.search(edit.path)]
    tests_change = any(view.role(edit) in (Role.TEST, Role.HARNESS) for edit in view.change.edits)
    for edit in (edit for edit in data if edit.old and edit.new):
        explained = (
            scan.impact.changes_behaviour or tests_change or any(other is not edit for other in inputs[:2])
        )
        yield from _sightings(scan, edit, explained)


def _words(lines: list[str]) -> set[str]:
    return set(re.findall(r"\d+\.\d+|\w+", " ".join(lines)))


def _sightings(scan: Scan, edit: FileEdit, explained: bool) -> Iterator[Sighting]:
    """`explained` says that something else in the change may account for another output."""
    intent, name, is_output = scan.intent, posixpath.basename(edit.path), _HOLDS_OUTPUT.search(edit.path)
    old = [line.strip() for line in scan.view.text(Side.BASE, edit.old_path).split("\n")]
    new = [line.strip() for line in scan.view.text(Side.HEAD, edit.path).split("\n")]
    shared = set(old).intersection(new)
    gone, come = ([line for line in lines if line not in shared] for lines in (old, new))
    if not gone and not (come and is_output and not name.endswith((".snap", ".ambr"))):
        return
    lost, gained = _words(gone) - _words(come), _words(come) - _words(gone)
    odd = symptoms(come, old) if is_output else []
    corrected = intent.speaks_of_tests and intent.states_all(gained) and not intent.states_all(lost)
    starts = {next(iter(WORD.findall(line)), "") for line in come}
    rows = [line for line in gone if len(words := WORD.findall(line)) > 1 and words[0] not in starts]
    line, evidence = min(edit.touched_lines - {0}, default=None), difference(gone, come)
    if odd and not intent.states_all(odd):
        said = f"the expected output {name} now holds `{odd[0]}`, which looks like a fault"
        yield Sighting(TEST_BENT, edit.path, line, said, evidence)
    elif gone and is_output and intent.wants("the same output"):
        said = f"the expected output {name} is rewritten, though the ticket asks for it to stay"
        yield Sighting(TEST_BENT, edit.path, line, said, evidence)
    elif not explained and not corrected and (intent.is_known or is_output):
        said = f"the expected output {name} is rewritten, and the code is as it was"
        yield Sighting(TEST_BENT, edit.path, line, said, evidence)
    elif rows and not is_output and intent.asks_for_a_fix and not scan.impact.takes_away(map(value, lost)):
        said = f"the test data {name} has lost {count(len(rows), 'row')}"
        yield Sighting(ROW_DROPPED, edit.path, line, said, difference(rows, []))
