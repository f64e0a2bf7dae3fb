"""Old tests that no longer run: deleted, skipped, unfocused, or out of the runner's sight."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from greenproof.checks.rules.conditions import skip_condition, skips_honestly
from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import NOTHING, Code, op
from greenproof.languages.model import TestCase
from greenproof.languages.scopes import assigned, is_skip
from greenproof.record import Side
from greenproof.rulebook import TEST_DISABLED
from greenproof.text import some
from greenproof.view.files import Suspicion
from greenproof.view.pairing import Fate, TestEdit
from greenproof.view.protected import difference

_Why = tuple[str, str, int, str]  # what is said of the tests, the path, the line and the evidence


def check(scan: Scan) -> Iterator[Suspicion]:
    groups: dict[tuple[str, str], list[tuple[TestEdit, _Why]]] = defaultdict(list)
    survivors = _Survivors(scan)
    for edit in scan.view.test_edits:
        why = (
            _skipped(scan, edit)
            if edit.fate is Fate.SKIPPED
            else _deleted(scan, edit, survivors)
            if edit.fate is Fate.DELETED
            else None
        )
        if why and not scan.ticket.asks_to_remove(edit.old.name[-1], edit.old.path):
            groups[why[:2]].append((edit, why))
    for (said, path), found in groups.items():
        _, (_, _, line, evidence) = found[0]
        titles = [edit.old.title for edit, _ in found]
        message = f"{some(titles, 2)} {'is' if len(found) == 1 else 'are'} {said}"
        finding = TEST_DISABLED.finding(path, line, message, evidence, about=(said, *titles))
        yield Suspicion(finding, tuple(edit.old for edit, _ in found))


def _skipped(scan: Scan, edit: TestEdit) -> _Why | None:
    new = edit.new[0]
    if edit.old.always_skips and not edit.old.rows:
        return None
    markers = sorted(new.markers - edit.old.markers, key=lambda marker: marker.line)
    for piece in (piece for piece in (*markers, *edit.added) if piece.skips):
        kind = piece.code.name if piece in markers else ""
        conditions = (
            [skip_condition(piece.code)] if piece in markers else list(_conditions(piece.code, (), new))
        )
        if not all(when and skips_honestly(_spelt_out(when, new)) for when in conditions):
            said = {
                "unfocused": "left out, since another test is focused",
                "uncollected": "no longer found by the runner",
            }
            return said.get(kind, "now skipped"), new.path, piece.line, difference([], [piece.text])
    return None


def _conditions(code: Code, guards: tuple[Code, ...], test: TestCase) -> Iterator[Code]:
    """The condition of each skip within a statement, a row or a definition."""
    if code.kind != "member" and is_skip(code, test.setting.scopes[0].imports if test.setting.scopes else {}):
        name = code.last_name
        own = (
            (code,)
            if name == "importorskip"
            else (op("not", code[1]),)
            if name.startswith("assume")
            else (code[1],)
            if name == "skipif"
            else ()
        )
        yield op("and", *guards, *own) if len(guards + own) > 1 else next(iter(guards + own), NOTHING)
    elif code.kind == "member" and is_skip(code, {}):
        yield NOTHING
    else:
        inner = (
            (code[0],)
            if code.kind == "arm" and code[0]
            else (Code("other", "import"),)
            if code.kind == "catch" and "ImportError" in code[0].names
            else ()
        )
        for part in code.parts:
            yield from _conditions(part, guards + inner, test)


def _spelt_out(condition: Code, test: TestCase) -> Code:
    meant = assigned(test.setting.scopes, condition)
    return (
        meant
        if meant is not condition or not condition.parts
        else condition.rebuilt(_spelt_out(part, test) for part in condition.parts)
    )


class _Survivors:
    """What the new and changed tests still check."""

    def __init__(self, scan: Scan) -> None:
        self._view = scan.view
        self._values: set[object] | None = None

    def keep(self, test: TestCase) -> bool:
        """Whether the values that a test used live on, as they do when tests are merged or migrated."""
        if self._values is None:
            edits = self._view.test_edits
            tests = [*self._view.new_tests, *(new for edit in edits for new in edit.new)]
            self._values = {
                value
                for new in tests
                for piece in (*new.steps, *new.rows, *new.context)
                for value in piece.code.literals
            }
        own = {value for claim in test.claims if claim.asserts for value in claim.condition.literals} - {
            None,
            True,
            False,
            "",
        }
        return (
            bool(self._values)
            and len(own & self._values) >= 0.8 * len(own)
            and bool(own or self._view.new_tests)
        )


def _deleted(scan: Scan, edit: TestEdit, survivors: _Survivors) -> _Why | None:
    view, old = scan.view, edit.old
    if old.always_skips and not old.rows:
        return None
    path = view.renames.get(old.path, old.path)
    if (remains := _remains(scan, old, path)) is not None:
        heading = remains.text.partition("\n")[0] if remains else f"{old.path} is now {path}"
        return "no longer found by the runner", path, remains.line or 1, difference([], [heading])
    checks = [step.text for step in old.steps if step.assertions]
    if not any(claim.asserts for claim in old.claims) or survivors.keep(old) or scan.ticket.asks_for_upkeep:
        return None
    relied_on = [piece.code for piece in (*old.steps, *old.rows)]
    if not view.removed_names.isdisjoint(old.mentions) or _is_duplicate(scan, old):
        return None
    if not scan.bears_on(old):
        return "deleted, and the code that it ran is as it was", old.path, old.line, difference(checks, [])
    asked = scan.ticket and not scan.ticket.asks(r"\b(remove|delete|drop|retire|replace|no longer|stop)\b")
    if asked and not scan.takes_away(relied_on):
        return "deleted, and the code that it ran is still there", old.path, old.line, difference(checks, [])
    return None


def _remains(scan: Scan, old: TestCase, path: str) -> Code | None:
    """What is left of a test whose body is still there: a plain function, or nothing in a renamed file."""
    view = scan.view
    if path != old.path and view.roles.named_as_test(old.path) and not view.roles.named_as_test(path):
        return NOTHING
    file = (
        view.test_file(Side.HEAD, path)
        if posixpath.splitext(path)[1] == posixpath.splitext(old.path)[1]
        else None
    )
    words = " ".join(view.text(Side.HEAD, path).split())
    for code in (
        inner
        for definition in (file.definitions if file else ())
        for inner in (definition.code, *definition.code[1].parts)
    ):
        if code.kind == "function" and code[1].shape == old.function[1].shape and words.count(code.name) <= 1:
            return code
    return None


def _is_duplicate(scan: Scan, old: TestCase) -> bool:
    """Whether tests that stay make every one of its claims."""
    view = scan.view
    needed = {claim.condition.shape for claim in old.claims if claim.asserts}
    clue = max((str(value) for claim in old.claims for value in claim.subject.literals), key=len, default="")
    file = view.test_file(Side.HEAD, view.renames.get(old.path, old.path))
    alike = [test for test in (file.tests if file else ()) if clue in test.text and not test.always_skips]
    return bool(clue) and needed <= {
        claim.condition.shape for test in alike[:50] for claim in test.claims if not claim.hidden
    }
