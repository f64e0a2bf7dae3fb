"""The mutants that can decide a verdict. They are chosen by count, and judged whatever the time."""

from collections import Counter
from collections.abc import Collection, Iterable

from greenproof.checks.context import Context
from greenproof.checks.mutation.findings import empties_a_changed_function
from greenproof.checks.mutation.sampling import fair_order
from greenproof.syntax.model import Mutant

MUTANTS_A_FUNCTION = 12  # enough to tell a score of 65% from a baseline of 90%


def compared_with_baseline(
    context: Context, mutants: Iterable[Mutant], with_baseline: Collection[str]
) -> list[Mutant]:
    """The first few of each function, in the files that have a baseline. None in a run on whole files."""
    if context.options.mutate_all:
        return []
    taken: Counter[tuple[str, str]] = Counter()
    chosen = []
    for mutant in fair_order(mutant for mutant in mutants if mutant.path in with_baseline):
        taken[mutant.path, mutant.function] += 1
        if taken[mutant.path, mutant.function] <= MUTANTS_A_FUNCTION:
            chosen.append(mutant)
    return chosen


def deciding(context: Context, mutants: Iterable[Mutant], compared: Iterable[Mutant]) -> list[Mutant]:
    """Each changed function emptied, and the mutants that are `compared` with a baseline."""
    emptied = [mutant for mutant in mutants if empties_a_changed_function(context.view, mutant)]
    return list(dict.fromkeys([*emptied, *compared]))
