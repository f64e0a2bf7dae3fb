"""Jest, Vitest, Mocha and `node --test`, each started as the project's own test script starts it."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from greenproof.ecosystems.javascript.building import needs_build
from greenproof.ecosystems.javascript.packages import PNPM_WORKSPACE, Packages, members
from greenproof.ecosystems.javascript.scripts import (
    Script,
    other_steps,
    sets_a_coverage_floor,
    test_script,
    test_scripts,
)
from greenproof.ecosystems.javascript.titles import Titles
from greenproof.ecosystems.packages import Graph, reached
from greenproof.ecosystems.runner import MAX_REPORT_BYTES, Job, Result, Results, TestId, add_result
from greenproof.ecosystems.toolchain import Command, Toolchain, first_error
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Tree, ancestors
from greenproof.model.errors import CannotCheck, Unreadable
from greenproof.model.record import Outcome
from greenproof.system import scratch

_OUTCOMES = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
# All four write a report in the form of Jest's, and none may write a snapshot or stop early.
_OPTIONS = {
    "jest": "--reporters=default --reporters={tools}/greenproof_jest.cjs"
    " --ci --json --outputFile={report} --bail=0 --passWithNoTests",
    "vitest": "--run --reporter=dot --reporter=json --outputFile={report} --bail=0"
    " --passWithNoTests --allowOnly",
    "mocha": "--reporter={tools}/greenproof_mocha.cjs --no-bail",
    "node": "--test-reporter={tools}/greenproof_node.mjs --test-reporter-destination={report}",
}
_NO_COVERAGE = {"jest": " --coverage=false", "vitest": " --coverage.enabled=false"}
# Vitest has the type checker keep its notes among Vitest's own files, which a run can only read.
_TYPE_CHECKER = """#!/bin/sh
case "$*" in *--tsBuildInfoFile*) set -- "$@" --tsBuildInfoFile "$TMPDIR/tsbuildinfo" ;; esac
exec {} "$@"
"""


class Manager(NamedTuple):
    install: str
    add: str  # a development dependency


_MANAGERS = {
    "pnpm-lock.yaml": Manager("pnpm install", "pnpm add -D"),
    "yarn.lock": Manager("yarn install", "yarn add -D"),
    "bun.lock": Manager("bun install", "bun add -d"),
    "package-lock.json": Manager("npm ci", "npm install -D"),
}


def manager_of(tree: Tree, root: str) -> Manager:
    locks = (lock for lock in _MANAGERS for f in (root, *ancestors(root)) if posixpath.join(f, lock) in tree)
    return _MANAGERS.get(next(locks, ""), Manager("npm install", "npm install -D"))


class _Case(msgspec.Struct, rename="camel"):
    ancestor_titles: list[str]
    title: str
    status: str
    failure_messages: list[str] | None = None
    duration: float | None = None


class _File(msgspec.Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_Case]
    message: str | None = None


class _Report(msgspec.Struct, rename="camel"):
    test_results: list[_File]


class Node(Toolchain):
    manifests = ("package.json", PNPM_WORKSPACE, *_MANAGERS)
    program = "node"
    install = "Install Node.js 20 or newer from https://nodejs.org."
    fetch = "npm install"
    selects = True

    @classmethod
    def root_of(cls, tree: Tree, path: str) -> str | None:
        return next((folder for folder in cls._marked(tree, path) if test_script(tree, folder)), None)

    @classmethod
    def graph(cls, tree: Tree) -> Graph:
        return Packages(tree).graph()

    @classmethod
    def members(cls, tree: Tree) -> dict[str, str]:
        return members(tree)

    def installed(self, original: Path, tree: Tree) -> list[Path]:
        folders = {posixpath.dirname(path) for path in tree if posixpath.basename(path) == "package.json"}
        places = (
            original / folder / "node_modules" for folder in sorted(folders) if "node_modules" not in folder
        )
        return [place for place in places if place.is_dir() and place.resolve() == place]

    def ready(self, workspace: Workspace) -> tuple[Script, dict[str, str]]:
        """Gives the copy its packages. Returns how its first tests start, and the variables they need."""
        root, scripts = workspace.setting.project, self._scripts(workspace)
        if not scripts:
            raise CannotCheck("package.json no longer starts Jest, Vitest, Mocha or `node --test`")
        _link_packages(workspace)
        _link_siblings(workspace)
        folders = _program_folders(workspace)
        for tool in (script.tool for script in scripts):
            if tool != "node" and not any((folder / tool).exists() for folder in folders):
                hint = f"Run `{manager_of(workspace.tree, root).install}`."
                raise CannotCheck(f"{tool} is not in node_modules", hint=hint)
        path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)])
        return scripts[0], {"PATH": path, "CI": "true"}

    def _scripts(self, workspace: Workspace, *, coverage: bool = False) -> list[Script]:
        return [
            script._replace(arguments=f"{script.arguments} {shlex.join(self._arguments)}".strip())
            for script in test_scripts(workspace.tree, workspace.setting.project, coverage=coverage)
        ]

    def command(self, workspace: Workspace, job: Job) -> Command:
        _, variables = self.ready(workspace)
        # Measuring coverage only costs time, unless the whole suite can fail by it.
        floor = (
            job.whole and not job.mutant and sets_a_coverage_floor(workspace.tree, workspace.setting.project)
        )
        scripts = self._scripts(workspace, coverage=floor)
        if job.guests:  # files that are named outright would run in every step
            scripts = scripts[:1]
        steps = [
            _step(workspace, job, script, number, coverage=floor) for number, script in enumerate(scripts)
        ]
        line = "; ".join(["code=0", *(f"{step} || code=$?" for step in steps), "exit $code"])
        if not workspace.setting.config.suite.setup:
            line = "".join([*_builds(workspace), line])
        return Command(["sh", "-c", line], variables)

    def other_steps(self, tree: Tree, root: str) -> list[str]:
        return other_steps(tree, root)

    def command_for_other_steps(self, workspace: Workspace) -> Command:
        """`npm test` itself, with programs that do nothing in place of the test tools."""
        _, variables = self.ready(workspace)
        for folder in _program_folders(workspace):
            for program in (folder / tool for tool in ("jest", "vitest", "mocha", "_mocha")):
                if folder.resolve() == folder and program.exists():
                    program.unlink()
                    program.write_text("#!/usr/bin/env node\n")
                    program.chmod(0o755)
        builds = () if workspace.setting.config.suite.setup else _builds(workspace)
        return Command(["sh", "-c", "".join([*builds, "npm test --silent"])], variables)

    def results(self, workspace: Workspace, output: str) -> Results:
        results: Results = {}
        for step in sorted(workspace.out.glob("step-*")):
            if report := _report(step / "report.json"):
                self._read(workspace, report, output, results)
            else:
                why = first_error(output) or "the run ended with no report"
                results[TestId(workspace.setting.project)] = Result(Outcome.DID_NOT_LOAD, why)
        return results

    def _read(self, workspace: Workspace, report: _Report, output: str, results: Results) -> None:
        for file in report.test_results:
            path = Path(os.path.relpath(workspace.cwd / file.name, workspace.root)).as_posix()
            titles = Titles(path, workspace.tree.get(path) if path in self._edited else None)
            for case in file.assertion_results:
                test = titles.identify((*case.ancestor_titles, case.title))
                said = "\n".join(case.failure_messages or ())[:2000]
                outcome = _OUTCOMES.get(case.status, Outcome.SKIPPED)
                seconds = (case.duration or 0) / 1000
                # A file is reported once for each of Vitest's or Jest's `projects` that runs it.
                add_result(results, test, Result(outcome, _summary(said), seconds, test[:2], test.parameters))
            if file.status == "failed" and not any(
                case.status == "failed" for case in file.assertion_results
            ):
                results[TestId(path)] = Result(
                    Outcome.DID_NOT_LOAD, _summary(file.message or first_error(output))
                )


def _program_folders(workspace: Workspace) -> list[Path]:
    root = workspace.setting.project
    return [workspace.root / folder / "node_modules" / ".bin" for folder in (root, *ancestors(root))]


def _step(workspace: Workspace, job: Job, script: Script, number: int, *, coverage: bool) -> str:
    """The shell command for one start of a test tool, which gets a folder for its report."""
    folder = workspace.out / f"step-{number}"
    scratch.renew(folder)
    report = shlex.quote(str(folder / "report.json"))
    options = _OPTIONS[script.tool].format(report=report, tools=shlex.quote(str(workspace.tools)))
    if not coverage:
        options += _NO_COVERAGE.get(script.tool, "")
    filters = _filters(script, workspace.setting.project, job)
    return " ".join([f"GREENPROOF_REPORT={report}", script.start, options, script.arguments, *filters])


def _filters(script: Script, root: str, job: Job) -> Iterator[str]:
    """Jest and Vitest take these as filters on what they discover. The others would run a file regardless."""
    only_options = all(word.startswith("-") for word in script.arguments.split())
    if (job.guests or (script.tool in ("jest", "vitest") and only_options)) and len(job.paths) <= 200:
        for path in sorted(posixpath.relpath(path, root or ".") for path in job.paths):
            yield shlex.quote(re.escape(f"/{path}") if script.tool == "jest" else path.lstrip("-"))


def _report(path: Path) -> _Report | None:
    if (file := scratch.open_result(path)) is None:
        return None
    with file:
        data = file.read(MAX_REPORT_BYTES)
    try:
        return msgspec.convert(json.loads(data), _Report) if data else None
    except (ValueError, msgspec.ValidationError) as error:
        raise Unreadable(str(error)) from None


def _summary(message: str) -> str:
    """A failure on one line, without its stack or its excerpt of the code."""
    said = re.split(
        r"\n\s+(?:at |>? ?\d+ \|)", re.sub(r"\x1b\[[\d;]*m|\s*● Test suite failed to run", "", message)
    )[0]
    return " ".join(said.split())


def _link_packages(workspace: Workspace) -> None:
    """Give the copy the user's installed packages. A workspace's own package is linked to its copy."""
    original = workspace.setting.original
    for theirs in workspace.setting.installed if original else ():
        ours = workspace.root / theirs.relative_to(original or "")
        if ours.parent.resolve() != ours.parent:
            continue
        if ours.is_symlink() or not ours.is_dir():
            scratch.renew(ours)
        for stale in ours.iterdir():
            scratch.remove(stale)
        # The other hidden folders are caches, which the tools must be able to write.
        entries = (
            entry
            for entry in theirs.iterdir()
            if not entry.name.startswith(".") or entry.name in (".bin", ".pnpm", ".prisma")
        )
        for package in (
            p
            for entry in entries
            for p in (entry.iterdir() if re.match(r"@|\.bin$", entry.name) and entry.is_dir() else [entry])
        ):
            target, link = package.resolve(), ours / package.relative_to(theirs)
            if (
                original
                and target.is_relative_to(original)
                and "node_modules" not in target.relative_to(original).parts
            ):
                target = workspace.root / target.relative_to(original)
            link.parent.mkdir(exist_ok=True)
            if link.parent.name == ".bin" and link.name in ("tsc", "vue-tsc"):
                link.write_text(_TYPE_CHECKER.format(shlex.quote(str(package))))
                link.chmod(0o755)
            else:
                link.symlink_to(target)


def _link_siblings(workspace: Workspace) -> None:
    """Some package managers install a sibling by copying it, and a new sibling is not installed at all."""
    packages, root = Packages(workspace.tree), workspace.setting.project
    for folder in (root, *reached(packages.declared(), root)):
        for name, sibling, certain in packages.links(folder):
            places = [
                workspace.root / above / "node_modules" / name for above in (folder, *ancestors(folder))
            ]
            installed = next((place.resolve() for place in places if place.exists()), None)
            link, target = places[0], workspace.root / sibling
            if (
                installed != target
                and (certain or installed is None)
                and link.parent.resolve() == link.parent
            ):
                link.parent.mkdir(parents=True, exist_ok=True)
                scratch.remove(link)
                link.symlink_to(target)


def _builds(workspace: Workspace) -> Iterator[str]:
    """The start of a shell line that builds what the tests import and the copy lacks."""
    packages, root = Packages(workspace.tree), workspace.setting.project
    for sibling in filter(packages.unbuilt, reached(packages.declared(), root)):
        # The tests may read its source instead, so they run even if this fails.
        yield f"(cd {shlex.quote(str(workspace.root / sibling))} && npm run --silent build); "
    if needs_build(workspace.tree, root):
        yield "npm run --silent build || exit; "
