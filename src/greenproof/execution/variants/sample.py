"""Runs the tests against many mutants, each the code with one small fault put in.

Those that are "owed" can decide the check's result, so all of them run. Of the rest, a sample runs for as
long as the clock allows. A mutant first faces only the tests that run its line. If it survives those, it
is "confirmed" by a thorough run of their whole files before it is shown to anyone.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest

from greenproof.ecosystems.variants import Judgement
from greenproof.execution.variants import Scheduler
from greenproof.execution.variants.clock import Deadline
from greenproof.model.progress import Progress
from greenproof.model.record import MutantStatus
from greenproof.syntax.mutant import EMPTY_FUNCTION, Mutant

Judged = dict[Mutant, Judgement]
_SHARE_WITH_CONFIRMING = 1.2  # confirming survivors may go on a little past the deadline


def fair_order(mutants: Iterable[Mutant]) -> list[Mutant]:
    """One mutant of every line, in a shuffled order of lines; then a second of each, and so on.

    Stopping anywhere leaves a fair sample, and the order is the same on every run.
    """
    by_line: dict[tuple[str, int, bool], list[Mutant]] = defaultdict(list)
    for mutant in sorted(mutants, key=_shuffled_rank):
        by_line[mutant.path, mutant.line, mutant.operator == EMPTY_FUNCTION].append(mutant)
    return [mutant for turn in zip_longest(*by_line.values()) for mutant in turn if mutant]


def _shuffled_rank(mutant: Mutant) -> bytes:
    content = (mutant.path, mutant.function, mutant.original, mutant.replacement)
    return hashlib.blake2b(repr(content).encode(errors="replace"), digest_size=8).digest()


class Sample:
    """Gathers verdicts in `judged`."""

    def __init__(self, scheduler: Scheduler, progress: Progress) -> None:
        self.judged: Judged = {}
        self.ran_out_of_time = False
        self._scheduler = scheduler
        self._progress = progress

    def judge_owed(self, mutants: Sequence[Mutant]) -> None:
        """Judges each, and confirms each survivor, however long that takes."""
        self._judge_each("Trying each changed function", mutants, len(mutants), thorough=True)

    def judge_until(
        self,
        deadline: Deadline,
        mutants: Sequence[Mutant],
        to_be_shown: Callable[[Mapping[Mutant, Judgement]], Iterable[Mutant]],
    ) -> None:
        """Judges the mutants in order, and then confirms the survivors that a reviewer will be shown."""
        cancel = self._scheduler.workers.cancel
        with deadline.enforced(cancel, self._scheduler.seconds_to_see_a_hang):
            self._judge_each(
                "Trying mutants", self._affordable(mutants, deadline), len(mutants), thorough=False
            )
            self._confirm(deadline, to_be_shown)
        self.ran_out_of_time |= cancel.is_set()

    def _affordable(self, mutants: Sequence[Mutant], deadline: Deadline) -> Iterator[Mutant]:
        scheduler, started = self._scheduler, 0
        for mutant in mutants:
            if known := scheduler.known(mutant):
                self.judged[mutant] = known
            elif scheduler.plans.is_unreached(mutant):
                # These cost nothing. Counting them all in a sample that was cut off would lower the score.
                if not self.ran_out_of_time:
                    self.judged[mutant] = Judgement(MutantStatus.UNCOVERED)
            elif self._has_time_for(mutant, deadline, started):
                started += 1
                yield mutant
            else:
                self.ran_out_of_time = True

    def _has_time_for(self, mutant: Mutant, deadline: Deadline, started: int) -> bool:
        """Each worker gets one mutant, however slow. A later one needs half the time that its tests take."""
        plans, left = self._scheduler.plans, deadline.left()
        if left <= 0:
            return False
        plan = plans.of(mutant)
        if started < self._scheduler.workers.count or not plan.is_known:
            return True
        return left > plans.seconds(plan.covering) / 2

    def _confirm(
        self, deadline: Deadline, to_be_shown: Callable[[Mapping[Mutant, Judgement]], Iterable[Mutant]]
    ) -> None:
        """Runs whole test files. If that kills a survivor, the others of its source file are doubted too."""
        tried: set[Mutant] = set()
        doubted_paths: set[str] = set()
        while not self._scheduler.workers.cancel.is_set():
            doubted = (mutant for mutant in self.judged if mutant.path in doubted_paths)
            wanted = dict.fromkeys([*to_be_shown(self.judged), *doubted])
            unsure = [mutant for mutant in wanted if not self.judged[mutant].thorough and mutant not in tried]
            if not unsure:
                return
            tried.update(unsure)
            affordable = (mutant for mutant in unsure if deadline.left(_SHARE_WITH_CONFIRMING) > 0)
            self._judge_each("Confirming survivors", affordable, len(unsure), thorough=True)
            doubted_paths.update(mutant.path for mutant in unsure if self.judged[mutant].status.caught)

    def _judge_each(self, step: str, mutants: Iterable[Mutant], total: int, *, thorough: bool) -> None:
        answers = self._scheduler.each(partial(self._scheduler.judge, thorough=thorough), mutants)
        for done, (mutant, judgement) in enumerate(answers, 1):
            if judgement:
                self.judged[mutant] = judgement
            self._progress(step, done, total)
