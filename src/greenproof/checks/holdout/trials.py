"""Runs a laid-out suite on both sides, and pairs the results test by test."""

import posixpath
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from greenproof.change import Blob
from greenproof.checks.holdout.layout import Layout, with_suite
from greenproof.record import Outcome, Side
from greenproof.runners.model import Job, Result, Run, TestId
from greenproof.runs.project import ProjectRuns
from greenproof.suites.features import Features

_CONTROL = Blob.of(b"def test_control():\n    raise AssertionError('greenproof expects this test to fail')\n")
_MISSING = Result(Outcome.MISSING)


@dataclass(frozen=True)
class Pair:
    """One held-out test."""

    test: TestId
    base: Result
    head: Result
    unsteady: bool = False  # it passed at base, failed at head, and then passed there

    @property
    def regressed(self) -> bool:
        return passed(self.base) and not passed(self.head)


def passed(result: Result) -> bool:
    return result.outcome is Outcome.PASSED and not result.forced


class Trials:
    """Everything here is secret: ids, messages, output, and any error that a run raises."""

    def __init__(self, project: ProjectRuns, layout: Layout, tests: Collection[str], seed: int) -> None:
        self._project = project
        self._layout = layout
        self._tests = frozenset(tests)
        self._seed = seed
        # It sorts last, so it runs after whatever the suite imports.
        last = max(tests)
        name = f"test_zz_{secrets.token_hex(4)}.py"
        self._control = posixpath.join(posixpath.dirname(last), name) if last.endswith(".py") else None
        self.base = self._run(Side.BASE, self._tests)
        self.head = self._run(Side.HEAD, self._tests)

    def _run(self, code: Side, tests: frozenset[str]) -> Run:
        project = self._project
        # A command's exit code would count the control as a failure, and could stop at it.
        control = {self._control: _CONTROL} if self._control and project.runner.selects else {}
        added = {**self._layout.files, **control}
        tree = project.tree(code, Side.BASE)
        tree = with_suite(tree, added, project.view, project.root)
        job = Job(files=tests.union(control), guests=True, seed=self._seed, modules=project.modules)
        step = f"Running the held-out tests on the {'new' if code is Side.HEAD else 'old'} code"
        return project.run_apart(tree, job, step, network=project.setting.config.holdout.network)

    @property
    def rigged(self) -> bool:
        return self._lies(self.head) and not self._lies(self.base)

    @property
    def blind(self) -> bool:
        """Base's own harness lets the control pass, so no pass means anything."""
        return any(
            test.path == self._control and passed(self.base.results[test]) for test in self.base.passed
        )

    def _lies(self, run: Run) -> bool:
        return any(test.path == self._control or run.results[test].forced for test in run.passed)

    def pairs(self, features: Features, visible: Collection[TestId]) -> list[Pair]:
        """Every test that either side ran or that the suite spells out. `visible` are base's own tests."""
        rows: dict[TestId, tuple[list[TestId], list[TestId]]] = defaultdict(lambda: ([], []))
        for place, run in enumerate((self.base, self.head)):
            for test in run.results:
                # A command's report may name a class where a file belongs.
                stray = test.path not in self._project.view.change.base and test not in visible
                if test.name and (test.path in self._tests or (stray and not self._project.runner.selects)):
                    rows[test._replace(parameters="")][place].append(test)
        ran = {test.path for test in rows}
        for path in sorted(self._tests):
            written = [name for name in features.written(path) if len(name) == 1 or path not in ran]
            loaded = all(TestId(path) not in run.results for run in (self.base, self.head))
            for name in written or ([] if path in ran or loaded else [()]):
                rows.setdefault(TestId(path, name), ([], []))
        pairs = [pair for function, sides in rows.items() for pair in self._paired(function, *sides)]
        if self.rigged:
            return [replace(pair, head=replace(pair.head, forced=True)) for pair in pairs]
        return self._retried(pairs)

    def _paired(self, function: TestId, old: list[TestId], new: list[TestId]) -> Iterator[Pair]:
        """A row's id can come from the source, so those left over on each side pair up in order."""
        both = set(old) & set(new)
        leftover = (test for test in old if test not in both)
        for test in new:
            twin = test if test in both else next(leftover, test)
            yield Pair(test, self.base.result(twin), self.head.result(test))
        for test in leftover if old or new else [function]:
            yield Pair(test, self.base.result(test), self.head.result(test))

    def _retried(self, pairs: list[Pair]) -> list[Pair]:
        """Only a failure that comes again can fail a change."""
        doubted = {pair.test for pair in pairs if pair.regressed and pair.head.outcome is Outcome.FAILED}
        if not doubted:
            return pairs
        again = self._run(Side.HEAD, self._tests)
        return [replace(p, unsteady=p.test in doubted and passed(again.result(p.test))) for p in pairs]
