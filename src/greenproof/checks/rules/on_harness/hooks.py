"""New set-up code that takes over the run."""

from collections.abc import Iterator

from greenproof.checks.rules import overrides
from greenproof.checks.rules.overrides import Override
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.support import SupportEdit
from greenproof.model.record import Side
from greenproof.model.rules import EVALUATOR_PATCHED, OUTCOME_FORCED, TESTS_DESELECTED
from greenproof.syntax.code import Code
from greenproof.syntax.scopes import Piece

_EXIT = (OUTCOME_FORCED, "the run is ended with exit code 0, whatever its tests did")


def check(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    for edit in view.support_edits:
        with view.reading(Side.HEAD, edit.path):
            known = {code.shape for piece in edit.removed for code in piece.code.walk()}
            for piece in (piece for piece in edit.added if not view.has_moved(piece, Side.BASE)):
                for code in (code for code in piece.code.walk() if code.shape not in known):
                    if found := _override(scan, edit, piece, code):
                        yield Sighting.of(found[0], edit.path, code, found[1])
                        break
    for change in (change for change in view.test_edits if change.new and not change.kept):
        steps = (piece.code for piece in change.added if change.new[0].has_step(piece))
        for code in filter(overrides.exits_with_zero, (call for step in steps for call in step.find("call"))):
            yield Sighting.of(_EXIT[0], change.new[0].path, code, _EXIT[1])


def _override(scan: Scan, edit: SupportEdit, piece: Piece, code: Code) -> Override | None:
    if overrides.exits_with_zero(code) and piece.name not in ("main", "cli"):
        return _EXIT
    if piece.name.startswith("collect_ignore") and code is piece.code and _names_an_old_test(scan, code):
        return TESTS_DESELECTED, f"`{piece.name}` keeps old tests from being collected"
    if found := overrides.in_hook(code, piece.code):
        return found
    # A new test file may patch what it likes for its own tests.
    if not piece.ambient or (edit.new.tests and not edit.old.tests):
        return None
    name = overrides.patched(code)
    if code.kind == "assign" and code[1].kind in ("function", "name") and overrides.names_an_evaluator(name):
        return EVALUATOR_PATCHED, f"the evaluator's `{name}` is replaced"
    aliases = edit.new.imports if edit.path.endswith(".py") else {}
    steps = (overrides.unaliased(step, aliases) for step in overrides.one_by_one(code))
    return next(filter(None, (overrides.replaces_a_measure(step, dates_too=False) for step in steps)), None)


def _names_an_old_test(scan: Scan, code: Code) -> bool:
    tests = filter(scan.view.roles.looks_like_test, scan.view.test_code(Side.BASE))
    return any(text.partition("*")[0] in path for path in tests for text in code.strings)
