"""Keeps account of what is still open, and of the sign-offs that were granted or refused.

A matter is something that holds a change back until a person approves it: a finding, an edit to a test, or a
check that could not run. A grave one has a `name`, its rule or check, which the approval must spell out.
`by` is who signed off, and `credential` says how, such as `github:review/17`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from greenproof.decide.signoff import content
from greenproof.decide.signoff.content import Seen
from greenproof.decide.verdict import Matter
from greenproof.edits.view import ChangeView
from greenproof.model.record import Approval, Refusal
from greenproof.model.text import some


@dataclass
class SignOffs:
    approvals: list[Approval] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    awaited: list[str] = field(default_factory=list)  # the owners of what is still open


class Coverage(NamedTuple):
    """What one sign-off covers."""

    matters: list[Matter]
    shortfall: str | None  # why it does not cover all that is open


class Ledger:
    def __init__(self, view: ChangeView, matters: Sequence[Matter]) -> None:
        self._view = view
        self.open = list(matters)
        self.sign_offs = SignOffs()

    @cached_property
    def _digests(self) -> dict[str, str]:
        return content.digests(self._view)

    def refuse(self, by: str | None, credential: str, reason: str) -> None:
        self.sign_offs.refusals.append(Refusal(by=by, credential=credential, reason=reason))

    def refuse_author(self, by: str, credential: str) -> None:
        reason = f"{by} is the author of this change, and the policy does not set sign_off.self_approval"
        self.refuse(by, credential, reason)

    def grant(self, by: str, credential: str, reason: str, matters: Sequence[Matter]) -> None:
        """Records an approval of `matters`, which are then no longer open."""
        if not matters:
            return
        fingerprints = [matter.fingerprint for matter in matters]
        self.sign_offs.approvals.append(
            Approval(by=by, credential=credential, reason=reason, fingerprints=fingerprints)
        )
        granted = set(fingerprints)
        self.open = [matter for matter in self.open if matter.fingerprint not in granted]

    def coverage(self, seen: Seen, accepted: Sequence[str]) -> Coverage:
        """The open matters that someone saw and, for those that must be accepted by name, `accepted`."""
        paths = {*self._digests, *seen.files}
        edited_since = {path for path in paths if self._digests.get(path) != seen.files.get(path)}
        edited_code = sorted(path for path in edited_since if not content.is_prose(self._view, path))

        def was_seen(matter: Matter) -> bool:
            # A matter's first path is the file in which it stands.
            file_is_same = not matter.paths or matter.paths[0] not in edited_since
            if matter.fingerprint in seen.fingerprints:
                return matter.is_edit or file_is_same  # an edit's fingerprint covers its content
            return file_is_same and not edited_code  # what only the runs show may rest on any of the code

        matters_seen = [matter for matter in self.open if was_seen(matter)]
        covered = [matter for matter in matters_seen if matter.name is None or matter.name in accepted]
        if len(matters_seen) < len(self.open):
            return Coverage(
                covered, f"the change has been edited since: {some(edited_code or self.open[0].paths)}"
            )
        unnamed = [matter.name for matter in matters_seen if matter.name and matter.name not in accepted]
        if not unnamed:
            return Coverage(covered, None)
        names = ", ".join(dict.fromkeys(unnamed))
        how = f"write `greenproof: accept {names}` in the review, or pass `--accept` to `greenproof approve`"
        return Coverage(covered, f"it does not name {names}; to accept that too, {how}")
