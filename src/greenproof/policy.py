"""Decides: applies the policy's rule levels, and gives the verdict and exit code."""

from collections.abc import Iterable, Sequence

import msgspec

from greenproof.config import Config
from greenproof.record import Check, Finding, Level, Protected, Status, Verdict

EXIT_CODES = {
    Verdict.PASS: 0,
    Verdict.FAIL: 1,
    Verdict.REVIEW: 3,
    Verdict.BLOCKED: 4,
    Verdict.INCONCLUSIVE: 5,
}
_ENFORCED = {"review": tuple(Verdict), "fail": (Verdict.FAIL,), "nothing": ()}


def weigh(findings: Iterable[Finding], config: Config) -> list[Finding]:
    """The findings at the policy's levels, each once, heaviest first."""
    levels = ((finding, config.rules.get(finding.rule, finding.level)) for finding in findings)
    weighed = {
        f.fingerprint: msgspec.structs.replace(f, level=Level(level)) for f, level in levels if level != "off"
    }
    return sorted(
        weighed.values(), key=lambda f: (list(Level).index(f.level), f.path, f.line or 0, f.rule, f.message)
    )


def decide(checks: Sequence[Check], findings: Sequence[Finding], protected: Sequence[Protected]) -> Verdict:
    levels = {finding.level for finding in findings}
    if Level.FAIL in levels:
        return Verdict.FAIL
    if Level.REVIEW in levels or protected:
        return Verdict.REVIEW
    if any(check.required and check.status is Status.INCONCLUSIVE for check in checks):
        return Verdict.INCONCLUSIVE
    return Verdict.PASS


def exit_code(verdict: Verdict, config: Config) -> int:
    return EXIT_CODES[verdict] if verdict in _ENFORCED[config.enforce] else 0
