"""Runs what the model wrote. Nothing here starts outside the sandbox."""

import posixpath
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from greenproof.commands.harden.faults import Fault
from greenproof.ecosystems.runner import Job, Run, Selection, Variant
from greenproof.execution.project import ProjectRuns
from greenproof.execution.variants import Scheduler
from greenproof.execution.variants.green import require_green
from greenproof.execution.variants.plans import WHOLE_SUITE
from greenproof.model.change import Blob, inside
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Outcome, Side
from greenproof.model.text import clip, some

PASSES = 5
Tests = Mapping[str, str]  # new files, by path


def confine(project: ProjectRuns) -> None:
    """Call it before the project's first run, so that every run is made under the same conditions."""
    setting = project.setting
    if not setting.sandbox.isolates:
        raise CannotCheck(
            "code that a model wrote runs only in the sandbox, and there is none",
            hint='Leave out --no-sandbox, and sandbox.mode = "off" in the policy.',
        )
    if not project.runner.traces:
        raise CannotCheck("it needs pytest, and the policy has a suite.command")
    # A project with set-up or named ports cannot run without what the policy opens for them.
    needs_network = setting.config.suite.setup or setting.config.sandbox.ports
    project.setting = replace(setting, network=None if needs_network else False)


class Prover:
    def __init__(self, project: ProjectRuns) -> None:
        self.left_out = require_green(project)
        self._project = project
        self._tree = project.tree(Side.HEAD, Side.HEAD)
        self._workspace = project.new_workspace()

    def _users(self, path: str) -> list[str]:
        """The test files that run a source file, those that run most of it first."""
        reach = self._project.reach
        places = (tests for (file, _), tests in (reach.tests if reach else {}).items() if file == path)
        counts = Counter(file for tests in places for file in {test.path for test in tests})
        return sorted(counts, key=lambda file: (-counts[file], file))

    def neighbour(self, path: str) -> str | None:
        """The test file to stand beside, whose fixtures and style a new test should share."""
        view = self._project.view
        owned = view.policy.globs(view.policy.config.paths.acceptance)
        stem = posixpath.splitext(posixpath.basename(path))[0].strip("_")
        users = self._users(path) or sorted({test.path for test in self._project.head.passed})
        files = [f for f in users if f in view.change.head and view.roles.named_as_test(f) and f not in owned]
        return min(files, key=lambda file: stem not in posixpath.basename(file), default=None)

    def place_for(self, fault: Fault, name: str, taken: Tests) -> str:
        neighbour = self.neighbour(fault.path) or posixpath.join(self._project.root, "test_.py")
        folder, form = (
            posixpath.dirname(neighbour),
            "{}_test.py" if neighbour.endswith("_test.py") else "test_{}.py",
        )
        # pytest refuses two test modules of one name, in any folders that are not packages.
        used = {posixpath.basename(path).lower() for path in (*self._tree, *taken)}
        names = (form.format(name + f"_{number}" * (number > 1)) for number in range(1, len(used) + 2))
        return posixpath.join(folder, next(file for file in names if file not in used))

    def survives(self, fault: Fault) -> bool:
        """The files that run the faulty one go first, since they are the likeliest to catch it."""
        variant = Variant.of({fault.path: fault.faulty})
        users = frozenset(self._users(fault.path))
        selections = [WHOLE_SUITE]
        if users and users != {test.path for test in self._project.head.results}:
            selections.insert(0, Selection(files=users))
        with Scheduler(self._project) as scheduler:
            return not any(scheduler.effect(variant, selection).is_noticed for selection in selections)

    def catcher(self, fault: Fault, tests: Tests) -> str | None:
        """One of these files, if it fails on the fault."""
        own = {path: code for path, code in tests.items() if inside(path, self._project.root)}
        failed = self._run(own, fault).having(lambda outcome: outcome is Outcome.FAILED) if own else []
        return next((test.path for test in failed if test.path in own), None)

    def objection(self, fault: Fault, test: Tests) -> str | None:
        """Why a test is refused; None if it fails on the fault, and passes each time on the real code."""
        for number in range(1, PASSES + 1):
            run = self._run(test, seed=number)
            other = run.having(lambda outcome: outcome is not Outcome.PASSED)
            if other or run.unfinished or not run.passed:
                result = run.results[other[0]] if other else None
                said = (
                    f"{result.outcome}: {result.message}" if result else run.unfinished or "no test was found"
                )
                return f"it does not pass on the real code in run {number} of {PASSES}: {clip(said, 600)}"
            # Where the suite's own set-up writes to the tree, only the file under test can tell.
            if any(
                map(self._workspace.copy.rewritten, [fault.path] if self._project.head.wrote else self._tree)
            ):
                return "it writes to the project's files"
            if number == 1 and not self.catcher(fault, test):
                return "it does not fail on the fault"
        return None

    def disturbance(self, tests: Tests) -> str | None:
        """What goes wrong when the whole suite runs with these files in it."""
        known = frozenset(self._project.head.red)
        run = self._run(tests, job=Job(without=known))
        passed = {test[:2] for test in run.passed}  # without parameters, which may differ from run to run
        lost = {
            *(t for t in run.red if t not in known),
            *(t for t in self._project.head.passed if t[:2] not in passed),
        }
        return run.unfinished or (f"{some(sorted(map(str, lost)))} then does not pass" if lost else None)

    def _run(self, tests: Tests, fault: Fault | None = None, seed: int = 1, job: Job | None = None) -> Run:
        tree = self._tree | {path: Blob.of(code.encode()) for path, code in tests.items()}
        setting, workspace = self._project.setting, self._workspace
        # A test that leans on the order of a set passes under some seeds only.
        isolation = setting.config.sandbox
        isolation = structs.replace(
            isolation, env={"PYTHONHASHSEED": "0" if job else str(seed)} | isolation.env
        )
        workspace.setting = replace(setting, config=structs.replace(setting.config, sandbox=isolation))
        with workspace.prepared(tree | ({fault.path: fault.faulty} if fault else {})):
            run = self._project.runner.run(workspace, job or Job(files=frozenset(tests)))
        if not job:
            run.results = {t: r for t, r in run.results.items() if t.path in tests or not t.path}
        return run
