"""Runs a package's tests with Jest, Vitest or another known tool, started as its `test` script starts it.

They run in a `Workspace`, a scratch copy of the repository. A `Job` says which tests to run. Its `guests`
flag means that they are not the project's own, and its `secrets` are tests that the code must not read. It
is `whole` if it asks for the whole suite, and `mutant` if the code has a deliberate fault.
"""

import json
import os
import posixpath
import shlex
import shutil
from collections.abc import Collection
from pathlib import Path

from greenproof.ecosystems.javascript import node_modules, scripts
from greenproof.ecosystems.javascript.building import needs_build
from greenproof.ecosystems.javascript.manifest import MANAGERS_BY_LOCK_FILE, manager_of
from greenproof.ecosystems.javascript.packages import PNPM_WORKSPACE, Packages, members
from greenproof.ecosystems.javascript.results import add_file
from greenproof.ecosystems.javascript.scripts import Script
from greenproof.ecosystems.javascript.sibling_builds import SiblingBuilds
from greenproof.ecosystems.javascript.tools import TOOLS
from greenproof.ecosystems.javascript.tools.tool import Invocation, Tool
from greenproof.ecosystems.packages import Graph
from greenproof.ecosystems.runner import MAX_REPORT_BYTES, Job, Result, Results, Run, Secrets, TestId, Tick
from greenproof.ecosystems.toolchain import Command, Toolchain, each_in_turn, first_error
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Change, Tree
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Outcome
from greenproof.system import scratch
from greenproof.system.sandbox import environment

_MOST_FILE_ARGUMENTS = 200  # past this the whole suite runs, since a command line has a limited length
_SECRETS_HOOK = "greenproof_withholding.cjs"


class Node(Toolchain):
    manifests = ("package.json", PNPM_WORKSPACE, *MANAGERS_BY_LOCK_FILE)
    program = "node"
    install = "Install Node.js 20 or newer from https://nodejs.org."
    fetch = "npm install"
    selects = True  # it can run a part of the suite

    def __init__(self, change: Change, arguments: Collection[str] = ()) -> None:
        super().__init__(change, arguments)
        self._builds = SiblingBuilds(change)

    @classmethod
    def root_of(cls, tree: Tree, path: str) -> str | None:
        """The nearest folder above the path whose package.json starts a known test tool."""
        return next((folder for folder in cls._marked(tree, path) if scripts.test_script(tree, folder)), None)

    @classmethod
    def graph(cls, tree: Tree) -> Graph:
        return Packages(tree).graph()

    @classmethod
    def members(cls, tree: Tree) -> dict[str, str]:
        return members(tree)

    def installed(self, original: Path, tree: Tree) -> list[Path]:
        return node_modules.installed_folders(original, tree)

    def ready(self, workspace: Workspace) -> tuple[Script, dict[str, str]]:
        """Gives the copy its packages. Returns how its first tests start, and the variables they need."""
        starts = self._scripts(workspace)
        if not starts:
            raise CannotCheck(f"package.json no longer starts a known test tool ({', '.join(TOOLS)})")
        node_modules.link_packages(workspace)
        folders = [*map(str, node_modules.program_folders(workspace)), os.environ.get("PATH", os.defpath)]
        path = os.pathsep.join(folders)
        for script in starts:
            _require_installed(TOOLS[script.tool], workspace, path)
        return starts[0], {"PATH": path, "CI": "true"}

    def _scripts(self, workspace: Workspace, *, coverage: bool = False) -> list[Script]:
        """Each start of a test tool, with the arguments from greenproof's settings after its own."""
        return [
            script._replace(arguments=f"{script.arguments} {shlex.join(self._arguments)}".strip())
            for script in scripts.test_scripts(workspace.tree, workspace.setting.project, coverage=coverage)
        ]

    def run(self, workspace: Workspace, job: Job, tick: Tick | None = None) -> Run:
        run = super().run(workspace, job, tick)
        self._builds.refuse_if_to_blame(workspace, run)
        return run

    def command(self, workspace: Workspace, job: Job) -> Command:
        _, variables = self.ready(workspace)
        root = workspace.setting.project
        # Measuring coverage only costs time, unless the whole suite can fail by it.
        coverage = job.whole and not job.mutant and scripts.sets_a_coverage_floor(workspace.tree, root)
        starts = self._scripts(workspace, coverage=coverage)
        if job.guests:  # files that are named outright would run in every step
            starts = starts[:1]
        steps = [
            _step(workspace, job, script, number, coverage=coverage) for number, script in enumerate(starts)
        ]
        return self._after_builds(workspace, job, each_in_turn(steps), variables)

    def _after_builds(self, workspace: Workspace, job: Job, line: str, variables: dict[str, str]) -> Command:
        """Builds the repository's other packages now, and this one at the start of the command."""
        if not workspace.setting.config.suite.setup:  # else the policy does the building
            build = Command(["npm", "run", "--silent", "build"], variables)
            self._builds.provide(
                workspace, self.keeping_secrets(build, workspace, job), remember=not job.guests
            )
            if needs_build(workspace.tree, workspace.setting.project):
                line = f"{shlex.join(build.argv)} || exit; {line}"
        return Command(["sh", "-c", line], variables)

    def _with_tests_withheld(self, command: Command, workspace: Workspace, secrets: Secrets) -> Command:
        user_options = environment(workspace.setting.config.sandbox).get("NODE_OPTIONS", "")
        hook = json.dumps(str(workspace.tools / _SECRETS_HOOK), ensure_ascii=False)
        return Command(
            command.argv, {**command.env, "NODE_OPTIONS": f"--require {hook} {user_options}".strip()}
        )

    def other_steps(self, tree: Tree, root: str) -> list[str]:
        return scripts.other_steps(tree, root)

    def command_for_other_steps(self, workspace: Workspace) -> Command:
        """`npm test` itself, with programs that do nothing in place of the test tools."""
        _, variables = self.ready(workspace)
        command = self._after_builds(workspace, Job(), "npm test --silent", variables)
        names = [name for tool in TOOLS.values() for name in tool.programs]
        for folder in node_modules.program_folders(workspace):
            for program in (folder / name for name in names):
                if folder.resolve() == folder and program.exists():
                    program.unlink()
                    program.write_text("#!/usr/bin/env node\n")
                    program.chmod(0o755)
        return command

    def results(self, workspace: Workspace, output: str) -> Results:
        results: Results = {}
        for step in sorted(workspace.out.glob("step-*")):
            tool = TOOLS.get(step.name.split("-", 2)[-1])  # the `jest` of `step-0-jest`
            report = _content_of(step / "report")
            if tool and report:
                for file in tool.read_report(report):
                    add_file(results, file, workspace, self._edited, output)
            else:
                why = first_error(output) or "the run ended with no report"
                results[TestId(workspace.setting.project)] = Result(Outcome.DID_NOT_LOAD, why)
        return results


def _require_installed(tool: Tool, workspace: Workspace, search_path: str) -> None:
    if not tool.programs:
        if not shutil.which(tool.name, path=search_path):
            raise CannotCheck(f"{tool.name} is not on PATH", hint=f"Run `npm install --global {tool.name}`.")
    elif not any((folder / tool.name).exists() for folder in node_modules.program_folders(workspace)):
        manager = manager_of(workspace.tree, workspace.setting.project)
        raise CannotCheck(f"{tool.name} is not in node_modules", hint=f"Run `{manager.install}`.")


def _step(workspace: Workspace, job: Job, script: Script, number: int, *, coverage: bool) -> str:
    """The shell command for one start of a test tool. It gets a folder for its report, named after it."""
    tool = TOOLS[script.tool]
    folder = workspace.out / f"step-{number}-{tool.name}"
    scratch.renew(folder)
    hook = workspace.tools / _SECRETS_HOOK if job.secrets and job.secrets.tests else None
    invocation = Invocation(folder / "report", workspace.tools, coverage, hook)
    words = [
        f"GREENPROOF_REPORT={shlex.quote(str(invocation.report))}",
        script.start,
        shlex.join(tool.options(invocation)),
        script.arguments,
        shlex.join(_file_arguments(script, workspace.setting.project, job)),
    ]
    return " ".join(filter(None, words))


def _file_arguments(script: Script, root: str, job: Job) -> list[str]:
    """Empty where naming files could run more than the script does, or other files than it does."""
    tool = TOOLS[script.tool]
    names_no_files = all(word.startswith("-") for word in script.arguments.split())
    can_narrow = job.guests or (tool.filters_by_file and names_no_files)
    if not can_narrow or len(job.paths) > _MOST_FILE_ARGUMENTS:
        return []
    paths = sorted(posixpath.relpath(path, root or ".") for path in job.paths)
    return [tool.file_argument(path) for path in paths]


def _content_of(report: Path) -> bytes:
    file = scratch.open_result(report)
    if file is None:
        return b""
    with file:
        return file.read(MAX_REPORT_BYTES)
