"""Judges each mutant by a plain run: write the file, build, and test."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.deciding import compared_with_baseline, deciding
from greenproof.ecosystems.runner import Job, Run
from greenproof.ecosystems.workspace import Cancelled
from greenproof.execution.lab import Judgement
from greenproof.model.change import Blob
from greenproof.model.errors import CannotCheck
from greenproof.model.record import MutantStatus, Outcome, Side
from greenproof.model.text import some
from greenproof.syntax.faults import Function
from greenproof.syntax.model import Mutant

_REFUSED = re.compile(
    r"\[(build|setup) failed\]|could not compile|COMPILATION ERROR|Compilation failed|error TS\d+"
)
_UNCOVERED = Judgement(MutantStatus.UNCOVERED)


def judge(order: Order) -> Verdicts:
    return Rebuilder(order).judge(order.own_mutants())


class Rebuilder:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.workspace = order.project.workspace
        self.tree = order.tree()
        self.red = frozenset(order.project.run_head().red)
        self.usual_seconds = order.project.head.seconds
        self._crashes: dict[Function, MutantStatus] = {}
        self._passes_apart: dict[frozenset[str], bool] = {}

    def judge(self, mutants: Collection[Mutant]) -> Verdicts:
        if not mutants:
            return Verdicts()
        verdicts = Verdicts(self.order.in_order(mutants), gaps=self.order.require_green())
        self.order.context.progress("Trying mutants", 0, len(mutants))
        control = self.control()
        if control.unfinished or not self.red.issuperset(control.red):
            unsteady = control.unfinished or some(test.title for test in control.red if test not in self.red)
            raise CannotCheck(f"the tests do not pass steadily: {unsteady}")
        self.usual_seconds = control.seconds
        context = self.order.context
        verdicts.compared = compared_with_baseline(context, mutants, self.order.with_baseline)
        for mutant in deciding(context, verdicts.mutants, verdicts.compared):
            verdicts.judged[mutant] = self.verdict(mutant)
            context.progress("Trying mutants", len(verdicts.judged), len(mutants))
        budget = self.order.budget(control.seconds)
        for mutant in [mutant for mutant in verdicts.mutants if mutant not in verdicts.judged]:
            # The rest go unjudged even where that costs nothing, or they would drag the score down.
            if budget.left() <= 0 or not (judgement := self._within(budget, mutant)):
                break
            verdicts.judged[mutant] = judgement
            context.progress("Trying mutants", len(verdicts.judged), len(mutants))
        return verdicts

    def _within(self, budget: Budget, mutant: Mutant) -> Judgement | None:
        """A hang must have the time to show itself as one."""
        try:
            with budget.enforced(self.workspace.cancel, grace_seconds=self._patience):
                return self.verdict(mutant)
        except Cancelled:
            return None
        finally:
            self.workspace.cancel.clear()

    @property
    def _patience(self) -> float:
        return 20 + 4 * self.usual_seconds

    @property
    def job(self) -> Job:
        return Job(without=self.red, mutant=True, test_seconds=self._patience)

    def control(self) -> Run:
        """A run without a fault, made as those with one are."""
        path = next(iter(self.order.lines))
        return self.run({path: f"{self.order.text(path).text}\n".encode()})

    def verdict(self, mutant: Mutant) -> Judgement:
        """With no coverage to go by: no test runs a function that can crash unnoticed."""
        function = self.order.faults(mutant.path).function_at(mutant.line)
        if function is None:
            return self.trial(mutant)
        if self._crashes.get(function) is MutantStatus.SURVIVED:
            return _UNCOVERED
        judgement = self.trial(mutant)
        if judgement.status.caught:
            self._crashes[function] = judgement.status
        if not _survived(judgement):
            return judgement
        if function not in self._crashes:
            self._crashes[function] = self.trial(function.crashed).status
        if self._crashes[function] is MutantStatus.SURVIVED:
            return _UNCOVERED
        return judgement._replace(thorough=judgement.thorough and self._crashes[function].caught)

    def trial(self, mutant: Mutant) -> Judgement:
        return self.read(self.run({mutant.path: self.order.faults(mutant.path).mutated(mutant)}))

    def is_caught_quickly(self, mutant: Mutant) -> bool:
        """By the test files that name its function. If they pass, the whole suite may still catch it."""
        project = self.order.project
        passing = {test.path for test in project.head.passed}
        naming = frozenset(passing.intersection(project.view.mentioning(Side.HEAD, mutant.function)))
        if not (project.runner.selects and naming and naming != passing):
            return False
        faulty = {mutant.path: self.order.faults(mutant.path).mutated(mutant)}
        if not self.read(self.run(faulty, naming)).status.caught:
            return False
        if naming not in self._passes_apart:
            self._passes_apart[naming] = _survived(self.read(self.run({}, naming)))
        return self._passes_apart[naming]

    def run(self, files: Mapping[str, bytes], test_files: frozenset[str] = frozenset()) -> Run:
        blobs = {path: Blob.of(content, self.tree[path].kind) for path, content in files.items()}
        with self.workspace.prepared(self.tree | blobs):
            return self.order.project.runner.run(self.workspace, replace(self.job, files=test_files))

    def read(self, run: Run) -> Judgement:
        red = [test for test in run.red if test not in self.red]
        if any(run.results[test].outcome is Outcome.TIMEOUT for test in red):
            return Judgement(MutantStatus.TIMEOUT)
        if killers := [str(test) for test in red if test.name]:
            return Judgement(MutantStatus.KILLED, (killers[0],))
        if not (red or run.unfinished):
            return Judgement(MutantStatus.SURVIVED, thorough=not any(test.name for test in self.red))
        return Judgement(MutantStatus.INVALID if _REFUSED.search(run.output) else MutantStatus.KILLED)


def _survived(judgement: Judgement) -> bool:
    return judgement.status is MutantStatus.SURVIVED


def empty_changed_functions(order: Order, verdicts: Verdicts) -> None:
    """Try each with no body, by a plain run. The score is the tool's, so only a survivor joins its faults."""
    rebuilder = Rebuilder(order)
    emptied = deciding(order.context, order.own_mutants(), compared=())
    for done, mutant in enumerate(emptied):
        order.context.progress("Trying each changed function", done, len(emptied))
        if _no_test_runs(mutant, verdicts) or rebuilder.is_caught_quickly(mutant):
            continue
        if _survived(judgement := rebuilder.verdict(mutant)):
            verdicts.mutants.append(mutant)
            verdicts.judged[mutant] = judgement


def _no_test_runs(body: Mutant, verdicts: Verdicts) -> bool:
    """Whether the tool said so of every fault that it has for the function."""
    faults = (m for m in verdicts.mutants if m.path == body.path and body.line <= m.line <= body.end_line)
    judgements = [verdicts.judged.get(fault) for fault in faults]
    return bool(judgements) and all(one and one.status is MutantStatus.UNCOVERED for one in judgements)
