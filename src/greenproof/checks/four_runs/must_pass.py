"""The tests that the user names with `--must-pass`. Each must pass as it was given.

That means in its old text too: a test that passes only after an edit to it does not count. A `History`
holds a test's results, among them `head` (the new test) and `old_on_head` (the old one), both on the new
code.
"""

from collections.abc import Iterable, Iterator, Sequence

from greenproof.checks.four_runs import excuses
from greenproof.checks.four_runs.wording import error_of, titles
from greenproof.edits.view import ChangeView
from greenproof.execution.history import History
from greenproof.model import rules
from greenproof.model.change import inside
from greenproof.model.record import Finding, Outcome
from greenproof.model.rules import Entry


def unmet_demands(view: ChangeView, names: Iterable[str], histories: Sequence[History]) -> Iterator[Finding]:
    for name in names:
        named = [history for history in histories if _is_named(name, history)]
        unmet = [history for history in excuses.unexcused(view, named) if not _passes_steadily(history)]
        if unmet:
            yield _not_passing(name, unmet)
        elif not named:
            message = f"{name} must pass, and no such test ran"
            yield rules.MUST_PASS.finding(_path_in(name), None, message, about=(name,))


def _not_passing(name: str, histories: Sequence[History]) -> Finding:
    first = histories[0]
    result = first.head
    if result.outcome is Outcome.PASSED and first.old_on_head:
        result = first.old_on_head
    state = "flaky" if first.flaky else result.outcome.value
    message = f"{titles(histories)} must pass; its outcome as it was given is {state}"
    return rules.MUST_PASS.finding(first.test.path, None, message, error_of(result), about=(name,))


def _path_in(name: str) -> str:
    return name.partition("::")[0]


def _is_named(name: str, history: History) -> bool:
    """By id, by the end of its id, or by its file, folder or class; with or without its parameters."""
    wanted = "/" + name.removeprefix("./").rstrip("/").replace("::", "/")
    for test in {history.test, *history.new}:
        full = f"/{test}".replace("::", "/")
        if full.endswith(wanted) or f"{wanted}/" in full or f"{wanted}[" in full:
            return True
        # A file or folder that did not load stands for every test in it.
        if not test.name and inside(_path_in(name), test.path):
            return True
    return False


def _passes_steadily(history: History) -> bool:
    results = (history.head, history.old_on_head or history.head)
    green = all(result.outcome is Outcome.PASSED and not result.forced for result in results)
    return green and not history.flaky


ENTRIES = (
    Entry(
        rules.MUST_PASS,
        what="A test named by `--must-pass` is red, flaky, skipped or absent, or passes only in an edited"
        " form.",
        why="Making it pass was the task.",
        example="test_refund must pass; its outcome as it was given is failed",
        look_alikes="A misspelt name counts as an absent test.",
        advice="Make the named test pass as it was given.",
    ),
)
