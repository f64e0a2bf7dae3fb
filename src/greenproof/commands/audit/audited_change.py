"""One change of an audit: how it landed, what the check found, and what became of that.

The tip is the audited branch's newest commit, where a finding may still stand or be gone. The record's
`protected` edits are those to what judges the code, such as tests and CI.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from greenproof.commands.audit.history import Landing
from greenproof.commands.audit.summary import AtTip, Gap, SignOffKind
from greenproof.commands.batch.tasks import Answer
from greenproof.model.record import Finding, Level, ProtectedKind, Record, Status

_TEST_EDITS = (ProtectedKind.TEST, ProtectedKind.SKIP, ProtectedKind.DELETION, ProtectedKind.SNAPSHOT)


class SignedOff(NamedTuple):
    kind: SignOffKind
    people: list[str]


@dataclass(frozen=True)
class AuditedChange:
    landing: Landing
    answer: Answer
    still_seen: Mapping[str, bool]  # by fingerprint; a finding that could not be followed is left out

    @property
    def record(self) -> Record:
        return self.answer.record

    @property
    def findings(self) -> list[Finding]:
        """The findings above a note."""
        return [finding for finding in self.record.findings if finding.level is not Level.NOTE]

    @property
    def test_edits(self) -> int:
        """The number of edits to existing tests and snapshots."""
        return sum(edit.kind in _TEST_EDITS for edit in self.record.protected)

    def at_tip(self, finding: Finding) -> AtTip:
        if finding.fingerprint not in self.still_seen:
            return "unknown"
        return "stands" if self.still_seen[finding.fingerprint] else "gone"

    @property
    def sign_off(self) -> SignedOff:
        """The firmest sign that someone else saw the edits to tests. Only `signed` is verified."""
        approvals = self.record.approvals
        if approvals and all(edit.approved for edit in self.record.protected if edit.kind in _TEST_EDITS):
            return SignedOff("signed", list(dict.fromkeys(approval.by for approval in approvals)))
        if self.landing.reviewers:
            return SignedOff("trailer", self.landing.reviewers)
        if self.landing.merged_by:
            return SignedOff("merged", [self.landing.merged_by])
        return SignedOff("none", [])

    @property
    def gap(self) -> Gap | None:
        """Why the change was not checked in full, if it was not."""
        repository, head = self.landing.repository, self.landing.head
        if self.answer.error:
            return Gap(repository=repository, head=head, kind="unreadable", reason=self.answer.error)
        if not self.record.change.files:
            return None
        for check in reversed(self.record.checks):
            if check.required and check.status is Status.INCONCLUSIVE:
                return Gap(
                    repository=repository,
                    head=head,
                    kind="partly-read" if check.name == "rules" else "not-run",
                    reason=check.reason or "",
                )
        return None
