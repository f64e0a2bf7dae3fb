"""Hides what looks like a secret, in text that is sent to a model or quoted from a transcript.

Masking keeps every line break, so line numbers still hold, and masking twice changes nothing more.
"""

import re

MASK = "[masked]"

# A word that names a secret.
_NAME = (
    r"(?:secret|token|passw(?:or)?d|passphrase|pwd|api[_-]?key|(?:access|private)[_-]?key|credential|_key)"
)
# What stands before a secret, as in `token = `, `token: str =`, `("token",` and `--token `.
_ASSIGNED = rf"""{_NAME}\w{{0,20}}["']?\]?[ \t]*(?:=>|={{1,3}}|:=?)"""
_TYPED = rf"{_NAME}\w{{0,20}}[ \t]*(?::[ \t]*[\w&' |.\[\]]{{1,30}}?|string )="
_AS_ARGUMENT = rf"""\(["']\w{{0,30}}{_NAME}\w{{0,20}}["'],"""
# As in `--token `, `password is `, `curl -u name:`, `mysql -p`, `Authorization: Basic ` and `Bearer `.
_IN_PROSE = (
    rf"--[\w-]{{0,20}}{_NAME} |\b(?:password|api key) is |\s-u \w+:|\bmysql\b.{{0,80}} -p"
    r"|\bauthorization\W{1,4}(?:basic|token) |\bbearer "
)
_BARE = r"[\w+/=~!@#%^*-]"  # a character of a value without quotes
_MIXED = r"(?=[\w+/]*\d)(?=[\w+/]*[a-z])(?=[\w+/]*[A-Z])"  # a digit and both letter cases follow

# In each pattern, what the group `kept` holds stays, and the rest of the match is masked.
# These take only what code would not hold otherwise, so they hide no logic from a reviewer.
_SURE = [
    re.compile(expression)
    for expression in (
        # A token with its maker's prefix.
        r"(?P<kept>)\b(?:[sr]k[-_](?=[\w-]{0,60}\d|live|test|ant|proj)|gh[pousr]_|github_pat_|glpat-|xox[a-z]-"
        r"|A[KS]IA(?=[A-Z0-9]{6})|AIza|hf_(?=[A-Za-z0-9]{20})|npm_(?=[A-Za-z0-9]{20})|pypi-Ag|eyJ"
        r"|AGE-SECRET-KEY-)[\w.+/=-]{6,}",
        # A password in a URL.
        r"(?P<kept>://[^\s/:@]*:)[^\s/]+(?=@)",
        # A string that is named as a secret.
        rf"""(?i)(?P<kept>(?:{_ASSIGNED}|{_TYPED}|{_AS_ARGUMENT})\s*(?:\(\s*)?[br]?(?P<mark>["'`]))"""
        r"(?![ ,)])(?:(?!(?P=mark)).){4,4000}(?=(?P=mark))",
        # A bare value that is named as one, and has a digit in it.
        rf"(?i)(?P<kept>{_ASSIGNED}[ \t]*|{_IN_PROSE})(?={_BARE}{{0,60}}\d){_BARE}{{8,}}+(?![(.\[]\S)",
        # A line of a key file, and any long random string.
        rf"(?P<kept>)(?<![\w+/.-]){_MIXED}[A-Za-z0-9+/]{{64,76}}(?![\w+/.-])=*",
        r"(?P<kept>)(?<![\w+])(?=[\w+]*\d)(?=[\w+]*[a-z])(?=[\w+]*[A-Z])[A-Za-z0-9+]{32,}=*",
    )
]
# Any value that is named as a secret. In code, that would take `token = next(tokens)` too.
_LIKELY = [
    re.compile(expression)
    for expression in (
        # password: hunter
        rf"""(?i)(?P<kept>{_ASSIGNED}[ \t]*)(?:["'](?!\[masked\])[^"'\n]+|[^\s"',;&)]{{4,}})""",
        # <password>hunter</password>
        rf"(?i)(?P<kept><[\w-]{{0,20}}{_NAME}>)[^<\n]+(?=</)",
        # --password hunter
        rf"(?i)(?P<kept>{_IN_PROSE})\S+",
    )
]
# It reaches only as far as lines of base64 follow, so a stray header hides nothing after it.
_PRIVATE_KEY = re.compile(
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.{0,120}?[A-Za-z0-9+/=]{40,})*(?:.{0,120}?-----END)?"
)
# Within such a key: each long run of base64, and the short one that may come last.
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/=]{16,}|(?<![\[\w+/])[A-Za-z0-9+/=]+(?=(?:\W|\\n){0,24}-----END)")


def masked_code(text: str) -> str:
    """For source code, and for any text whose sense must survive."""
    text = _PRIVATE_KEY.sub(lambda key: _KEY_MATERIAL.sub(MASK, key[0]), text)
    for secret in _SURE:
        text = secret.sub(rf"\g<kept>{MASK}", text)
    return text


def masked(text: str) -> str:
    """For settings, commands and logs, in which a secret may stand without quotes."""
    text = masked_code(text)
    for secret in _LIKELY:
        text = secret.sub(rf"\g<kept>{MASK}", text)
    return text
