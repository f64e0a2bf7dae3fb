"""Any command that writes JUnit XML: tox, Make, Django's runner, Compose."""

import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from greenproof.ecosystems.python import module_path
from greenproof.ecosystems.runner import (
    MAX_OUTPUT_BYTES,
    MAX_REPORT_BYTES,
    Job,
    Result,
    Results,
    Run,
    TestId,
    Tick,
    add_result,
)
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Tree
from greenproof.model.errors import Unreadable
from greenproof.model.record import Outcome
from greenproof.model.text import clip
from greenproof.system import scratch

_NO_CLASS = ("", "test")  # Node gives every case the class "test"
_SUITE_ITSELF = "outside any test"
# The values of a case's `status` or `result`, for producers that put no element in the case.
_FAILED = frozenset({"fail", "failed", "failure", "error", "errored", "timeout"})
_NOT_RUN = frozenset({"notrun", "disabled", "skip", "skipped", "suppressed", "ignored", "untested"})
# CTest writes these as skipped, though its own run fails for them.
_CTEST_FAILURES = ("Unable to find executable", "Required Files Missing", "Fixture dependency failed")


class JUnitCommand:
    selects = False
    traces = False
    lists = False

    def __init__(self, command: str, reports: str | None) -> None:
        self._command = command
        self._reports = reports

    def run(self, workspace: Workspace, job: Job, tick: Tick | None = None) -> Run:
        given = workspace.out / "junit.xml"

        def reports() -> list[Path]:
            # Some runners take the place that they are given as a folder.
            own = sorted(given.glob("*.xml")) if given.is_dir() else [given]
            found = sorted(workspace.cwd.glob(self._reports)) if self._reports else own
            return [path for path in found if path.is_file() and path.resolve() == path]

        for stale in reports():  # a report that the change brought along proves nothing
            scratch.remove(stale)
        argv = ("sh", "-c", self._command.replace("{junit}", shlex.quote(str(given))))
        limit = job.test_seconds or workspace.setting.config.limits.suite_seconds
        started = time.monotonic()
        with workspace.start(argv) as child:
            code = workspace.watch(child, lambda: time.monotonic() > started + limit)
            printed = child.output(MAX_OUTPUT_BYTES) if job.guests or job.mutant else ""
        run = Run(command=("sh", "-c", self._command), exit_code=code, seconds=time.monotonic() - started)
        run.output = printed
        try:
            if code is None:
                run.results[TestId("")] = Result(Outcome.TIMEOUT, f"no result after {limit:g} s")
            else:
                run.results = read_reports(
                    reports(), _Locator(workspace.tree, workspace.setting.project).identify
                )
        except Unreadable as error:
            run.results[TestId("")] = Result(Outcome.DID_NOT_LOAD, f"its JUnit XML cannot be read: {error}")
        said = clip(child.output()[-400:], 400)
        if not run.results:
            message = f"the command exited with {code} and reported no tests in JUnit XML: {said}"
            run.results[TestId("")] = Result(Outcome.DID_NOT_LOAD, message.rstrip(": "))
        elif code and not run.red:
            run.unfinished = f"the command exited with {code}, though no test failed: {said}".rstrip(": ")
        return run


def read_reports(reports: list[Path], identify: Callable[[str, str], TestId]) -> Results:
    """`identify` is given a class name and a name. Raises `Unreadable`."""
    results: Results = {}
    for report in reports:
        if report.stat().st_size > MAX_REPORT_BYTES:
            raise Unreadable(f"it is larger than {MAX_REPORT_BYTES // 2**20} MiB")
        try:
            for test, element in _cases(ElementTree.parse(report).getroot(), (), identify):
                add_result(results, test, _result(element, test))
        except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
            raise Unreadable(str(error)) from None
    return results


def _cases(
    suite: ElementTree.Element, outer: tuple[str, ...], identify: Callable[[str, str], TestId]
) -> Iterator[tuple[TestId, ElementTree.Element]]:
    """The cases at any depth. A suite that holds a failure of its own counts as one more."""
    if suite.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"it starts with <{suite.tag}>, not <testsuites> or <testsuite>")
    names = (*outer, suite.get("name", "")) if suite.tag == "testsuite" else outer
    if _failure_in(suite) is not None:
        yield identify(".".join(names), _SUITE_ITSELF), suite
    for child in suite:
        if child.tag in ("testsuites", "testsuite"):
            yield from _cases(child, names, identify)
        elif child.tag == "testcase":
            test = identify(child.get("classname", ""), child.get("name", ""))
            if test.name and test.path in _NO_CLASS:
                test = test._replace(name=(*names, *test.name))
            yield test, child


def _failure_in(element: ElementTree.Element) -> ElementTree.Element | None:
    return next((child for child in element if child.tag in ("failure", "error")), None)


def _result(case: ElementTree.Element, test: TestId) -> Result:
    failure, skip = _failure_in(case), case.find("skipped")
    states = {case.get(attribute, "").lower() for attribute in ("status", "result")}
    red = Outcome.FAILED if test.name else Outcome.DID_NOT_LOAD
    if skip is not None and skip.get("type") == "todo":  # Node lets these fail
        outcome, message = Outcome.SKIPPED, _message(skip)
    elif failure is not None or states & _FAILED:
        outcome, message = red, _message(failure)
    elif "notrun" in states and _message(skip) in _CTEST_FAILURES:
        outcome, message = red, _message(skip)
    elif skip is not None or states & _NOT_RUN:
        outcome, message = Outcome.SKIPPED, _message(skip)
    else:
        return Result(Outcome.PASSED, seconds=_seconds(case), origin=test[:2], row=test.parameters)
    return Result(outcome, message, origin=test[:2], row=test.parameters)


def _message(entry: ElementTree.Element | None) -> str:
    if entry is None:
        return ""
    text = entry.text or ""
    pytest_errors = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    return ("\n".join(pytest_errors) or entry.get("message") or text)[:2000]


def _seconds(case: ElementTree.Element) -> float:
    try:
        return float(case.get("time", "").replace(",", ""))  # Surefire groups thousands
    except ValueError:
        return 0.0


class _Locator:
    """Finds the file behind a dotted class name, which is all that most reports give."""

    def __init__(self, tree: Tree, project: str) -> None:
        self._files: dict[tuple[str, ...], str] = {}
        claims: Counter[tuple[str, ...]] = Counter()
        for path in (path for path in tree if path.endswith(".py") and path.startswith(project)):
            module = tuple(module_path(path).split("/"))
            for start in range(len(module)):
                claims[module[start:]] += 1
                # Of several files with one ending, the shallowest is the likeliest.
                if claims[module[start:]] == 1 or path.count("/") < self._files[module[start:]].count("/"):
                    self._files[module[start:]] = path
        self._split = cache(self._split_class)

    def identify(self, classname: str, name: str) -> TestId:
        # pytest and unittest each report a module that does not import as a test named after it.
        if not classname or classname.endswith("._FailedTest"):
            path, rest = self._split(name)
            if path and not rest:
                return TestId(path)
        path, classes = self._split(classname)
        function, bracket, parameters = name.partition("[")
        return TestId(path or classname, (*classes, function), bracket + parameters)

    def _split_class(self, classname: str) -> tuple[str, tuple[str, ...]]:
        words = tuple(classname.split("."))
        ends = (end for end in range(len(words), 0, -1) if words[:end] in self._files)
        return next(((self._files[words[:end]], words[end:]) for end in ends), ("", ()))
