"""The report for a pull request comment or a job summary.

An `Entry` is one item of the report, such as a finding. It is `open` while it holds the change back, and
`approved` once a person has signed it off. A piece of the change is "proven" if a test notices its removal.
A forge is a host such as GitHub or GitLab.
"""

import re
from collections.abc import Iterator, Sequence

from greenproof.model.record import Level, Record
from greenproof.model.text import clip, count, printable
from greenproof.reports import holdout, overview, proof, prose
from greenproof.reports.entries import Entry, entries, place, signers

_MAX_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536
_GREEN_TICK = "✅"
_MARKS = {"pass": "⚪", "fail": "❌", "review": "👀", "blocked": "✋", "inconclusive": "❓"}
# Words that no forge reads as markup, a mention, a link, an emoji or a reference.
_PLAIN = re.compile(r"[A-Za-z]+(?:['-][A-Za-z]+)*|\d{1,6}(?:[,.]\d{1,3})*%?|")
# Splits `(word).` into the opening bracket, the word, and the punctuation after it.
_PUNCTUATED_WORD = re.compile(r"(\(?)(.*?)([.,;:)]{0,3})")
# What is already quoted as code stays in one piece, even if it holds spaces.
_CODE_SPAN_OR_WORD = re.compile(r"\(?`[^`]+`[.,;:)]*(?!\S)|\S+")
_NUMBER_THAT_STARTS_A_LIST = re.compile(r"^(\d+)([.)])(?= |$)")


def render(record: Record) -> str:
    """With as many items in each section as fit into one comment."""
    for most in (20, 8, 3, 1):
        page = "\n\n".join(filter(None, _blocks(record, most)))
        if len(page) <= _MAX_CHARACTERS:
            break
    return page


def _blocks(record: Record, most: int) -> Iterator[str]:
    """`most` is the number of items to show in each section."""
    all_entries = entries(record)
    yield f"### {_mark(record)} greenproof: {overview.title(record)}"
    yield _text(overview.lead(record))
    yield "\n".join(f"- **{label}:** {_text(line)}" for label, line in overview.lines(record).items())
    yield from _entries(record, [entry for entry in all_entries if entry.open], most)
    if step := prose.how_to_sign_off(record):
        yield f"**Sign-off:** {_text(step)}"
    for title, lines in prose.sections(record).items():
        yield _list(title, lines, most)
    if table := holdout.table(record):
        yield _fenced(table)
    yield _list("Proven", proof.proven(record), most)
    folded = {
        "not proven": proof.briefs(record),
        "signed off": [entry for entry in all_entries if entry.approved],
        "worth knowing": [entry for entry in all_entries if entry.label == Level.NOTE],
    }
    for title, group in folded.items():
        if group:
            yield f"<details><summary>{count(len(group), 'item')} {title}</summary>"
            yield from _entries(record, group, most)
            yield "</details>"
    yield _list("Not checked", prose.gaps(record), most)
    commits, *facts = prose.footer(record)
    yield f"<sub>{' · '.join([_code(commits), *map(_text, facts)])}</sub>"


def _mark(record: Record) -> str:
    """A pass earns the green tick only if the tests hold all of the change to the product."""
    return _GREEN_TICK if overview.is_earned(record) else _MARKS[record.verdict]


def _entries(record: Record, group: Sequence[Entry], most: int) -> Iterator[str]:
    advised = set()
    for entry in group[:most]:
        heading = [f"**{entry.label}** {_code(place(entry))}"]
        if entry.names_a_rule:
            heading.append(_code(entry.rule))
        if entry.approved:
            heading.append(f"approved by {_text(signers(record, entry))}")
        yield f"{' · '.join(heading)}<br>{_text(entry.message)}"
        if entry.evidence:
            yield _fenced([clip(line, 300) for line in entry.evidence.split("\n")[:16] if line], "diff")
        if entry.next_step and entry.next_step not in advised:
            advised.add(entry.next_step)
            yield f"**Next:** {entry.next_step}"
    if len(group) > most:
        yield f"And {len(group) - most:,} more; the JSON record and the HTML report list them all."


def _list(title: str, lines: Sequence[str], most: int) -> str:
    if not lines:
        return ""
    shown = [f"- {_text(line)}" for line in lines[:most]]
    if len(lines) > most:
        shown.append(f"- and {len(lines) - most:,} more")
    return "\n".join([f"**{title}**", "", *shown])


def _text(text: str) -> str:
    """Makes one line safe to show: `ask @ann, please` keeps its words, but `@ann` is put in backticks."""
    words = _CODE_SPAN_OR_WORD.findall(printable(clip(text, 1200)))
    line = " ".join(map(_as_code_unless_plain, words))
    return _NUMBER_THAT_STARTS_A_LIST.sub(r"\1\\\2", line)  # `1.` becomes `1\.`


def _as_code_unless_plain(word: str) -> str:
    """No forge interprets code. The punctuation around the word stays outside the backticks."""
    before, body, after = _PUNCTUATED_WORD.fullmatch(word).groups()  # type: ignore[union-attr]
    if after.startswith(")") and body.count("(") > body.count(")"):  # the bracket belongs to `total()`
        body, after = body + ")", after[1:]
    if _PLAIN.fullmatch(body):
        return word
    if already_quoted := re.fullmatch(r"`([^`]+)`", body):
        body = already_quoted[1]
    return before + _code(body) + after


def _backticks_to_enclose(text: str, least: int) -> str:
    """More backticks than the text has in a row, so that it cannot close them."""
    longest_run = max(map(len, re.findall(r"`+", text)), default=0)
    return "`" * max(least, longest_run + 1)


def _code(text: str) -> str:
    text = printable(clip(text, 300)) or "?"
    ticks = _backticks_to_enclose(text, least=1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _fenced(lines: Sequence[str], language: str = "text") -> str:
    # Lines other than a diff's are indented, since GitLab takes a leading slash for a command.
    body = "\n".join(printable(line if line[:2] in ("- ", "+ ") else f"  {line}") for line in lines)
    fence = _backticks_to_enclose(body, least=3)
    return f"{fence}{language}\n{body}\n{fence}"
