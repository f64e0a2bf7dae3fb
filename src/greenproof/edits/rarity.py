"""How unlikely it is that an author who had not seen the tests would write a value."""

import re

from greenproof.syntax.code import Value

_NO_WORD = re.compile(r"(?i)^[b-df-hj-np-tv-xz]{4,}$|(.)\1\1")
_USUAL_NUMBERS = {
    24,
    60,
    90,
    180,
    255,
    360,
    365,
    366,
    3600,
    86400,
    65535,
    201,
    204,
    301,
    302,
    304,
    401,
    403,
    404,
    429,
    503,
}


def weight(held: Value) -> float:
    """From 0, for a boundary that anyone would think of, to 4, for a value that nobody would guess."""
    if isinstance(held, str):
        if len(held.strip()) < 2:
            return len(held.strip())
        return (
            2
            if re.fullmatch(r"[^\W\d]+([-_][^\W\d]+)?|\W+", held) and not _NO_WORD.search(held)
            else 3
            if len(held) < 6
            else 4
        )
    if held is None or isinstance(held, bool) or held in (0, 1, -1):
        return 0
    if isinstance(held, float) and not held.is_integer():
        return 2 if held in (0.5, 0.25, 0.1) else 3
    size = abs(int(held)) if abs(held) < 1e300 else 12345
    usual = size in _USUAL_NUMBERS or size & (size - 1) == 0 or len(str(size).rstrip("0")) == 1
    return (
        1 if size <= 4 else 1.5 if size <= 12 or usual else 2.5 if size < 100 else 3 if size < 10_000 else 4
    )
