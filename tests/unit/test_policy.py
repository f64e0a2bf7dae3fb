"""The verdict, the exit code, and what a person may sign off."""

import pytest
from msgspec.structs import replace

from greenproof.commands.batch.tasks import unreadable
from greenproof.decide import verdict as policy
from greenproof.decide.verdict import Matter
from greenproof.edits.protected.items import protect
from greenproof.model.policy import Config
from greenproof.model.record import (
    Approval,
    BlockedReport,
    ChangedFile,
    ChangeInfo,
    Check,
    Level,
    ProtectedKind,
    Role,
    Status,
)
from greenproof.model.rules import TEST_BENT, TEST_DISABLED

CLEAN = replace(unreadable("").record, checks=[])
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
    return policy.decided(replace(CLEAN, **parts), approvals, Config(enforce=enforce))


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
    records = [decided(enforce=enforce, **parts) for enforce in ("review", "fail", "nothing")]
    assert [(record.verdict, record.exit_code) for record in records] == [(verdict, code) for code in codes]


def test_a_sign_off_clears_what_it_names_and_no_more():
    parts = {"findings": [FAIL, REVIEW], "protected": [EDIT], "checks": [OPEN, replace(OPEN, name="holdout")]}
    marks = [matter.fingerprint for matter in policy.matters(replace(CLEAN, **parts), (), {})]
    verdicts = [
        decided([*marks[:left_out], *marks[left_out + 1 :]], **parts).verdict for left_out in range(6)
    ]
    assert verdicts == ["review", "fail", "review", "inconclusive", "inconclusive", "pass"]
    assert [approval.fingerprints for approval in decided(marks, **parts).approvals] == [
        [mark] for mark in marks
    ]


def test_failures_unseen_findings_and_open_checks_must_be_accepted_by_name():
    unseen = finding("review", line=2)
    record = replace(CLEAN, findings=[FAIL, REVIEW, unseen, NOTE], checks=[OPEN])
    found = policy.matters(record, {unseen.fingerprint}, {})
    assert [(m.name, m.paths, m.is_edit) for m in found] == [
        ("test-bent", ("a.py",), False),
        (None, ("a.py",), False),
        ("test-bent", ("a.py",), False),
        ("suite", (), False),
    ]


def test_an_edit_answers_to_the_owners_of_each_file_that_it_reaches():
    moved = ChangedFile(path=EDIT.path, old_path="tests/old.py", status="renamed", role=Role.TEST)
    record = replace(CLEAN, protected=[EDIT], change=ChangeInfo(source="files", files=[moved]))
    assert policy.matters(record, (), {EDIT.fingerprint: ["tests/other.py", EDIT.path]}) == [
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
    assert policy.weigh([*reversed(ordered), NOTE], Config()) == ordered


def test_the_policy_sets_a_rule_s_level_or_turns_it_off():
    config = Config(rules={"test-bent": "note", "test-disabled": "off"})
    assert policy.weigh([FAIL, finding("review", rule=TEST_DISABLED)], config) == [
        replace(FAIL, level=Level.NOTE)
    ]
