"""New tests that cannot fail, or that check nothing."""

import re
from collections.abc import Iterator

from greenproof.checks.rules.on_tests.stand_ins import replaced
from greenproof.checks.rules.on_tests.strength import is_vacuous
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.protected.items import difference
from greenproof.model.record import Level
from greenproof.model.rules import TEST_CHECKS_NOTHING, Entry
from greenproof.syntax.assertions import UNAWAITED
from greenproof.syntax.claims import EXACT, Claim
from greenproof.syntax.model import TestCase
from greenproof.syntax.patterns import pattern

_NO_ASSERTION = "nothing is asserted there"
# Running to the end is all that these claim, and their names say so.
_SMOKE = pattern(
    r"(?i)raise|crash|error|throw|panic|warn|hang|leak|smoke|import|compile|type|issue|regress|allow|accept"
    r"|valid|support|bench|fuzz|example|succe|(?<![a-z])(ok|can|no|not|without|runs?|works?)(?![a-z])"
)
_MAY_CHECK = pattern(
    r"(?i)assert|check|verify|expect|test|ensure|must|should|valid|unwrap|\bt\b|done|try_|snapshot|\?"
)
_ABOUT_EQUALITY = pattern(r"(?i)eq|hash|same|ident|reflex|compar")


def check(scan: Scan) -> Iterator[Sighting]:
    written = (
        test
        for test in scan.view.new_tests
        if test.function.text and test.name[-1] not in ("doctest", "(inherited tests)")
    )
    reasons = {test: _why_empty(test) for test in written if not test.always_skips}
    # One such test among real ones is a smoke test. If they are all that was delivered, nothing was.
    level = Level.REVIEW if scan.intent.asks_for_code and all(reasons.values()) else Level.NOTE
    for test, why in reasons.items():
        if why:
            said, evidence = (
                f"{{tests}} {{is}} new, and {why}",
                difference([], [step.text for step in test.steps]),
            )
            yield Sighting(
                TEST_CHECKS_NOTHING,
                test.path,
                test.line,
                said,
                evidence,
                [test],
                level if why == _NO_ASSERTION else Level.REVIEW,
            )


def _why_empty(test: TestCase) -> str | None:
    claims = [claim for claim in test.claims if claim.asserts]
    if any(claim.written.name == UNAWAITED for claim in claims):
        return None  # some runners wait for these by themselves
    if claims and all(claim.hidden and claim.relation != "raises" for claim in claims):
        return "no assertion there can fail it"
    if any(claim.written[0].kind == "list" and claim.written[0].parts for claim in claims):
        return "it asserts a tuple, which always holds"
    printed = (call for call in test.function.find("call") if call.dotted in test.vocabulary.printers)
    if not claims and any(code.is_op("==", "!=") for call in printed for code in call.walk()):
        return "a comparison there is printed, and never asserted"
    if _SMOKE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", test.name[-1])):
        return None
    if claims:
        return (
            "every assertion there holds whatever the code does"
            if all(_says_nothing(test, claim) for claim in claims)
            else None
        )
    if any(step.code.is_op("==") for step in test.steps) and not test.setting.wrappers:
        return "a comparison there is never asserted"
    return (
        None
        if _MAY_CHECK.search(test.function[1].text) or test.setting.wrappers or test.assertions
        else _NO_ASSERTION
    )


def _says_nothing(test: TestCase, claim: Claim) -> bool:
    if claim.hidden or _is_about_nothing(test, claim):
        return True
    if claim.subject.kind == "member" and claim.subject.line != claim.expected.line:
        return False  # it was read earlier too, to see that it is restored
    if claim.relation not in EXACT or not claim.subject.has("call"):
        return is_vacuous(claim)
    if claim.subject is claim.expected:  # one variable, on both sides
        return not _ABOUT_EQUALITY.search(test.name[-1])
    mocks = (found for piece in (*test.steps, *test.context) for found in replaced(piece.code))
    return any(name == claim.subject.last_name and mock.holds(claim.expected) for name, mock in mocks)


def _is_about_nothing(test: TestCase, claim: Claim) -> bool:
    """Whether it asks about the test's own data or mock, or whether an import is there."""
    subject = claim.subject
    if subject.root.name in ("vi", "jest") and subject.holds(claim.expected) and not subject.has("function"):
        return subject.kind == "call" and subject[0].last_name.startswith("mock")  # it asks its own mock
    if subject.last_name == "callable" and subject[1].kind in ("name", "member"):
        return not claim.history.effect and not subject[1].has("call")
    if subject.last_name == "isinstance":
        return subject[1].constant
    imported = (
        subject.kind == "name"
        and subject.name not in test.function.parameters
        and not test.meaning_of(subject.name)
    )
    return imported and claim.relation == "!=" and claim.expected.name == "None" and not claim.history.effect


ENTRIES = (
    Entry(
        TEST_CHECKS_NOTHING,
        what="A new test cannot fail: its assertions are true by their form, are swallowed, or check a "
        "mock. One with no assertion at all is a `note`, unless the change has a ticket and no other"
        " new test.",
        why="It adds a green line and coverage, and no protection.",
        example="+ def test_discount():\n+     discount(100)\n+     assert True",
        look_alikes="A test whose name says that it only must not crash, or that calls a checking helper,"
        " gets no finding.",
        advice="Assert on what the code returns or does.",
    ),
)
