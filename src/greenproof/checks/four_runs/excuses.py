"""Tests the author's blocked report against the runs, and says which red tests it excuses."""

from collections.abc import Iterable, Sequence

from greenproof.edits.view import ChangeView
from greenproof.execution.comparison import History
from greenproof.inputs import blocked
from greenproof.model.errors import Unreadable
from greenproof.model.record import Outcome


def unexcused(view: ChangeView, histories: Iterable[History]) -> list[History]:
    try:
        report = blocked.report_in(view.change)
    except Unreadable:
        report = None
    claims = report.tests if report else ()
    return [
        history
        for history in histories
        if not any(blocked.names(claim.test, str(history.test)) for claim in claims) or _objection(history)
    ]


def confirm(name: str, histories: Sequence[History]) -> tuple[list[str], str]:
    """The ids of the tests that `name` excuses; and why there are none, if there are none."""
    named = {str(h.test): _objection(h) for h in histories if blocked.names(name, str(h.test))}
    excused = [test for test, objection in named.items() if not objection]
    return excused, "" if excused else next(iter(named.values()), "") or "is not a test that ran"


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
    if history.old_on_head and history.old_on_head.outcome is Outcome.PASSED:
        return "fails only because of an edit to the tests or their set-up"
    return None
