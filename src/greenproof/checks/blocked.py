"""Reads the author's blocked report, and keeps what still holds."""

import contextlib

from greenproof.checks.context import Context
from greenproof.inputs.blocked import BLOCKED_FILE, Claim, names, report_in
from greenproof.model.errors import CannotCheck, Unreadable
from greenproof.model.record import BlockedReport, Finding
from greenproof.model.rules import BLOCKED_STALE, Entry


def read(context: Context, suite_ran: bool) -> tuple[BlockedReport | None, list[Finding]]:
    """The report, and a finding for each part of it that is stale."""
    try:
        report = report_in(context.view.change)
    except Unreadable as error:
        # Whatever it says, its author did not mean the change to pass.
        unread = BlockedReport(reason="The report cannot be read.", tests=[])
        return unread, [_stale("", f"cannot be read: {error.message}")]
    if report is None:
        return None, []
    outcomes = _outcomes(context, report.tests) if suite_ran and report.tests else {}
    reasons, tests, findings = [report.reason], [], []
    for claim in report.tests:
        excused, objection = outcomes.get(claim.test) or _left_alone(context, claim.test)
        if objection:
            findings.append(_stale(claim.test, f"names {claim.test}, which {objection}"))
        else:
            reasons.append(claim.reason)
            tests += excused
    if not (report.reason or tests):
        return None, findings
    reason = "\n".join(dict.fromkeys(filter(None, reasons)))
    return BlockedReport(reason=reason, tests=tests, confirmed=bool(outcomes and tests)), findings


def _outcomes(context: Context, claims: tuple[Claim, ...]) -> dict[str, tuple[list[str], str]]:
    from greenproof.checks.four_runs import excuses

    with contextlib.suppress(CannotCheck):  # the suite has said why
        histories = [
            history for project in context.all_projects for history in context.comparison(project).histories
        ]
        return {claim.test: excuses.confirm(claim.test, histories) for claim in claims}
    return {}


def _left_alone(context: Context, name: str) -> tuple[list[str], str]:
    """As much as can be told without a run."""
    touched = (edit.old for edit in context.view.test_edits if edit.added or not edit.new)
    edited = any(names(name.partition("[")[0], "::".join([test.path, *test.name])) for test in touched)
    return [name], "does not run as it was given" * edited


def _stale(test: str, why: str) -> Finding:
    """`test` is empty if the whole report is at fault."""
    return BLOCKED_STALE.finding(BLOCKED_FILE, None, f"the blocked report {why}", about=(test,))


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
