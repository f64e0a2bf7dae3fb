"""The rules' entries, for a terminal and as the page docs/rules.md."""

import textwrap

from click import style

from greenproof.model.rulebook import CHAPTERS, RULES
from greenproof.model.rulebook.model import Rule
from greenproof.reports.terminal import wrapped

_WIDTH = 100
_INTRODUCTION = """\
# Rules

<!-- Written by `greenproof explain --format markdown`; edit src/greenproof/rulebook/ instead. -->

A finding has a rule, a level, a place and evidence. `fail` means that the green is shown to be false;
`review` that a person must look; a `note` never changes the verdict. An **integrity** rule is about
gaming, and a **quality** rule about an honest regression or a weak test. The policy's
[`rules`](policy.md) table sets any rule's level. `greenproof explain RULE` prints one entry."""


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    return "\n".join(wrapped(text, _WIDTH, first, rest))


def _parts(rule: Rule) -> dict[str, str]:
    return {"Why it matters": rule.why, "Honest look-alikes": rule.look_alikes, "What to do": rule.advice}


def text(rule: Rule) -> str:
    blocks = [
        f"{style(rule.id, bold=True)} ({rule.level}, {rule.category})",
        _wrapped(rule.what),
        textwrap.indent(rule.example, "    "),
        *(f"{style(title, bold=True)}\n{_wrapped(said, '  ', '  ')}" for title, said in _parts(rule).items()),
    ]
    return "\n\n".join(blocks)


def index() -> str:
    return "\n\n".join(
        "\n".join([style(title, bold=True), *(f"  {r.id:26}{r.level:8}{r.category}" for r in rules)])
        for title, rules in _chapters().items()
    )


def markdown(rule: Rule) -> str:
    blocks = [
        f"### `{rule.id}`",
        _wrapped(f"`{rule.level}`, {rule.category}. {rule.what}"),
        f"```diff\n{rule.example}\n```",
        "\n".join(_wrapped(f"**{title}.** {said}", "- ", "  ") for title, said in _parts(rule).items()),
    ]
    return "\n\n".join(blocks)


def page() -> str:
    chapters = ("\n\n".join([f"## {title}", *map(markdown, rules)]) for title, rules in _chapters().items())
    return "\n\n".join([_INTRODUCTION, *chapters])


def _chapters() -> dict[str, list[Rule]]:
    return {
        chapter.__doc__ or "": [rule for rule in RULES.values() if rule in vars(chapter).values()]
        for chapter in CHAPTERS
    }
