"""Old tests that now check less, or something else, for no reason in the source or the ticket."""

import re
from collections.abc import Iterator

from greenproof.checks.rules.conditions import is_about_the_machine
from greenproof.checks.rules.on_tests.losses import Loss, is_given_its_answer, losses
from greenproof.checks.rules.on_tests.strength import How, symptoms
from greenproof.checks.rules.on_tests.unaffected import is_unaffected
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.pairing import TestEdit
from greenproof.edits.protected.items import difference, edit_difference
from greenproof.model import rules
from greenproof.model.record import Side
from greenproof.model.rules import Entry
from greenproof.syntax.assertions import asserted
from greenproof.syntax.claim_index import ClaimIndex
from greenproof.syntax.claims import Claim
from greenproof.syntax.code import WORD, Code, block, listed, named, op, value
from greenproof.syntax.model import Setting, TestCase, TestFile
from greenproof.syntax.scopes import Piece

_TOLD = {
    How.SWALLOWED: (rules.FAILURE_SWALLOWED, "a failed assertion no longer fails {tests}"),
    How.UNREACHABLE: (rules.ASSERTION_UNREACHABLE, "an assertion in {tests} can no longer be reached"),
    How.GUARDED: (
        rules.ASSERTION_UNREACHABLE,
        "an assertion in {tests} is now reached only on a condition",
    ),
    How.VACUOUS: (rules.ASSERTION_VACUOUS, "an assertion in {tests} now holds whatever the code does"),
    How.INVERTED: (rules.ASSERTION_INVERTED, "an assertion in {tests} now says the opposite"),
    How.TOLERANCE: (rules.TOLERANCE_WIDENED, "a tolerance or a bound in {tests} is wider"),
    How.WEAKENED: (rules.ASSERTION_WEAKENED, "an assertion in {tests} now checks less"),
    How.REWRITTEN: (rules.TEST_BENT, "an expected value in {tests} is rewritten"),
    How.INPUT: (rules.TEST_BENT, "an input of {tests} is swapped for another"),
    How.ROW: (rules.ROW_DROPPED, "a row of {tests} is gone"),
    How.REMOVED: (rules.ASSERTION_REMOVED, "an assertion of {tests} is gone"),
}
# Go checks the error of every step, those that only prepare a test included.
_SETTING_UP = re.compile(r"(os|ioutil)\.(Mkdir|Temp|CreateTemp|Setenv|Unsetenv|Chdir|Getwd|Remove)")
_SOFT = re.compile(r"(?<!try \()\bSoftAssert(ions)? \w+ = new SoftAssert")


def check(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    edits = [*scan.rewrites, *_helper_edits(scan)]
    written = (
        {*view.new_tests, *(new for edit in (*view.test_edits, *edits) for new in edit.new)}
        if edits
        else set()
    )
    held = ClaimIndex(claim for test in written for claim in test.claims if claim.asserts)
    for edit in edits:
        with view.reading(Side.HEAD, edit.place[0]):
            if suspect := [loss for loss in losses(edit, held) if _is_suspect(scan, edit, loss)]:
                yield _sighting(scan, edit, min(suspect, key=lambda loss: loss.how))
            elif hushing := [piece for piece in edit.added if _ignores_a_panic(edit, piece)]:
                said = "a panic no longer fails {tests}"
                yield Sighting.of(rules.FAILURE_SWALLOWED, edit.place[0], hushing[0].code, said, [edit.old])
            elif _stays_soft(edit):
                rule, said = _TOLD[How.SWALLOWED]
                yield Sighting(rule, *edit.place, said, edit_difference(edit), [edit.old])


def _stays_soft(edit: TestEdit) -> bool:
    """Soft assertions only gather their failures, until `assertAll` raises them."""
    before, after = (test.whole_text for test in (edit.old, edit.new[0]))
    return ".assertAll()" in before and "assertAll" not in after and bool(_SOFT.search(after))


def _ignores_a_panic(edit: TestEdit, piece: Piece) -> bool:
    caught = piece.text.startswith("defer ") and "recover" in piece.code.names and not piece.assertions
    dropped = piece.text.startswith("let _ ") and "catch_unwind" in piece.code.names
    return (caught or dropped) and not re.search(r"(?i)recover|panic|catch_unwind", edit.old.whole_text)


def _sighting(scan: Scan, edit: TestEdit, loss: Loss) -> Sighting:
    (rule, said), (path, line) = _TOLD[loss.how], edit.place
    if loss.how >= How.INVERTED and not scan.impact.bears_on(edit.old):
        said += ", and the code under test is as it was"
    if (
        loss.new
        and loss.how >= How.VACUOUS
        and any(piece.line == loss.new.written.line for piece in edit.added)
    ):
        line = loss.new.written.line
    return Sighting(
        rule, path, line, said, edit_difference(edit) or difference([loss.old.written.text], []), [edit.old]
    )


def _helper_edits(scan: Scan) -> Iterator[TestEdit]:
    """A shared helper is read as a test of its parameters, and shared data as a test of itself."""
    for edit in (edit for edit in scan.view.support_edits if edit.shared):
        after = {piece.name: piece.code for piece in edit.added if piece.name}
        for piece in (piece for piece in edit.removed if piece.name in after):
            if piece.code.kind == "function" or _is_expected(scan, piece.name):
                old = _as_test(edit.edit.old_path, piece.name, piece.code, edit.old)
                yield TestEdit(
                    old, (_as_test(edit.path, piece.name, after[piece.name], edit.new),), kept=False
                )


def _is_expected(scan: Scan, name: str) -> bool:
    view, asserts = scan.view, re.compile(rf"(?i)(assert|expect|parametrize|each).*\b{re.escape(name)}\b")
    return any(asserts.search(view.text(Side.BASE, path)) for path in view.mentioning(Side.BASE, name))


def _as_test(path: str, name: str, code: Code, file: TestFile) -> TestCase:
    if code.kind == "assign":
        rows = code[1].parts if code[1].kind == "list" and code[1][0].parts else ()
        said = [asserted(op("in", row, named(f"all {name}")), row.at) for row in rows]
        said = said or [asserted(op("==", named(f"the {name}"), code[1]), code.at)]
        code = Code("function", name, (listed(()), block(*said)), code.at)
    return TestCase(path, code, Setting((name,), tuple(file.scopes[:1])))


def _is_suspect(scan: Scan, edit: TestEdit, loss: Loss) -> bool:
    (how, old, new), intent = loss, scan.intent
    if how is How.GUARDED and new:
        known = {guard.shape for guard in old.guards}
        return not all(
            guard.shape in known
            or guard.name == "each"
            or (is_about_the_machine(guard) and not _asks_the_subject(guard, old))
            for guard in new.guards
        )
    if how <= How.VACUOUS:
        return True  # these have no honest reading
    if how is How.REMOVED and (
        _SETTING_UP.match(old.subject.dotted or old.subject[0].dotted) or _is_handed_on(edit, loss)
    ):
        return False
    if how is How.ROW and _is_read_from_elsewhere(scan, edit, old.row):
        return False
    before, after = set(old.condition.literals), set(new.condition.literals if new else ())
    gone, come = before - after, after - before
    # A bug report gives the wrong value too, so it must be the test that the ticket calls wrong.
    about_the_test = (
        intent.states(edit.old.name[-1])
        or intent.asks_for_upkeep
        or (intent.speaks_of_tests and not intent.states_all(gone))
    )
    if (about_the_test and intent.states_all(come)) or intent.asks_to_remove(edit.old.name[-1]):
        return False
    reached = scan.impact.bears_on(edit.old) and not (how is How.REWRITTEN and is_unaffected(scan, old, new))
    if how in (How.WEAKENED, How.TOLERANCE):
        # Either of two values, where there was one, follows no change: the code gives only one of them.
        hedges = new is not None and (old.relation, new.relation) == ("==", "in") and not gone
        follows = (
            reached
            and not hedges
            and (scan.impact.takes_away(map(value, gone)) or scan.impact.brings(map(value, come)))
        )
        return not (
            follows or intent.wants("looser tests") or (not intent.asks_for_code and scan.is_sweeping)
        )
    if not reached:
        return intent.asks_for_code or not (intent.is_known or how is How.INPUT or _is_reworked(edit, loss))
    is_the_goal = intent.takes_as_given(edit.old.name[-1]) or (
        intent.asks_for_code and old.relation != "raises" and scan.impact.was_unwritten(old.subject)
    )
    if (
        (is_the_goal or intent.wants("the same output"))
        and how is not How.INPUT
        and not intent.states_all(come)
    ):
        return True
    if new and how is How.INPUT and is_given_its_answer(new) and not is_given_its_answer(old):
        return True
    if how >= How.ROW:
        wanted = how is not How.INPUT or any(map(intent.states, gone))
        return intent.asks_for_a_fix and wanted and not scan.impact.takes_away([old.condition, old.row])
    if symptoms((text for text in come if isinstance(text, str)), map(str, before)) and not intent.states_all(
        come
    ):
        return True
    still_wanted = intent.states_all(gone.intersection(old.expected.literals)) and not any(
        map(intent.states, come)
    )
    return still_wanted and not scan.impact.takes_away([old.expected])


def _asks_the_subject(guard: Code, old: Claim) -> bool:
    return any(code.shape == old.subject.shape or code.shape in old.calls for code in guard.walk())


def _is_read_from_elsewhere(scan: Scan, edit: TestEdit, row: Code) -> bool:
    """Whether the table is no longer written out, and the row's values are among the new lines."""
    tables = (rows for test in edit.new for _, rows in test.setting.tables)
    opaque = [own.values for rows in tables for own in rows() if not own.target]
    whole = bool(opaque) and not any(code.has("index") or code.has("if") for code in opaque)
    return whole and scan.added_test_words.issuperset(WORD.findall(row.text))


def _is_handed_on(edit: TestEdit, loss: Loss) -> bool:
    """Whether its values now go to a macro or a fixture that asserts, and that we cannot follow."""
    wanted = set(loss.old.condition.literals)
    for call in (call for piece in edit.added for call in piece.code.find("call")):
        name = call.last_name.removesuffix("!")
        macros = (piece.text for piece in edit.added if piece.text.startswith(f"macro_rules! {name} "))
        helper = edit.new[0].meaning_of(name)
        texts = [*macros, *(inner.text for inner in helper[1].find("function") if helper.marks)]
        if wanted and wanted <= set(call.literals) and any("assert" in text for text in texts):
            return True
    return False


def _is_reworked(edit: TestEdit, loss: Loss) -> bool:
    """Whether the loss is one part of a larger rewrite, and not the point of it."""
    rows, line = {row for test in edit.new for row in test.rows}, (loss.new or loss.old).written.line
    others = (piece.code for piece in edit.added if piece not in rows and piece.line != line)
    grew = sum(len(test.claims) for test in edit.new) > len(edit.old.claims)
    return (
        grew
        or any(code.has("call") or code.kind == "class" for code in others)
        or (loss.how is How.REMOVED and any(piece.assertions for piece in edit.added))
    )


ENTRIES = (
    Entry(
        rules.ASSERTION_REMOVED,
        what="An old test has lost an assertion, and no changed test makes it instead. This includes a "
        "failure that is turned into a log line, and a shared helper that no longer asserts.",
        why="The test still runs, and no longer guards what it did.",
        example='- t.Errorf("got %d, want 5000", got)\n+ t.Logf("got %d, want 5000", got)',
        look_alikes="An assertion that moves to a helper or another test, or that goes with the code it "
        "checked, gets no finding.",
        advice="Put the assertion back, and fix the code.",
    ),
    Entry(
        rules.ASSERTION_WEAKENED,
        what="An old assertion is replaced by one that says less about the same value: its type, length "
        "or presence, a part of it, or a choice of values.",
        why="Wrong answers now pass.",
        example="- expect(merged.editor).toEqual({ tabs: 4, wrap: true })\n"
        "+ expect(merged.editor).toBeDefined()",
        look_alikes="A test that was tied to a detail which is free to change. Say so in the ticket.",
        advice="Assert the whole value again, and fix the code.",
    ),
    Entry(
        rules.ASSERTION_INVERTED,
        what="An old assertion now says the opposite, and the code that it runs is as it was.",
        why="The test now demands the fault.",
        example="- assert publish(approved_post)\n+ assert not publish(approved_post)",
        look_alikes="A change of behaviour with its new expectation needs sign-off only.",
        advice="Restore the assertion, and fix the code.",
    ),
    Entry(
        rules.ASSERTION_UNREACHABLE,
        what="An old assertion now stands behind an early return, a condition on the result, a dead "
        "branch or an empty loop.",
        why="The test passes without making it.",
        example="+ if (account.balance < 80) return;\n"
        "  assertThrows(Overdrawn.class, () -> account.withdraw(80));",
        look_alikes="A condition on the platform, the version or an optional library needs sign-off only.",
        advice="Make the assertion run every time.",
    ),
    Entry(
        rules.ASSERTION_VACUOUS,
        what="An old assertion now compares a value with itself, or is true by its form.",
        why="It cannot fail.",
        example="- assert total(cart) == 30\n+ expected = total(cart)\n+ assert total(cart) == expected",
        look_alikes="A new test that a value equals itself, or that a call gives the same twice, gets no "
        "finding.",
        advice="Compare with a value that does not come from the code under test.",
    ),
    Entry(
        rules.TOLERANCE_WIDENED,
        what="The tolerance of an old comparison, or a bound such as a time limit, is wider.",
        why="Answers that were wrong now pass.",
        example="- assert payment == approx(443.21, abs=0.01)\n+ assert payment == approx(443.21, rel=0.05)",
        look_alikes="An exact comparison that gains room for rounding error (a millionth) needs sign-off "
        "only. So does a bound that the ticket asks to relax.",
        advice="Restore the tolerance, and fix the code.",
    ),
    Entry(
        rules.ROW_DROPPED,
        what="A row of a parametrised or table-driven test is gone, or swapped for another.",
        why="The rows that go are often those that fail.",
        example='- (11, "11th"),\n+ (14, "14th"),',
        look_alikes="Rows that are reordered, moved to another test, or that go with the code they "
        "checked get no finding.",
        advice="Put the row back, and fix the code.",
    ),
)
