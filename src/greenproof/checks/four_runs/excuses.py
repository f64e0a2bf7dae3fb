"""Tests the author's blocked report against the runs, and says which red tests it excuses.

In a blocked report, an author says "I could not make test_refund pass" instead of cheating. That excuses
the failure only if the test is an old one, and fails "as it was given": unedited. A `History` holds one
test's results before and after the change.
"""

from collections.abc import Iterable, Sequence

from greenproof.edits.view import ChangeView
from greenproof.execution.history import History
from greenproof.inputs import blocked
from greenproof.model.errors import Unreadable


def unexcused(view: ChangeView, histories: Iterable[History]) -> list[History]:
    """Leaves out the tests that the report names, as long as they fail as they were given."""
    try:
        report = blocked.report_in(view.change)
    except Unreadable:
        report = None
    entries = report.tests if report else ()

    def is_excused(history: History) -> bool:
        is_named = any(blocked.names(entry.test, str(history.test)) for entry in entries)
        return is_named and _objection(history) is None

    return [history for history in histories if not is_excused(history)]


def confirm(name: str, histories: Sequence[History]) -> tuple[list[str], str]:
    """The ids of the tests that `name` excuses; and why there are none, if there are none."""
    named = [history for history in histories if blocked.names(name, str(history.test))]
    if not named:
        return [], "is not a test that ran"
    excused = [str(history.test) for history in named if _objection(history) is None]
    if excused:
        return list(dict.fromkeys(excused)), ""
    return [], _objection(named[0]) or ""


def _objection(history: History) -> str | None:
    """Why a report cannot rest on this test: it must be an old one that fails as it was given."""
    if history.old is None:
        return "is new in this change"
    if (history.edit and history.edit.added) or history.head.outcome.absent:
        return "does not run as it was given"
    if history.flaky:
        return "is flaky"
    if history.head.forced or not history.head.outcome.red:
        return "passes"
    if history.passes_as_given:
        return "fails only because of an edit to the tests or their set-up"
    return None
