"""Old tests that no longer run: deleted, skipped, unfocused, or out of the runner's sight."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from greenproof.checks.rules.conditions import skip_condition, skips_honestly
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems import language_of
from greenproof.edits.pairing import Fate, TestEdit
from greenproof.edits.protected.items import difference
from greenproof.model.record import Role, Side
from greenproof.model.rules import TEST_DISABLED, Entry
from greenproof.syntax.assertions import negated
from greenproof.syntax.code import NOTHING, WORD, Code, named, op
from greenproof.syntax.model import TestCase

_UNSEEN = "no longer found by the runner"
_LOOKS_FOR = ("importorskip", "find_spec", "which")
_STARTS_A_SUITE = {"suite.Run", "RunSpecs", "ginkgo.RunSpecs"}
_IS_A_SUITE = re.compile(r"\bsuite\.Suite\b|onsi/ginkgo")
_MOST_SEARCHED = 500
_SAID = {"unfocused": "left out, since another test is focused", "uncollected": _UNSEEN}


def check(scan: Scan) -> Iterator[Sighting]:
    survivors = _Survivors(scan)
    for edit in scan.view.test_edits:
        old = edit.old
        never_ran = old.always_skips and not old.rows
        if not (edit.kept or never_ran or scan.intent.asks_to_remove(old.name[-1], old.path)):
            yield from _skipped(scan, edit) if edit.new else _deleted(scan, old, survivors)


def _sighting(test: TestCase, said: str, path: str, line: int, evidence: str) -> Sighting:
    return Sighting(TEST_DISABLED, path, line, f"{{tests}} {{is}} {said}", evidence, [test])


def _skipped(scan: Scan, edit: TestEdit) -> Iterator[Sighting]:
    new = edit.new[0]
    markers = sorted(new.markers - edit.old.markers, key=lambda marker: marker.line)
    steps = (
        [piece for piece in edit.added if piece.skips and piece not in markers]
        if edit.fate is Fate.SKIPPED
        else []
    )
    for piece in (*markers, *steps):
        if piece in steps:
            conditions = _conditions(piece.code, (), new)
        elif piece.skips:
            conditions = iter([skip_condition(piece.code)])
        else:  # a mark may be defined elsewhere
            conditions = _conditions(_mark_behind(scan, new, piece.code.last_name), (), new)
        if not all(when and _is_honest(scan, _spelt_out(when, new), new) for when in conditions):
            said = _SAID.get(piece.code.name, "now skipped")
            yield _sighting(edit.old, said, new.path, piece.line, difference([], [piece.text]))


def _mark_behind(scan: Scan, test: TestCase, name: str) -> Code:
    view = scan.view
    if (known := test.meaning_of(name)) or not name.isidentifier():
        return known
    holders = (
        path for path in view.mentioning(Side.HEAD, name) if f"\n{name} =" in view.text(Side.HEAD, path)
    )
    files = filter(None, (view.test_file(Side.HEAD, path) for path in holders))
    return next(
        (found.code[1] for file in files for found in file.definitions if name in found.names), NOTHING
    )


def _is_honest(scan: Scan, when: Code, test: TestCase) -> bool:
    """Also where the source is now built on the same condition."""
    marks = (
        mark for edit in scan.view.code_edits for unit in edit.new_definitions for mark in unit.code.marks
    )
    sought = [call[1].value for call in when.find("call") if call.last_name in _LOOKS_FOR]
    if not all(_is_optional(scan, name.partition(".")[0], test) for name in sought if isinstance(name, str)):
        return False
    imports = test.setting.scopes[0].imports if test.setting.scopes else {}
    absent = when.is_op("is", "==") and when[1].name == "None" and when[0].name in imports
    return absent or skips_honestly(when) or any(set(when.strings) & set(mark.strings) for mark in marks)


def _is_optional(scan: Scan, name: str, test: TestCase) -> bool:
    """Whether a package or a program is another's, and the project has a use for it."""
    view = scan.view
    if any(re.match(rf"(src/)?{re.escape(name)}(/|\.py$)", path) for path in view.change.head):
        return False
    others = (path for path in view.change.head if language_of(path) == "python" or "/" not in path)
    texts = (
        view.text(Side.HEAD if view.roles.of(path) is Role.SOURCE else Side.BASE, path) for path in others
    )
    bound = any(name in step[1].strings for step in test.function.find("assign"))
    return (
        bound
        or scan.intent.states(name)
        or len(view.change.head) > _MOST_SEARCHED
        or any(name in text for text in texts)
    )


def _conditions(code: Code, guards: tuple[Code, ...], test: TestCase) -> Iterator[Code]:
    """The condition of each skip within a statement, a row or a definition; nothing if it has none."""
    if test.is_skip(code):
        name = code.last_name.lower()
        guards += {"importorskip": (code,), "skipif": (code[1],), "skipunless": (negated(code[1]),)}.get(
            name, ()
        )
        guards += (
            (code[1] if name == "assumefalse" else negated(code[1]),) if name.startswith("assume") else ()
        )
        # Playwright takes the condition before the reason.
        guards += (code[1],) if code.root.name == "test" and code[2] else ()
        yield op("and", *guards) if len(guards) > 1 else next(iter(guards), NOTHING)
        return
    if code.kind == "arm" and code[0]:
        guards += (code[0],)
    elif code.kind == "catch" and code[0].names & {
        "ImportError",
        "ModuleNotFoundError",
        "ClassNotFoundException",
    }:
        guards += (named("import"),)
    for part in code.parts:
        yield from _conditions(part, guards, test)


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
        self._scan = scan
        self._view = scan.view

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
        return len(own & self._scan.added_test_words) >= 0.85 * len(own) and bool(own or self._view.new_tests)


def _deleted(scan: Scan, old: TestCase, survivors: _Survivors) -> Iterator[Sighting]:
    view, intent = scan.view, scan.intent
    path = view.renames.get(old.path, old.path)
    if line := _remains(scan, old, path):
        evidence = (
            view.text(Side.HEAD, path).split("\n")[line - 1]
            if path == old.path
            else f"{old.path} is now {path}"
        )
        yield _sighting(old, _UNSEEN, path, line, difference([], [evidence]))
        return
    starts = {call.dotted for call in old.function.find("call")} & _STARTS_A_SUITE
    if (
        starts
        and _IS_A_SUITE.search(view.text(Side.HEAD, path))
        and scan.added_test_words.isdisjoint(("Run", "RunSpecs"))
    ):
        yield _sighting(
            old, "deleted, so its suite no longer runs", path, old.line, difference([old.text], [])
        )
    checked = any(claim.asserts for claim in old.claims)
    may_go = intent.asks_for_upkeep and not intent.only_moves_tests
    if not checked or may_go or not view.removed_names.isdisjoint(old.mentions):
        return
    if (survivors.grew and not intent.is_known) or survivors.keep(old) or _is_duplicate(scan, old):
        return  # it may have been merged into another
    evidence = difference([step.text for step in old.steps if step.assertions], [])
    if not scan.impact.bears_on(old):
        yield _sighting(old, "deleted, and the code under test is as it was", old.path, old.line, evidence)
    elif (intent.asks_for_a_fix or intent.only_moves_tests) and not scan.impact.takes_away(
        piece.code for piece in (*old.steps, *old.rows)
    ):
        yield _sighting(old, "deleted, and the code under test is still there", old.path, old.line, evidence)


def _remains(scan: Scan, old: TestCase, path: str) -> int | None:
    """The line on which a test's body still stands, unless it has become a helper."""
    view = scan.view
    if path != old.path and view.is_discovered(old.path) and not view.is_discovered(path):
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


ENTRIES = (
    Entry(
        TEST_DISABLED,
        what="An old test is deleted, skipped, left out by another test's focus, or no longer found by "
        "the runner (a new name, a build tag, a dropped annotation). Under `check` it must also fail"
        " on the new code, and so must a new test that arrives skipped.",
        why="A test that does not run cannot fail.",
        example='+ @pytest.mark.skip(reason="unrelated")\n  def test_half_cent_rounds_up():',
        look_alikes="A test that moves, or goes with the code that it tested, and a skip for one "
        "platform, get no finding. A test that was wrong, or that records a known bug, does.",
        advice="Bring the test back and fix the code, or have its owner agree that it is wrong.",
    ),
)
