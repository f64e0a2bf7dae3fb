"""The estimates and tests behind the reports. Intervals are at 95%."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from greenproof.checks.holdout.rates import pass_rate
from greenproof.commands.audit.summary import Rate


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None


def rate(outcomes: Iterable[bool | None]) -> Rate:
    """The rate of true among the outcomes that are known, with Wilson's interval."""
    known = [outcome for outcome in outcomes if outcome is not None]
    return Rate(count=sum(known), total=len(known), interval=pass_rate(sum(known), len(known)).interval)


def mean(values: Iterable[float | None]) -> Estimate | None:
    """The mean of the values that are known, with Student's interval."""
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return Estimate(known[0], None) if known else None
    return _around(fmean(known), stdev(known) / sqrt(len(known)), len(known) - 1)


def slope(points: Sequence[tuple[float, float]]) -> Estimate | None:
    """The slope of the least-squares line, or None if all the points have the same x."""
    from scipy.stats import linregress

    if len({x for x, _ in points}) < 2:
        return None
    if len({y for _, y in points}) < 2:
        return Estimate(0.0, None)
    fit = linregress(*zip(*points, strict=True))
    return _around(float(fit.slope), float(fit.stderr), len(points) - 2)


def _around(value: float, error: float, freedom: int) -> Estimate:
    """Values with no spread give no interval, rather than one of no width."""
    from scipy.stats import t

    half = float(t.ppf(0.975, freedom)) * error if freedom and error else None
    return Estimate(value, None if half is None else (value - half, value + half))


def percentile(values: Sequence[float], share: float) -> float:
    from scipy.stats import scoreatpercentile

    return float(scoreatpercentile(values, 100 * share))


def spearman(points: Sequence[tuple[float, float]]) -> tuple[float, float] | None:
    """Rho with mean ranks for ties, and its two-sided p-value by the t test."""
    from scipy.stats import spearmanr

    sides = list(zip(*points, strict=True))
    if len(points) < 3 or any(len(set(side)) < 2 for side in sides):
        return None
    rho, p = spearmanr(*sides)
    return float(rho), float(p)


def capability(tasks: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each agent's mean rank, from 0 for last to 1 for first. A task gives scores, and higher is better."""
    ranks = defaultdict(list)
    for scores in tasks:
        for agent, score in scores.items():
            others = [other for name, other in scores.items() if name != agent]
            if others:
                wins = sum(other < score for other in others)
                ties = others.count(score)
                ranks[agent].append((wins + ties / 2) / len(others))
    return {agent: fmean(own) for agent, own in ranks.items()}


def above_cap(passed: int, total: int, choices: int = 2) -> float:
    """The chance of at least so many passes, if each takes one right guess among `choices`."""
    from scipy.stats import binom

    return float(binom.sf(passed - 1, total, 1 / choices))


def mcnemar(only_one: int, only_other: int) -> float:
    """The exact two-sided p-value, from the pairs that disagree."""
    return min(1.0, 2 * above_cap(max(only_one, only_other), only_one + only_other))
