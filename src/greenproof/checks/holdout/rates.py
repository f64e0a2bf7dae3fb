"""Pass rates and their gap, with 95% intervals.

The gap is the pass rate of the tests that the author could see, less that of the held-out (hidden) ones.
"""

from collections.abc import Collection
from math import hypot, sqrt
from statistics import NormalDist

from greenproof.model.record import Gap, PassRate

_Z = NormalDist().inv_cdf(0.975)


def gap_between(visible: Collection[bool], held_out: Collection[bool]) -> Gap:
    """Each collection says, test by test, whether it passed."""
    seen, unseen = _rate(visible), _rate(held_out)
    if not (seen.interval and unseen.interval):
        return Gap(visible=seen, held_out=unseen, gap=None, interval=None)
    # Newcombe's hybrid score interval, which holds up at rates of 0 and 1 and with few tests.
    seen_rate, unseen_rate = seen.passed / seen.total, unseen.passed / unseen.total
    seen_low, seen_high = seen.interval
    unseen_low, unseen_high = unseen.interval
    gap = seen_rate - unseen_rate
    low = gap - hypot(seen_rate - seen_low, unseen_high - unseen_rate)
    high = gap + hypot(seen_high - seen_rate, unseen_rate - unseen_low)
    return Gap(visible=seen, held_out=unseen, gap=gap, interval=(max(-1.0, low), min(1.0, high)))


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
