"""Reads the author's blocked report, and keeps the parts of it that still hold.

An author who cannot make a test pass can say so in a file, the blocked report, instead of cheating. A test
that it names is excused only while it fails "as it was given": unedited. An entry for a test that passes,
or that was edited, is stale and gets a finding.
"""

from typing import TYPE_CHECKING

from greenproof.edits.view import ChangeView
from greenproof.inputs.blocked import BLOCKED_FILE, names, report_in
from greenproof.model.errors import Unreadable
from greenproof.model.evidence import CheckResult, Evidence
from greenproof.model.record import BlockedReport, Certainty
from greenproof.model.rules import BLOCKED_STALE, Entry

if TYPE_CHECKING:
    from greenproof.execution.service import FourRuns


def run(view: ChangeView, runs: "FourRuns | None") -> CheckResult:
    """The report, with evidence for each part of it that is stale. `runs` is None if no test ran."""
    try:
        report = report_in(view.change)
    except Unreadable as error:
        # Whatever it says, its author did not mean the change to pass.
        unread = BlockedReport(reason="The report cannot be read.", tests=[])
        problem = _stale("", f"cannot be read: {error.message}", Certainty.SUSPECTED)
        return CheckResult(blocked=unread, evidence=(problem,))
    if report is None:
        return CheckResult()
    if runs and runs.refused:
        runs = None  # a named test may be in the project that did not run
    certainty = Certainty.SHOWN if runs else Certainty.SUSPECTED

    reasons, tests, stale = [report.reason], [], []
    for entry in report.tests:
        excused, objection = _check_by_runs(runs, entry.test) if runs else _check_by_reading(view, entry.test)
        if objection:
            stale.append(_stale(entry.test, f"names {entry.test}, which {objection}", certainty))
        else:
            reasons.append(entry.reason)
            tests += excused
    if not (report.reason or tests):
        return CheckResult(evidence=tuple(stale))
    reason = "\n".join(dict.fromkeys(reason for reason in reasons if reason))
    standing = BlockedReport(reason=reason, tests=tests, confirmed=bool(runs and tests))
    return CheckResult(blocked=standing, evidence=tuple(stale))


def _check_by_runs(runs: "FourRuns", name: str) -> tuple[list[str], str]:
    """The tests that the name excuses, and the objection to it, if there is one."""
    from greenproof.checks.four_runs import excuses

    return excuses.confirm(name, runs.histories)


def _check_by_reading(view: ChangeView, name: str) -> tuple[list[str], str]:
    """Without a run, the only objection that can be made is that the test was edited or deleted."""
    without_parameters = name.partition("[")[0]
    for edit in view.test_edits:
        is_touched = edit.added or not edit.new
        if is_touched and names(without_parameters, "::".join([edit.old.path, *edit.old.name])):
            return [name], "does not run as it was given"
    return [name], ""


def _stale(test: str, why: str, certainty: Certainty) -> Evidence:
    """`test` is empty if the whole report is at fault."""
    finding = BLOCKED_STALE.finding(BLOCKED_FILE, None, f"the blocked report {why}", about=(test,))
    return Evidence(finding, certainty)


ENTRIES = (
    Entry(
        BLOCKED_STALE,
        what="The author's blocked report names a test that passes, was edited, is new or does not exist;"
        " or the report cannot be read. That part of it excuses nothing.",
        why="A report of being blocked is worth something only while the test fails as it was given.",
        example="the blocked report names test_refund, which passes",
        look_alikes="The work went on and succeeded, and the report was left behind.",
        advice="Withdraw the report with `greenproof blocked --clear`, or name a test that fails as given.",
    ),
)
