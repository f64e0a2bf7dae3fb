"""Lists the tested examples in documentation that a change edits or removes, which needs a person's sign-off.

Rust's test runner, for one, runs the `assert_eq!(add(1, 2), 3);` in a doc comment. Such a line may go freely
only if it moves to another changed file, or if the code that it names is removed.
"""

from collections.abc import Iterator

from greenproof.edits.protected.items import ProtectedEdit, difference, protect
from greenproof.edits.view import ChangeView
from greenproof.model.record import ProtectedKind, Side
from greenproof.syntax.code import WORD


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    edits = [edit for edit in view.change.edits if view.roles.layout_of(edit.path).tests_stand_in_source]
    # An example may move to another changed file.
    kept = {_without_spaces(line) for edit in edits for line in _assertions(view, Side.HEAD, edit.path)}
    for edit in edits:
        if not edit.old or not edit.new:
            continue
        old = dict.fromkeys(_assertions(view, Side.BASE, edit.old_path))
        lost = [
            line for line in old if _without_spaces(line) not in kept and not _subject_is_gone(view, line)
        ]
        if lost:
            new = _assertions(view, Side.HEAD, edit.path)
            summary = "a tested example is changed, or no longer run"
            line = min(edit.touched_lines, default=None)
            evidence = difference(lost, [assertion for assertion in new if assertion not in old])
            yield ProtectedEdit(protect(ProtectedKind.TEST, edit.path, line, summary, evidence, [lost, new]))


def _assertions(view: ChangeView, side: Side, path: str) -> list[str]:
    return view.roles.layout_of(path).documented_assertions(view.text(side, path))


def _subject_is_gone(view: ChangeView, assertion: str) -> bool:
    return not view.removed_names.isdisjoint(WORD.findall(assertion))


def _without_spaces(line: str) -> str:
    return "".join(line.split())
