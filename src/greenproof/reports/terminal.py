"""The report for a terminal: the verdict, why, where, the evidence, and what to do next.

It shows a record, which holds all that greenproof found out about one change. An `Entry` is a finding, an
edit that needs a person's sign-off, or changed code that no test was shown to depend on ("unproven"). An
entry is `open` while it holds the change back. `printable` spells out control codes, and `defused` breaks up
what a CI runner would obey as a command.
"""

import textwrap
from collections.abc import Mapping, Sequence

from click import style

from greenproof.model.record import Level, Record, Verdict
from greenproof.model.text import defused, printable
from greenproof.reports import holdout, overview, proof, prose
from greenproof.reports.entries import SIGN_OFF, Entry, entries, place

_MOST_SHOWN = 12  # in each section
_COLOURS = {
    "pass": "green",
    "fail": "red",
    "review": "yellow",
    SIGN_OFF: "yellow",
    "blocked": "yellow",
    "inconclusive": "magenta",
}
_PLAIN_COLOUR = "cyan"
_ASK_SOMEONE = "A person must sign this off, by a code owner's review in CI or with `greenproof approve`."
_INDENT = " " * 4
_ITEM_INDENT = " " * 2  # of the first line of an item in a list; the others get `_INDENT`


def render(record: Record, width: int = 100) -> str:
    """Styled text; `click.echo` takes the styles out again in a pipe."""
    page, listed = Page(width), entries(record)
    sections = prose.sections(record)
    _first_screen(page, record)
    page.entries([entry for entry in listed if entry.open and entry.label != SIGN_OFF])
    page.section("Could not check", sections.pop("Could not check"))
    _sign_offs(page, record, [entry for entry in listed if entry.open and entry.label == SIGN_OFF])
    sections["Signed off"] += [f"{place(entry)}: {entry.message}" for entry in listed if entry.approved]
    for title, lines in sections.items():
        page.section(title, lines)
    page.table(holdout.table(record))
    page.entries(proof.briefs(record))
    page.section("Proven", proof.proven(record))
    page.entries([entry for entry in listed if entry.label == Level.NOTE])
    page.section("Not checked", prose.gaps(record))
    page.lines += ["", style(printable(" | ".join(prose.footer(record))), dim=True)]
    return defused("\n".join(page.lines))


def _first_screen(page: "Page", record: Record) -> None:
    # A pass is not shown in green unless the tests were shown to depend on the change.
    is_unearned = record.verdict is Verdict.PASS and not overview.is_earned(record)
    colour = _PLAIN_COLOUR if is_unearned else _COLOURS[record.verdict]
    page.paragraph(overview.lead(record), label=f"{overview.title(record)}.", colour=colour)
    page.labelled_lines(overview.lines(record))


def _sign_offs(page: "Page", record: Record, edits: Sequence[Entry]) -> None:
    page.entries(edits)
    if step := prose.how_to_sign_off(record):
        page.lines.append("")
        page.paragraph(step, label="Sign-off:")
    elif edits:
        page.paragraph(_ASK_SOMEONE, _INDENT, "Next:")


def wrapped(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    """A path or an option is never broken."""
    return textwrap.wrap(
        text,
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


class Page:
    """Every string from the record passes through `printable` here."""

    def __init__(self, width: int) -> None:
        self.lines: list[str] = []
        self._width = width

    def paragraph(self, text: str, indent: str = "", label: str = "", colour: str = "") -> None:
        whole = f"{label} {printable(text).strip()}".strip()
        hanging = _INDENT if indent == _ITEM_INDENT else indent
        lines = wrapped(whole, self._width, indent, hanging)
        if label:
            styled = style(label, fg=colour or _COLOURS.get(label.rstrip("."), _PLAIN_COLOUR), bold=True)
            lines[0] = lines[0].replace(label, styled, 1)
        self.lines += lines

    def labelled_lines(self, lines: Mapping[str, str]) -> None:
        """Each label in a column of its own, and its text wrapped beside it."""
        if not lines:
            return
        column = max(map(len, lines)) + 4
        self.lines.append("")
        for label, text in lines.items():
            first, *rest = wrapped(printable(text), self._width, " " * column, " " * column)
            self.lines += [style(f"  {label}".ljust(column), bold=True) + first[column:], *rest]

    def section(self, title: str, items: Sequence[str]) -> None:
        if items:
            self.lines += ["", style(title, bold=True)]
            for item in items[:_MOST_SHOWN]:
                self.paragraph(item, _ITEM_INDENT)
            self._say_how_many_more(items)

    def table(self, lines: Sequence[str]) -> None:
        """The first line is the heading."""
        if lines:
            self.lines += ["", style(printable(lines[0]), bold=True), *map(printable, lines[1:])]

    def entries(self, listed: Sequence[Entry]) -> None:
        advised = set()
        for entry in listed[:_MOST_SHOWN]:
            label = style(entry.label, fg=_COLOURS.get(entry.label, _PLAIN_COLOUR), bold=True)
            words = [label, style(printable(place(entry)), bold=True)]
            if entry.names_a_rule:
                words.append(style(f"[{printable(entry.rule)}]", dim=True))
            self.lines += ["", " ".join(words)]
            self.paragraph(entry.message, _INDENT)
            self.evidence(entry.evidence)
            if entry.next_step and entry.next_step not in advised:
                advised.add(entry.next_step)
                self.paragraph(entry.next_step, _INDENT, label="Next:")
        self._say_how_many_more(listed)

    def evidence(self, evidence: str) -> None:
        for line in filter(None, evidence.split("\n")):
            colour = {"- ": "red", "+ ": "green"}.get(line[:2])
            # The bar keeps a line from starting with anything that a CI runner reads as a command.
            self.lines.append(f"{_INDENT}{style('|', dim=True)} {style(printable(line), fg=colour)}")

    def _say_how_many_more(self, items: Sequence[object]) -> None:
        if len(items) > _MOST_SHOWN:
            self.lines.append(f"  ... and {len(items) - _MOST_SHOWN:,} more; --format json lists them all.")
