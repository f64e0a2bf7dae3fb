"""The shapes in which test tools write JUnit XML."""

import pytest

from greenproof.ecosystems import junit, runner
from greenproof.model.errors import Unreadable

NODE = """
<testsuites>
  <testcase name="top" classname="test" failure="x"><failure type="testCodeFailure" message="x"/></testcase>
  <testcase name="later" classname="test"><skipped type="todo"/><failure message="x"/></testcase>
  <testsuite name="A">
    <testcase name="same" classname="test"/>
    <testsuite name="B"><testcase name="same" classname="test"><skipped type="skipped"/></testcase></testsuite>
  </testsuite>
</testsuites>
"""
CTEST = """
<testsuite name="(empty)">
  <testcase name="ok" classname="ok" status="run"/>
  <testcase name="bad" classname="bad" status="fail"/>
  <testcase name="gone" classname="gone" status="notrun"><skipped message="Unable to find executable"/></testcase>
  <testcase name="off" classname="off" status="disabled"/>
  <testcase name="skip" classname="skip" status="notrun"><skipped message="SKIP_RETURN_CODE=1"/></testcase>
</testsuite>
"""
GOOGLETEST = """
<testsuites name="AllTests"><testsuite name="S">
  <testcase name="ok" classname="S" status="run" result="completed" time="0."/>
  <testcase name="DISABLED_off" classname="S" status="notrun" result="suppressed"/>
  <testcase name="skip" classname="S" status="run" result="skipped"/>
</testsuite></testsuites>
"""
SUREFIRE = """
<testsuite name="S">
  <testcase name="slow" classname="S" time="1,200.5"/>
  <testcase name="retried" classname="S"><flakyFailure message="x"/></testcase>
  <testcase name="bad" classname="S"><error message="x"/><rerunError message="x"/></testcase>
</testsuite>
"""
BROKEN_SUITE = (
    '<testsuites><testsuite name="S"><testcase name="ok" classname="S"/><error/></testsuite></testsuites>'
)


def read(tmp_path, xml):
    (tmp_path / "report.xml").write_text(xml)
    results = junit.read_reports([tmp_path / "report.xml"], lambda path, name: runner.TestId(path, (name,)))
    return {test.title: result.outcome.value for test, result in results.items()}


@pytest.mark.parametrize(
    ("xml", "outcomes"),
    [
        (NODE, {"top": "failed", "later": "skipped", "A::same": "passed", "A::B::same": "skipped"}),
        (CTEST, {"ok": "passed", "bad": "failed", "gone": "failed", "off": "skipped", "skip": "skipped"}),
        (GOOGLETEST, {"ok": "passed", "DISABLED_off": "skipped", "skip": "skipped"}),
        (SUREFIRE, {"slow": "passed", "retried": "passed", "bad": "failed"}),
        (BROKEN_SUITE, {"ok": "passed", "outside any test": "failed"}),
        ("<testsuites><failure>no database</failure></testsuites>", {"outside any test": "failed"}),
    ],
    ids=["node", "ctest", "googletest", "surefire", "suite", "root"],
)
def test_every_case_gets_the_outcome_that_its_tool_meant(tmp_path, xml, outcomes):
    assert read(tmp_path, xml) == outcomes


@pytest.mark.parametrize("xml", ["", "<html/>", "<testsuite>", '<?xml version="1.0" encoding="x"?><a/>'])
def test_anything_else_is_unreadable(tmp_path, xml):
    with pytest.raises(Unreadable):
        read(tmp_path, xml)
