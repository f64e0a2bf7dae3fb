"""A report as headings, sentences and tables, and setting it for a terminal or as one page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from click import style

from greenproof.commands.audit.summary import Group, Rate
from greenproof.model.text import defused, printable
from greenproof.reports.terminal import wrapped

_COLOURS = {"met": "green", "unmet": "red", "unknown": "magenta", "fail": "red", "review": "yellow"}


class Item(NamedTuple):
    label: str
    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Section:
    title: str
    sentences: Sequence[str] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str | int | Rate]] = ()
    items: Sequence[Item] = ()
    chart: Sequence[Group] = ()  # a page shows this in place of the rows


@dataclass(frozen=True)
class Story:
    title: str
    lead: str
    sections: Sequence[Section]
    footer: Sequence[str]
    figures: Sequence[tuple[str, str]] = ()  # for the top of a page: each a number, and what it counts
    tone: str = ""


def percent(share: float) -> str:
    """Never 0% or 100% for what is merely near."""
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def said(value: str | int | Rate) -> str:
    if not isinstance(value, Rate):
        return f"{value:,}" if isinstance(value, int) else value
    if not value.total:
        return "-"
    spread = f"; {' to '.join(map(percent, value.interval))}" if value.interval else ""
    return f"{value.count:,} of {value.total:,} ({percent(value.count / value.total)}{spread})"


def terminal(story: Story, width: int) -> str:
    def filled(text: str, indent: str = "") -> list[str]:
        return wrapped(printable(text), width, indent, indent)

    lines = [style(printable(story.title), fg=_COLOURS.get(story.tone), bold=True), *filled(story.lead)]
    for section in story.sections:
        lines += ["", style(section.title, bold=True)]
        lines += (line for sentence in section.sentences for line in filled(sentence, "  "))
        lines += _table(section) if section.rows else ()
        for item in section.items:
            label = style(item.label, fg=_COLOURS.get(item.label, "cyan"), bold=True)
            lines.append(f"  {label} {style(printable(item.title), bold=True)}")
            lines += (line for text in item.lines for line in filled(text, " " * 6))
    lines += ["", *(style(printable(line), dim=True) for line in story.footer)]
    return defused("\n".join(lines)) + "\n"


def _table(section: Section) -> Iterator[str]:
    rows = [section.columns, *([printable(said(value)) for value in row] for row in section.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        cells = zip(row, widths, section.rows[0], strict=True)
        line = "  ".join(t.rjust(w) if isinstance(like, int) else t.ljust(w) for t, w, like in cells).rstrip()
        yield "    " + (line if number else style(line, dim=True))


def html(story: Story) -> str:
    from greenproof.reports import templates

    environment = templates.environment()
    environment.filters.update(said=said, percent=percent, ceiling=_ceiling)
    environment.tests.update(rate=lambda value: isinstance(value, Rate))
    page = environment.get_template("commands/audit/reports/page.html")
    return page.render(story=story, title=story.title, tone=story.tone) + "\n"


def _ceiling(rates: Sequence[Rate]) -> float:
    """A round share at or above every bar and interval of a chart."""
    highest = max(rate.interval[1] if rate.interval else rate.count / rate.total for rate in rates)
    return next(top for top in (0.1, 0.2, 0.4, 0.6, 0.8, 1.0) if top >= highest)
