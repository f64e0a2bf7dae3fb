"""Runs the mutation tool that a project names in its settings, as `mutation.command`.

The command puts faults (mutants) into the code and runs the tests. It must write what became of them as JSON,
in Stryker's mutation-testing-report-schema.
"""

import posixpath
import re
import shlex
import time
from pathlib import Path

import msgspec

from greenproof.ecosystems.mutation_tools import MutationTool, Request, ToolKind, ranges, schema
from greenproof.ecosystems.mutation_tools.streaming import contents
from greenproof.ecosystems.variants import Verdicts
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.errors import CannotCheck
from greenproof.model.text import clip, file_text, some
from greenproof.system import scratch

_REPORT = "mutation.json"
_QUOTED_CHARACTERS = 300


class _File(msgspec.Struct):
    mutants: list[schema.Entry]


class _Test(msgspec.Struct):
    id: str
    name: str


class _TestFile(msgspec.Struct):
    tests: list[_Test]


class _Report(msgspec.Struct, rename="camel"):
    files: dict[str, _File]
    test_files: dict[str, _TestFile] = {}


def _judge(request: Request) -> Verdicts:
    workspace = request.workspace
    config = workspace.setting.config
    # It gives nothing until it ends, so stopping it loses every verdict.
    limit = request.sample_seconds or config.limits.suite_seconds
    request.progress("Trying mutants", 0, None)
    with workspace.prepared(request.tree_without("Stryker disable")):
        for stale in _reports(workspace):  # a report that the change brought along proves nothing
            scratch.remove(stale)
        deadline = time.monotonic() + limit
        with workspace.start(["sh", "-c", _command_line(request)]) as child:
            code = workspace.watch(child, lambda: time.monotonic() > deadline)
    if code is None:
        setting = "--budget" if request.sample_seconds else "limits.suite_seconds"
        raise CannotCheck(f"mutation.command did not end in {limit:g} s", hint=f"{setting} gives it more.")
    reports = _reports(workspace)
    if not reports:
        last_output = clip(child.output()[-_QUOTED_CHARACTERS:], _QUOTED_CHARACTERS)
        raise CannotCheck(
            f"mutation.command exited with {code} and wrote no report: {last_output}".rstrip(": ")
        )
    entries = [entry for report in reports for entry in _entries(workspace, report)]
    verdicts = schema.read(entries, request.lines, request.text)
    if unseen := sorted(request.lines.keys() - {entry.path for entry in entries}):
        verdicts.gaps.append(f"the report of mutation.command has no mutants in {some(unseen)}")
    return verdicts


COMMAND = MutationTool("command", ToolKind.STANDS_ALONE, _judge)


def _command_line(request: Request) -> str:
    """The policy's command, with `{report}`, `{files}` and `{lines}` filled in."""
    spans = [
        f"{request.relative(path)}:{first}-{last}"
        for path, lines in request.lines.items()
        for first, last in ranges(lines)
    ]
    words_by_field = {
        "report": [str(request.workspace.out / _REPORT)],
        "files": [request.relative(path) for path in request.lines],
        "lines": [",".join(spans)],
    }
    command = request.workspace.setting.config.mutation.command or ""
    return re.sub(r"\{(report|files|lines)\}", lambda field: shlex.join(words_by_field[field[1]]), command)


def _reports(workspace: Workspace) -> list[Path]:
    """The report files that are there now. A link could lead out of the sandbox, so it is none."""
    pattern = workspace.setting.config.mutation.report
    found = sorted(workspace.cwd.glob(pattern)) if pattern else [workspace.out / _REPORT]
    return [path for path in found if path.is_file() and path.resolve() == path]


def _entries(workspace: Workspace, path: Path) -> list[schema.Entry]:
    try:
        report = msgspec.json.decode(file_text(contents(path)), type=_Report)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CannotCheck(f"{path.name} is not in the mutation-testing-report-schema: {error}") from None
    titles = {test.id: test.name for file in report.test_files.values() for test in file.tests}
    entries = []
    for name, file in report.files.items():
        source = _path_in_repository(workspace, name.replace("\\", "/"))
        for entry in file.mutants:
            entry.path = source
            entry.killed_by = [titles[test] for test in entry.killed_by or () if test in titles]
            entry.covered_by = [titles[test] for test in entry.covered_by or () if test in titles]
            entries.append(entry)
    return entries


def _path_in_repository(workspace: Workspace, name: str) -> str:
    """A name may be absolute, or start from the project, or from a folder that only the tool knows."""
    path = posixpath.normpath(posixpath.join(workspace.cwd, name)).removeprefix(f"{workspace.root}/")
    if path in workspace.tree:
        return path
    ending = "/" + posixpath.normpath(name).lstrip("/")
    fitting = [known for known in workspace.tree if f"/{known}".endswith(ending)]
    return fitting[0] if len(fitting) == 1 else name
