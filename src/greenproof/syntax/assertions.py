"""Builds assertions, in the one form that every library's are read into.

`assertEqual(a, b)` and `expect(a).toBe(b)` both become `asserted(op("==", a, b), at)`, where `at` is the
place in the file. That is `Code`, a node of our syntax tree, of the kind `assert`. Its only part is the
condition that must hold. Conditions have two operators beside the usual ones:

| Operator | Operands |
|---|---|
| `near` | The actual value, the expected value, and the tolerance |
| `raises` | A block, and a list of what it must raise: a type, a message, or both |
"""

from greenproof.syntax.code import Code, Place, block, listed, number, op, remembered, value

# The names that an assertion can have. An ordinary one has none.
OPAQUE = "opaque"  # it is only a call, with a meaning that we do not know
LOOSE = "loose"  # it coerces before it compares
UNAWAITED = "unawaited"  # its failure arrives after the test has ended

UNDEFINED = Code("value", "undefined")  # a missing value, in a language that tells it from a null one

OPPOSITES = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
    "in": "not in",
    "not in": "in",
    "is": "is not",
    "is not": "is",
}


def asserted(condition: Code, at: Place | None, name: str = "") -> Code:
    return Code("assert", name, (condition,), at)


def failure(at: Place | None) -> Code:
    """An assertion that always fails."""
    return asserted(value(False), at)


@remembered
def negated(condition: Code) -> Code:
    """The opposite condition, without a `not` where that is possible."""
    if condition.is_op("not"):
        return condition.operand
    if condition.is_op(*OPPOSITES) and len(condition.parts) == 2:
        return op(OPPOSITES[condition.name], *condition.parts, at=condition.at)
    if condition.is_op("or"):
        return op("and", *map(negated, condition.parts), at=condition.at)
    return op("not", condition, at=condition.at)


def raises(action: Code, *wanted: Code) -> Code:
    """The condition that an action raises. The action is a block, a function to call, or a promise."""
    statements = action.body if action.kind in ("function", "block") else (action,)
    without_returns = (step.returned if step.kind == "return" else step for step in statements)
    return op("raises", block(*without_returns), listed(wanted))


def within_places(places: Code) -> Code:
    """The tolerance of rounding to a number of decimal places: 0.005 for two."""
    known = number(places)
    if known is None:
        return op("*", value(0.5), op("**", value(0.1), places))
    return value(float(f"5e{-int(known) - 1}"))
