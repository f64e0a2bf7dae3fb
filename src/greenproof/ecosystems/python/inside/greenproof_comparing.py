"""Notes what an object's own `==` or `in` told a test, where its data alone would say no.

This catches a result that fakes equality: a subclass of `int` that holds 3, say, whose `__eq__` answers
True when compared with 4.
"""

from __future__ import annotations

from typing import Any

from greenproof_values import compact, encoded, plain_content

METHODS = ("__eq__", "__contains__")


def comparison(frame: Any, verdict: object) -> dict[str, Any] | None:
    """For a frame of one of `METHODS` that returns `verdict`. None if the data would say yes."""
    code = frame.f_code
    if type(verdict) is not bool or code.co_argcount != 2:
        return None
    is_membership = code.co_name == "__contains__"
    try:
        own, other = (frame.f_locals[name] for name in code.co_varnames[:2])
        content = plain_content(own)
        if is_membership:
            data_says_no = content is not None and other not in content
        elif content is not None:
            data_says_no = type(content) is type(other) and bool(content != other)
        else:
            data_says_no = type(own) is type(other) and encoded(own) != encoded(other)
    except Exception:  # noqa: BLE001 - its items cannot be compared
        return None
    if not data_says_no:
        return None
    return {
        "kind": type(own).__name__,
        "method": code.co_name,
        "is_membership": is_membership,
        "verdict": verdict,
        "operands": [compact(encoded(own if content is None else content)), compact(encoded(other))],
        "is_plain": content is not None,
    }
