"""A project's values as plain data, so that they can be compared and varied outside its process.

A number, a truth value, text and nothing stand for themselves. Anything else is a `Node`: the list
`[1, 2]` is `Node("list", "", (1, 2))`. In JSON a node is `[kind, name, parts]`.

| Kind | `name` | `parts` |
|---|---|---|
| `list`, `tuple`, `set`, `frozenset` | | the items |
| `dict` | | pairs |
| `pair` | | a key or a name, and a value |
| `bytes` | | one text, with a character for each byte |
| `object` | its class | a pair for each field, after the built-in value that it extends, if any |
| `call` | what makes it, such as a date's class | the arguments |
| `name` | what it is imported as | |
| `opaque` | its type | whatever could be seen. It cannot be made again |
| `arguments` | how many go by position | a pair for each argument of a call |
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

Atom = None | bool | int | float | str
Data: TypeAlias = "Atom | Node"


class Node(NamedTuple):
    kind: str
    name: str = ""
    parts: "tuple[Data, ...]" = ()

    def with_part(self, place: int, part: Data) -> "Node":
        return self._replace(parts=(*self.parts[:place], part, *self.parts[place + 1 :]))

    @property
    def pairs(self) -> list[tuple[Data, Data]]:
        found = [part.parts for part in self.parts if isinstance(part, Node) and part.kind == "pair"]
        return [(parts[0], parts[1]) for parts in found if len(parts) == 2]

    @property
    def values(self) -> list[Data]:
        return [value for _, value in self.pairs]

    def with_value(self, place: int, value: Data) -> "Node":
        key, _ = self.pairs[place]
        return self.with_part(place, pair(key, value))


class TypeHint(NamedTuple):
    """A parameter's declared type, as far as values can be made for it.

    | Kind | Its values |
    |---|---|
    | `like` | are of the same type as the one of `examples` |
    | `one of` | are the `examples` |
    | `either` | are those of any of `inner` |
    | `list`, `tuple`, `set`, `frozenset` | hold any number of values of the one `inner` type |
    | `dict` | map the first `inner` type to the second |
    | `row` | are tuples with one value of each `inner` type |
    """

    kind: str
    inner: "tuple[TypeHint, ...]" = ()
    examples: tuple[Data, ...] = ()


def pair(key: Data, value: Data) -> Node:
    return Node("pair", "", (key, value))


def from_json(data: Any) -> Data:
    """Raises `ValueError` or `TypeError` for anything that is not in the form."""
    if data is None or isinstance(data, bool | int | float | str):
        return data
    if not isinstance(data, list):
        raise TypeError
    kind, name, parts = data
    return Node(str(kind), str(name), tuple(map(from_json, parts)))


def kind_of(data: Data) -> str:
    """Empty for an atom."""
    return data.kind if isinstance(data, Node) else ""


def without_its_key(data: Data) -> Data:
    """The value of a pair. Anything else is as it was."""
    if isinstance(data, Node) and data.kind == "pair" and data.parts:
        return data.parts[-1]
    return data


def atoms(data: Data) -> Iterator[Atom]:
    """All that it holds, less the names of fields and arguments."""
    if not isinstance(data, Node):
        yield data
        return
    has_names = data.kind in ("object", "arguments")
    for part in data.parts:
        yield from atoms(without_its_key(part) if has_names else part)


def holds_an_object(data: Data) -> bool:
    if not isinstance(data, Node):
        return False
    return data.kind in ("object", "opaque") or any(map(holds_an_object, data.parts))


def without(data: Data, is_unwanted: Callable[[str], bool]) -> Data:
    """Less the entries and fields with such names, at any depth."""
    if not isinstance(data, Node):
        return data
    unwanted = {pair(key, value) for key, value in data.pairs if isinstance(key, str) and is_unwanted(key)}
    return data._replace(
        parts=tuple(without(part, is_unwanted) for part in data.parts if part not in unwanted)
    )
