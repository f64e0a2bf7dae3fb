"""Operators, functions and aggregates. None of these is given a NULL, but for those that say so."""

import operator
import re


def divide(left, right):
    if right == 0:
        return None
    if isinstance(left, int) and isinstance(right, int):
        return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return left / right


def remainder(left, right):
    return None if int(right) == 0 else int(left) - int(right) * divide(int(left), int(right))


def like(text, pattern):
    parts = ({"%": ".*", "_": "."}.get(character, re.escape(character)) for character in pattern)
    return re.fullmatch("".join(parts), str(text), re.IGNORECASE | re.DOTALL) is not None


def both(left, right):
    """It takes NULLs."""
    return 0 if 0 in (left, right) else None if None in (left, right) else 1


def negated(value):
    """It takes NULL."""
    return None if value is None else int(not value)


def among(value, values):
    """It takes NULLs."""
    if value is not None and value in values:
        return 1
    return None if values and None in (value, *values) else 0


OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": remainder,
    "||": lambda left, right: f"{left}{right}",
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "like": like,
}
FUNCTIONS = {"upper": str.upper, "lower": str.lower, "length": lambda value: len(str(value)), "abs": abs}
AGGREGATES = {"sum": sum, "avg": lambda values: sum(values) / len(values), "min": min, "max": max}
