"""Values as JSON data, without running any of the project's code. ecosystems/values.py describes the form.

None, booleans, numbers and text stand for themselves. Anything else is `[kind, name, parts]`.

So `(1, "a")` is `["tuple", "", [1, "a"]]`. The kind "opaque" is for a value that cannot be built again.
`encoded` makes such data, and `built` turns it back into a value.
"""

from __future__ import annotations

import enum
import hashlib
import importlib
import json
import math
import re
import types
from collections import UserDict, UserList, UserString
from typing import Any

_dumps = json.dumps  # tests patch it
_ATOMS = (type(None), bool, int, float, str)
_SEQUENCES = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_BASES = (int, float, str, bytes, list, tuple, set, frozenset, dict)
_MADE_FROM_TEXT = (
    "decimal:Decimal",
    "fractions:Fraction",
    "uuid:UUID",
    "builtins:complex",
    "pathlib:PosixPath",
)
_MADE_FROM_FIELDS = {
    "datetime:date": ("year", "month", "day"),
    "datetime:datetime": ("year", "month", "day", "hour", "minute", "second", "microsecond"),
    "datetime:time": ("hour", "minute", "second", "microsecond"),
    "datetime:timedelta": ("days", "seconds", "microseconds"),
    "builtins:range": ("start", "stop", "step"),
}
# How the names start of types that cannot be built again, such as mocks, loggers and locks.
_UNREPEATABLE = ("unittest.", "logging:", "_pytest.", "builtins:module", "threading:")
_WRITTEN_IN_PYTHON = 1 << 9  # a class's Py_TPFLAGS_HEAPTYPE
MOST_YIELDED = 200  # how many of a generator's items are kept
_DEPTH = 8
_CHARACTERS_IN_AN_ITEM = 20  # so much text takes the room of one item
_MOST_BITS = 4000  # of an integer
_LONG_CHARACTERS = 4000
_FEW_PARTS = 12


class TooLarge(Exception):
    pass


def name_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}".replace("pathlib._local:", "pathlib:")


def named(name: str) -> Any:
    module, _, path = name.partition(":")
    thing = importlib.import_module(module)
    for part in path.split("."):
        thing = getattr(thing, part)
    return thing


class _Encoder:
    """Raises `TooLarge` once it has met more items than it has room for."""

    def __init__(self, room: int) -> None:
        self._room = room

    def of(self, value: Any, depth: int) -> Any:
        kind = type(value)
        self._room -= 1
        if kind in (str, bytes):
            self._room -= len(value) // _CHARACTERS_IN_AN_ITEM
        if self._room < 0 or (kind is int and value.bit_length() > _MOST_BITS):
            raise TooLarge
        if kind is float and not math.isfinite(value):
            return ["call", "builtins:float", [repr(value)]]
        if kind in _ATOMS:
            return value
        if kind is bytes:
            return ["bytes", "", [value.decode("latin-1")]]
        if not depth:
            return ["opaque", kind.__name__, []]
        if kind is dict:
            return ["dict", "", self._pairs(value, depth)]
        if kind in _SEQUENCES.values():
            parts = [self.of(item, depth - 1) for item in value]
            return [kind.__name__, "", sorted(parts, key=_dumps) if kind in (set, frozenset) else parts]
        return self._other(value, kind, depth)

    def _pairs(self, table: dict[Any, Any], depth: int) -> list[Any]:
        return [["pair", "", [self.of(k, depth - 1), self.of(v, depth - 1)]] for k, v in table.items()]

    def _other(self, value: Any, kind: type, depth: int) -> Any:
        name = name_of(kind)
        if name in _MADE_FROM_TEXT:
            return ["call", name, [str(value)]]
        if name in _MADE_FROM_FIELDS:
            parts = [getattr(value, field) for field in _MADE_FROM_FIELDS[name]]
            return ["call" if getattr(value, "tzinfo", None) is None else "opaque", name, parts]
        if issubclass(kind, enum.Enum):
            return ["name", f"{name}.{value._name_}", []]
        if issubclass(kind, (type, types.FunctionType, types.BuiltinFunctionType)):
            return ["opaque" if "<" in name_of(value) else "name", name_of(value), []]
        if name.startswith("pandas.") and hasattr(kind, "to_numpy"):
            return ["opaque", name, [self.of(value.to_numpy(), depth)]]
        if name.startswith("numpy:") and hasattr(kind, "tolist"):
            if value.size > self._room:
                raise TooLarge
            plain = self.of(value.tolist(), depth - 1)
            return ["opaque", name, [plain]] if value.ndim else plain
        if name.startswith(_UNREPEATABLE):
            return ["opaque", name, []]
        return self._object(value, kind, depth)

    def _object(self, value: Any, kind: type, depth: int) -> Any:
        name = name_of(kind)
        parts = self._pairs(_fields(value), depth)
        base = next((base for base in _BASES if issubclass(kind, base)), None)
        if base:
            parts.insert(0, self.of(_plain(value, base), depth - 1))
        # Only what is written in Python can be put together again from its fields.
        is_python = all(own.__flags__ & _WRITTEN_IN_PYTHON or own in (base, object) for own in kind.__mro__)
        shows_its_fields = parts or hasattr(kind, "__slots__") or kind.__dictoffset__
        can_be_imported = "<" not in name
        return ["object" if is_python and shows_its_fields and can_be_imported else "opaque", name, parts]


def _plain(value: Any, base: Any) -> Any:
    """A value as its built-in base type, read by that type's own methods and not by any overrides."""
    if base is dict:
        return dict(dict.items(value))
    if base in (int, float, str, bytes):
        return base.__getnewargs__(value)[0]
    return base(base.__iter__(value))


def plain_content(value: Any) -> Any:
    """The plain list, text, number or the like that an object extends; else None."""
    if issubclass(type(value), (UserList, UserDict, UserString)):
        return _fields(value).get("data")
    return next((_plain(value, base) for base in _BASES if issubclass(type(value), base)), None)


def _fields(value: Any) -> dict[str, Any]:
    try:
        fields = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        fields = {}
    for kind in type(value).__mro__:
        if "__slots__" not in vars(kind):
            continue
        for name, slot in vars(kind).items():
            if type(slot) is types.MemberDescriptorType:
                try:
                    fields[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return fields


def encoded(value: Any, room: int = 1000) -> Any:
    """`room` is about how many items it may hold. Past that, only its type is told."""
    try:
        return _Encoder(room).of(value, _DEPTH)
    except Exception:  # noqa: BLE001 - too large, or an object that cannot be looked into
        return ["opaque", type(value).__name__, []]


def compact(data: Any) -> Any:
    """The same, with a digest in the place of each long part."""
    text = _dumps(data)
    if len(text) <= _LONG_CHARACTERS:
        return data
    if type(data) is list:
        kind, name, parts = data
        if kind in ("tuple", "dict", "object", "pair") and len(parts) <= _FEW_PARTS:
            return [kind, name, [compact(part) for part in parts]]
    return ["opaque", "#" + hashlib.sha1(text.encode()).hexdigest()[:8], []]


def built(data: Any) -> Any:
    """The value that some data stands for. An object is made without calling its `__init__`."""
    if type(data) is not list:
        return data
    kind, name, parts = data
    if kind == "bytes":
        return parts[0].encode("latin-1")
    if kind == "name":
        return named(name)
    items = [built(part) for part in parts]
    if kind == "call":
        return named(name)(*items)
    if kind != "object":
        return {**_SEQUENCES, "dict": dict, "pair": tuple}[kind](items)
    cls = named(name)
    base: Any = next((base for base in _BASES if issubclass(cls, base)), object)
    content = items[:1] if base is not object else []
    value = base.__new__(cls, *content)
    if base in (list, set, dict):
        base.__init__(value, *content)
    for field, field_value in items[len(content) :]:
        object.__setattr__(value, field, field_value)
    return value


def wrong(data: Any) -> Any:
    """A value of the same shape that differs in every part. Raises `ValueError` if there is none."""
    if data is None or type(data) is bool:
        return not data
    # A number moves by about 2%, which is more than a usual tolerance.
    if type(data) is int:
        return data + max(1, abs(data) // 50)
    if type(data) is float:
        return data + max(0.02, abs(data) / 50)
    if type(data) is str:
        # The first letter or digit is replaced.
        other = re.sub(r"[^\W_]", lambda found: _another_character(found.group()), data, count=1)
        return other if other != data else data + "a"
    kind, name, parts = data
    if kind in ("opaque", "name") or not parts:
        raise ValueError(kind)
    if kind == "pair":
        key, value = parts
        return [kind, name, [key, wrong(value)]]
    return [kind, name, [wrong(part) for part in parts]]


def _another_character(character: str) -> str:
    if character.isdigit():
        return "2" if character == "1" else "1"
    return "b" if character in "aA" else "a"
