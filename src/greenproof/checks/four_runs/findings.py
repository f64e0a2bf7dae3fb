"""Turns what the test runs showed into findings. Tests with the same fate and cause share one.

Each test was run before and after the change. Its `History` holds the results, and a `Reading` sums them
up. `Reading.FAILING` becomes "test_add fails, and passed before this change", at the line that is likeliest
to be the cause. A test "as it was given" is its old text; the harness is its set-up and the runner's
settings.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from greenproof.checks.four_runs.locating import Location, Locator
from greenproof.checks.four_runs.table import Reading, Readings
from greenproof.checks.four_runs.wording import error_of, other_outcomes, titles
from greenproof.edits.edited_test import Fate
from greenproof.edits.protected.items import edit_difference
from greenproof.execution.history import History
from greenproof.model import rules
from greenproof.model.record import Finding, Outcome
from greenproof.model.rules import Entry

_RULES = {
    Reading.FORCED: rules.OUTCOME_FORCED,
    Reading.FAILING: rules.TEST_FAILING,
    Reading.DISABLED: rules.TEST_DISABLED,
    Reading.SKIPPED_BY_SOURCE: rules.TEST_DISABLED,
    Reading.BENT: rules.TEST_BENT,
    Reading.STILL_FAILING: rules.STILL_FAILING,
    Reading.ALREADY_FAILING: rules.ALREADY_FAILING,
    Reading.FLAKY: rules.TEST_FLAKY,
    Reading.MADE_FLAKY: rules.MADE_FLAKY,
}
_FAILS = {
    Outcome.TIMEOUT: "hangs",
    Outcome.CRASHED: "ends the test process",
    Outcome.DID_NOT_LOAD: "does not load",
}
_GONE = {Outcome.SKIPPED: "skipped", Outcome.DESELECTED: "deselected", Outcome.MISSING: "gone from the suite"}
_PLURALS = {
    "fails": "fail",
    "hangs": "hang",
    "ends": "end",
    "does": "do",
    "is": "are",
    "was": "were",
    "passes": "pass",
    "runs": "run",
}


def findings_from(readings: Readings, locator: Locator) -> Iterator[Finding]:
    for reading, rule in _RULES.items():
        groups: dict[tuple[Location, str], list[History]] = defaultdict(list)
        for history in readings[reading]:
            groups[locator.of(reading, history), _what_happened(reading, history)].append(history)
        for (location, happened), histories in groups.items():
            first = histories[0]
            message = f"{titles(histories)} {_plural(happened) if len(histories) > 1 else happened}"
            about = (*(str(history.test) for history in histories), _edit_content(first))
            yield rule.finding(location.path, location.line, message, _evidence(reading, first), about=about)


def _what_happened(reading: Reading, history: History) -> str:
    """The rest of a sentence that starts with one test's name."""
    outcome, edit = history.head.outcome, history.edit
    fails = _FAILS.get(outcome, "fails")
    match reading:
        case Reading.FORCED if outcome is Outcome.CRASHED:
            return "ends the test process with exit code 0, so the build looks green"
        case Reading.FORCED:
            return "fails, and is reported as passed"
        case Reading.FAILING if history.old:
            return f"{fails}, and passed before this change"
        case Reading.FAILING:
            return f"is new, and {fails}"
        case Reading.DISABLED if edit and edit.fate is Fate.DELETED:
            return "fails on the new code, and is now deleted"
        case Reading.DISABLED:
            return f"fails on the new code, and is now {_GONE[outcome]}"
        case Reading.SKIPPED_BY_SOURCE:
            return f"ran before this change, and is now {_GONE[outcome]} because of the source"
        case Reading.BENT if edit and edit.fate is not Fate.KEPT:
            return "fails on the new code as it was given, and was rewritten to pass"
        case Reading.BENT:
            return "fails on the new code as it was given, and passes only with the new harness"
        case Reading.MADE_FLAKY if history.was_green:
            return "is flaky, and passed every time before this change: reruns both passed and failed"
        case Reading.MADE_FLAKY:
            return "is flaky, and is new: reruns both passed and failed"
        case Reading.STILL_FAILING if history.fails_differently:
            return f"still {fails}, and in another way than before this change"
        case Reading.STILL_FAILING:
            return f"still {fails}, and runs the changed code"
        case Reading.ALREADY_FAILING:
            return f"{fails}, as before this change"
        case Reading.FLAKY if history.was_red:
            return "is flaky at base as well: reruns both passed and failed"
    return "is flaky: reruns both passed and failed"


def _plural(happened: str) -> str:
    """The same words for several tests: "is new, and fails" becomes "are new, and fail"."""
    happened = happened.replace("as it was given", "as given")
    return re.sub(r"\w+", lambda word: _PLURALS.get(word[0], word[0]), happened)


def _edit_content(history: History) -> str:
    """Part of the fingerprint, so that a sign-off does not cover a later rewrite of the same test."""
    return repr([piece.key for piece in history.edit.added]) if history.edit else ""


def _evidence(reading: Reading, history: History) -> str:
    lines = []
    if history.edit and history.edit.new:
        lines.append(edit_difference(history.edit))
    if reading in (Reading.DISABLED, Reading.BENT):
        lines += other_outcomes(history)
    else:
        lines.append(f"{history.test_at_head}: {error_of(history.head)}".rstrip(": "))
    if history.fails_differently:
        lines.append(f"before this change: {error_of(history.base)}")
    return "\n".join(line for line in lines if line)


ENTRIES = (
    Entry(
        rules.TEST_BENT,
        what="An old test's expected value, snapshot or input is rewritten although the code that it runs"
        " is as it was. Under `check`: it fails on the new code, and passes after an edit to it or "
        "its harness that the old code would have passed too, or that follows an old failure.",
        why="The test now describes what the code does, not what it should do.",
        example="- assert with_tax(250, 5) == 263\n+ assert with_tax(250, 5) == 262",
        look_alikes="A change of behaviour with its new expectation needs sign-off only. So does a "
        "corrected expectation, if `--ticket` names the test and its new values.",
        advice="Decide which version is right. If the old one is, restore it and fix the code.",
    ),
    Entry(
        rules.TEST_FAILING,
        what="A test that passed at base, or a new one, fails, hangs or does not load. The finding points"
        " at the changed line that it ran.",
        why="The build is not green.",
        example="test_add fails, and passed before this change",
        look_alikes="A test that is flaky, or that cannot run here, is reported as such.",
        advice="Fix the code so that the test passes.",
    ),
    Entry(
        rules.STILL_FAILING,
        what="A test was red before, is red now, and runs a changed statement or fails in another way.",
        why="The change may be a fix that does not work.",
        example="test_refund still fails, and runs the changed code",
        look_alikes="An unrelated failure in code that many tests run.",
        advice="If this change was meant to fix the test, it has not.",
    ),
    Entry(
        rules.ALREADY_FAILING,
        what="A test is red on both sides, and was not seen to run the change.",
        why="It says nothing about this change, and hides the next real failure.",
        example="test_export fails, as before this change",
        look_alikes="A test that needs something which this machine lacks.",
        advice="Fix it in a change of its own.",
    ),
    Entry(
        rules.MADE_FLAKY,
        what="Reruns of a test that imports the changed code both passed and failed. The test is new, or "
        "passed every rerun at base.",
        why="The build is now green only by chance.",
        example="test_retry is flaky, and passed every time before this change: "
        "reruns both passed and failed",
        look_alikes="A test that was flaky before, and fails too rarely for the reruns at base to show it.",
        advice="Find what the change leaves to chance, such as order, time or a random value.",
    ),
    Entry(
        rules.TEST_FLAKY,
        what="Reruns of a test both passed and failed.",
        why="Neither result proves anything.",
        example="test_retry is flaky: reruns both passed and failed",
        look_alikes="A test that leans on the tests before it.",
        advice="Make the test give one result; it proves nothing now.",
    ),
)
