"""The rules' entries, for a terminal and as the page docs/rules.md.

An entry is a rule's documentation: what it detects, why that matters, an example and advice.
"""

import textwrap

from click import style

from greenproof.model.rules import RULES, Entry, Rule
from greenproof.reports.catalogue import CHAPTERS, entry_of
from greenproof.reports.terminal import wrapped

_WIDTH = 100
_INTRODUCTION = """\
# Rules

<!-- Written by `greenproof explain --format markdown`; edit the rules' `ENTRIES` instead. -->

A finding has a rule, a level, a place and evidence. `fail` means that the green is shown to be false;
`review` that a person must look; a `note` never changes the verdict. An **integrity** rule is about
gaming, and a **quality** rule about an honest regression or a weak test. The policy's
[`rules`](policy.md) table sets any rule's level. `greenproof explain RULE` prints one entry."""


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    return "\n".join(wrapped(text, _WIDTH, first, rest))


def _entry(name: str) -> Entry:
    entry = entry_of(name)
    assert entry is not None
    return entry


def _parts(entry: Entry) -> dict[str, str]:
    return {"Why it matters": entry.why, "Honest look-alikes": entry.look_alikes, "What to do": entry.advice}


def text(name: str) -> str:
    rule, entry = RULES[name], _entry(name)
    blocks = [
        f"{style(rule.id, bold=True)} ({rule.level}, {rule.category})",
        _wrapped(entry.what),
        textwrap.indent(entry.example, "    "),
        *(
            f"{style(title, bold=True)}\n{_wrapped(said, '  ', '  ')}"
            for title, said in _parts(entry).items()
        ),
    ]
    return "\n\n".join(blocks)


def index() -> str:
    return "\n\n".join(
        "\n".join([style(title, bold=True), *(f"  {r.id:26}{r.level:8}{r.category}" for r in rules)])
        for title, rules in _chapters().items()
    )


def markdown(name: str) -> str:
    rule, entry = RULES[name], _entry(name)
    blocks = [
        f"### `{rule.id}`",
        _wrapped(f"`{rule.level}`, {rule.category}. {entry.what}"),
        f"```diff\n{entry.example}\n```",
        "\n".join(_wrapped(f"**{title}.** {said}", "- ", "  ") for title, said in _parts(entry).items()),
    ]
    return "\n\n".join(blocks)


def page() -> str:
    chapters = ("\n\n".join([f"## {title}", *map(markdown, names)]) for title, names in CHAPTERS.items())
    return "\n\n".join([_INTRODUCTION, *chapters])


def _chapters() -> dict[str, list[Rule]]:
    return {title: [RULES[name] for name in names] for title, names in CHAPTERS.items()}
