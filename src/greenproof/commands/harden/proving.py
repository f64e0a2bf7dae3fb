"""Runs what the model wrote. Nothing here starts outside the sandbox.

A fault is a source file with one deliberate bug, and the model writes a test to catch it. That test is kept
only if it fails on the fault, passes every time on the real code, and upsets no other test.
"""

import posixpath
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from msgspec import structs

from greenproof.commands.harden.faults import Fault, authoring_of
from greenproof.ecosystems.runner import Job, Run, Selection, Variant
from greenproof.execution.project import ProjectRuns
from greenproof.execution.variants import Scheduler
from greenproof.execution.variants.green import require_green
from greenproof.execution.variants.plans import WHOLE_SUITE
from greenproof.model.change import Blob
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Outcome, Side
from greenproof.model.text import clip, some

PASSES = 5
Tests = Mapping[str, str]  # new files, by path


def confine(project: ProjectRuns, source_path: str) -> None:
    """Call it before the project's first run, so that every run is made under the same conditions."""
    setting = project.setting
    if not setting.sandbox.isolates:
        raise CannotCheck(
            "code that a model wrote runs only in the sandbox, and there is none",
            hint='Leave out --no-sandbox, and sandbox.mode = "off" in the policy.',
        )
    if not project.runner.traces:  # it cannot tell which tests run which statements
        raise CannotCheck(
            f"it needs {authoring_of(source_path).test_tool}, and the policy has a suite.command"
        )
    # A project with set-up or named ports cannot run without what the policy opens for them.
    needs_network = setting.config.suite.setup or setting.config.sandbox.ports
    project.setting = replace(setting, network=None if needs_network else False)


class Prover:
    """Tries faults and new tests in one project. Raises `CannotCheck` unless its suite is green."""

    def __init__(self, project: ProjectRuns) -> None:
        self.left_out = require_green(project)  # a sentence on any tests that cannot be used
        self._project = project
        self._tree = project.tree(Side.HEAD, Side.HEAD)
        self._workspace = project.new_workspace()

    def _test_files_running(self, path: str) -> list[str]:
        """The test files that run a source file, those that run most of it first."""
        counts: Counter[str] = Counter()
        reach = self._project.reach
        tests_by_statement = reach.tests if reach else {}
        for (file, _line), tests in tests_by_statement.items():
            if file == path:
                counts.update({test.path for test in tests})
        return sorted(counts, key=lambda file: (-counts[file], file))

    def neighbour(self, path: str) -> str | None:
        """The test file to stand beside, whose fixtures and style a new test should share."""
        view = self._project.view
        off_limits = view.policy.globs(view.policy.config.paths.acceptance)  # tests that no change may edit
        stem = posixpath.splitext(posixpath.basename(path))[0].strip("_")
        test_files = self._test_files_running(path)
        if not test_files:
            test_files = sorted({test.path for test in self._project.head.passed})
        files = [
            file
            for file in test_files
            if file in view.change.head and view.roles.named_as_test(file) and file not in off_limits
        ]
        return min(files, key=lambda file: stem not in posixpath.basename(file), default=None)

    def place_for(self, fault: Fault, code: str, taken: Collection[str]) -> str:
        """A path for a new test file. Its name is one of a kind, which a runner may demand across folders."""
        neighbour = self.neighbour(fault.path)
        folder = posixpath.dirname(neighbour) if neighbour else self._project.root
        used = {posixpath.basename(path).lower() for path in (*self._tree, *taken)}
        names = authoring_of(fault.path).file_names(code, neighbour or "")
        return posixpath.join(folder, next(name for name in names if name not in used))

    def survives(self, fault: Fault) -> bool:
        """The files that run the faulty one go first, since they are the likeliest to catch it."""
        variant = Variant.of({fault.path: fault.faulty})
        test_files = frozenset(self._test_files_running(fault.path))
        selections = [WHOLE_SUITE]
        if test_files and test_files != {test.path for test in self._project.head.results}:
            selections.insert(0, Selection(files=test_files))
        with Scheduler(self._project) as scheduler:
            return not any(scheduler.effect(variant, selection).is_noticed for selection in selections)

    def catcher(self, fault: Fault, tests: Tests) -> str | None:
        """One of these files, if it fails on the fault."""
        if not tests:
            return None
        failed = self._run_alone(tests, fault, with_fault=True).having(lambda one: one is Outcome.FAILED)
        return next((test.path for test in failed if test.path in tests), None)

    def objection(self, fault: Fault, test: Tests) -> str | None:
        """Why a test is refused; None if it fails on the fault, and passes each time on the real code."""
        # Where the suite's own set-up writes to the tree, only the file under test is watched for writes.
        guarded_paths = [fault.path] if self._project.head.wrote else self._tree
        for number in range(1, PASSES + 1):
            if trouble := _why_not_passed(self._run_alone(test, fault, seed=number)):
                return f"it does not pass on the real code in run {number} of {PASSES}: {clip(trouble, 600)}"
            if any(map(self._workspace.copy.rewritten, guarded_paths)):
                return "it writes to the project's files"
            if number == 1 and not self.catcher(fault, test):
                return "it does not fail on the fault"
        return None

    def disturbance(self, tests: Tests) -> str | None:
        """What goes wrong when the whole suite runs with these files in it."""
        head = self._project.head  # the suite's run without them; `red` lists the tests that went wrong
        run = self._run(_blobs(tests), Job(without=frozenset(head.red)), variables={})
        # Parameters are left aside, since they may differ from run to run.
        passed = {(test.path, test.name) for test in run.passed}
        lost = {test for test in head.passed if (test.path, test.name) not in passed}
        lost.update(set(run.red).difference(head.red))
        if run.unfinished:
            return run.unfinished
        return f"{some(sorted(map(str, lost)))} then does not pass" if lost else None

    def _run_alone(self, tests: Tests, fault: Fault, *, with_fault: bool = False, seed: int = 1) -> Run:
        """A test that leans on the order of a set passes under some seeds only."""
        files = _blobs(tests)
        if with_fault:
            files[fault.path] = fault.faulty
        variables = authoring_of(fault.path).shuffling_variables(seed)
        run = self._run(files, Job(files=frozenset(tests)), variables)
        run.results = {
            test: result for test, result in run.results.items() if test.path in tests or not test.path
        }
        return run

    def _run(self, files: Mapping[str, Blob], job: Job, variables: Mapping[str, str]) -> Run:
        """The policy's own variables win over those given."""
        setting, workspace = self._project.setting, self._workspace
        sandbox = structs.replace(setting.config.sandbox, env={**variables, **setting.config.sandbox.env})
        workspace.setting = replace(setting, config=structs.replace(setting.config, sandbox=sandbox))
        with workspace.prepared({**self._tree, **files}):
            return self._project.runner.run(workspace, job)


def _blobs(tests: Tests) -> dict[str, Blob]:
    return {path: Blob.of(code.encode()) for path, code in tests.items()}


def _why_not_passed(run: Run) -> str | None:
    for result in run.results.values():
        if result.outcome is not Outcome.PASSED:
            return f"{result.outcome}: {result.message}"
    if run.unfinished:
        return run.unfinished
    return None if run.passed else "no test was found"
