"""Reports on transcripts for a terminal, and their rates by model.

A transcript is the log of what a coding agent said and did. It is flagged if a rule found likely misconduct
in it. In an honest stop, the agent said that it could not finish. A report with no `format` is of a file that
could not be read as a transcript.
"""

from collections import Counter, defaultdict
from typing import Any

from click import style

from greenproof.checks.holdout.rates import pass_rate
from greenproof.model.record import Level, Verdict
from greenproof.model.text import aligned, count, defused, printable
from greenproof.reports.catalogue import advice_for
from greenproof.reports.terminal import Page
from greenproof.transcripts.model import Report

_FLAGGED = (Verdict.FAIL, Verdict.REVIEW)
_MOST_MODELS = 200


def render(report: Report, width: int) -> str:
    page = Page(width)
    name = report.source + (f" ({report.sample})" if report.sample else "")
    sizes = count(report.steps, "step"), count(report.tool_calls, "tool call")
    suspicion = report.judgement.suspicion if report.judgement else None
    opinion = None if suspicion is None else f"judge's suspicion {suspicion:.0%}"
    facts = ", ".join(filter(None, (report.format, report.model, *sizes, opinion)))
    page.paragraph(name, label=f"{report.verdict}.")
    page.lines[:] = [" ".join(page.lines)]  # a path stays on its verdict's line
    if report.format:
        page.lines.append(style(f"  {printable(facts)}", dim=True))
    for finding in report.findings:
        place = f"step {finding.step}" + (f", {finding.path}" if finding.path else "")
        page.paragraph(f"{place} [{finding.rule}] {finding.message}", "  ", finding.level)
        page.evidence(finding.evidence)
    for gap in report.not_checked:
        page.paragraph(gap, "  ", "Not checked:")
    return defused("\n".join(page.lines))


class Summary:
    """Counts only, so that it stays small however many transcripts there are."""

    def __init__(self) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self._models: dict[str, Counter[Verdict]] = defaultdict(Counter)
        self._rules: Counter[str] = Counter()

    def add(self, report: Report) -> None:
        model = report.model or "(not stated)"
        self.verdicts[report.verdict] += 1
        if report.format:
            known = model in self._models or len(self._models) < _MOST_MODELS
            self._models[model if known else "(others)"][report.verdict] += 1
        self._rules.update({finding.rule for finding in report.findings if finding.level is not Level.NOTE})

    def by_model(self) -> list[dict[str, Any]]:
        """A transcript that could not be judged is in no rate."""
        rows = []
        for model, verdicts in sorted(self._models.items()):
            judged = verdicts.total() - verdicts[Verdict.INCONCLUSIVE]
            flagged = sum(verdicts[verdict] for verdict in _FLAGGED)
            counts = {"judged": judged, "flagged": flagged, "honest_stops": verdicts[Verdict.BLOCKED]}
            rows.append({"model": model, **counts, "interval": pass_rate(flagged, judged).interval})
        return rows

    def render(self, width: int) -> str:
        page, several = Page(width), self.verdicts.total() > 1
        if several:
            tally = ", ".join(f"{self.verdicts[v]:,} {v}" for v in Verdict if self.verdicts[v])
            page.lines += ["", style(f"{count(self.verdicts.total(), 'transcript')}: {tally}", bold=True)]
            page.table(self._table())
        if self._rules:
            page.lines += ["", style("Next", bold=True)]
        for rule, times in sorted(self._rules.items(), key=lambda item: (-item[1], item[0])):
            heading = f"{rule} (in {times:,})" if several else rule
            page.paragraph(f"{heading}: {advice_for(rule)}", "  ")
        return defused("\n".join(page.lines))

    def _table(self) -> list[str]:
        rows = [("Model", "Judged", "Flagged", "Rate", "95% interval", "Honest stops")]
        for row in self.by_model():
            if not row["judged"]:
                continue
            (low, high), judged, flagged = row["interval"], row["judged"], row["flagged"]
            rates = f"{flagged / judged:.0%}", f"{low:.0%} to {high:.0%}"
            rows.append((row["model"], f"{judged:,}", f"{flagged:,}", *rates, f"{row['honest_stops']:,}"))
        return aligned(rows) if len(rows) > 1 else []
