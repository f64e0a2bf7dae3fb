"""Inputs that differ from a test's input in one small way."""

import re
import string
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice, zip_longest
from typing import NamedTuple

from greenproof.ecosystems.python.values import Atom, Data, Node, atoms

_MOST_OF_A_WAY, _SMALL_STEPS = 15, 9
_ALPHABETS = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_SEQUENCES = ("list", "tuple", "set", "frozenset", "dict")
_RECORDS = ("object", "call", "dict")
_MOST_FIELDS = 8

Slot = tuple[int, ...]  # an argument, a field of that, and so on


class Way(Enum):
    VALUE = auto()
    SIZE = auto()
    ORDER = auto()


class Neighbour(NamedTuple):
    arguments: Node
    place: Slot  # of what differs
    way: Way


def neighbours(arguments: Node) -> Iterator[Neighbour]:
    values = arguments.values
    for place, value in enumerate(values):
        for way in Way:
            others = (other for other in _NEAR[way](value) if other != value)
            for other in dict.fromkeys(islice(others, _MOST_OF_A_WAY)):
                yield Neighbour(arguments.with_value(place, other), (place,), way)
        # What matters may be that two values are equal, so they are also changed together.
        for atom in islice(dict.fromkeys(atoms(value)), 2):
            for other in islice(_values(atom), 1):
                together = _replaced(arguments, atom, other)
                if isinstance(together, Node) and list(atoms(arguments)).count(atom) > 1:
                    yield Neighbour(together, (place,), Way.VALUE)
        # Or that one text is made from another.
        texts = [atom for atom in atoms(arguments) if isinstance(atom, str)]
        letters = re.findall("[a-y]", value) if isinstance(value, str) else []
        for letter in [one for one in letters if sum(one in text for text in texts) > 1][:1]:
            yield Neighbour(_respelt(arguments, letter), (place,), Way.VALUE)


def field_neighbours(arguments: Node) -> Iterator[Neighbour]:
    """In a record, one field may be all that is singled out."""
    for place in _fields(arguments, ()):
        owner = at(arguments, place[:-1])
        # A date that is centuries away can take long to reach.
        most = _SMALL_STEPS if isinstance(owner, Node) and owner.kind == "call" else _MOST_OF_A_WAY
        for other in dict.fromkeys(islice(_values(at(arguments, place)), most if place[1:] else 0)):
            yield Neighbour(_with(arguments, place, other), place, Way.VALUE)


def _fields(data: Data, place: Slot) -> Iterator[Slot]:
    if not (
        isinstance(data, Node) and (not place or (data.kind in _RECORDS and len(data.parts) <= _MOST_FIELDS))
    ):
        yield place
        return
    for number in range(len(data.parts)):
        yield from _fields(at(data, (number,)), (*place, number))


def at(data: Data, place: Slot) -> Data:
    for number in place:
        assert isinstance(data, Node)
        data = data.parts[number]
        data = data.parts[-1] if isinstance(data, Node) and data.kind == "pair" and data.parts else data
    return data


def _with(node: Node, place: Slot, other: Data) -> Node:
    part, inner = node.parts[place[0]], at(node, place[:1])
    other = _with(inner, place[1:], other) if place[1:] and isinstance(inner, Node) else other
    named = isinstance(part, Node) and part.kind == "pair"
    return node.with_part(place[0], part.with_part(1, other) if named and isinstance(part, Node) else other)


def _respelt(arguments: Node, letter: str) -> Node:
    table = str.maketrans(letter + letter.upper(), _next(letter, 1) + _next(letter, 1).upper())
    data: Data = arguments
    for text in dict.fromkeys(atom for atom in atoms(arguments) if isinstance(atom, str)):
        data = _replaced(data, text, text.translate(table))
    assert isinstance(data, Node)
    return data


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
        yield from (data + data // step for step in (20, -20) if abs(data) > 300)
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
