"""Draws a plot as SVG for the page, or in characters for a terminal."""

import io
import string
import warnings
from collections.abc import Iterator
from itertools import cycle
from math import log10

from markupsafe import Markup

from greenproof.bench.tables import Plot
from greenproof.model.text import clip, printable

_COLUMNS, _ROWS = 60, 9  # of a plot in characters
_MARKERS = "osD^vPX"  # in matplotlib's codes: circle, square, diamond and so on
_GREY = "#8b949e"  # shows on a light page and on a dark one
# Text stays text, and takes its colour from the page. A name with dollar signs is no formula.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "greenproof",
    "text.parse_math": False,
    "font.size": 9,
    "axes.edgecolor": _GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": _GREY,
    "ytick.color": _GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
}


def svg(plot: Plot) -> Markup:
    import matplotlib
    from matplotlib import ticker
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # of glyphs that it lacks
        figure = Figure(figsize=(6.5, 3))
        axes = figure.add_subplot(xlabel=plot.x, ylabel=plot.y, xscale="log" if plot.log_x else "linear")
        line, size = ("-", 4) if plot.joined else ("", 7)
        series = {printable(clip(name, 60)): points for name, points in plot.series.items() if points}
        lines = [
            axes.plot(*zip(*points, strict=True), marker + line, markersize=size, alpha=0.8)[0]
            for points, marker in zip(series.values(), cycle(_MARKERS))
        ]
        if plot.log_x:
            axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.xaxis.set_minor_formatter(ticker.NullFormatter())
        elif plot.joined:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend(lines, list(series), loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        drawn = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(drawn, format="svg", transparent=True, bbox_inches="tight", metadata=no_metadata)
    opening = Markup('<svg role="img" aria-label="{}" style="max-width: 100%; height: auto"').format(
        plot.title
    )
    return opening + Markup(drawn.getvalue().partition("<svg")[2])


def text(plot: Plot) -> Iterator[str]:
    """Each series has a letter. A star stands where several meet."""
    scale = log10 if plot.log_x else float
    xs, ys = zip(*(point for points in plot.series.values() for point in points), strict=True)
    left, right, low, high = scale(min(xs)), scale(max(xs)), min(0, *ys), max(ys)
    grid = [[" "] * _COLUMNS for _ in range(_ROWS)]
    letters = dict(zip(plot.series, cycle(string.ascii_letters)))
    for name, points in plot.series.items():
        for x, y in points:
            row = grid[round((y - low) / (high - low or 1) * (_ROWS - 1))]
            column = round((scale(x) - left) / (right - left or 1) * (_COLUMNS - 1))
            row[column] = letters[name] if row[column] in (" ", letters[name]) else "*"
    axis_labels = {0: f"{low:.3g}"}
    if high > low:
        axis_labels[_ROWS - 1] = f"{high:.3g}"
    for number in reversed(range(_ROWS)):
        yield f"{axis_labels.get(number, ''):>6} |{''.join(grid[number])}"
    yield f"{'':>6} +{'-' * _COLUMNS}"
    yield f"{'':>8}{min(xs):<8.6g}{plot.x:^{_COLUMNS - 16}}{max(xs):>8.6g}"
    yield from (f"{letter:>6}  {name}" for name, letter in letters.items())
    if any("*" in row for row in grid):
        yield f"{'*':>6}  several"
