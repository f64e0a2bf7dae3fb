"""Works out each file's mutation score, and whether it has dropped below its baseline.

The score is the share of the faults put into the file (mutants) that the tests caught. The baseline is
the score stored earlier, read from the trusted revision so that the change cannot lower it.
"""

import math
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from greenproof.ecosystems.variants import Judgement
from greenproof.edits.view import ChangeView
from greenproof.model.baseline import BASELINE_FILE, Entry, read_baseline
from greenproof.model.change import ancestors
from greenproof.model.record import ModuleScore, MutantStatus
from greenproof.syntax.mutant import Mutant

SIGNIFICANCE = 0.05


def trusted_baselines(view: ChangeView, paths: Collection[str]) -> dict[str, Entry]:
    """Each file's entry in the nearest trusted baseline file, found by the name that it had at base."""
    old_paths = {path: view.old_paths.get(path, path) for path in paths}
    folders = {folder for old in old_paths.values() for folder in ancestors(old)}
    entries: dict[str, Entry] = {}
    for folder in sorted(folders, key=len):
        file = posixpath.join(folder, BASELINE_FILE)
        entries |= read_baseline(file, view.change.trusted.get(file))
    return {path: entries[old] for path, old in old_paths.items() if old in entries}


def module_scores(
    mutants: Iterable[Mutant], judged: Mapping[Mutant, Judgement], baselines: Mapping[str, Entry]
) -> list[ModuleScore]:
    """A mutant that does not compile counts for nothing, and one without a verdict as left out."""
    by_path: dict[str, Counter[MutantStatus | None]] = {}
    for mutant in mutants:
        status = judged[mutant].status if mutant in judged else None
        by_path.setdefault(mutant.path, Counter())[status] += 1
    return [
        ModuleScore(
            path=path,
            caught=sum(statuses[status] for status in MutantStatus if status.caught),
            total=sum(statuses[status] for status in MutantStatus if status is not MutantStatus.INVALID),
            left_out=statuses[None],
            baseline=baselines[path].score if path in baselines else None,
        )
        for path, statuses in sorted(by_path.items())
    ]


def is_a_drop(module: ModuleScore, *, strict: bool) -> bool:
    """Whether the score is below the baseline by more than chance; with `strict`, at all."""
    if module.baseline is None or not module.total or module.caught / module.total >= module.baseline:
        return False
    return strict or at_most(module.caught, module.total, module.baseline) < SIGNIFICANCE


def at_most(successes: int, trials: int, rate: float) -> float:
    """The binomial distribution's lower tail, in logarithms so that thousands of trials do not overflow."""
    if successes >= trials or rate <= 0:
        return 1.0
    if rate >= 1:
        return 0.0
    chance = 0.0
    for hits in range(successes + 1):
        log_ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
        chance += math.exp(log_ways + hits * math.log(rate) + (trials - hits) * math.log1p(-rate))
    return chance
