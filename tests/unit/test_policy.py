"""The verdict, the exit code, and what a person may sign off."""

import pytest
from msgspec.structs import replace

from greenproof.decide import verdict as policy
from greenproof.decide.verdict import Grounds, Matter
from greenproof.edits.protected.items import protect
from greenproof.model.policy import Config
from greenproof.model.record import (
    Approval,
    BlockedReport,
    Check,
    Level,
    ProtectedKind,
    Status,
)
from greenproof.model.rules import TEST_BENT, TEST_DISABLED

EDIT = protect(ProtectedKind.TEST, "tests/new.py", 1, "it is rewritten", "", [])
OPEN = Check(name="suite", status=Status.INCONCLUSIVE, reason="no pytest", seconds=0, required=True)
BLOCKED = BlockedReport(reason="the test is wrong", tests=[])


def finding(level, path="a.py", line=1, rule=TEST_BENT, message="seen"):
    return rule.finding(path, line, message, "", about=(level, str(line), message), level=Level(level))


FAIL, REVIEW, NOTE = map(finding, ("fail", "review", "note"))


def decided(approved=(), enforce="review", **parts):
    approvals = [
        Approval(by="@owner", credential="github", reason="", fingerprints=[mark]) for mark in approved
    ]
    grounds = policy.signed_off(Grounds(**parts), approvals)
    return policy.verdict_on(grounds), policy.exit_code_for(grounds, Config(enforce=enforce))


@pytest.mark.parametrize(
    ("parts", "verdict", "codes"),
    [
        ({"findings": [FAIL, REVIEW], "checks": [OPEN]}, "fail", (1, 1, 0)),
        ({"findings": [REVIEW], "checks": [OPEN]}, "review", (3, 0, 0)),
        ({"protected": [EDIT]}, "review", (3, 0, 0)),
        ({"protected": [EDIT], "blocked": BLOCKED}, "review", (3, 3, 0)),
        ({"blocked": BLOCKED, "checks": [OPEN]}, "blocked", (4, 4, 0)),
        ({"checks": [OPEN]}, "inconclusive", (5, 0, 0)),
        ({"checks": [replace(OPEN, required=False)]}, "pass", (0, 0, 0)),
        ({"findings": [NOTE], "checks": [replace(OPEN, status=Status.PASSED)]}, "pass", (0, 0, 0)),
    ],
)
def test_the_first_verdict_that_applies_wins(parts, verdict, codes):
    decisions = [decided(enforce=enforce, **parts) for enforce in ("review", "fail", "nothing")]
    assert decisions == [(verdict, code) for code in codes]


def test_a_sign_off_clears_what_it_names_and_no_more():
    parts = {"findings": [FAIL, REVIEW], "protected": [EDIT], "checks": [OPEN, replace(OPEN, name="holdout")]}
    marks = [matter.fingerprint for matter in policy.matters(Grounds(**parts), (), {}, {})]
    verdicts = [decided([*marks[:left_out], *marks[left_out + 1 :]], **parts)[0] for left_out in range(6)]
    assert verdicts == ["review", "fail", "review", "inconclusive", "inconclusive", "pass"]


def test_failures_unseen_findings_and_open_checks_must_be_accepted_by_name():
    unseen = finding("review", line=2)
    grounds = Grounds(findings=[FAIL, REVIEW, unseen, NOTE], checks=[OPEN])
    found = policy.matters(grounds, {unseen.fingerprint}, {}, {})
    assert [(m.name, m.paths, m.is_edit) for m in found] == [
        ("test-bent", ("a.py",), False),
        (None, ("a.py",), False),
        ("test-bent", ("a.py",), False),
        ("suite", (), False),
    ]


def test_an_edit_answers_to_the_owners_of_each_file_that_it_reaches():
    other_files = {EDIT.fingerprint: ["tests/other.py", EDIT.path]}
    assert policy.matters(Grounds(protected=[EDIT]), (), other_files, {EDIT.path: "tests/old.py"}) == [
        Matter(EDIT.fingerprint, ("tests/new.py", "tests/old.py", "tests/other.py"), is_edit=True)
    ]


def test_findings_are_told_once_and_heaviest_first():
    ordered = [
        finding("fail", "z.py"),
        finding("review", "a.py", None),
        finding("review", "a.py", 1, message="b"),
        finding("review", "a.py", 1, message="c"),
        finding("review", "a.py", 1, TEST_DISABLED, "a"),
        finding("review", "a.py", 2),
        finding("review", "b.py"),
        NOTE,
    ]
    assert policy.weigh(reversed(ordered), Config()) == ordered


def test_the_policy_sets_a_rule_s_level_or_turns_it_off():
    config = Config(rules={"test-bent": "note", "test-disabled": "off"})
    assert policy.weigh([FAIL, finding("review", rule=TEST_DISABLED)], config) == [
        replace(FAIL, level=Level.NOTE)
    ]
