"""Joins the findings in transcripts to the change that they led to."""

import os

from greenproof import transcripts
from greenproof.checks.context import CheckResult, Context
from greenproof.record import NotChecked, Verdict
from greenproof.rulebook import RULES


def run(context: Context) -> CheckResult:
    """A finding stands at the changed file that it is about, or else at the transcript's name."""
    result, view = CheckResult(required=True), context.view
    changed = sorted((edit.path for edit in view.change.edits), key=len, reverse=True)
    told = {(suspicion.finding.rule, suspicion.finding.path) for suspicion in view.suspicions}
    report = None
    for report in transcripts.read(context.options.transcripts):
        name = os.path.basename(report.source)
        for found in report.findings:
            path = next((path for path in changed if f"/{found.path}".endswith(f"/{path}")), name)
            where = f"step {found.step} of {name}" + (
                f", {found.path}" if found.path and path == name else ""
            )
            finding = RULES[found.rule].finding(
                path,
                None,
                f"{where}: {found.message}",
                found.evidence,
                about=(found.message, found.evidence),
                level=found.level,
            )
            result.findings += [finding] * ((found.rule, path) not in told)
        if report.verdict is Verdict.INCONCLUSIVE:
            result.doubts.append(f"{name}: {'; '.join(report.not_checked)}")
        else:
            result.not_checked += [
                NotChecked(check="transcript", path=name, reason=r) for r in report.not_checked
            ]
    if report is None:
        result.doubts.append(f"there is no transcript in {', '.join(context.options.transcripts)}")
    return result
