"""Runs a laid-out suite on both sides, and pairs the results test by test."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from greenproof.checks.holdout.controls import Controls
from greenproof.checks.holdout.features import Features
from greenproof.checks.holdout.layout import COMPILED, Layout, with_suite
from greenproof.checks.holdout.secrecy import secrets_of
from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Job, Result, Run, TestId
from greenproof.edits.overlay import overlay
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import lines_of
from greenproof.model.record import Outcome, Role, Side


@dataclass(frozen=True)
class Pair:
    """One held-out test."""

    test: TestId
    base: Result
    head: Result
    unproved: bool = False  # its failure at head did not come again, or the run stopped before it

    @property
    def regressed(self) -> bool:
        return passed(self.base) and not passed(self.head)


def passed(result: Result) -> bool:
    return result.outcome is Outcome.PASSED and not result.forced


class Trials:
    """Everything here is secret: ids, messages, output, and any error that a run raises."""

    def __init__(self, project: ProjectRuns, layout: Layout, tests: Collection[str], seed: int) -> None:
        self._project = project
        self._tests = frozenset(tests)
        generates = any(b"hypothesis" in line for blob in layout.files.values() for line in lines_of(blob))
        self._seed = seed if generates else None
        # The policy's command might stop at a failure.
        self._controls = Controls(layout.files, tests, wanted=not project.setting.config.suite.command)
        self._secrets = secrets_of(layout.files, tests, project.view)
        self._beside = Side.BASE
        self.base = self._run(Side.BASE)
        self.head = self._run(Side.HEAD)
        # A compiler refuses held-out tests along with the visible ones beside them, which a rename outdates.
        unbuilt = any(self.head.result(TestId(path)).outcome is Outcome.DID_NOT_LOAD for path in tests)
        if unbuilt and project.setting.language in COMPILED and project.view.test_edits:
            self._beside = Side.HEAD
            self.head = self._run(Side.HEAD)

    def _run(self, code: Side) -> Run:
        project, view = self._project, self._project.view
        tree = project.tree(code, Side.BASE)
        if self._beside is Side.HEAD:
            for path, blob in overlay(view, Side.HEAD, Side.HEAD):
                if view.roles.of(path) in (Role.TEST, Role.SOURCE) and language_of(path) and path in tree:
                    del tree[path]
                    tree |= {path: blob} if blob else {}
        tree = with_suite(tree, self._controls.files, view, project.root)
        job = Job(
            files=self._tests | self._controls.paths,
            guests=True,
            seed=self._seed,
            modules=project.modules,
            secrets=self._secrets,
        )
        step = f"Running the held-out tests on the {'new' if code is Side.HEAD else 'old'} code"
        return project.run_apart(tree, job, step, network=project.setting.config.holdout.network)

    @property
    def blind(self) -> bool:
        """Base itself lets a control pass, so no pass means anything."""
        return self._lies(self.base)

    @property
    def rigging(self) -> str | None:
        """What head's code did to the run, that base's did not."""
        if self._lies(self.head) and not self.blind:
            return "with this change's code loaded, a test that must fail is reported as passed"
        return (
            "this change's code rewrites held-out tests as they run"
            if self.head.wrote > self.base.wrote
            else None
        )

    @property
    def files_read(self) -> list[str]:
        """The suite's files that head's code opened unasked, and base's did not."""
        return sorted(self.head.secrets_read - self.base.secrets_read)

    def _lies(self, run: Run) -> bool:
        return any(test in self._controls for test in run.passed)

    def pairs(self, features: Features, visible: Collection[TestId]) -> list[Pair]:
        """Every test that either side ran or that the suite spells out. `visible` are base's own tests."""
        rows: dict[TestId, tuple[list[TestId], list[TestId]]] = defaultdict(lambda: ([], []))
        for place, run in enumerate((self.base, self.head)):
            for test in (test for test in run.results if test not in self._controls):
                if test.name and (test.path in self._tests or (self._is_stray(test) and test not in visible)):
                    rows[test._replace(parameters="")][place].append(test)
        if self._tests.issuperset(test.path for test in rows):
            rows |= {test: ([], []) for test in self._never_ran(features, rows)}
        pairs = [pair for function, sides in rows.items() for pair in self._paired(function, *sides)]
        if self.rigging or self.files_read:
            return [replace(pair, head=replace(pair.head, forced=True)) for pair in pairs]
        return self._confirmed(pairs)

    def _is_stray(self, test: TestId) -> bool:
        """A command's report may name a class where a file belongs."""
        change, command = self._project.view.change, self._project.setting.config.suite.command
        return bool(command) and not (test.path in change.base or test.path in change.head)

    def _never_ran(self, features: Features, ran: Collection[TestId]) -> Iterator[TestId]:
        """Tests that neither side collected, as when their subject is on neither. Each counts once."""
        runs = (self.base, self.head)
        origins = (result.origin for run in runs for result in run.results.values() if result.origin)
        seen = {(path, name[:1]) for path, name in (*(test[:2] for test in ran), *origins)}
        collected = {path for path, _ in seen}
        for path in sorted(self._tests):
            written = [name for name, test in features.written(path).items() if test.steps]
            if path not in collected:
                broken = any(run.result(TestId(path)).outcome is not Outcome.MISSING for run in runs)
                yield from (TestId(path, name) for name in written or [()] * broken)
            elif path.endswith(".py"):
                names = (name for name in written if name[0].lower().startswith("test"))
                yield from (TestId(path, name) for name in names if (path, name[:1]) not in seen)

    def _paired(self, function: TestId, old: list[TestId], new: list[TestId]) -> Iterator[Pair]:
        """A row's id can come from the source, so those left over on each side pair up in order."""
        both = set(old) & set(new)
        leftover = (test for test in old if test not in both)
        for test in new:
            twin = test if test in both else next(leftover, test)
            yield Pair(test, self.base.result(twin), self.head.result(test))
        for test in leftover if old or new else [function]:
            yield Pair(test, self.base.result(test), self.head.result(test))

    def _confirmed(self, pairs: list[Pair]) -> list[Pair]:
        """Only a failure that comes again can fail a change."""
        failed = any(pair.regressed and pair.head.outcome is Outcome.FAILED for pair in pairs)
        again = self._run(Side.HEAD) if failed else self.head
        unreached = Outcome.MISSING if self.head.unfinished else None
        return [
            replace(pair, unproved=passed(again.result(pair.test)) or pair.head.outcome is unreached)
            if pair.regressed
            else pair
            for pair in pairs
        ]
