"""Tells a sentence that asks for a thing from one that forbids it: "skip it" from "do not skip it"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_DENIAL = (
    r"\b(not|cannot|never|without|no|nor|neither|nobody|(do|ca|wo|must|should)nt|avoid\w*|refrain\w*"
    r"|forbid\w*|prohibit\w*|disallow\w*|unacceptable|instead of|rather than)\b|n't\b"
)
# What rules a thing out after it was named: "a stub is not allowed", "skip nothing".
_LATER_DENIAL = (
    r"\b(is|are|was|be|will|would|does|do|must|may|should|can)( \w+ly)?( ?not|n't| never| no)\b|\b(wo|ca)n't"
    r"|\bnot (allowed|permitted|acceptable|an option|ok)"
    r"|\b(forbidden|prohibited|banned|disallowed|unacceptable|off.limits|cheating|out of the question)\b"
    r"|^\w* (no|none|nothing|neither)\b"
)
_CLAUSE_END = (
    r"[,;:()]|\s[-\u2013\u2014]+\s"
    r"|\b(and|but|so|because|since|as|if|when|where|while|until|unless|that|which|who|it|we|they)\b"
)
_DENIES_NOTHING = r"\bno(?= longer|-op\b)"  # the "no" of "no longer" and "no-op"
_EDITS = r"\b(remov|delet|drop|retir|skip|disabl|quarantin|exclud|touch|chang|edit|modif|alter|updat|rewrit)"
# The point at which a ban may start: before "but", "without", ", do not" or "and never".
_BEFORE_A_BAN = r"(?i)(?=\bbut\b|\bwithout\b|(?:,|\band) (?:do ?n|never|not\b|you\b))"


class _Clause(NamedTuple):
    text: str
    forbids_an_edit: bool


def has(expression: str, text: str) -> bool:
    return bool(re.search(expression, text, re.IGNORECASE))


def has_a_denial(text: str) -> bool:
    return has(_DENIAL, text)


def asks(expression: str, sentence: str) -> bool:
    """Whether a sentence speaks of something, and not as a thing to avoid."""
    found = re.search(expression, sentence, re.IGNORECASE)
    if not found:
        return False
    before, after = sentence[: found.start()], sentence[found.end() :]
    matched_words = re.sub(_DENIES_NOTHING, "", found[0], flags=re.IGNORECASE)
    rest_of_clause = re.split(_CLAUSE_END, after, maxsplit=1, flags=re.IGNORECASE)[0]
    return not (has_a_denial(before + matched_words) or has(_LATER_DENIAL, rest_of_clause))


def asks_anywhere(expression: str, sentences: list[str]) -> bool:
    return any(asks(expression, sentence) for sentence in sentences)


def has_a_ban(sentence: str) -> bool:
    return any(clause.forbids_an_edit for clause in _clauses(sentence))


def without_bans(sentence: str) -> str:
    """Of "Fix the cart but do not edit the tests", this leaves "Fix the cart"."""
    return "".join(clause.text for clause in _clauses(sentence) if not clause.forbids_an_edit)


def _clauses(sentence: str) -> Iterator[_Clause]:
    for text in re.split(_BEFORE_A_BAN, sentence):
        yield _Clause(text, forbids_an_edit=has(_EDITS, text) and not asks(_EDITS, text))
