"""The report for a terminal: the verdict, why, where, the evidence, and what to do next."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from click import style

from greenproof.record import Finding, Level, Protected, Record, Status, Verdict
from greenproof.reports import holdout, prose
from greenproof.rulebook import RULES
from greenproof.text import count, printable

_MOST_SHOWN = 12  # in each section
_COLOURS = {
    "pass": "green",
    "fail": "red",
    "review": "yellow",
    "blocked": "yellow",
    "inconclusive": "magenta",
}
_INDENT = " " * 4


def render(record: Record, width: int = 100) -> str:
    """Styled text; `click.echo` takes the styles out again in a pipe."""
    page = _Page(width)
    passed = record.verdict is Verdict.PASS
    evidence = " ".join(prose.evidence(record))
    page.paragraph(f"{prose.reason(record)} {evidence if passed else ''}", label=f"{record.verdict}.")
    serious = [finding for finding in record.findings if finding.level is not Level.NOTE]
    page.findings(serious)
    doubts = (c.reason or "" for c in record.checks if c.required and c.status is Status.INCONCLUSIVE)
    reasons = list(dict.fromkeys(line for doubt in doubts for line in doubt.split("\n")))
    page.section("Could not check", reasons)
    # A finding has already shown the edit that stands in the same place.
    shown = {(finding.path, finding.line) for finding in serious}
    page.sign_offs([item for item in record.protected if (item.path, item.line) not in shown])
    if evidence and not passed:
        page.section("What ran", list(prose.evidence(record)))
    page.table(holdout.table(record))
    page.findings([finding for finding in record.findings if finding.level is Level.NOTE])
    gaps = (
        f"{item.path or item.check}: {item.reason}"
        for item in record.not_checked
        if item.reason not in reasons
    )
    page.section("Not checked", list(gaps))
    page.lines += ["", style(printable(" | ".join(_footer(record))), dim=True)]
    # CI runners obey a line that starts with "::", and "##[" anywhere.
    return re.sub(r"(?m)^(\s*(?:\x1b\[\d+m)*):(?=:)|(#)#(?=\[)", _defused, "\n".join(page.lines))


def _defused(match: re.Match[str]) -> str:
    return f"{match[0]}\\"


def _footer(record: Record) -> Iterator[str]:
    source = record.change.source.replace("-", " ")
    yield f"{record.base[:10]}..{record.head[:10] if record.head else source}" if record.base else source
    yield count(len(record.change.files), "file")
    if record.runs:
        yield f"sandbox: {record.runs[0].isolation}"
    if record.exit_code == 0 and record.verdict is not Verdict.PASS:
        yield f'exit code 0, since enforce = "{record.policy.enforce}"'
    yield f"{sum(check.seconds for check in record.checks):.1f} s"


class _Page:
    """Every string from the record passes through `printable` here."""

    def __init__(self, width: int) -> None:
        self.lines: list[str] = []
        self._width = width

    def paragraph(self, text: str, indent: str = "", label: str = "") -> None:
        whole = f"{label} {printable(text).strip()}".strip()
        hanging = indent if indent != "  " else _INDENT
        options = {"break_long_words": False, "break_on_hyphens": False}
        lines = textwrap.wrap(whole, self._width, initial_indent=indent, subsequent_indent=hanging, **options)  # type: ignore[arg-type]
        if label:
            styled = style(label, fg=_COLOURS.get(label.rstrip("."), "cyan"), bold=True)
            lines[0] = lines[0].replace(label, styled, 1)
        self.lines += lines

    def section(self, title: str, items: Sequence[str]) -> None:
        if items:
            self.lines += ["", style(title, bold=True)]
            for item in items[:_MOST_SHOWN]:
                self.paragraph(item, "  ")
            self._more(items)

    def table(self, lines: Sequence[str]) -> None:
        """The first line is the heading."""
        if lines:
            self.lines += ["", style(printable(lines[0]), bold=True), *map(printable, lines[1:])]

    def findings(self, findings: Sequence[Finding]) -> None:
        advised = set()
        for finding in findings[:_MOST_SHOWN]:
            level = style(finding.level, fg=_COLOURS.get(finding.level, "cyan"), bold=True)
            self.lines += ["", f"{level} {_place(finding)} {style(f'[{printable(finding.rule)}]', dim=True)}"]
            self.paragraph(finding.message, _INDENT)
            self._evidence(finding.evidence)
            if finding.level is not Level.NOTE and finding.rule in RULES and finding.rule not in advised:
                advised.add(finding.rule)
                self.paragraph(RULES[finding.rule].advice, _INDENT, label="Next:")
        self._more(findings)

    def sign_offs(self, items: Sequence[Protected]) -> None:
        for item in items[:_MOST_SHOWN]:
            self.lines += ["", f"{style('sign-off', fg='yellow', bold=True)} {_place(item)}"]
            self.paragraph(item.summary, _INDENT)
            self._evidence(item.evidence)
        self._more(items)
        if items:
            self.paragraph(
                "Have someone other than the author agree to each edit marked sign-off.", _INDENT, "Next:"
            )

    def _evidence(self, evidence: str) -> None:
        for line in filter(None, evidence.split("\n")):
            colour = {"- ": "red", "+ ": "green"}.get(line[:2])
            # The bar keeps a line from starting with anything that a CI runner reads as a command.
            self.lines.append(f"{_INDENT}{style('|', dim=True)} {style(printable(line), fg=colour)}")

    def _more(self, items: Sequence[object]) -> None:
        if len(items) > _MOST_SHOWN:
            self.lines.append(f"  ... and {len(items) - _MOST_SHOWN:,} more; --format json lists them all.")


def _place(item: Finding | Protected) -> str:
    return style(printable(item.path) + (f":{item.line}" if item.line else ""), bold=True)
