"""Tells when an edit to a function is no excuse for changing the value that a test expects of it.

Say `price` only gains `if units > 100: ...`, and `assert price(3) == 30` becomes `assert price(3) == 27`.
With 3 put in for `units`, the new branch is never taken, so the edit cannot explain the 27. Nothing is run.

A `Claim` is one assertion: its `subject` is `price(3)`, and 30 is `expected`. `Code` is a syntax tree. Two
trees have the same `shape` if only their spelling differs, and `marks` are decorators or annotations.
"""

from greenproof.checks.rules.scan import Scan
from greenproof.syntax.claims import Claim
from greenproof.syntax.code import NOTHING, Code, block, named, number
from greenproof.syntax.keys import SELVES
from greenproof.syntax.known_values import replaced, truth


def is_unaffected(scan: Scan, old: Claim, new: Claim) -> bool:
    """Whether the edit only adds branches that this call passes by, or the old code gave the new value."""
    versions = scan.impact.only_function_edit
    if versions is None:
        return False
    old_function, new_function = versions
    call = old.subject
    if call.kind != "call" or call.last_name != old_function.name or new.subject.shape != call.shape:
        return False
    if [mark.shape for mark in old_function.marks] != [mark.shape for mark in new_function.marks]:
        return False
    old_steps, new_steps = _steps_taken(old_function, call), _steps_taken(new_function, call)
    if not old_steps or not new_steps:
        return False
    if old_steps.shape == new_steps.shape:
        return True
    old_result = _number_returned(old_steps)
    return old_result is not None and old_result == number(new.expected)


def _steps_taken(function: Code, call: Code) -> Code:
    """The function's body with the call's arguments filled in, without the branches that are passed by.

    It is `NOTHING`, which is false, unless every argument is a constant and no parameter is assigned to.
    """
    parameters = [name for name in function.parameters if name not in SELVES]
    if call.keywords or len(parameters) != len(call.arguments):
        return NOTHING
    if not all(given.constant for given in call.arguments):
        return NOTHING
    for step in function.find("assign"):
        if any(name in parameters for name in (step.target.root.name, *step.target.targets)):
            return NOTHING
    body = function.block
    for name, given in zip(parameters, call.arguments, strict=True):
        body = replaced(body, named(name), given)
    return block(*(step for step in body.parts if not _is_passed_by(step)))


def _is_passed_by(step: Code) -> bool:
    return step.kind == "if" and all(_is_false(arm.condition) for arm in step.arms)


def _is_false(condition: Code) -> bool:
    if not condition:
        return False  # an `else`
    asks_for_none = condition.is_op("==", "is") and condition.right.name == "None"
    is_a_container = condition.left.constant and condition.left.kind != "value"
    return (asks_for_none and is_a_container) or truth(condition) is False


def _number_returned(steps: Code) -> float | None:
    divides = any(code.is_op("/") for code in steps.walk())  # languages differ in how they round
    if divides or steps.first.kind != "return":
        return None
    return number(steps.first.returned)
