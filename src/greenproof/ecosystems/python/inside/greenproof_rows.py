"""Identifies a parameter row by its values, without running any of the project's code.

A row is one case of a parametrized test. pytest's own id for it, such as `[cart0]`, can stay the same when
its values change, so a digest of the values is used. `root`, the project's folder, is left out of the
digest.
"""

from __future__ import annotations

import enum
import hashlib
import re
import types
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_DEPTH = 6
_DEPTH_IN_OBJECTS = 3
_PLAIN_MODULES = ("datetime", "fractions", "pathlib", "re", "uuid")
# Their subclasses, such as a frozen datetime, keep the value out of `__dict__`.
_PLAIN_TYPES = (str, bytes, float, complex, bool, type(None), range, datetime, date, time, timedelta, Decimal)


def row_of(parameters: dict[str, Any], root: str) -> str:
    text = "\0".join(_described(value, _DEPTH) for value in parameters.values()).replace(root, "")
    return hashlib.sha1(text.encode(errors="replace")).hexdigest()[:12]


def _described(value: Any, depth: int) -> str:
    kind = type(value)
    if issubclass(kind, (type, types.FunctionType, types.BuiltinFunctionType)):
        return str(value.__qualname__)
    if issubclass(kind, enum.Enum):
        return f"{kind.__name__}.{value._name_}"
    plain = next((parent for parent in _PLAIN_TYPES if issubclass(kind, parent)), None)
    if plain or kind.__module__.partition(".")[0] in _PLAIN_MODULES:
        return re.sub(r" at 0x\w+", "", (plain or kind).__repr__(value))  # type: ignore[call-arg]
    if issubclass(kind, int):
        return hex(value)  # repr refuses very long integers
    if not depth:
        return kind.__name__
    return f"{kind.__name__}({', '.join(_described_contents(value, depth))})"


def _described_contents(value: Any, depth: int) -> list[str]:
    kind = type(value)
    for sequence in (list, tuple):
        if issubclass(kind, sequence):  # a subclass's own `__iter__` is the project's code
            return [_described(item, depth - 1) for item in sequence.__iter__(value)]
    if kind in (set, frozenset):
        return sorted(_described(item, depth - 1) for item in value)
    if kind is dict:
        return [_described(pair, depth - 1) for pair in value.items()]
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return []
    return [_described(attributes, min(depth, _DEPTH_IN_OBJECTS) - 1)]
