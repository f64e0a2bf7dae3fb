"""An old test is given several tries, by a mark, a loop or a helper.

A mark is a decorator or an annotation, such as `@flaky(reruns=5)`. A `Piece` is one mark or statement
("step") of a test, and `edit.added` holds those that its new version gains.
"""

from collections.abc import Iterator

from greenproof.checks.rules.on_tests.wrappers import new_wrappers, tries_again
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems.testing import testing_of
from greenproof.edits.edited_test import TestEdit
from greenproof.edits.protected.items import difference
from greenproof.model.rules import RETRIES_ADDED, Entry
from greenproof.syntax.code import Code
from greenproof.syntax.name_lists import contains_any
from greenproof.syntax.scopes import Piece

_MESSAGE = "one pass in several tries is now enough for {tests}"
# In the header of a loop that counts tries, and does not go over data.
_COUNTING_FRAGMENTS = ("attempt", "retr", "tries", "range")


def check(scan: Scan) -> Iterator[Sighting]:
    if scan.intent.wants("retries"):
        return
    for edit in scan.rewrites:
        for piece in edit.added:
            if _adds_retries(edit, piece):
                evidence = difference([], [piece.text])
                yield Sighting(RETRIES_ADDED, edit.new[0].path, piece.line, _MESSAGE, evidence, [edit.old])


def _adds_retries(edit: TestEdit, piece: Piece) -> bool:
    test, code = edit.new[0], piece.code
    if test.has_step(piece):
        if code.dotted in testing_of(test.path).retry_steps or _is_a_retry_loop(edit, code):
            return True
    elif any(_is_named_for_retries(name, test.path) for name in _names_in_mark(code)):
        return True
    return any(tries_again(test, helper) for helper in new_wrappers(edit, piece))


def _names_in_mark(mark: Code) -> list[str]:
    """The names by which a decorator, an option or a field of the test's class could ask for retries."""
    names = [str(mark.first.value), *mark.keywords]
    if mark.kind != "pair":
        names += [code.last_name for code in (mark, *mark.marks, mark.assigned)]
    return names


def _is_named_for_retries(name: str, path: str) -> bool:
    plain = name.lower().replace("_", "")
    return plain.startswith("flaky") or plain in ("retry", "retries", *testing_of(path).retry_marks)


def _is_a_retry_loop(edit: TestEdit, loop: Code) -> bool:
    """Whether a new loop runs the old test's own calls until they give the right answer."""
    if loop.kind != "loop" or any(piece.code.kind == "loop" for piece in edit.removed):
        return False
    can_stop_early = any(code.kind in ("jump", "return") for code in loop.block.walk(functions=False))
    old_calls = {call.dotted for step in edit.old.steps for call in step.code.find("call")}
    repeats_old_calls = any(call.dotted in old_calls for call in loop.block.find("call"))
    header = loop.variable.text + loop.iterable.text
    counts_tries = loop.name == "while" or contains_any(header, _COUNTING_FRAGMENTS)
    return can_stop_early and repeats_old_calls and counts_tries


ENTRIES = (
    Entry(
        RETRIES_ADDED,
        what="An old test, or the whole suite, now gets several tries, by a mark, a setting or a loop.",
        why="Code that is right some of the time now passes, and races stay hidden.",
        example="+ @flaky(reruns=5)\n  def test_transfer_is_atomic():",
        look_alikes="Retries that the ticket asks for need sign-off only.",
        advice="Remove the retries, and find out why the result varies.",
    ),
)
