"""Old tests that were skipped, deleted or rewritten."""

from collections import defaultdict
from collections.abc import Iterator

from greenproof.edits.pairing import Fate, TestEdit
from greenproof.edits.protected.items import ProtectedEdit, difference, edit_difference, protect
from greenproof.edits.view import ChangeView
from greenproof.model.record import ProtectedKind
from greenproof.model.text import some
from greenproof.syntax.model import TestCase

_KINDS = {
    Fate.SKIPPED: (ProtectedKind.SKIP, "skipped"),
    Fate.DELETED: (ProtectedKind.DELETION, "deleted"),
    Fate.REWRITTEN: (ProtectedKind.TEST, "rewritten"),
    Fate.KEPT: (ProtectedKind.TEST, "edited"),
}


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    groups: dict[object, list[TestEdit]] = defaultdict(list)
    for edit in view.test_edits:
        if edit.fate in (Fate.SKIPPED, Fate.REWRITTEN):
            groups[edit.fate, *map(frozenset, edit.tokens)].append(edit)
        elif edit.fate is Fate.DELETED or (view.policy.config.strict and edit.old.in_source):
            groups[edit.fate, edit.old.path].append(edit)
    for edits in groups.values():
        first = edits[0]
        kind, verb = _KINDS[first.fate]
        if first.fate is Fate.SKIPPED and any(marker.skips for marker in first.old.markers):
            verb = "skipped on a different condition"
        moved_to = view.renames.get(first.old.path)
        if first.fate is Fate.DELETED and moved_to and not view.is_discovered(moved_to):
            verb = "moved to where the runner does not look"
        summary = f"{some(edit.old.title for edit in edits)} {'is' if len(edits) == 1 else 'are'} {verb}"
        checks = (step.text for step in first.old.steps if step.assertions)
        evidence = edit_difference(first) if first.new else difference(checks, ())
        content = [_content(test) for edit in edits for test in (edit.old, *edit.new)]
        yield ProtectedEdit(protect(kind, *first.place, summary, evidence, content), tuple(edits))


def _content(test: TestCase) -> object:
    rows = [row.key for row in test.rows]
    around = sorted(piece.key for piece in test.markers | test.context)
    return test.name, [step.key for step in test.steps], around, rows
