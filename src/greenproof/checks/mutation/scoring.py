"""Judges mutants of the source against the whole suite."""

from collections.abc import Iterator, Sequence

from greenproof.checks.context import Context
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.cache import VerdictCache
from greenproof.errors import CannotCheck
from greenproof.languages.model import Mutant
from greenproof.record import MutantStatus, Side
from greenproof.runs.lab import Judgement, Lab
from greenproof.runs.project import ProjectRuns
from greenproof.text import clip, some


def require_green(project: ProjectRuns) -> str | None:
    """Red tests can be left out if they do not run the change; the answer then says which they are."""
    head = project.head
    if head.unfinished or not (head.passed or head.red):
        raise CannotCheck(f"mutants need passing tests, and {head.unfinished or 'none passed'}")
    if not head.red:
        return None
    red = f"{some(test.title for test in head.red)} ({clip(head.results[head.red[0]].message, 100)})"
    if (
        not head.passed
        or not project.runner.traces
        or any(not t.name or t in project.running_the_change for t in head.red)
    ):
        raise CannotCheck(f"mutants need passing tests, and these are red: {red}")
    return f"mutants were judged without the tests that are red: {red}"


def score(
    context: Context, mutants: Sequence[Mutant], budget: Budget, share: float = 1.0
) -> dict[Mutant, Judgement]:
    """Judge mutants in the order given, for as long as `share` of the budget lasts."""
    judged: dict[Mutant, Judgement] = {}
    left = list(mutants)
    # What one project's tests miss, another's may catch.
    for project in context.projects:
        found = _score_in(context, project, left, budget, share)
        left = [mutant for mutant in left if mutant in found and not found[mutant].status.caught]
        for mutant in mutants:
            earlier, now = judged.get(mutant), found.get(mutant)
            if now and not (earlier and now.status is MutantStatus.UNCOVERED):
                judged[mutant] = now
            elif earlier and not now and not earlier.status.caught:
                del judged[mutant]
    return judged


def _score_in(
    context: Context, project: ProjectRuns, mutants: Sequence[Mutant], budget: Budget, share: float
) -> dict[Mutant, Judgement]:
    cache = VerdictCache(project, context.options.cache)
    judged: dict[Mutant, Judgement] = {}
    jobs = context.options.jobs
    with Lab(project, Side.HEAD, project.head, project.reach, jobs) as lab, budget.enforced(lab.cancel):
        needs = {lab.needs(mutant) for mutant in mutants if lab.reaches(mutant) and not lab.is_early(mutant)}
        lab.files = frozenset().union(*needs) if all(needs) else frozenset()

        def affordable() -> Iterator[Mutant]:
            started, short = 0, False
            for mutant in mutants:
                left = budget.left(share)
                if known := cache.get(mutant):
                    judged[mutant] = known
                elif not lab.reaches(mutant):
                    # These cost nothing; counting them all in a cut-off sample would drag the score down.
                    judged.update({} if short else {mutant: Judgement(MutantStatus.UNCOVERED)})
                elif left > lab.worst_seconds(mutant) / 2 or (started < jobs and left > 0):
                    started += 1
                    yield mutant
                else:
                    short = True

        try:
            for mutant, judgement in lab.each(lab.judge, affordable()):
                if judgement:
                    judged[mutant] = judgement
                    cache.put(mutant, judgement)
                context.progress("Trying mutants", len(judged), len(mutants))
        finally:
            cache.save()
    return judged
