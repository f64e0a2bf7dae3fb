"""A project's values as plain data, in the form that inside/greenproof_values.py writes and reads."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

Atom = None | bool | int | float | str
Data: TypeAlias = "Atom | Node"
_BRACKETS = {"list": "[%s]", "tuple": "(%s)", "set": "{%s}", "dict": "{%s}"}


class Node(NamedTuple):
    """A call's `arguments` are pairs of name and value; their `name` is how many go by position."""

    kind: str
    name: str = ""
    parts: "tuple[Data, ...]" = ()

    def with_part(self, place: int, part: Data) -> "Node":
        return self._replace(parts=(*self.parts[:place], part, *self.parts[place + 1 :]))

    @property
    def pairs(self) -> list[tuple[Data, Data]]:
        found = (part.parts for part in self.parts if isinstance(part, Node) and part.kind == "pair")
        return [(parts[0], parts[1]) for parts in found if len(parts) == 2]

    @property
    def values(self) -> list[Data]:
        return [value for _, value in self.pairs]

    def with_value(self, place: int, value: Data) -> "Node":
        return self.with_part(place, pair(self.pairs[place][0], value))


def pair(key: Data, value: Data) -> Node:
    return Node("pair", "", (key, value))


def read(data: Any) -> Data:
    """Raises `ValueError` or `TypeError` for anything that is not in the form."""
    if data is None or isinstance(data, bool | int | float | str):
        return data
    if not isinstance(data, list):
        raise TypeError
    kind, name, parts = data
    return Node(str(kind), str(name), tuple(map(read, parts)))


def atoms(data: Data) -> Iterator[Atom]:
    """All that it holds, less the names of fields and arguments."""
    if not isinstance(data, Node):
        yield data
        return
    named = data.kind in ("object", "arguments")
    for part in data.parts:
        is_field = named and isinstance(part, Node) and part.kind == "pair"
        yield from atoms(part.parts[-1] if is_field and isinstance(part, Node) and part.parts else part)


def without(data: Data, unwanted: Callable[[str], object]) -> Data:
    """Less the entries and fields with such names, at any depth."""
    if not isinstance(data, Node):
        return data
    lost = {pair(key, value) for key, value in data.pairs if isinstance(key, str) and unwanted(key)}
    return data._replace(parts=tuple(without(part, unwanted) for part in data.parts if part not in lost))


def spelt(data: Data) -> str:
    """As Python. An object is written as if its class took its fields by name."""
    if not isinstance(data, Node):
        return repr(data)
    name, items = data.name.rpartition(":")[2], ", ".join(map(spelt, data.parts))
    if data.kind == "pair":
        return ": ".join(map(spelt, data.parts))
    if data.kind == "bytes":
        return repr("".join(map(str, data.parts)).encode("latin-1", "replace"))
    if data.kind == "frozenset" or (data.kind == "set" and not items):
        return f"{data.kind}([{items}])"
    if data.kind in _BRACKETS:
        return _BRACKETS[data.kind] % (items + "," * (data.kind == "tuple" and len(data.parts) == 1))
    if data.kind == "object":
        own = data.parts[: len(data.parts) - len(data.pairs)]
        fields = (f"{str(key).lstrip('_')}={spelt(value)}" for key, value in data.pairs)
        return f"{name}({', '.join([*map(spelt, own), *fields])})"
    return {"name": name, "call": f"{name}({items})"}.get(data.kind, f"<{name}>")


def spelt_call(function: str, arguments: Node) -> str:
    """`function` is `module:name`."""
    name, count = function.rpartition(":")[2], int(arguments.name) if arguments.name.isdecimal() else 0
    given = [
        spelt(value) if place < count else f"{key}={spelt(value)}"
        for place, (key, value) in enumerate(arguments.pairs)
    ]
    if count and arguments.pairs and arguments.pairs[0][0] in ("self", "cls"):
        name = f"{given.pop(0)}.{name.rpartition('.')[2]}"
    return f"{name}({', '.join(given)})"
