"""Findings and protected edits in one shape, so that each report shows any rule in the same way."""

from typing import NamedTuple

from greenproof.model.record import Finding, Level, Protected, Record
from greenproof.reports.catalogue import advice_for

SIGN_OFF = "sign-off"


class Entry(NamedTuple):
    label: str  # a finding's level, or SIGN_OFF
    rule: str
    path: str
    line: int | None
    message: str
    evidence: str
    advice: str  # our own words, in Markdown
    fingerprint: str
    approved: bool

    @property
    def open(self) -> bool:
        """Whether it holds the change back."""
        return self.label != Level.NOTE and not self.approved


def entries(record: Record) -> list[Entry]:
    """Heaviest first, with notes last."""
    findings = [
        Entry(
            f.level,
            f.rule,
            f.path,
            f.line,
            f.message,
            f.evidence,
            advice_for(f.rule),
            f.fingerprint,
            f.approved,
        )
        for f in record.findings
    ]
    serious = [entry for entry in findings if entry.label != Level.NOTE]
    # A finding already shows the edit that stands in the same place.
    shown = {(entry.path, entry.line, entry.approved) for entry in serious}
    edits = [
        Entry(
            SIGN_OFF,
            f"protected-{e.kind}",
            e.path,
            e.line,
            e.summary,
            e.evidence,
            "",
            e.fingerprint,
            e.approved,
        )
        for e in record.protected
        if (e.path, e.line, e.approved) not in shown
    ]
    return [*serious, *edits, *(entry for entry in findings if entry.label == Level.NOTE)]


def place(item: Finding | Protected | Entry) -> str:
    return item.path + (f":{item.line}" if item.line else "")


def signers(record: Record, entry: Entry) -> str:
    return ", ".join(dict.fromkeys(a.by for a in record.approvals if entry.fingerprint in a.fingerprints))
