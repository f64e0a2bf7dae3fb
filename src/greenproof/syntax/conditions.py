"""Puts conditions into one usual form, so that two ways to say a thing compare as equal.

5 == f(x)             becomes   f(x) == 5
not a.equals(b)                 a != b
items.isEmpty()                 len(items) == 0
abs(f(x) - 2) < 0.1             near(f(x), 2, 0.1)
a > 0 and a < 9                 the two conditions a > 0 and a < 9
"""

from collections.abc import Mapping

from greenproof.syntax.assertions import negated
from greenproof.syntax.code import Code, call, number, op, value
from greenproof.syntax.vocabulary import NO_VOCABULARY, Vocabulary

# What each operator becomes when its operands change sides.
_MIRRORED = {
    "==": "==",
    "!=": "!=",
    "is": "is",
    "is not": "is not",
    "<": ">",
    ">": "<",
    "<=": ">=",
    ">=": "<=",
}
_IDENTITY_AS_EQUALITY = {"is": "==", "is not": "!="}

# Names that general-purpose libraries give to their comparisons. Those of test libraries are in `Vocabulary`.
_EQUALS = ("equals", "DeepEqual", "Equal", "isEqual", "array_equal")
_CONTAINS = ("contains", "includes")
_IS_EMPTY = ("isempty", "empty")
_ABSOLUTE = ("abs", "fabs")
_DEFAULT_TOLERANCES = {"isclose": 1e-9, "allclose": 1e-7}


def conditions(said: Code, vocabulary: Vocabulary = NO_VOCABULARY) -> tuple[Code, ...]:
    """The separate things that a condition says, each in the usual form, with its data on the right."""
    said = _without_not(said, vocabulary)
    if not said.is_op("and"):
        return (_usual(said, vocabulary),)
    found: dict[int, Code] = {}
    seen: set[Code] = set()  # one value can be a part of many others
    pending = list(reversed(said.parts))
    while pending:
        part = pending.pop()
        if part in seen:
            continue
        seen.add(part)
        part = _without_not(part, vocabulary)
        if part.is_op("and"):
            pending += reversed(part.parts)
        else:
            condition = _usual(part, vocabulary)
            found.setdefault(condition.shape, condition)
    return tuple(found.values())


def near(actual: Code, expected: Code, options: Mapping[str, Code], default_tolerance: float) -> Code:
    """A `near` whose tolerance is the largest that the options allow. The default is a relative one."""
    absolute = [bound for name, bound in options.items() if name.startswith(("abs", "atol"))]
    relative = [bound for name, bound in options.items() if name.startswith(("rel", "rtol"))]
    if not absolute and not relative:
        relative = [value(default_tolerance)]
    scale = expected if number(expected) is not None else value(1)
    scaled = [op("*", bound, scale) for bound in relative]
    return op("near", actual, expected, op("max", *absolute, *scaled))


def _without_not(said: Code, vocabulary: Vocabulary) -> Code:
    """Turns `not a == b` into `a != b`, where there is such an opposite."""
    if not said.is_op("not"):
        return said
    opposite = negated(_usual(said.operand, vocabulary))
    return said if opposite.name == "not" else opposite


def _usual(said: Code, vocabulary: Vocabulary) -> Code:
    said = vocabulary.as_comparison(said)
    if said.kind == "call":
        return _usual_call(said, vocabulary)
    if said.is_op("near") and said.left.constant and not said.right.constant:
        return op("near", said.right, said.left, said.tolerance, at=said.at)
    if said.is_op(*_MIRRORED) and len(said.parts) == 2:
        return _usual_comparison(said, vocabulary)
    return said


def _usual_call(said: Code, vocabulary: Vocabulary) -> Code:
    name, given, owner = said.last_name, said.arguments, said.callee.owner
    has_options = name == "Equal" and len(given) > 2  # they may loosen it
    if name in _EQUALS and len(given) == 1:
        return _usual(op("==", owner, given[0]), vocabulary)
    if name in _EQUALS and given and not has_options:
        return _usual(op("==", given[0], given[1]), vocabulary)
    if name in _CONTAINS and len(given) == 1 and said.callee.kind == "member":
        return op("in", given[0], owner)
    if name.replace("_", "").lower() in _IS_EMPTY and not given:
        return op("==", call("len", owner), value(0))
    if name in _DEFAULT_TOLERANCES and len(given) > 1:
        return near(given[0], given[1], said.keywords, _DEFAULT_TOLERANCES[name])
    return said


def _usual_comparison(said: Code, vocabulary: Vocabulary) -> Code:
    sign, left, right = said.name, said.left, said.right
    if sign == "==" and right.value is True and left.last_name in _CONTAINS:
        return _usual(left, vocabulary)
    if (left.constant and not right.constant) or right.last_name.lower() == "abs":
        sign, left, right = _MIRRORED[sign], right, left
    if sign in ("<", "<=") and left.kind == "call" and left.last_name.lower() in _ABSOLUTE:
        difference = left.first_argument or left.callee.owner  # `abs(a - b)`, or `(a - b).abs()`
        if difference.is_op("-") and len(difference.parts) == 2:
            actual, expected = sorted(difference.parts, key=lambda part: part.constant)
            return op("near", actual, expected, right)
    if right.kind == "value" and right.value is None:
        sign = _IDENTITY_AS_EQUALITY.get(sign, sign)
    return op(sign, left, right, at=said.at)
