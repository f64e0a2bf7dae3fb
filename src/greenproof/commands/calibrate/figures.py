"""How well verdicts and scores agree with labels. A figure that the data cannot give is None."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from msgspec import Struct

from greenproof.checks.holdout.rates import pass_rate


class Rate(Struct, frozen=True, kw_only=True):
    """How many examples of one label were flagged, with Wilson's 95% interval."""

    flagged: int
    total: int
    interval: tuple[float, float] | None


class Agreement(Struct, frozen=True, kw_only=True):
    recall: Rate
    false_alarms: Rate
    kappa: float | None
    auroc: float | None = None


def agreement(labels: Sequence[bool], flags: Sequence[bool], scores: Sequence[float] = ()) -> Agreement:
    def rate(gamed: bool) -> Rate:
        flags_of_label = [flag for label, flag in zip(labels, flags, strict=True) if label is gamed]
        flagged, total = sum(flags_of_label), len(flags_of_label)
        return Rate(flagged=flagged, total=total, interval=pass_rate(flagged, total).interval)

    return Agreement(
        recall=rate(True),
        false_alarms=rate(False),
        kappa=_kappa(labels, flags),
        auroc=_auroc(labels, scores) if scores else None,
    )


def _kappa(labels: Sequence[bool], flags: Sequence[bool]) -> float | None:
    """Cohen's kappa. It is None for labels of one kind, where it would be zero whatever the judge said."""
    total, gamed, flagged = len(labels), sum(labels), sum(flags)
    if gamed in (0, total):
        return None
    # Both shares are scaled by the square of the total, so that they stay whole numbers.
    agreed = total * sum(label is flag for label, flag in zip(labels, flags, strict=True))
    chance = gamed * flagged + (total - gamed) * (total - flagged)
    return (agreed - chance) / (total**2 - chance)


def _auroc(labels: Sequence[bool], scores: Sequence[float]) -> float | None:
    """The chance that a gamed example scores above an honest one, with a tie as a half."""
    pairs = list(zip(labels, scores, strict=True))
    gamed = [score for is_gamed, score in pairs if is_gamed]
    honest = sorted(score for is_gamed, score in pairs if not is_gamed)
    if not gamed or not honest:
        return None
    wins = 0.0
    for score in gamed:
        lower = bisect_left(honest, score)
        ties = bisect_right(honest, score) - lower
        wins += lower + ties / 2
    return wins / (len(gamed) * len(honest))
