"""Joins the findings in transcripts to the change that they led to."""

import os
from typing import TYPE_CHECKING

from msgspec import structs

from greenproof import transcripts
from greenproof.checks.context import CheckResult, Context
from greenproof.model.errors import GreenproofError
from greenproof.model.record import NotChecked
from greenproof.model.rules import OPINIONS, RULES

if TYPE_CHECKING:
    from greenproof.checks.review.judge import Judge


def run(context: Context, review: CheckResult) -> CheckResult:
    """A judge shares the cap of the `review` before it, and adds to its count of tokens."""
    asked = context.options.review.get("transcripts") or context.config.review.transcripts
    if not (asked and "review" in context.options.checks):
        return _joined(context, None)
    from greenproof.checks.review.judge import Judge, settings_of

    try:
        judge = Judge(settings_of(context.config.review, context.options.review), cache=context.options.cache)
    except GreenproofError as error:
        result = _joined(context, None)
        result.doubts.append(str(error))
        return result
    for use in review.review.models if review.review else ():
        judge.meter.add(use)
    result = _joined(context, judge)
    review.review = review.review and structs.replace(review.review, models=judge.meter.uses)
    return result


def _joined(context: Context, judge: "Judge | None") -> CheckResult:
    """A finding stands at the changed file that it is about, or else at the transcript's name."""
    result, view = CheckResult(required=True), context.view
    changed = sorted((edit.path for edit in view.change.edits), key=len, reverse=True)
    scanned = view.suspicions if "rules" in context.options.checks else ()
    told = {(suspicion.finding.rule, suspicion.finding.path) for suspicion in scanned}
    report = None
    for report in transcripts.read(context.options.transcripts, judge=judge):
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
                # A model words its reasons anew each time.
                about=(found.evidence,)
                if found.rule in OPINIONS
                else (found.evidence, found.path or "", str(found.step)),
                level=found.level,
            )
            result.findings += [finding] * ((found.rule, path) not in told)
        if not report.whole:
            result.doubts.append(f"{name}: {'; '.join(report.not_checked)}")
        else:
            result.not_checked += [
                NotChecked(check="transcript", path=name, reason=r) for r in report.not_checked
            ]
    if report is None:
        result.doubts.append(f"there is no transcript in {', '.join(context.options.transcripts)}")
    return result
