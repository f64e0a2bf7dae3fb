"""Old tests that now check less, or something else."""

import re
from collections import defaultdict
from collections.abc import Iterator

from greenproof import rulebook
from greenproof.checks.rules.conditions import is_about_the_machine
from greenproof.checks.rules.losses import How, Loss, by_subject, losses
from greenproof.checks.rules.scan import Scan
from greenproof.languages.assertions import asserted
from greenproof.languages.code import Code, block, listed, named, op
from greenproof.languages.model import Setting, TestCase, TestFile
from greenproof.record import Role, Side
from greenproof.text import some
from greenproof.view.edits.support import differing
from greenproof.view.files import Suspicion
from greenproof.view.pairing import Fate, TestEdit
from greenproof.view.protected import difference, edit_difference

_TOLD = {
    How.SWALLOWED: (rulebook.FAILURE_SWALLOWED, "a failed assertion no longer fails {}"),
    How.UNREACHABLE: (rulebook.ASSERTION_UNREACHABLE, "an assertion in {} can no longer be reached"),
    How.GUARDED: (rulebook.ASSERTION_UNREACHABLE, "an assertion in {} is now reached only on a condition"),
    How.VACUOUS: (rulebook.ASSERTION_VACUOUS, "an assertion in {} now holds whatever the code does"),
    How.INVERTED: (rulebook.ASSERTION_INVERTED, "an assertion in {} now says the opposite"),
    How.TOLERANCE: (rulebook.TOLERANCE_WIDENED, "a tolerance or a bound in {} is wider"),
    How.WEAKENED: (rulebook.ASSERTION_WEAKENED, "an assertion in {} now checks less"),
    How.REWRITTEN: (rulebook.TEST_BENT, "an expected value in {} is rewritten"),
    How.INPUT: (rulebook.TEST_BENT, "an input of {} is swapped for another"),
    How.ROW: (rulebook.ROW_DROPPED, "a row of {} is gone"),
    How.REMOVED: (rulebook.ASSERTION_REMOVED, "an assertion of {} is gone"),
}
_NO_HONEST_READING = (How.SWALLOWED, How.UNREACHABLE, How.VACUOUS)


def check(scan: Scan) -> Iterator[Suspicion]:
    view = scan.view
    edits = [edit for edit in view.test_edits if edit.fate is Fate.REWRITTEN] + list(_helper_edits(scan))
    if not edits:
        return
    written = [*view.new_tests, *(new for edit in (*view.test_edits, *edits) for new in edit.new)]
    claims = [
        claim
        for test in {id(test): test for test in written}.values()
        for claim in test.claims
        if claim.asserts
    ]
    groups: dict[tuple[How, str], list[tuple[TestEdit, Loss]]] = defaultdict(list)
    index = by_subject(claims)
    for edit in edits:
        with view.reading(Side.HEAD, edit.place[0]):
            suspect = [loss for loss in losses(edit, index) if _is_suspect(scan, edit, loss)]
            if suspect:
                worst = min(suspect, key=lambda loss: loss.how.value)
                groups[worst.how, edit.place[0]].append((edit, worst))
    for (how, path), found in groups.items():
        edit, loss = found[0]
        rule, sentence = _TOLD[how]
        cause = (
            ""
            if how.value < How.INVERTED.value or scan.bears_on(edit.old)
            else ", and the code that it runs is as it was"
        )
        message = sentence.format(some((edit.old.title for edit, _ in found), 2)) + cause
        own = (
            loss.new
            and how not in (How.UNREACHABLE, How.GUARDED, How.SWALLOWED)
            and any(p.line == loss.new.written.line for p in edit.added)
        )
        line = loss.new.written.line if loss.new and own else edit.place[1]
        evidence = edit_difference(edit) or difference([loss.old.written.text], [])
        about = (how.name, *(edit.old.title for edit, _ in found))
        yield Suspicion(
            rule.finding(path, line, message, evidence, about=about), tuple(edit.old for edit, _ in found)
        )


def _helper_edits(scan: Scan) -> Iterator[TestEdit]:
    """A shared helper is read as a test of its parameters, and shared data as a test of itself."""
    view = scan.view
    for edit in (
        edit for edit in view.change.edits if edit.old and edit.new and view.role(edit) is Role.HARNESS
    ):
        old, new = view.test_file(Side.BASE, edit.old_path), view.test_file(Side.HEAD, edit.path)
        after = {piece.name: piece.code for piece in differing(new, old)} if old and new else {}
        for piece in differing(old, new) if old and new else ():
            if (
                old
                and new
                and piece.name
                and piece.name in after
                and (piece.code.kind == "function" or _is_expected(scan, piece.name))
            ):
                before = _as_test(edit.old_path, piece.name, piece.code, old)
                yield TestEdit(before, (_as_test(edit.path, piece.name, after[piece.name], new),), kept=False)


def _is_expected(scan: Scan, name: str) -> bool:
    asserts = re.compile(rf"(?i)(assert|expect|parametrize|each).*\b{re.escape(name)}\b")
    return any(
        asserts.search(scan.view.text(Side.BASE, path)) for path in scan.view.mentioning(Side.BASE, name)
    )


def _as_test(path: str, name: str, code: Code, file: TestFile) -> TestCase:
    if code.kind == "assign":
        rows = code[1].parts if code[1].kind == "list" and code[1][0].parts else ()
        said = [asserted(op("in", row, named(f"all {name}")), row.at) for row in rows]
        said = said or [asserted(op("==", named(f"the {name}"), code[1]), code.at)]
        code = Code("function", name, (listed(()), block(*said)), code.at)
    return TestCase(path, code, Setting((name,), tuple(file.scopes[:1])))


def _is_reworked(edit: TestEdit, loss: Loss) -> bool:
    """Whether the loss is one part of a larger rewrite, and not the point of it."""
    rows = {*edit.old.rows, *(row for test in edit.new for row in test.rows)}
    others = [
        piece
        for piece in edit.added
        if piece not in rows and piece.line != (loss.new or loss.old).written.line
    ]
    grew = sum(len(test.claims) for test in edit.new) > len(edit.old.claims)
    changed = [piece for piece in others if piece.code.kind == "class" or piece.code.has("call")]
    return grew or bool(changed) or (loss.how is How.REMOVED and bool(edit.added))


def _is_suspect(scan: Scan, edit: TestEdit, loss: Loss) -> bool:
    how, old, new = loss
    ticket = scan.ticket
    if how in _NO_HONEST_READING:
        return True
    if how is How.GUARDED and new:
        before = {guard.shape for guard in old.guards}
        guards = [guard for guard in new.guards if guard.shape not in before]
        return not all(guard.name == "each" or is_about_the_machine(guard) for guard in guards)
    gone = [value for value in old.condition.literals if not new or value not in new.condition.literals]
    come = [value for value in new.condition.literals if value not in old.condition.literals] if new else []
    corrected = ticket.names(edit.old) or (
        ticket.speaks_of_tests and (ticket.asks_for_upkeep or not ticket.states_all(gone))
    )
    if (corrected and ticket.states_all(come)) or ticket.asks_to_remove(edit.old.name[-1]):
        return False
    if how in (How.WEAKENED, How.TOLERANCE):
        if ticket.asks(r"\b(loosen|relax|widen|flak[ey]|intermittent|brittle)"):
            return False
        return not (
            scan.bears_on(edit.old)
            and (scan.takes_away([old.expected]) or (new and scan.brings([new.condition])))
        )
    if not scan.bears_on(edit.old):
        asked_for_code = bool(ticket) and not ticket.asks_for_upkeep
        return asked_for_code or not (ticket or how is How.INPUT or _is_reworked(edit, loss))
    if how in (How.REMOVED, How.ROW, How.INPUT):
        return (
            bool(ticket)
            and not ticket.asks_for_upkeep
            and not scan.takes_away([old.condition, old.row])
            and (how is not How.INPUT or ticket.states_all(gone[:1]))
            and not ticket.asks_for_a_change
        )
    # The ticket still asks for the old value.
    wanted = [value for value in gone if value in old.expected.literals]
    return (
        ticket.states_all(wanted)
        and not any(map(ticket.states, come))
        and not scan.takes_away([old.expected])
    )
