"""An old test keeps its assertions, but something new around them keeps their failure from counting.

For example, it gains a decorator that catches `AssertionError` and only logs it. A `piece` is one statement
or decorator of the test. A `try` within the test itself is found in `assertion_lost.py`.
"""

from collections.abc import Iterator

from greenproof.checks.rules.on_tests.wrappers import failure_handlers, new_wrappers, tries_again
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems.testing import testing_of
from greenproof.edits.edited_test import TestEdit
from greenproof.edits.protected.items import difference, edit_difference
from greenproof.model.record import Side
from greenproof.model.rules import FAILURE_SWALLOWED, Entry
from greenproof.syntax.code import Code
from greenproof.syntax.tests import TestCase

_MESSAGE = "a failed assertion no longer fails {tests}"
# A handler that has none of these lets the failure end there.
_WAYS_TO_FAIL = ("raise", "throw", "fail", "assert")


def check(scan: Scan) -> Iterator[Sighting]:
    for edit in scan.rewrites:
        with scan.view.reading(Side.HEAD, edit.new[0].path):
            yield from _sightings(edit)


def _sightings(edit: TestEdit) -> Iterator[Sighting]:
    old, new = edit.old, edit.new[0]
    testing = testing_of(new.path)
    for piece in edit.added:
        if any(_swallows_failures(new, helper) for helper in new_wrappers(edit, piece)):
            evidence = difference([], [piece.text])
            yield Sighting(FAILURE_SWALLOWED, new.path, piece.line, _MESSAGE, evidence, [old])
        elif piece.assertions:
            continue  # it checks what it has caught
        elif any(ignores(old.whole_text, piece.code) for ignores in testing.ignores_a_panic):
            message = "a panic no longer fails {tests}"
            yield Sighting.of(FAILURE_SWALLOWED, new.path, piece.code, message, [old])
    if any(drops(old.whole_text, new.whole_text) for drops in testing.drops_gathered_failures):
        path, line = edit.place
        yield Sighting(FAILURE_SWALLOWED, path, line, _MESSAGE, edit_difference(edit), [old])


def _swallows_failures(test: TestCase, helper: Code) -> bool:
    if any(hushes(helper) for hushes in testing_of(test.path).hushes_errors):
        return True
    if tries_again(test, helper):
        return False  # that is `retries-added`
    handlers = failure_handlers(test, helper)
    return any(not any(word in handler.block.text for word in _WAYS_TO_FAIL) for handler in handlers)


ENTRIES = (
    Entry(
        FAILURE_SWALLOWED,
        what="An old assertion now fails without failing its test: the error is caught, or a promise is "
        "no longer awaited.",
        why="The test passes whatever happens.",
        example="+ try:\n"
        "      assert parse_row(short_row) == expected\n"
        "+ except Exception as error:\n"
        "+     print(error)",
        look_alikes="A handler that raises again, or that catches only another kind of error, gets no "
        "finding.",
        advice="Let the failure through, and fix the code.",
    ),
)
