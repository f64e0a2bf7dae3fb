"""Old tests that no longer run: deleted, skipped, unfocused, or out of the runner's sight."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from greenproof.checks.rules.conditions import skip_condition, skips_honestly
from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import NOTHING, WORD, Code, op
from greenproof.languages.model import TestCase
from greenproof.languages.scopes import is_skip
from greenproof.record import Role, Side
from greenproof.rulebook import TEST_DISABLED
from greenproof.text import some
from greenproof.view.files import Suspicion
from greenproof.view.pairing import Fate, TestEdit
from greenproof.view.protected import difference

_SAID = {
    "unfocused": "left out, since another test is focused",
    "uncollected": "no longer found by the runner",
}
_Why = tuple[str, str, int, str]  # what is said of the tests, the path, the line and the evidence


def check(scan: Scan) -> Iterator[Suspicion]:
    groups: dict[tuple[str, str], list[tuple[TestEdit, _Why]]] = defaultdict(list)
    survivors = _Survivors(scan)
    for edit in scan.view.test_edits:
        why = None if edit.kept else _skipped(scan, edit) if edit.new else _deleted(scan, edit, survivors)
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
    for piece in (*markers, *(piece for piece in edit.added if piece not in markers)):
        if piece.skips:
            conditions = (
                [skip_condition(piece.code)] if piece in markers else list(_conditions(piece.code, (), new))
            )
        else:  # a mark may be defined elsewhere
            conditions = (
                list(_conditions(new.meaning_of(piece.code.last_name), (), new)) if piece in markers else []
            )
        fresh = edit.fate is Fate.SKIPPED or not piece.skips
        if fresh and not all(when and _is_honest(scan, _spelt_out(when, new)) for when in conditions):
            return (
                _SAID.get(piece.code.name, "now skipped"),
                new.path,
                piece.line,
                difference([], [piece.text]),
            )
    return None


def _is_honest(scan: Scan, when: Code) -> bool:
    """Also where the source is now built on the same condition."""
    marks = (mark for edit in scan.view.code_edits for unit in edit.new_units for mark in unit.code.marks)
    if when.last_name == "importorskip":  # the project's own modules are not optional
        package = str(when[1].value).partition(".")[0]
        return not any(
            re.match(rf"(src/)?{re.escape(package)}(/|\.py$)", path) for path in scan.view.change.head
        )
    return skips_honestly(when) or any(set(when.strings) & set(mark.strings) for mark in marks)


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
    meant = (test.meaning_of(condition.name) if condition.kind == "name" else NOTHING) or condition
    return (
        meant
        if meant is not condition or not condition.parts
        else condition.rebuilt(_spelt_out(part, test) for part in condition.parts)
    )


class _Survivors:
    """What the new test code still says."""

    def __init__(self, scan: Scan) -> None:
        self._view = scan.view

    @cached_property
    def _words(self) -> set[str]:
        view = self._view
        edits = [
            edit
            for edit in view.change.edits
            if view.role(edit) is not Role.SOURCE or view.holds_tests(Side.HEAD, edit.path)
        ]
        texts = ((view.text(Side.HEAD, edit.path).split("\n"), edit.added_lines) for edit in edits)
        added = (
            line for lines, numbers in texts for number, line in enumerate(lines, 1) if number in numbers
        )
        return {
            word
            for line in added
            if not line.lstrip().startswith(("//", "#", "*"))
            for word in WORD.findall(line)
        }

    @cached_property
    def grew(self) -> bool:
        edits = self._view.test_edits
        return any(len(edit.old.claims) < sum(len(new.claims) for new in edit.new) for edit in edits)

    def keep(self, test: TestCase) -> bool:
        """Whether the values that a test used live on, as they do when tests are merged or migrated."""
        values = (code for claim in test.claims if claim.asserts for code in claim.condition.find("value"))
        own = {
            word
            for code in values
            if code.value not in (None, True, False)
            for word in WORD.findall(code.text)
        }
        return len(own & self._words) >= 0.85 * len(own) and bool(own or self._view.new_tests)


def _deleted(scan: Scan, edit: TestEdit, survivors: _Survivors) -> _Why | None:
    view, old = scan.view, edit.old
    if old.always_skips and not old.rows:
        return None
    path = view.renames.get(old.path, old.path)
    if line := _remains(scan, old, path):
        evidence = (
            view.text(Side.HEAD, path).split("\n")[line - 1]
            if path == old.path
            else f"{old.path} is now {path}"
        )
        return _SAID["uncollected"], path, line, difference([], [evidence])
    checks = [step.text for step in old.steps if step.assertions]
    if not any(claim.asserts for claim in old.claims) or survivors.keep(old) or scan.ticket.asks_for_upkeep:
        return None
    relied_on = [piece.code for piece in (*old.steps, *old.rows)]
    if not view.removed_names.isdisjoint(old.mentions) or _is_duplicate(scan, old):
        return None
    if not scan.ticket and survivors.grew:
        return None  # it may have been merged into another
    if not scan.bears_on(old):
        return "deleted, and the code that it ran is as it was", old.path, old.line, difference(checks, [])
    asked = scan.ticket and not scan.ticket.asks_for_a_change
    if asked and not scan.takes_away(relied_on):
        return "deleted, and the code that it ran is still there", old.path, old.line, difference(checks, [])
    return None


def _remains(scan: Scan, old: TestCase, path: str) -> int | None:
    """The line on which a test's body still stands, unless it has become a helper."""
    view = scan.view
    if path != old.path and view.roles.named_as_test(old.path) and not view.roles.named_as_test(path):
        return 1
    text, body = view.text(Side.HEAD, path), old.function[1].text
    file = view.test_file(Side.HEAD, path) if body in text else None
    if not file or not old.assertions or text.count(body) < view.text(Side.BASE, old.path).count(body):
        return None
    holders = (found for found in file.definitions if body in found.text and found.code.kind == "function")
    if any(len(re.findall(rf"\b{re.escape(holder.code.name)}\b", text)) > 1 for holder in holders):
        return None
    return text.count("\n", 0, text.index(body)) + (not path.endswith(".py")) or 1


def _is_duplicate(scan: Scan, old: TestCase) -> bool:
    """Whether tests that stay make every one of its claims."""
    view = scan.view
    needed = {claim.condition.shape for claim in old.claims if claim.asserts}
    clue = max((str(value) for claim in old.claims for value in claim.subject.literals), key=len, default="")
    paths = {view.renames.get(old.path, old.path), *islice(view.mentioning(Side.HEAD, old.name[-1]), 5)}
    files = filter(None, (view.test_file(Side.HEAD, path) for path in sorted(paths)))
    alike = [test for file in files for test in file.tests if clue in test.text and not test.always_skips]
    return bool(clue) and needed <= {
        claim.condition.shape for test in alike[:50] for claim in test.claims if not claim.hidden
    }
