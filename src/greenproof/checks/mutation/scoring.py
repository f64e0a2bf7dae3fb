"""Judges mutants of the source against the whole suite."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from greenproof.checks.context import Context
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.cache import VerdictCache
from greenproof.checks.mutation.findings import worth_showing
from greenproof.execution.lab import Judgement, Lab
from greenproof.execution.project import ProjectRuns
from greenproof.model.errors import CannotCheck
from greenproof.model.record import MutantStatus, Side
from greenproof.model.text import clip, some
from greenproof.syntax.model import Mutant


def require_green(project: ProjectRuns) -> str | None:
    """Red tests can be left out if they do not run the change; the answer then says which they are."""
    head = project.run_head()
    if head.unfinished or not (head.passed or head.red):
        raise CannotCheck(f"mutants need passing tests, and {head.unfinished or 'none passed'}")
    if not head.red:
        return None
    error = clip(head.results[head.red[0]].message.partition("\n")[0], 100)
    red = f"{some(test.title for test in head.red)} ({error})"
    if (
        not head.passed
        or not project.runner.traces
        or any(not t.name or t in project.running_the_change for t in head.red)
    ):
        raise CannotCheck(f"mutants need passing tests, and these are red: {red}")
    return f"mutants were judged without the tests that are red: {red}"


def score(
    context: Context,
    mutants: Sequence[Mutant],
    budget: Budget,
    share: float = 1.0,
    *,
    deciding: Collection[Mutant] = (),
) -> dict[Mutant, Judgement]:
    """Judge the `deciding` mutants; then the rest in order, for as long as `share` of the budget lasts."""
    judged: dict[Mutant, Judgement] = {}
    left = list(mutants)
    # What one project's tests miss, another's may catch.
    for project in context.projects:
        found = _score_in(context, project, left, budget, share, set(deciding))
        left = [mutant for mutant in left if mutant in found and not found[mutant].status.caught]
        for mutant in mutants:
            earlier, now = judged.get(mutant), found.get(mutant)
            if now and not (earlier and now.status is MutantStatus.UNCOVERED):
                judged[mutant] = now
            elif earlier and not now and not earlier.status.caught:
                del judged[mutant]
    return judged


def _score_in(
    context: Context,
    project: ProjectRuns,
    mutants: Sequence[Mutant],
    budget: Budget,
    share: float,
    deciding: set[Mutant],
) -> dict[Mutant, Judgement]:
    cache = VerdictCache(project, context.options.cache)
    with Lab(project, Side.HEAD, project.head, project.reach, context.options.jobs) as lab:
        plans = [lab.plans.of(mutant) for mutant in mutants if lab.reaches(mutant)]
        needs = {plan.thorough.files for plan in plans if not plan.early}
        lab.files = frozenset().union(*needs) if all(needs) else frozenset()
        scoring = _Scoring(context, lab, cache, budget, share)
        try:
            with budget.paused():
                scoring.settle([mutant for mutant in mutants if mutant in deciding])
            with budget.enforced(lab.cancel):
                scoring.sample([mutant for mutant in mutants if mutant not in deciding])
                scoring.confirm()
        finally:
            cache.save()
    return scoring.judged


class _Scoring:
    def __init__(self, context: Context, lab: Lab, cache: VerdictCache, budget: Budget, share: float) -> None:
        self.judged: dict[Mutant, Judgement] = {}
        self._context = context
        self._lab = lab
        self._cache = cache
        self._budget = budget
        self._share = share

    def settle(self, mutants: Sequence[Mutant]) -> None:
        """Judge each, and confirm each survivor, however long that takes."""
        for done, (mutant, judgement) in enumerate(self._lab.each(self._final_judgement, mutants), 1):
            self._keep(mutant, judgement)
            self._context.progress("Trying each changed function", done, len(mutants))

    def _final_judgement(self, mutant: Mutant) -> Judgement | None:
        judgement = self._cache.get(mutant) or self._lab.judge(mutant)
        if judgement and not judgement.thorough:
            return self._lab.judge(mutant, thorough=True)
        return judgement

    def sample(self, mutants: Sequence[Mutant]) -> None:
        settled = len(self.judged)
        for mutant, judgement in self._lab.each(self._lab.judge, self._affordable(mutants)):
            self._keep(mutant, judgement)
            self._context.progress("Trying mutants", len(self.judged) - settled, len(mutants))

    def _affordable(self, mutants: Sequence[Mutant]) -> Iterator[Mutant]:
        lab, started, short = self._lab, 0, False
        for mutant in mutants:
            left = self._budget.left(self._share)
            if known := self._cache.get(mutant):
                self.judged[mutant] = known
            elif not lab.reaches(mutant):
                # These cost nothing; counting them all in a cut-off sample would drag the score down.
                self.judged.update({} if short else {mutant: Judgement(MutantStatus.UNCOVERED)})
            elif left > 0 and (
                started < self._context.options.jobs
                or left > lab.plans.seconds(lab.plans.of(mutant).covering) / 2
            ):
                started += 1
                yield mutant
            else:
                short = True

    def confirm(self) -> None:
        """Run whole files on each survivor that will be shown. If that kills one, on all of its file's."""
        tried: set[Mutant] = set()
        doubted: set[str] = set()
        while not self._lab.cancel.is_set():
            hollow, others = worth_showing(self._context.view, self.judged)
            wanted = dict.fromkeys(
                [*hollow, *others, *(mutant for mutant in self.judged if mutant.path in doubted)]
            )
            unsure = [mutant for mutant in wanted if not self.judged[mutant].thorough and mutant not in tried]
            if not unsure:
                return
            tried.update(unsure)
            affordable = (mutant for mutant in unsure if self._budget.left(self._share + 0.2) > 0)
            for done, (mutant, judgement) in enumerate(
                self._lab.each(partial(self._lab.judge, thorough=True), affordable)
            ):
                self._keep(mutant, judgement)
                doubted.update([mutant.path] if judgement and judgement.status.caught else [])
                self._context.progress("Confirming survivors", done, len(unsure))

    def _keep(self, mutant: Mutant, judgement: Judgement | None) -> None:
        if judgement:
            self.judged[mutant] = judgement
            self._cache.put(mutant, judgement)
