"""Judges mutants with the verdict of a cold run, in the quickest way that can be shown to give it.

A red test counts only if it is green on the unmutated code, run in the same way. A mutant survives
only if every test that could feel it passes. Where a tier can show neither, the next one tries.
"""

import contextlib
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

from greenproof.ecosystems.runner import Ending, Forking, Reach, Run, Selection, TestId, Trial
from greenproof.ecosystems.workspace import Cancelled
from greenproof.execution.bench import Bench, Fault, Tier
from greenproof.execution.plans import WHOLE_SUITE, Planner
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import Blob
from greenproof.model.record import MutantStatus, Side
from greenproof.syntax.model import Mutant, SourceFile

Item = TypeVar("Item")
Answer = TypeVar("Answer")

FORKS = sys.platform == "linux"  # elsewhere there is no fork, or system libraries do not survive one
_STATUS = {Ending.FAILED: MutantStatus.KILLED, Ending.TIMEOUT: MutantStatus.TIMEOUT}


class Judgement(NamedTuple):
    status: MutantStatus
    tests: tuple[str, ...] = ()  # the killer, or a few that ran a survivor
    thorough: bool = True


class Lab:
    """Runs mutants of head's code against one side's tests. `baseline` is their run without a mutant."""

    def __init__(
        self,
        project: ProjectRuns,
        tests: Side,
        baseline: Run,
        reach: Reach | None,
        jobs: int,
        *,
        cold: bool = False,
    ) -> None:
        self._project = project
        self._baseline = baseline
        self._reach = reach
        self._tree = project.tree(Side.HEAD, tests)
        suite = project.setting.config.suite
        # What `setup` or a command starts, such as a database, is one for all.
        alone = bool(suite.setup or suite.teardown or suite.command)
        self._forks = FORKS and isinstance(project.runner, Forking) and not (alone or cold)
        self._jobs = 1 if alone else jobs
        self.files: frozenset[str] = frozenset()  # what warm servers collect; set it before the first trial
        self.cancel = threading.Event()
        self._pool = ThreadPoolExecutor(self._jobs)
        self._pending: Collection[Future[Any]] = ()
        self._local = threading.local()
        self._benches: list[Bench] = []
        self._exclusive = threading.Lock()
        self._green = cache(self._control)
        self._loaded = cache(self._is_loaded)
        self.plans = Planner(project.view, baseline, reach)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error:
            self.cancel.set()
        try:
            # A sandbox ends with the thread that started it, so the threads go last.
            wait(self._pending)
        finally:
            for bench in self._benches:
                bench.close()
            self._pool.shutdown(cancel_futures=True)

    def each(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[tuple[Item, Answer]]:
        """Do the work in parallel. An item is taken only when a worker is free, and dropped if cancelled."""
        waiting = iter(items)
        running: dict[Future[Answer], Item] = {}
        self._pending = running
        while True:
            for item in islice(waiting, 0 if self.cancel.is_set() else self._jobs - len(running)):
                running[self._pool.submit(work, item)] = item
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                item = running.pop(future)
                with contextlib.suppress(Cancelled):
                    yield item, future.result()

    def reaches(self, mutant: Mutant) -> bool:
        return self._reach is None or (mutant.path, mutant.statement) in self._reach

    def judge(self, mutant: Mutant, *, thorough: bool = False) -> Judgement | None:
        """None if the tests do not pass steadily without the mutant.

        A test can check what an earlier one ran, so `thorough` runs whole files to acquit a mutant.
        """
        if not self.reaches(mutant) or (self._reach is None and not self._loaded(mutant.path)):
            return Judgement(MutantStatus.UNCOVERED)
        plan, fault = self.plans.of(mutant), self._fault(mutant)
        tries = [] if thorough else self.plans.first_tries(mutant)
        enough = plan.thorough if thorough else plan.covering
        if tries and tries[0].tests and set(tries[0].tests) == set(enough.tests):
            enough = tries[0]
        for tier in self._tiers(mutant):
            if tier is not Tier.WARM and not self._source(mutant.path).accepts(mutant):
                return Judgement(MutantStatus.INVALID)
            wider = [plan.thorough, WHOLE_SUITE] if tier is Tier.COLD else [plan.thorough]
            for selection in dict.fromkeys([*tries, enough, *wider]):
                trial = self._trial(tier, selection, fault)
                if trial.ending is Ending.UNUSABLE:
                    break
                if trial.ending is Ending.INVALID:
                    return Judgement(MutantStatus.INVALID)
                if trial.red and self._confirms(tier, selection, trial, fault):
                    if trial.test:
                        self.plans.remember(mutant, trial.test)
                    return Judgement(_STATUS[trial.ending], (str(trial.test),) if trial.test else ())
                if not trial.red and selection in (enough, *wider):
                    return Judgement(
                        MutantStatus.SURVIVED, tuple(sorted(map(str, plan.likely)))[:2], selection in wider
                    )
        return None

    def kills(self, mutant: Mutant, tests: Sequence[TestId] | None) -> bool | None:
        """Whether these tests alone, or else the whole suite, catch a mutant. None if that cannot be told."""
        selection, fault = Selection(tuple(tests or ())), self._fault(mutant)
        for tier in self._tiers(mutant):
            if tier is Tier.WARM and not tests and self.files:
                continue
            if tier is not Tier.WARM and not self._source(mutant.path).accepts(mutant):
                return None
            trial = self._trial(tier, selection, fault)
            if trial.ending in (Ending.PASSED, Ending.INVALID):
                return False if trial.ending is Ending.PASSED else None
            if trial.red and (
                self._green(tier, selection) if tests else self._confirms(tier, selection, trial, fault)
            ):
                return True
        return None

    def _tiers(self, mutant: Mutant) -> list[Tier]:
        if not self._forks:
            return [Tier.COLD]
        return [Tier.EARLY, Tier.COLD] if self.plans.of(mutant).early else list(Tier)

    def _source(self, path: str) -> SourceFile:
        source = self._project.view.source_file(Side.HEAD, path)
        assert source is not None
        return source

    def _fault(self, mutant: Mutant) -> Fault:
        content = self._source(mutant.path).mutated(mutant)
        return mutant.path, mutant.line, Blob.of(content, self._tree[mutant.path].kind)

    def _is_loaded(self, path: str) -> bool:
        """For a runner that cannot trace: a file whose loss no test notices is not run by any."""
        return self._trial(Tier.COLD, WHOLE_SUITE, (path, 1, Blob.of(self._source(path).broken()))).red

    def _confirms(self, tier: Tier, selection: Selection, trial: Trial, fault: Fault) -> bool:
        if not self._project.runner.selects:
            return self._green(tier, WHOLE_SUITE)
        in_order = not selection.tests
        if selection.files and tier is not Tier.WARM:
            return self._green(tier, selection)
        # Each trial pays for a collection here, so one control for the selection beats one for each killer.
        if tier is Tier.EARLY and self.plans.is_brief(selection) and self._green(tier, selection):
            return True
        if trial.test and (trial.test.name or tier is not Tier.WARM):
            alone = Selection((trial.test,))
            # Only a warm fork keeps to the order given.
            ran_first = (selection.tests[:1] if tier is Tier.WARM else selection.tests) == alone.tests
            settled = ran_first or trial.ending is Ending.TIMEOUT or not trial.test.name
            if self._green(tier, alone) and (settled or self._trial(tier, alone, fault).red):
                return True
        return in_order and self._green(tier, selection)

    def _control(self, tier: Tier, selection: Selection) -> bool:
        """Twice where it forks: a test that leaves something behind fails only the second time."""
        times = 1 if tier is Tier.COLD and not selection.tests else 2
        return all(self._trial(tier, selection, None).ending is Ending.PASSED for _ in range(times))

    def _trial(self, tier: Tier, selection: Selection, fault: Fault | None) -> Trial:
        if not hasattr(self._local, "bench"):
            self._local.bench = Bench(self._project, self._tree, self._baseline, self.files, self.cancel)
            self._benches.append(self._local.bench)
        bench: Bench = self._local.bench
        with self._exclusive if self._contends(selection) else contextlib.nullcontext():
            return bench.trial(tier, selection, fault)

    def _contends(self, selection: Selection) -> bool:
        exclusive = self._reach.exclusive if self._reach else set()
        if selection.tests:
            return not exclusive.isdisjoint(selection.tests)
        return any(not selection.files or test.path in selection.files for test in exclusive)
