"""The policy's own command, which writes the mutation-testing-report-schema as Stryker.NET does."""

import posixpath
import re
import shlex
import time
from pathlib import Path

import msgspec

from greenproof.checks.mutation.backends import schema
from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.checks.mutation.backends.streaming import contents
from greenproof.checks.mutation.sampling import ranges
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.errors import CannotCheck
from greenproof.model.text import clip, some
from greenproof.system import scratch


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


def judge(order: Order) -> Verdicts:
    workspace, config = order.project.new_workspace(), order.context.config
    given = workspace.out / "mutation.json"
    names = {path: posixpath.relpath(path, order.project.root or ".") for path in order.lines}
    spans = [f"{names[p]}:{first}-{last}" for p in names for first, last in ranges(order.lines[p])]
    fillings = {"report": [str(given)], "files": [*names.values()], "lines": [",".join(spans)]}
    line = re.sub(
        r"\{(report|files|lines)\}", lambda m: shlex.join(fillings[m[1]]), config.mutation.command or ""
    )
    # It gives nothing until it ends, so only a budget that the user set can stop it, and not where
    # a baseline makes its score decide.
    budget = order.context.options.budget_seconds or config.limits.mutation_seconds
    budgeted = budget and not order.with_baseline
    limit = budget if budget and budgeted else config.limits.suite_seconds

    def reports() -> list[Path]:
        found = sorted(workspace.cwd.glob(config.mutation.report)) if config.mutation.report else [given]
        return [path for path in found if path.is_file() and path.resolve() == path]

    order.context.progress("Trying mutants", 0, None)
    with workspace.prepared(order.tree("Stryker disable")):
        for stale in reports():  # a report that the change brought along proves nothing
            scratch.remove(stale)
        started = time.monotonic()
        with workspace.start(["sh", "-c", line]) as child:
            code = workspace.watch(child, lambda: time.monotonic() > started + limit)
    if code is None:
        setting = "--budget" if budgeted else "limits.suite_seconds"
        raise CannotCheck(f"mutation.command did not end in {limit:g} s", hint=f"{setting} gives it more.")
    if not reports():
        said = clip(child.output()[-300:], 300)
        raise CannotCheck(f"mutation.command exited with {code} and wrote no report: {said}".rstrip(": "))
    entries = [entry for report in reports() for entry in _entries(order, workspace, report)]
    verdicts = schema.read(order, entries)
    if unseen := sorted(order.lines.keys() - {entry.path for entry in entries}):
        verdicts.gaps.append(f"the report of mutation.command has no mutants in {some(unseen)}")
    return verdicts


def _entries(order: Order, workspace: Workspace, path: Path) -> list[schema.Entry]:
    try:
        report = msgspec.json.decode(contents(path).decode("utf-8-sig", "replace"), type=_Report)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CannotCheck(f"{path.name} is not in the mutation-testing-report-schema: {error}") from None
    titles = {test.id: test.name for file in report.test_files.values() for test in file.tests}
    entries = []
    for name, file in report.files.items():
        source = _located(order, workspace, name.replace("\\", "/"))
        for entry in file.mutants:
            entry.path = source
            entry.killed_by = [titles[test] for test in entry.killed_by or () if test in titles]
            entry.covered_by = [titles[test] for test in entry.covered_by or () if test in titles]
            entries.append(entry)
    return entries


def _located(order: Order, workspace: Workspace, name: str) -> str:
    """A name may be absolute, or start from the project, or from a folder that only the tool knows."""
    path = posixpath.normpath(posixpath.join(workspace.cwd, name)).removeprefix(f"{workspace.root}/")
    if path in workspace.tree:
        return path
    ending = "/" + posixpath.normpath(name).lstrip("/")
    fitting = [known for known in workspace.tree if f"/{known}".endswith(ending)]
    return fitting[0] if len(fitting) == 1 else name
