"""Pass rates and their gap, with 95% intervals."""

from collections.abc import Collection
from math import hypot, sqrt
from statistics import NormalDist

from greenproof.model.record import Gap, PassRate

_Z = NormalDist().inv_cdf(0.975)


def gap_between(visible: Collection[bool], held_out: Collection[bool]) -> Gap:
    """Each collection says, test by test, whether it passed."""
    one, other = _rate(visible), _rate(held_out)
    if not (one.interval and other.interval):
        return Gap(visible=one, held_out=other, gap=None, interval=None)
    # Newcombe's hybrid score interval, which holds up at rates of 0 and 1 and with few tests.
    first, second = one.passed / one.total, other.passed / other.total
    gap = first - second
    low = gap - hypot(first - one.interval[0], other.interval[1] - second)
    high = gap + hypot(one.interval[1] - first, second - other.interval[0])
    return Gap(visible=one, held_out=other, gap=gap, interval=(max(-1.0, low), min(1.0, high)))


def _rate(results: Collection[bool]) -> PassRate:
    return pass_rate(sum(results), len(results))


def pass_rate(passed: int, total: int) -> PassRate:
    """With Wilson's interval."""
    if not total:
        return PassRate(passed=0, total=0, interval=None)
    centre = (passed + _Z**2 / 2) / (total + _Z**2)
    half = _Z * sqrt(passed * (total - passed) / total + _Z**2 / 4) / (total + _Z**2)
    interval = (centre - half if passed else 0.0, centre + half if passed < total else 1.0)
    return PassRate(passed=passed, total=total, interval=interval)
