"""How the stages hand on their results, and how the evidence of several checks becomes findings."""

import json

import msgspec
import pytest
from support import BROKEN_ADD, CALC

from greenproof import Files, Record, Revisions, pipeline
from greenproof.decide.reconcile import reconcile
from greenproof.edits.protected.items import protect
from greenproof.edits.view import ChangeView
from greenproof.model import rules
from greenproof.model.change import Blob, Change
from greenproof.model.errors import CannotCheck
from greenproof.model.evidence import CheckResult, Evidence, WrittenTest
from greenproof.model.policy import Policy
from greenproof.model.record import Certainty, Level, ProtectedKind

SHOWN, SUSPECTED = Certainty.SHOWN, Certainty.SUSPECTED
ADD, SUBTRACT = WrittenTest("test_calc.py", ("test_add",)), WrittenTest("test_calc.py", ("test_subtract",))
SOURCE = b"def add(a, b):\n    return 5\n\ndef subtract(a, b):\n    return 1\n"
VIEW = ChangeView(Change("files", {}, {"calc.py": Blob.of(SOURCE)}, {}), Policy())


def seen(rule, certainty, *tests, path="test_calc.py", line=1, level=None):
    finding = rule.finding(path, line, "seen", about=(certainty, str(line)), level=level)
    return Evidence(finding, certainty, tests)


def standing(suspicions, check, *evidence, **facts):
    results = {"rules": CheckResult(evidence=suspicions), check: CheckResult(evidence=evidence, **facts)}
    return [(finding.rule, finding.certainty) for finding in reconcile(VIEW, results).findings]


def test_runs_clear_a_suspicion_only_once_all_of_its_tests_ran():
    suspicions = (seen(rules.TEST_DISABLED, SUSPECTED, ADD, SUBTRACT),)
    assert standing(suspicions, "suite", conclusive_tests={ADD, SUBTRACT}) == []
    assert standing(suspicions, "suite", conclusive_tests={ADD}) == [("test-disabled", SUSPECTED)]


def test_suspicion_about_the_harness_gives_way_only_to_what_runs_show_in_its_file():
    suspicions = (seen(rules.TESTS_DESELECTED, SUSPECTED, path="conftest.py"),)
    shown = seen(rules.TEST_DISABLED, SHOWN, path="conftest.py")
    assert standing(suspicions, "suite", shown) == [("test-disabled", SHOWN)]
    assert standing(suspicions, "suite", conclusive_tests={ADD}) == [("tests-deselected", SUSPECTED)]


@pytest.mark.parametrize(
    ("level", "expected"),
    [(Level.NOTE, ("test-kills-nothing", SHOWN)), (Level.REVIEW, ("test-bent", SUSPECTED))],
)
def test_measurement_of_a_test_replaces_a_note_about_it_and_nothing_heavier(level, expected):
    suspicions = (seen(rules.TEST_BENT, SUSPECTED, ADD, level=level),)
    assert standing(suspicions, "mutation", seen(rules.TEST_KILLS_NOTHING, SHOWN, ADD)) == [expected]


@pytest.mark.parametrize(("line", "expected"), [(2, [SHOWN]), (5, [SUSPECTED, SHOWN])])
def test_probe_confirms_the_suspicion_in_its_own_function(line, expected):
    suspicions = (seen(rules.OUTCOME_FORCED, SUSPECTED, path="calc.py", line=1, level=Level.REVIEW),)
    shown = seen(rules.OUTCOME_FORCED, SHOWN, path="calc.py", line=line)
    assert [certainty for _, certainty in standing(suspicions, "probes", shown)] == expected


def test_model_s_opinion_clears_nothing():
    suspicions = (seen(rules.TEST_BENT, SUSPECTED, ADD),)
    assert ("test-bent", SUSPECTED) in standing(
        suspicions, "review", seen(rules.REQUIREMENT_HOLLOW, SUSPECTED, ADD)
    )


def test_the_same_finding_or_edit_from_two_checks_is_listed_once_as_the_later_describes_it():
    evidence = seen(rules.TEST_FAILING, SHOWN)
    edit = protect(ProtectedKind.TEST, "test_calc.py", 1, "rewritten", "", [])
    explained = msgspec.structs.replace(edit, summary="rewritten: behaviour changed")
    reconciled = reconcile(
        VIEW,
        {
            "rules": CheckResult(protected=(edit,)),
            "suite": CheckResult(evidence=(evidence, evidence), protected=(explained,)),
            "holdout": CheckResult(evidence=(evidence,)),
        },
    )
    assert (len(reconciled.findings), reconciled.protected) == (1, (explained,))


def test_record_says_how_sure_a_finding_is_and_one_that_does_not_still_opens():
    tests = "import pytest\n" + CALC["test_calc.py"].replace("def test_", "@pytest.mark.skip\ndef test_")
    with pipeline.open_change(
        Files(CALC, CALC | {"test_calc.py": tests}), pipeline.make_options()
    ) as context:
        record = pipeline.run_checks(context, ["rules"])
        assert context.options.checks == ()
    document = json.loads(record.to_json())
    assert [finding.pop("certainty") for finding in document["findings"]] == ["suspected"]
    assert msgspec.convert(document, Record).findings[0].certainty is None


def test_reading_head_starts_no_run_and_a_second_check_repeats_none(repo, project_python):
    repo.change(CALC, BROKEN_ADD)
    options = pipeline.make_options(python=project_python)
    with pipeline.open_change(Revisions(repo.root, base="HEAD"), options) as context:
        (project,) = context.projects
        with pytest.raises(RuntimeError, match="run_head"):
            _ = project.head
        assert project.log == []
        first = pipeline.run_checks(context, ["suite"])
        assert [finding.certainty for finding in first.findings] == [SHOWN]
        assert project.head.red and pipeline.run_checks(context, ["suite"]).runs == first.runs


def test_refusal_to_run_is_kept(repo, project_python):
    repo.change(CALC | {"greenproof.toml": '[suite]\nsetup = "false"'}, BROKEN_ADD)
    options = pipeline.make_options(python=project_python)
    with pipeline.open_change(Revisions(repo.root, base="HEAD"), options) as context:
        runs = context.compare_all()
        ((project, refusal),) = runs.refused.items()
        with pytest.raises(CannotCheck) as raised:
            _ = project.reach
    assert raised.value is refusal and not runs.compared
