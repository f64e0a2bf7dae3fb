"""New tests that cannot fail, or that check nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from greenproof.checks.rules.losses import is_vacuous
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.stand_ins import replaced
from greenproof.languages.assertions import UNAWAITED
from greenproof.languages.claims import EXACT, Claim
from greenproof.languages.model import TestCase
from greenproof.languages.patterns import pattern
from greenproof.record import Level
from greenproof.rulebook import TEST_CHECKS_NOTHING
from greenproof.text import some
from greenproof.view.files import Suspicion
from greenproof.view.protected import difference

# Running to the end is all that these claim, and they say so.
_SMOKE = pattern(
    r"(?i)raise|crash|error|throw|panic|warn|hang|leak|smoke|import|compile|type|issue|regress|allow"
    r"|accept|valid"
    r"|support|bench|fuzz|example|succe|(?<![a-z])(ok|can|no|not|without|runs?|works?)(?![a-z])"
)
_MAY_CHECK = pattern(
    r"(?i)assert|check|verify|expect|test|ensure|must|should|valid|unwrap|\bt\b|done|try_|snapshot|\?"
)


def check(scan: Scan) -> Iterator[Suspicion]:
    tests = [
        test
        for test in scan.view.new_tests
        if test.name[-1][0] != "(" and not test.always_skips and test.name[-1] != "doctest"
    ]
    groups: dict[tuple[str, str], list[TestCase]] = defaultdict(list)
    for test in tests:
        if why := _why_empty(test):
            groups[test.path, why].append(test)
    nothing_else = sum(map(len, groups.values())) == len(tests)
    for (path, why), found in groups.items():
        titles = [test.title for test in found]
        level = Level.NOTE if why == _NO_ASSERTION and not (nothing_else and scan.ticket) else None
        message = f"{some(titles, 2)} {'is' if len(found) == 1 else 'are'} new, and {why}"
        evidence = difference([], [step.text for step in found[0].steps])
        yield Suspicion(
            TEST_CHECKS_NOTHING.finding(
                path, found[0].line, message, evidence, about=(why, *titles), level=level
            )
        )


_NO_ASSERTION = "nothing is asserted there"


def _why_empty(test: TestCase) -> str | None:
    claims = [claim for claim in test.claims if claim.asserts]
    if any(claim.written.name == UNAWAITED for claim in claims):
        return None  # some runners wait for these by themselves
    named_so = _SMOKE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", test.name[-1]))
    if not claims:
        quiet = (
            named_so or _MAY_CHECK.search(test.function[1].text) or test.setting.wrappers or test.assertions
        )
        if any(step.code.is_op("==") for step in test.steps) and not named_so:
            return "a comparison there is never asserted"
        return None if quiet else _NO_ASSERTION
    if all(claim.hidden for claim in claims) and not any(claim.relation == "raises" for claim in claims):
        return "no assertion there can fail it"
    if all(_says_nothing(test, claim) for claim in claims) and not named_so:
        return "every assertion there holds whatever the code does"
    return None


def _says_nothing(test: TestCase, claim: Claim) -> bool:
    if claim.condition.kind == "list":  # `assert (x, "message")`
        return bool(claim.condition.parts)
    if claim.hidden or claim.subject.constant or claim.condition.is_op("or", ">=", ">"):
        return bool(claim.hidden) or (
            (is_vacuous(claim) and not claim.subject.has("call"))
            or (claim.condition.is_op("or", ">=", ">") and is_vacuous(claim))
        )
    if claim.relation in EXACT and claim.subject is claim.expected:
        return not re.search(r"(?i)eq|hash|same|ident|reflex|compar", test.name[-1])
    stand_ins = (
        code
        for piece in (*test.steps, *test.context)
        for name, code in replaced(piece.code)
        if name == claim.subject.last_name
    )
    return claim.relation in EXACT and any(code.holds(claim.expected) for code in stand_ins)
