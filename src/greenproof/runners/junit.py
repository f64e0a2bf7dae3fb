"""Any command that writes JUnit XML: tox, Make, Django's runner, Compose."""

import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import ParseError

import junitparser

from greenproof import scratch
from greenproof.change import Tree
from greenproof.errors import Unreadable
from greenproof.languages.python import module_path
from greenproof.record import Outcome
from greenproof.runners.model import (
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
from greenproof.runners.workspace import Workspace
from greenproof.text import clip


class JUnitCommand:
    selects = False
    traces = False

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
            for case in _cases(report):
                test = identify(case.classname or "", case.name or "")
                add_result(results, test, _result(case, test))
        except (ParseError, junitparser.JUnitXmlError, ValueError, RecursionError) as error:
            raise Unreadable(str(error)) from None
    return results


def _cases(report: Path) -> Iterator[junitparser.TestCase]:
    for suite in junitparser.JUnitXml.fromfile(str(report)):
        yield from suite


def _result(case: junitparser.TestCase, test: TestId) -> Result:
    origin = (test.path, test.name)
    for entry in sorted(case.result, key=lambda entry: isinstance(entry, junitparser.Skipped)):
        errors = [line[1:].strip() for line in (entry.text or "").splitlines() if line.startswith("E ")]
        message = "\n".join(errors) or entry.message or entry.text or ""
        if isinstance(entry, junitparser.Skipped):
            return Result(Outcome.SKIPPED, message, origin=origin, row=test.parameters)
        outcome = Outcome.FAILED if test.name else Outcome.DID_NOT_LOAD
        return Result(outcome, message[:2000], origin=origin, row=test.parameters)
    return Result(Outcome.PASSED, seconds=case.time or 0.0, origin=origin, row=test.parameters)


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
