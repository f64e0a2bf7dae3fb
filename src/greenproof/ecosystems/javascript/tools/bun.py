"""`bun test`, read from its JUnit XML: a suite for each file, and inside that one for each `describe`."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from greenproof.ecosystems.javascript.tools.options import DroppedOptions
from greenproof.ecosystems.javascript.tools.reports import CaseReport, FileReport
from greenproof.ecosystems.javascript.tools.tool import Invocation, Tool
from greenproof.model.errors import Unreadable

# Bun reports an error outside any test, and a failing `beforeAll` or `afterAll`, as cases with these names.
_NOT_TESTS = ("(unhandled error)", "(unnamed)")


def _options(invocation: Invocation) -> list[str]:
    options = ["--reporter=junit", f"--reporter-outfile={invocation.report}", "--pass-with-no-tests"]
    if invocation.secrets_hook:  # Bun does not read NODE_OPTIONS
        options.append(f"--preload={invocation.secrets_hook}")
    return options


def _read_report(data: bytes) -> list[FileReport]:
    try:
        return [_read_file(suite) for suite in ElementTree.fromstring(data).findall("testsuite")]
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
        raise Unreadable(str(error)) from None


def _read_file(suite: Element) -> FileReport:
    file = FileReport(name=suite.attrib["name"], status="passed", assertion_results=[])
    for case in _cases(suite, titles=[]):
        if case.title not in _NOT_TESTS:
            file.assertion_results.append(case)
        elif case.status == "failed":
            file.status, file.message = "failed", "\n".join(case.failure_messages or ())
    return file


def _cases(suite: Element, titles: list[str]) -> Iterator[CaseReport]:
    for child in suite:
        if child.tag == "testsuite":
            yield from _cases(child, [*titles, child.get("name", "")])
        elif child.tag == "testcase":
            yield _read_case(child, titles)


def _read_case(case: Element, titles: list[str]) -> CaseReport:
    errors = [failure.text or failure.get("type", "") for failure in case.findall("failure")]
    if errors:
        status = "failed"
    elif case.find("skipped") is not None:
        status = "skipped"
    else:
        status = "passed"
    milliseconds = float(case.get("time", "0")) * 1000
    return CaseReport(titles, case.get("name", ""), status, errors, milliseconds)


TOOL = Tool(
    name="bun",
    start_pattern=r"bun(?: --\S+)* test",
    dropped_options=DroppedOptions(
        switches=(
            "-u",
            "--updateSnapshots",
            "--bail",
            "--watch",
            "--hot",
            "--coverage",
            "--dots",
            "--changed",
        ),
        with_value=(
            "--reporter",
            "--reporterOutfile",
            "--reporterJunitSuites",
            "--coverageReporter",
            "--coverageDir",
        ),
    ),
    options=_options,
    read_report=_read_report,
    filters_by_file=True,
    settings_files=("bunfig.toml",),
)
