"""Inputs that differ from a test's input in one small way."""

import string
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice, zip_longest
from typing import NamedTuple

from greenproof.runners.values import Atom, Data, Node, atoms

_MOST_OF_A_WAY = 14
_ALPHABETS = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_SEQUENCES = ("list", "tuple", "set", "frozenset", "dict")


class Way(Enum):
    VALUE = auto()
    SIZE = auto()
    ORDER = auto()


class Neighbour(NamedTuple):
    arguments: Node
    place: int  # of the argument that differs
    way: Way


def neighbours(arguments: Node) -> Iterator[Neighbour]:
    values = arguments.values
    for place, value in enumerate(values):
        for way in Way:
            others = (other for other in _NEAR[way](value) if other != value)
            for other in dict.fromkeys(islice(others, _MOST_OF_A_WAY)):
                yield Neighbour(arguments.with_value(place, other), place, way)
        # What matters may be that two values are equal, so they are also changed together.
        for atom in islice(dict.fromkeys(atoms(value)), 2):
            for other in islice(_values(atom), 1):
                together = _replaced(arguments, atom, other)
                if isinstance(together, Node) and list(atoms(arguments)).count(atom) > 1:
                    yield Neighbour(together, place, Way.VALUE)


def _replaced(data: Data, atom: Atom, other: Data) -> Data:
    if not isinstance(data, Node):
        return other if type(data) is type(atom) and data == atom else data
    if data.kind == "pair":
        return data.with_part(1, _replaced(data.parts[-1], atom, other))
    return data._replace(parts=tuple(_replaced(part, atom, other) for part in data.parts))


def _values(data: Data) -> Iterator[Data]:
    if isinstance(data, bool):
        yield not data
    elif isinstance(data, int):
        yield from (data + step for step in (1, -1, 2, -2, 3, -5, 7, 10, -12, 100))
        # Multiples keep what is a multiple, or a square, as it is.
        yield from (data * factor for factor in (2, 4, 3) if abs(data) < 10**6)
    elif isinstance(data, float):
        step = abs(data) / 100 or 0.01
        yield from (round(data + step * steps, 6) for steps in (1, -1, 3, -3, 10, -10, 50, -50, 100))
    elif isinstance(data, str):
        places = [place for place, letter in enumerate(data) if letter.isascii() and letter.isalnum()]
        spread = places[:: len(places) // 6 + 1] + places[-1:]
        yield from (data.replace(data[place], _next(data[place], 1)) for place in places[:1] + places[-1:])
        for step in (1, 2, 5):
            yield from (data[:place] + _next(data[place], step) + data[place + 1 :] for place in spread)
    elif isinstance(data, Node) and data.kind != "name":
        places = [*range(0, len(data.parts), len(data.parts) // 6 + 1), len(data.parts) - 1]
        places = places[-1:] if data.kind == "pair" else places
        each = [_in_place(data, place) for place in dict.fromkeys(places) if data.parts]
        yield from (other for others in zip_longest(*each) for other in others if other)


def _in_place(node: Node, place: int) -> Iterator[Node]:
    return (node.with_part(place, other) for other in _values(node.parts[place]))


def _next(letter: str, step: int) -> str:
    alphabet = next(alphabet for alphabet in _ALPHABETS if letter in alphabet)
    return alphabet[(alphabet.index(letter) + step) % len(alphabet)]


def _sizes(data: Data) -> Iterator[Data]:
    if isinstance(data, str) and data:
        yield from (data[:-1], data + data[-1], data[1:], data[0] + data, data + data, f"{data} {data}")
    elif isinstance(data, Node) and data.kind in _SEQUENCES and (parts := data.parts):
        more = (
            (parts + parts[-1:], parts + parts[:2], parts + parts) if data.kind in ("list", "tuple") else ()
        )
        yield from (data._replace(parts=other) for other in (parts[:-1], parts[1:], parts[:-2], *more))


def _orders(data: Data) -> Iterator[Data]:
    if isinstance(data, str):
        yield " ".join(reversed(data.split(" ")))
    elif isinstance(data, Node) and data.kind in ("list", "tuple"):
        yield from (
            data._replace(parts=other) for other in (data.parts[::-1], data.parts[1:] + data.parts[:1])
        )


_NEAR = {Way.VALUE: _values, Way.SIZE: _sizes, Way.ORDER: _orders}
