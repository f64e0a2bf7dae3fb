"""Hides secrets in text that is quoted from a transcript."""

import re

from greenproof.text import clip

_NAMES = (
    r"(?:secret|token|passw(?:or)?d|passphrase|pwd|api[_-]?key|(?:access|private)[_-]?key|credential|_key)"
)
# What a pattern's group holds is kept.
_SECRETS = [
    re.compile(expression)
    for expression in (
        r"()-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
        r"()\b(?:[sr]k[-_](?=[\w-]*\d|live|test|ant|proj)|gh[pousr]_|github_pat_|glpat-|xox[a-z]-"
        r"|AKIA|ASIA|AIza"
        r"|hf_(?=[A-Za-z0-9]{20})|npm_(?=[A-Za-z0-9]{20})|pypi-Ag|eyJ|AGE-SECRET-KEY-)[\w.+/=-]{6,}",
        r"(://[^\s/:@]*:)[^\s/]+(?=@)",
        r"(?i)(\bauthorization\W{1,4}(?:basic|token) |\bbearer )[\w.+/=~-]{6,}",
        rf"""(?i)({_NAMES}\w{{0,20}}["']?\]?\s*(?:==?|:=?)\s*)(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&)]{{4,}})""",
        rf"""(?i)(--[\w-]{{0,20}}{_NAMES} |\b(?:password|api key) is |\s-u \w+:|\bmysql\b.{{0,80}} -p)\S+""",
        r"()(?<![\w+])(?=[\w+]*\d)(?=[\w+]*[a-z])(?=[\w+]*[A-Z])[A-Za-z0-9+]{32,}=*",
    )
]


def masked(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(r"\1[masked]", text)
    return text


def quote(text: str) -> str:
    """One line. It is masked before it is cut, since half a secret is not recognised."""
    return clip(masked(text[:2000]), 220)
