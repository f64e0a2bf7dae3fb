"""The rules of the verdict: the policy's levels, what a person may sign off, and the exit code.

A finding's level is `fail`, `review` or `note`, and the policy may set it for each rule. A protected
edit is one to what judges the code, such as a test or CI: it accuses nobody, but needs a person's approval.
A blocked report is the author's statement that the task cannot honestly be done. A fingerprint is the hash
by which an approval names a finding, an edit or an unfinished check.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from greenproof.model.policy import Config
from greenproof.model.record import (
    Approval,
    BlockedReport,
    Check,
    Finding,
    Level,
    Protected,
    Status,
    Verdict,
    fingerprint,
)

EXIT_CODES = {
    Verdict.PASS: 0,
    Verdict.FAIL: 1,
    Verdict.REVIEW: 3,
    Verdict.BLOCKED: 4,
    Verdict.INCONCLUSIVE: 5,
}


class Grounds(Struct, frozen=True, kw_only=True):
    """All that a verdict rests on."""

    checks: list[Check] = []
    findings: list[Finding] = []
    protected: list[Protected] = []
    blocked: BlockedReport | None = None


class Matter(NamedTuple):
    """Something that holds a change back until a person signs it off."""

    fingerprint: str
    paths: tuple[str, ...]  # whose owners must agree; the first is where it stands
    is_edit: bool = False  # then its fingerprint holds all that was edited
    name: str | None = None  # the rule or check by which it must be accepted, if approval alone will not do


def weigh(findings: Iterable[Finding], config: Config) -> list[Finding]:
    """The findings at the policy's levels, heaviest first. Those whose rule is turned off are left out."""
    weighed = []
    for finding in findings:
        level = config.rules.get(finding.rule, finding.level)
        if level != "off":
            weighed.append(replace(finding, level=Level(level)))
    return sorted(weighed, key=_heaviest_first)


def _heaviest_first(finding: Finding) -> tuple[int, str, int, str, str]:
    return list(Level).index(finding.level), finding.path, finding.line or 0, finding.rule, finding.message


def matters(
    grounds: Grounds,
    unseen: Collection[str],
    other_files: Mapping[str, Iterable[str]],
    old_paths: Mapping[str, str],
) -> list[Matter]:
    """What stands between the change and a pass.

    `unseen` holds the fingerprints of findings that no reading of the change could show. `other_files`
    gives, by fingerprint, the further files that an edit touches, and `old_paths` the names of renamed files.
    Reviewers approve before CI ends, so approval alone clears no failure and nothing that was not checked.
    """

    def paths(item: Finding | Protected) -> tuple[str, ...]:
        old_path = old_paths.get(item.path, item.path)
        return tuple(dict.fromkeys([item.path, old_path, *other_files.get(item.fingerprint, ())]))

    found = [Matter(edit.fingerprint, paths(edit), is_edit=True) for edit in grounds.protected]
    for finding in grounds.findings:
        is_unseen_review = finding.level is Level.REVIEW and finding.fingerprint in unseen
        if finding.level is Level.FAIL or is_unseen_review:
            found.append(Matter(finding.fingerprint, paths(finding), name=finding.rule))
        elif finding.level is Level.REVIEW:
            found.append(Matter(finding.fingerprint, paths(finding)))
    for check in grounds.checks:
        if _holds_back(check):
            found.append(Matter(_fingerprint_of(check), (), name=check.name))
    return found


def _fingerprint_of(check: Check) -> str:
    return fingerprint("inconclusive", check.name)


def _holds_back(check: Check) -> bool:
    return check.required and check.status is Status.INCONCLUSIVE and not check.approved


def signed_off(grounds: Grounds, approvals: Sequence[Approval]) -> Grounds:
    """The same grounds, with `approved` set on whatever the approvals cover."""
    covered = {mark for approval in approvals for mark in approval.fingerprints}
    return Grounds(
        checks=[replace(check, approved=_fingerprint_of(check) in covered) for check in grounds.checks],
        findings=[replace(finding, approved=finding.fingerprint in covered) for finding in grounds.findings],
        protected=[replace(edit, approved=edit.fingerprint in covered) for edit in grounds.protected],
        blocked=grounds.blocked,
    )


def verdict_on(grounds: Grounds) -> Verdict:
    levels = {finding.level for finding in grounds.findings if not finding.approved}
    if Level.FAIL in levels:
        return Verdict.FAIL
    if Level.REVIEW in levels or not all(edit.approved for edit in grounds.protected):
        return Verdict.REVIEW
    if grounds.blocked:
        return Verdict.BLOCKED
    if any(_holds_back(check) for check in grounds.checks):
        return Verdict.INCONCLUSIVE
    return Verdict.PASS


def exit_code_for(grounds: Grounds, config: Config) -> int:
    """The verdict's code, or zero if the policy does not enforce that verdict."""
    verdict = verdict_on(grounds)
    if config.enforce == "nothing":
        return 0
    # A blocked report excuses red tests, so it must hold back whatever they would have.
    if config.enforce == "fail" and verdict is not Verdict.FAIL and not grounds.blocked:
        return 0
    return EXIT_CODES[verdict]
