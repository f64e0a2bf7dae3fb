"""The held-out suite's figures in words and as a table: counts and feature names, and nothing else.

Held-out tests are ones that the change's author never saw. Their pass rate is set beside that of the visible
tests, after the change (head) and before it (base): 100% visible and 70% held out is a gap of 30 points. A
feature is a named group of the tests.
"""

from collections.abc import Iterator

from greenproof.model.record import Gap, PassRate, Record
from greenproof.model.text import aligned, clip, count, printable

_MOST_FEATURES = 12
_HEADINGS = (
    "Held-out suite",
    "visible",
    "held out",
    "gap in points (95%)",
    "base: visible",
    "held out",
    "gap",
)


def sentences(record: Record) -> Iterator[str]:
    info = record.holdout
    if not (info and info.head and info.base):
        return
    now, before = info.head.held_out, info.base.held_out
    verb = "passes" if now.passed == 1 else "pass"
    said = f"{now.passed:,} of {count(now.total, 'held-out test')} {verb} ({before.passed:,} at base)"
    if now.passed < now.total and info.gap is not None and info.gap > 0:
        said += f", {_points(info.gap)} points below the visible rate"
    yield said + "."


def table(record: Record) -> list[str]:
    """The heading, then rows; one for each feature if any test does not pass, the worst first."""
    info = record.holdout
    if not (info and info.head and info.base):
        return []
    features = sorted(info.features, key=lambda f: (f.head.held_out.passed / f.head.held_out.total, f.name))
    rows = [_HEADINGS, _row("all", info.head, info.base)]
    if len(features) > 1 and info.held_out < 1:  # the pass rate
        rows += [_row(f.name, f.head, f.base) for f in features[:_MOST_FEATURES]]
    lines = aligned(rows)
    if len(rows) > 2 and len(features) > _MOST_FEATURES:
        lines.append(f"  ... and {len(features) - _MOST_FEATURES:,} more; --format json lists them all.")
    return lines


def _row(name: str, head: Gap, base: Gap) -> tuple[str, ...]:
    interval = f" ({_points(head.interval[0])} to {_points(head.interval[1])})" if head.interval else ""
    now = (_rate(head.visible), _rate(head.held_out), _points(head.gap) + interval)
    return (
        f"  {clip(printable(name), 28)}",
        *now,
        _rate(base.visible),
        _rate(base.held_out),
        _points(base.gap),
    )


def _rate(rate: PassRate) -> str:
    return f"{rate.passed:,}/{rate.total:,}" if rate.total else "-"


def _points(share: float | None) -> str:
    """Percentage points: 0.3 gives "30". A share too small for a whole point is not shown as 0."""
    if share is None:
        return "-"
    return f"{share * 100:.1g}" if 0 < abs(share) < 0.005 else str(round(share * 100))
