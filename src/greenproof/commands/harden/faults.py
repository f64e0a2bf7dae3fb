"""Faults to write tests for: those that a model proposes for a concern, and mutants that survive.

A fault is a source file with one deliberate bug. A concern is a kind of bug, such as "rounding". A mutant is
a mechanical edit, such as `<` to `<=`, and it survives if every test still passes.
"""

import re
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from greenproof.checks.context import Context
from greenproof.checks.mutation.assignments import projects_testing
from greenproof.checks.mutation.lines import open_mutants, wanted_lines
from greenproof.checks.mutation.mutating import clock_for
from greenproof.checks.mutation.own_faults import Scorer
from greenproof.ecosystems import ecosystem_of
from greenproof.ecosystems.authoring import Authoring
from greenproof.ecosystems.variants import Judgement
from greenproof.execution.variants.faults import FaultFinder
from greenproof.execution.variants.sample import fair_order
from greenproof.model.change import Blob, text_lines_of
from greenproof.model.record import MutantStatus
from greenproof.syntax.mutant import Mutant

_MUTANTS_AT_A_TIME = 100
_MOST_PLACES = 1000  # at which a proposed edit is looked for
_USUAL_SECONDS = 10  # to look for survivors on changed lines


def authoring_of(path: str) -> Authoring:
    """For a file in a language that takes written tests."""
    ecosystem = ecosystem_of(path)
    assert ecosystem is not None
    return ecosystem.authoring


class Difference(NamedTuple):
    """The lines of two versions of a file, from the first that differs to the last."""

    first_line: int
    old: list[str]
    new: list[str]


@dataclass(frozen=True)
class Fault:
    path: str
    real: Blob
    faulty: Blob
    description: str
    survives: bool = False  # it was shown already that the suite misses it

    @property
    def difference(self) -> Difference:
        old, new = text_lines_of(self.real), text_lines_of(self.faulty)
        same = 0
        while same < min(len(old), len(new)) and old[same] == new[same]:
            same += 1
        old, new = old[same:], new[same:]
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        return Difference(same + 1, old, new)

    @property
    def diff(self) -> str:
        difference = self.difference
        removed = [f"- {line}" for line in difference.old]
        added = [f"+ {line}" for line in difference.new if line.strip()]
        return "\n".join(removed + added)


def edited(path: str, real: Blob, near_line: int, old: str, new: str, description: str) -> Fault | None:
    """None unless `old` is in the file. Of several places, the one nearest to the line is meant."""
    authoring = authoring_of(path)
    text = authoring.decode(real.read())
    starts = [match.start() for match in islice(re.finditer(re.escape(old), text), _MOST_PLACES)]
    if not (old.strip() and starts):
        return None
    start = min(starts, key=lambda offset: abs(text.count("\n", 0, offset) + 1 - near_line))
    content = authoring.encode(text[:start] + new + text[start + len(old) :], real.read())
    return Fault(path, real, Blob.of(content, real.kind), description)


class Survivors(NamedTuple):
    faults: list[Fault]
    judged: int  # how many mutants were tried
    untried: int


def survivors(context: Context, paths: list[str], most: int) -> Survivors:
    """Mutants that the suite misses: one a line, and those that tests run before those that none does."""
    finder, lines = FaultFinder(context.view), wanted_lines(context)
    mutants = fair_order(
        mutant
        for path in paths
        if path in lines
        for mutant in open_mutants(context.view, finder, path, lines[path])
    )
    # Any batch may take all the time that is left, since the first few usually hold enough survivors.
    scorer = Scorer(context, finder, clock_for(context, weight=_USUAL_SECONDS))
    judged: dict[Mutant, Judgement] = {}
    missed: dict[tuple[str, int], Mutant] = {}  # by line
    for start in range(0, len(mutants), _MUTANTS_AT_A_TIME):
        batch = mutants[start : start + _MUTANTS_AT_A_TIME]
        judged |= scorer.score(projects_testing(context, batch[0].path), batch).judged
        for mutant in batch:
            if mutant in judged and judged[mutant].status in (MutantStatus.SURVIVED, MutantStatus.UNCOVERED):
                missed.setdefault((mutant.path, mutant.line), mutant)
        run_and_missed = sum(judged[mutant].status is MutantStatus.SURVIVED for mutant in missed.values())
        if run_and_missed >= most or scorer.ran_out_of_time:
            break
    ranked = sorted(missed.values(), key=lambda mutant: judged[mutant].status is MutantStatus.UNCOVERED)
    faults = [_fault_of(context, finder, mutant, judged[mutant]) for mutant in ranked[:most]]
    return Survivors(faults, len(judged), len(mutants) - len(judged))


def _fault_of(context: Context, finder: FaultFinder, mutant: Mutant, judgement: Judgement) -> Fault:
    description = f"a mutant ({mutant.operator})"
    if mutant.function:
        description += f" in {mutant.function}"
    real, faulty = context.view.change.head[mutant.path], finder.fault(mutant).content
    # A judgement is not `thorough` if some test that was not run might yet catch the mutant.
    return Fault(mutant.path, real, faulty, description, survives=judgement.thorough)
