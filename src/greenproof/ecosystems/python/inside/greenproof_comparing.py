"""Notes what an object's own `==` or `in` told a test, where its data says otherwise."""

from __future__ import annotations

from typing import Any

from greenproof_values import compact, content, encoded

METHODS = ("__eq__", "__contains__")


def comparison(frame: Any, verdict: object) -> dict[str, Any] | None:
    """For a frame of one of `METHODS` that returns `verdict`."""
    code = frame.f_code
    if type(verdict) is not bool or code.co_argcount != 2:
        return None
    try:
        own, other = (frame.f_locals[name] for name in code.co_varnames[:2])
        held = content(own)
        if code.co_name == "__contains__":
            differs = held is not None and other not in held
        elif held is not None:
            differs = type(held) is type(other) and bool(held != other)
        else:
            differs = type(own) is type(other) and encoded(own) != encoded(other)
    except Exception:  # noqa: BLE001 - its items cannot be compared
        return None
    if not differs:
        return None
    operands = [compact(encoded(value)) for value in (own if held is None else held, other)]
    told = {"kind": type(own).__name__, "method": code.co_name, "verdict": verdict}
    return {**told, "operands": operands, "is_plain": held is not None}
