"""Makes inputs that differ from a test's input in one small way.

The neighbours of `f([3, 5], "ab")` include `f([4, 5], "ab")`, `f([3], "ab")` and `f([5, 3], "ab")`.

Values are plain data: an atom (a number, a text, a truth value or None), or a `Node` with a `kind` and
`parts`. The list `[3, 5]` is `Node("list", "", (3, 5))`. The parts of a dict, of an object and of a
call's arguments are "pair" nodes, each a key and a value. A "call" node is a value such as `date(2024, 1,
31)`.
"""

import string
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice, zip_longest
from typing import NamedTuple

from greenproof.ecosystems.values import Atom, Data, Node, atoms, kind_of, without_its_key

_MOST_OF_ONE_WAY = 15
_MOST_FIELDS = 8
_MOST_POSITIONS = 6  # of a text or a list that are changed, spread evenly; its last is changed too
_WHOLE_STEPS = (1, -1, 2, -2, 3, -5, 7, 10, -12, 100)
_PERCENT_STEPS = (1, -1, 3, -3, 10, -10, 50, -50, 100)
_LARGE_NUMBER = 300  # above this, a number is also moved by a twentieth each way
_TOO_LARGE_TO_MULTIPLY = 10**6
_ALPHABETS = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_COLLECTIONS = ("list", "tuple", "set", "frozenset", "dict")
_ORDERED = ("list", "tuple")
_RECORDS = ("object", "call", "dict")

Slot = tuple[int, ...]  # the position of an argument, that of a field in it, and so on


class Way(Enum):
    """What differs about a neighbour."""

    VALUE = auto()
    SIZE = auto()
    ORDER = auto()


class Neighbour(NamedTuple):
    arguments: Node
    slot: Slot  # where it differs
    way: Way


def neighbours(arguments: Node) -> Iterator[Neighbour]:
    makers = {Way.VALUE: _other_values, Way.SIZE: _other_sizes, Way.ORDER: _other_orders}
    for position, value in enumerate(arguments.values):
        for way, make in makers.items():
            others = (other for other in make(value) if other != value)
            for other in dict.fromkeys(islice(others, _MOST_OF_ONE_WAY)):
                yield Neighbour(arguments.with_value(position, other), (position,), way)
        for together in (
            *_with_equal_atoms_changed(arguments, value),
            *_with_a_letter_changed(arguments, value),
        ):
            assert isinstance(together, Node)
            yield Neighbour(together, (position,), Way.VALUE)


def field_neighbours(arguments: Node) -> Iterator[Neighbour]:
    """In a record, one field may be all that is singled out, so each is changed by itself."""
    for position in range(len(arguments.parts)):
        for slot in _fields(at(arguments, (position,)), (position,)):
            if len(slot) == 1:
                continue  # the argument is no record
            # A date takes only the small steps, since one that is centuries away can be slow to reach.
            is_like_a_date = kind_of(at(arguments, slot[:-1])) == "call"
            most = len(_WHOLE_STEPS) - 1 if is_like_a_date else _MOST_OF_ONE_WAY
            for other in dict.fromkeys(islice(_other_values(at(arguments, slot)), most)):
                yield Neighbour(_with_slot(arguments, slot, other), slot, Way.VALUE)


def at(data: Data, slot: Slot) -> Data:
    """The value in a slot: `(1, 0)` gives the first field of the second argument."""
    for position in slot:
        assert isinstance(data, Node)
        data = without_its_key(data.parts[position])
    return data


def _fields(data: Data, slot: Slot) -> Iterator[Slot]:
    """The slots of the innermost fields of the data, which is itself at `slot`."""
    if isinstance(data, Node) and data.kind in _RECORDS and len(data.parts) <= _MOST_FIELDS:
        for position in range(len(data.parts)):
            yield from _fields(at(data, (position,)), (*slot, position))
    else:
        yield slot


def _with_slot(node: Node, slot: Slot, other: Data) -> Node:
    position, deeper = slot[0], slot[1:]
    part = node.parts[position]
    inner = without_its_key(part)
    if deeper and isinstance(inner, Node):
        other = _with_slot(inner, deeper, other)
    if isinstance(part, Node) and part.kind == "pair":
        other = part.with_part(1, other)
    return node.with_part(position, other)


def _with_equal_atoms_changed(arguments: Node, value: Data) -> Iterator[Data]:
    """What matters may be that two values are equal, so they are changed together."""
    for atom in islice(dict.fromkeys(atoms(value)), 2):
        if list(atoms(arguments)).count(atom) > 1:
            for other in islice(_other_values(atom), 1):
                yield _replaced(arguments, atom, other)


def _with_a_letter_changed(arguments: Node, value: Data) -> Iterator[Data]:
    """What matters may be that one text is made from another, so a letter is changed in all of them."""
    if not isinstance(value, str):
        return
    texts = [atom for atom in atoms(arguments) if isinstance(atom, str)]
    for letter in value:
        if "a" <= letter < "z" and sum(letter in text for text in texts) > 1:
            following = _shifted(letter, 1)
            table = str.maketrans(letter + letter.upper(), following + following.upper())
            changed: Data = arguments
            for text in dict.fromkeys(texts):
                changed = _replaced(changed, text, text.translate(table))
            yield changed
            return


def _replaced(data: Data, atom: Atom, other: Data) -> Data:
    """With `other` wherever the atom is a value. Keys stay as they are."""
    if not isinstance(data, Node):
        return other if type(data) is type(atom) and data == atom else data
    if data.kind == "pair":
        return data.with_part(1, _replaced(without_its_key(data), atom, other))
    return data._replace(parts=tuple(_replaced(part, atom, other) for part in data.parts))


def _other_values(data: Data) -> Iterator[Data]:
    """Values of the same type and size, the nearest first."""
    if isinstance(data, bool):
        yield not data
    elif isinstance(data, int):
        yield from _other_integers(data)
    elif isinstance(data, float):
        percent = abs(data) / 100 or 0.01
        yield from (round(data + percent * steps, 6) for steps in _PERCENT_STEPS)
    elif isinstance(data, str):
        yield from _other_texts(data)
    elif isinstance(data, Node) and data.kind != "name" and data.parts:
        yield from _with_one_part_changed(data)


def _other_integers(number: int) -> Iterator[int]:
    yield from (number + step for step in _WHOLE_STEPS)
    if abs(number) > _LARGE_NUMBER:
        yield from (number + number // 20, number + number // -20)
    # Multiples keep what is a multiple, or a square, as it is.
    if abs(number) < _TOO_LARGE_TO_MULTIPLY:
        yield from (number * 2, number * 4, number * 3)


def _other_texts(text: str) -> Iterator[str]:
    positions = [position for position, letter in enumerate(text) if letter.isascii() and letter.isalnum()]
    if not positions:
        return
    for letter in (text[positions[0]], text[positions[-1]]):
        yield text.replace(letter, _shifted(letter, 1))
    spread = [*positions[:: len(positions) // _MOST_POSITIONS + 1], positions[-1]]
    for step in (1, 2, 5):
        for position in spread:
            yield text[:position] + _shifted(text[position], step) + text[position + 1 :]


def _shifted(letter: str, step: int) -> str:
    alphabet = next(alphabet for alphabet in _ALPHABETS if letter in alphabet)
    return alphabet[(alphabet.index(letter) + step) % len(alphabet)]


def _with_one_part_changed(node: Node) -> Iterator[Node]:
    """Each chosen part gets its nearest other value before any gets its second."""
    size = len(node.parts)
    positions = [] if node.kind == "pair" else list(range(0, size, size // _MOST_POSITIONS + 1))
    if size - 1 not in positions:
        positions.append(size - 1)
    for nodes in zip_longest(*(_with_part_changed(node, position) for position in positions)):
        yield from filter(None, nodes)


def _with_part_changed(node: Node, position: int) -> Iterator[Node]:
    return (node.with_part(position, other) for other in _other_values(node.parts[position]))


def _other_sizes(data: Data) -> Iterator[Data]:
    if isinstance(data, str) and data:
        yield from (data[:-1], data + data[-1], data[1:], data[0] + data, data + data, f"{data} {data}")
    elif isinstance(data, Node) and data.kind in _COLLECTIONS and data.parts:
        parts = data.parts
        others = [parts[:-1], parts[1:], parts[:-2]]
        if data.kind in _ORDERED:
            others += [parts + parts[-1:], parts + parts[:2], parts + parts]
        yield from (data._replace(parts=other) for other in others)


def _other_orders(data: Data) -> Iterator[Data]:
    if isinstance(data, str):
        yield " ".join(reversed(data.split(" ")))
    elif isinstance(data, Node) and data.kind in _ORDERED:
        yield data._replace(parts=data.parts[::-1])
        yield data._replace(parts=data.parts[1:] + data.parts[:1])
