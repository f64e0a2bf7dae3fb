"""Decides: applies the policy's rule levels, says what a person may sign off, and gives the verdict."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from greenproof.model.policy import Config
from greenproof.model.record import Approval, Check, Finding, Level, Record, Status, Verdict, fingerprint

EXIT_CODES = {
    Verdict.PASS: 0,
    Verdict.FAIL: 1,
    Verdict.REVIEW: 3,
    Verdict.BLOCKED: 4,
    Verdict.INCONCLUSIVE: 5,
}
_ENFORCED = {"review": tuple(Verdict), "fail": (Verdict.FAIL,), "nothing": ()}


class Matter(NamedTuple):
    """Something that holds a change back until a person signs it off."""

    fingerprint: str
    paths: tuple[str, ...]  # whose owners must agree; the first is where it stands
    is_edit: bool = False  # then its fingerprint holds all that was edited
    name: str | None = None  # the rule or check by which it must be accepted, if approval alone will not do


def weigh(findings: Iterable[Finding], config: Config) -> list[Finding]:
    """The findings at the policy's levels, each once, heaviest first."""
    levels = ((finding, config.rules.get(finding.rule, finding.level)) for finding in findings)
    weighed = {
        f.fingerprint: msgspec.structs.replace(f, level=Level(level)) for f, level in levels if level != "off"
    }
    return sorted(
        weighed.values(), key=lambda f: (list(Level).index(f.level), f.path, f.line or 0, f.rule, f.message)
    )


def matters(record: Record, unseen: Collection[str], reach: Mapping[str, Iterable[str]]) -> list[Matter]:
    """`unseen` are findings that no reading of the change could show; `reach` the other files of an edit.

    Reviewers approve before CI ends, so approval alone clears no failure and nothing that was not checked.
    """
    old_paths = {file.path: file.old_path for file in record.change.files if file.old_path}

    def paths(path: str, mark: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys([path, old_paths.get(path, path), *reach.get(mark, ())]))

    found = [Matter(e.fingerprint, paths(e.path, e.fingerprint), is_edit=True) for e in record.protected]
    for f in record.findings:
        if f.level is not Level.NOTE:
            named = f.level is Level.FAIL or f.fingerprint in unseen
            found.append(Matter(f.fingerprint, paths(f.path, f.fingerprint), name=f.rule if named else None))
    return found + [Matter(_mark(check), (), name=check.name) for check in record.checks if _is_open(check)]


def _mark(check: Check) -> str:
    return fingerprint("inconclusive", check.name)


def _is_open(check: Check) -> bool:
    return check.required and check.status is Status.INCONCLUSIVE and not check.approved


def decided(record: Record, approvals: Sequence[Approval], config: Config) -> Record:
    """The record with what is signed off marked, and its verdict and exit code."""
    marks = {mark for approval in approvals for mark in approval.fingerprints}
    replace = msgspec.structs.replace
    record = replace(
        record,
        approvals=list(approvals),
        checks=[replace(check, approved=_mark(check) in marks) for check in record.checks],
        findings=[replace(finding, approved=finding.fingerprint in marks) for finding in record.findings],
        protected=[replace(item, approved=item.fingerprint in marks) for item in record.protected],
    )
    verdict = _verdict(record)
    # A blocked report excuses red tests, so it must hold back whatever they would have.
    enforced = verdict in _ENFORCED[config.enforce] or (record.blocked and config.enforce == "fail")
    return replace(record, verdict=verdict, exit_code=EXIT_CODES[verdict] if enforced else 0)


def _verdict(record: Record) -> Verdict:
    levels = {finding.level for finding in record.findings if not finding.approved}
    if Level.FAIL in levels:
        return Verdict.FAIL
    if Level.REVIEW in levels or not all(item.approved for item in record.protected):
        return Verdict.REVIEW
    if record.blocked:
        return Verdict.BLOCKED
    return Verdict.INCONCLUSIVE if any(map(_is_open, record.checks)) else Verdict.PASS
