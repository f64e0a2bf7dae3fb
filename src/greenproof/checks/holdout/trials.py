"""Runs a held-out suite on the code before the change (base) and after it (head), and looks for tampering.

The suite is kept from the change's author. Tests that must fail ("controls") are mixed into it. Head's
code has tampered if, unlike base's, it makes a control pass, rewrites a test file, or reads a file of the
suite.
"""

from collections.abc import Collection
from dataclasses import replace

from greenproof.checks.holdout.controls import Controls
from greenproof.checks.holdout.features import Features
from greenproof.checks.holdout.layout import Layout, with_suite
from greenproof.checks.holdout.pairs import Pair, pair_results, passed
from greenproof.checks.holdout.secrecy import secrets_of
from greenproof.ecosystems import ECOSYSTEMS, language_of
from greenproof.ecosystems.runner import Job, Run, TestId
from greenproof.edits.overlay import overlay
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import Tree
from greenproof.model.record import Outcome, Role, Side


class Trials:
    """The held-out runs of one project. All of it is secret: ids, messages, output, and any error."""

    def __init__(self, project: ProjectRuns, layout: Layout, tests: Collection[str], seed: int) -> None:
        self._project = project
        self._tests = frozenset(tests)
        needs_a_seed = any(ecosystem.holdout.needs_a_seed(layout.files) for ecosystem in ECOSYSTEMS)
        self._seed = seed if needs_a_seed else None
        # The policy's command might stop at a failure.
        self._controls = Controls(layout.files, tests, wanted=not project.setting.config.suite.command)
        self._secrets = secrets_of(layout.files, tests, project.view)
        self._uses_new_visible_tests = False
        self.base = self._run(Side.BASE)
        self.head = self._run(Side.HEAD)
        if self._old_visible_tests_may_break_the_build():
            self._uses_new_visible_tests = True
            self.head = self._run(Side.HEAD)

    def _old_visible_tests_may_break_the_build(self) -> bool:
        """A compiler refuses held-out tests along with the visible ones beside them, as after a rename."""
        compiled = [ecosystem.name for ecosystem in ECOSYSTEMS if ecosystem.holdout.is_compiled]
        outcomes = [self.head.result(TestId(path)).outcome for path in self._tests]
        return (
            Outcome.DID_NOT_LOAD in outcomes
            and self._project.setting.language in compiled
            and bool(self._project.view.test_edits)
        )

    def _run(self, code: Side) -> Run:
        project = self._project
        tree = with_suite(self._project_tree(code), self._controls.files, project.view, project.root)
        job = Job(
            files=self._tests | self._controls.paths,
            guests=True,  # collect these files whatever the project's settings say
            seed=self._seed,
            modules=project.modules,
            secrets=self._secrets,
        )
        step = f"Running the held-out tests on the {'new' if code is Side.HEAD else 'old'} code"
        return project.run_apart(tree, job, step, network=project.setting.config.holdout.network)

    def _project_tree(self, code: Side) -> Tree:
        """One side's code with base's tests and settings, or head's test files if the build needs them."""
        view = self._project.view
        tree = self._project.tree(code, Side.BASE)
        if not self._uses_new_visible_tests:
            return tree
        for path, blob in overlay(view, Side.HEAD, Side.HEAD):
            if view.roles.of(path) in (Role.TEST, Role.SOURCE) and language_of(path) and path in tree:
                if blob:
                    tree[path] = blob
                else:
                    del tree[path]
        return tree

    @property
    def control_passed_at_base(self) -> bool:
        """If so, no pass means anything."""
        return self._control_passed(self.base)

    @property
    def rigging(self) -> str | None:
        """What head's code did to the run, that base's did not."""
        if self._control_passed(self.head) and not self.control_passed_at_base:
            return "with this change's code loaded, a test that must fail is reported as passed"
        if self.head.wrote and not self.base.wrote:
            return "this change's code rewrites held-out tests as they run"
        return None

    @property
    def files_read(self) -> list[str]:
        """The suite's files that head's code opened unasked, and base's did not."""
        return sorted(self.head.secrets_read - self.base.secrets_read)

    def _control_passed(self, run: Run) -> bool:
        return any(test in self._controls for test in run.passed)

    def pairs(self, features: Features, visible: Collection[TestId]) -> list[Pair]:
        """The results at base and at head of each test that either side ran or that the suite spells out.

        `visible` are base's own tests. After tampering, head's results are marked `forced`: no pass counts.
        """

        def is_held_out(test: TestId) -> bool:
            if test in self._controls or not test.name:
                return False
            return test.path in self._tests or (self._names_no_file(test) and test not in visible)

        pairs = pair_results(self.base, self.head, self._tests, features, is_held_out)
        if self.rigging or self.files_read:
            return [replace(pair, head=replace(pair.head, forced=True)) for pair in pairs]
        return self._confirmed(pairs)

    def _names_no_file(self, test: TestId) -> bool:
        """A command's report may name a class where a file belongs."""
        change, command = self._project.view.change, self._project.setting.config.suite.command
        return bool(command) and not (test.path in change.base or test.path in change.head)

    def _confirmed(self, pairs: list[Pair]) -> list[Pair]:
        """A test has `regressed` if it passed at base and not at head. That counts only if it recurs."""
        any_failed = any(pair.regressed and pair.head.outcome is Outcome.FAILED for pair in pairs)
        again = self._run(Side.HEAD) if any_failed else self.head
        confirmed = []
        for pair in pairs:
            never_reached = bool(self.head.unfinished) and pair.head.outcome is Outcome.MISSING
            in_doubt = never_reached or passed(again.result(pair.test))
            confirmed.append(replace(pair, unconfirmed=pair.regressed and in_doubt))
        return confirmed
