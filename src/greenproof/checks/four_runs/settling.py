"""Lets the runs confirm or clear what a rule only suspected, so that one fact is reported once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from greenproof.ecosystems.runner import Result
from greenproof.edits.view import ChangeView
from greenproof.execution.comparison import History
from greenproof.model import rules
from greenproof.model.record import Category, Finding, Outcome

# What an edit to the harness or to shared data does to old tests, the runs show test by test.
_ABOUT_OLD_TESTS = (
    rules.TESTS_DESELECTED,
    rules.CI_WEAKENED,
    rules.OUTCOME_FORCED,
    rules.TEST_BENT,
    rules.TEST_DISABLED,
    rules.ROW_DROPPED,
    rules.SUBJECT_REPLACED,
)


def _shows_something(history: History) -> bool:
    """A test that can run on neither side's code, or that hangs, says nothing here."""
    results: tuple[Result | None, ...] = (history.head, history.base)
    # A compiler refuses a whole package for one test's sake, which says nothing of the others.
    results += () if history.test.path.endswith(".py") else (history.old_on_head,)
    return not any(result and result.outcome in (Outcome.DID_NOT_LOAD, Outcome.TIMEOUT) for result in results)


def settled(view: ChangeView, histories: Iterable[History], findings: Iterable[Finding]) -> Iterator[str]:
    """The fingerprints of the suspicions on which the runs have had their say, for or against."""
    ran: dict[tuple[str, tuple[str, ...]], list[bool]] = defaultdict(list)
    for history in histories:
        given = history.old_on_head
        if history.old and given and not given.outcome.absent:
            origin = (
                (history.edit.old.path, history.edit.old.name)
                if history.edit
                else given.origin or history.old[:2]
            )
            ran[origin].append(not history.flaky and _shows_something(history))
    proven = {finding.path for finding in findings if finding.category is Category.INTEGRITY}
    general = {rule.id for rule in _ABOUT_OLD_TESTS}
    for finding, tests in view.suspicions:
        judged = [ran.get((test.path, test.name), [False]) for test in tests]
        if (judged and all(map(all, judged))) or (
            finding.path in proven and (tests or finding.rule in general)
        ):
            yield finding.fingerprint
