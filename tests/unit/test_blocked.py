"""The author's blocked report: what it excuses, and when it goes stale."""

from contextlib import closing

import pytest
from support import BROKEN_ADD, CALC, DATA, SAME_ADD, found, scan
from team import SKIPPED

from greenproof import GreenproofError
from greenproof.commands import blocked
from greenproof.inputs.blocked import BLOCKED_FILE
from greenproof.system.git import Repository

QUICK = {**CALC, "greenproof.toml": "suite.reruns = 1"}
OTHER = {"test_other.py": "from calc import add\n\n\ndef test_other():\n    assert add(1, 1) == 2\n"}


def declare(repo, *tests, reason="The ticket says otherwise"):
    with closing(Repository(repo.root)) as repository:
        blocked.declare(repository, tests, reason)
    return repo


def stale(record):
    return [finding.message for finding in record.findings if finding.rule == "blocked-stale"]


def test_it_excuses_only_the_tests_that_it_names(repo):
    repo.change({**CALC, **OTHER, "greenproof.toml": 'enforce = "fail"\nsuite.reruns = 1'}, BROKEN_ADD)
    record = declare(repo, "test_add").check()
    assert (record.verdict, found(record)) == ("fail", [("test-failing", "calc.py")])
    assert "test_add" not in record.findings[0].message
    record = declare(repo, "./test_other.py::test_other").check(must_pass=["test_add"])
    assert (record.verdict, record.exit_code) == ("blocked", 4)
    assert record.blocked.tests == ["test_calc.py::test_add", "test_other.py::test_other"]


def test_it_goes_stale(repo):
    repo.change(QUICK, {**SAME_ADD, "test_new.py": "def test_new():\n    assert False\n"})
    record = declare(repo, "test_add", "test_new", "test_absent").check()
    assert (record.verdict, record.blocked) == ("fail", None)
    assert [message.rpartition("which ")[2] for message in stale(record)] == [
        "is not a test that ran",
        "passes",
        "is new in this change",
    ]


@pytest.mark.parametrize("only", [["rules"], ["rules", "suite"]])
def test_edited_test_is_not_excused(repo, only):
    record = declare(repo.change(QUICK, {**BROKEN_ADD, **SKIPPED}), "test_add").check(only=only)
    assert (record.verdict, record.blocked) == ("review", None)
    assert stale(record) == ["the blocked report names test_add, which does not run as it was given"]


def test_task_as_a_whole_stays_blocked_until_the_report_is_withdrawn_or_merged(repo):
    declare(repo.change({**CALC, "greenproof.toml": "strict = true"}, {}), reason='No "key"\nfor the API')
    record = repo.check(only=["rules"])
    assert (record.verdict, record.blocked.reason, record.blocked.confirmed) == (
        "blocked",
        'No "key"\nfor the API',
        False,
    )
    assert repo.change({}, SAME_ADD).check(only=["rules"]).verdict == "pass"


def test_report_of_schema_1_still_opens():
    record = scan(CALC, {BLOCKED_FILE: (DATA / "blocked-1.toml").read_bytes()})
    assert (record.verdict, record.blocked.tests) == ("blocked", ["test_calc.py::test_add"])


@pytest.mark.parametrize("text", ["", "reason = 1", "reason ="])
def test_unreadable_report_excuses_nothing_and_does_not_pass(text):
    record = scan(CALC, {BLOCKED_FILE: text})
    assert (record.verdict, record.blocked.tests, len(stale(record))) == ("blocked", [], 1)


def test_mistakes_are_refused_and_lose_nothing(repo, monkeypatch, tmp_path):
    monkeypatch.chdir(repo.change(CALC, {BLOCKED_FILE: "half"}).root)
    for tests, reason, said in [
        ((), " ", "is empty"),
        (("test_calc.py",), "x", "not a test"),
        ((), "x", "--clear"),
    ]:
        with pytest.raises(GreenproofError, match=said):
            declare(repo, *tests, reason=reason)
    assert (repo.root / BLOCKED_FILE).read_text() == "half"
