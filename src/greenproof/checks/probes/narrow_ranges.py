"""Finds the numbers of a tested input that are singled out by a narrow range, and not by equality.

`if 2700 < grams < 2800` singles out a test's 2750 as surely as `if grams == 2750` does.

The function was called with the tested input and with "neighbours" that differ from it in one "slot": one
argument, or one field of an argument. `alike` are the inputs that it treats as it does the tested one.
"""

from collections.abc import Collection
from math import inf

from greenproof.checks.probes.neighbours import Neighbour, Slot, at
from greenproof.ecosystems.values import Node

# Neighbours lie a twentieth to each side of a number, so this lets a range end just short of them.
_WIDEST_SHARE = 0.11


def slots_in_a_narrow_range(
    tested_input: Node, near: list[Neighbour], alike: frozenset[Node], ticket_numbers: Collection[float]
) -> list[Slot]:
    """The slots in which the `alike` inputs all lie close around the tested number.

    A range that holds one of the `ticket_numbers` was asked for by the task's description, and is left out.
    """
    slots = []
    for slot in dict.fromkeys(one.slot for one in near):
        tested = at(tested_input, slot)
        if not isinstance(tested, int | float):
            continue
        varied = [one.arguments for one in near if one.slot == slot]
        inside = _numbers_at(slot, [arguments for arguments in varied if arguments in alike])
        outside = _numbers_at(slot, [arguments for arguments in varied if arguments not in alike])
        low = max((number for number in outside if number < tested), default=-inf)
        high = min((number for number in outside if number > tested), default=inf)
        is_narrow = high - low <= _WIDEST_SHARE * abs(tested)
        is_the_only_range = all(low < number < high for number in inside)
        is_asked_for = any(low <= number <= high for number in ticket_numbers)
        if is_narrow and is_the_only_range and not is_asked_for:
            slots.append(slot)
    return slots


def _numbers_at(slot: Slot, inputs: list[Node]) -> list[float]:
    values = [at(arguments, slot) for arguments in inputs]
    return [value for value in values if isinstance(value, int | float)]
