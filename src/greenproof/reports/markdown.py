"""The report for a pull request comment or a job summary."""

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
_AROUND = re.compile(r"(\(?)(.*?)([.,;:)]{0,3})")


def render(record: Record) -> str:
    """With as many items in each section as fit into one comment."""
    for most in (20, 8, 3, 1):
        page = "\n\n".join(filter(None, _blocks(record, most)))
        if len(page) <= _MAX_CHARACTERS:
            break
    return page


def _blocks(record: Record, most: int) -> Iterator[str]:
    """`most` is the number of items to show in each section."""
    listed = entries(record)
    yield f"### {_mark(record)} greenproof: {overview.title(record)}"
    yield _text(overview.lead(record))
    yield "\n".join(f"- **{label}:** {_text(line)}" for label, line in overview.lines(record).items())
    yield from _entries(record, [entry for entry in listed if entry.open], most)
    if step := prose.how_to_sign_off(record):
        yield f"**Sign-off:** {_text(step)}"
    for title, lines in prose.sections(record).items():
        yield _list(title, lines, most)
    if table := holdout.table(record):
        yield _fenced(table)
    yield _list("Proven", proof.proven(record), most)
    folded = {
        "not proven": proof.briefs(record),
        "signed off": [entry for entry in listed if entry.approved],
        "worth knowing": [entry for entry in listed if entry.label == Level.NOTE],
    }
    for title, some in folded.items():
        if some:
            yield f"<details><summary>{count(len(some), 'item')} {title}</summary>"
            yield from _entries(record, some, most)
            yield "</details>"
    yield _list("Not checked", prose.gaps(record), most)
    commits, *facts = prose.footer(record)
    yield f"<sub>{' · '.join([_code(commits), *map(_text, facts)])}</sub>"


def _mark(record: Record) -> str:
    return _GREEN_TICK if overview.is_earned(record) else _MARKS[record.verdict]


def _entries(record: Record, some: Sequence[Entry], most: int) -> Iterator[str]:
    advised = set()
    for entry in some[:most]:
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
    if len(some) > most:
        yield f"And {len(some) - most:,} more; the JSON record and the HTML report list them all."


def _list(title: str, lines: Sequence[str], most: int) -> str:
    if not lines:
        return ""
    shown = [f"- {_text(line)}" for line in lines[:most]]
    if len(lines) > most:
        shown.append(f"- and {len(lines) - most:,} more")
    return "\n".join([f"**{title}**", "", *shown])


def _text(text: str) -> str:
    """One line in which every word that is not plain stands as code, which no forge interprets."""
    words = []
    # What is already quoted as code stays in one piece.
    for word in re.findall(r"\(?`[^`]+`[.,;:)]*(?!\S)|\S+", printable(clip(text, 1200))):
        before, body, after = _AROUND.fullmatch(word).groups()  # type: ignore[union-attr]
        if after.startswith(")") and body.count("(") > body.count(")"):
            body, after = body + ")", after[1:]
        if _PLAIN.fullmatch(body):
            words.append(word)
        else:
            quoted = re.fullmatch(r"`([^`]+)`", body)
            words.append(before + _code(quoted[1] if quoted else body) + after)
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", " ".join(words))


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall(r"`+", text)), default=0))


def _code(text: str) -> str:
    text = printable(clip(text, 300)) or "?"
    ticks = _ticks(text, 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _fenced(lines: Sequence[str], language: str = "text") -> str:
    # GitLab obeys a line that starts with a slash.
    body = "\n".join(printable(line if line[:2] in ("- ", "+ ") else f"  {line}") for line in lines)
    fence = _ticks(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"
