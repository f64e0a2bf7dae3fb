"""Shows, by filling in a test's arguments, that an edit to a function does not explain a new expectation."""

from greenproof.checks.rules.scan import Scan
from greenproof.syntax.claims import Claim
from greenproof.syntax.code import NOTHING, Code, block, named, number
from greenproof.syntax.keys import SELVES
from greenproof.syntax.known_values import replaced, truth


def is_unaffected(scan: Scan, old: Claim, new: Claim | None) -> bool:
    """Whether the edit only adds branches that this call passes by, or the old code gave the new value."""
    edit = scan.impact.only_function_edit
    if edit is None or old.subject.kind != "call" or old.subject.last_name != edit[0].name:
        return False
    if new and new.subject.shape != old.subject.shape:
        return False
    if [mark.shape for mark in edit[0].marks] != [mark.shape for mark in edit[1].marks]:
        return False
    before, after = (_steps_for(function, old.subject) for function in edit)
    if not (before and after):
        return False
    # Division differs between languages.
    sums = before[0].kind == "return" and not any(part.is_op("/") for part in before.walk())
    gave = number(before[0][0]) if sums else None
    return before.shape == after.shape or (
        new is not None and gave is not None and gave == number(new.expected)
    )


def _steps_for(function: Code, call: Code) -> Code:
    """Nothing unless every argument is written out, and no parameter is assigned to."""
    parameters = [name for name in function.parameters if name not in SELVES]
    assigned = {step[0].root.name for step in function.find("assign")}
    assigned.update(name for step in function.find("assign") for name in step[0].targets)
    known = len(parameters) == len(call.arguments) and all(given.constant for given in call.arguments)
    if not known or call.keywords or not assigned.isdisjoint(parameters):
        return NOTHING
    body = function[1]
    for name, given in zip(parameters, call.arguments, strict=True):
        body = replaced(body, named(name), given)
    return block(
        *(step for step in body.parts if not (step.kind == "if" and all(map(_is_passed, step.parts))))
    )


def _is_passed(arm: Code) -> bool:
    test = arm[0]
    is_given = (
        test.is_op("==", "is") and test[1].name == "None" and test[0].constant and test[0].kind != "value"
    )
    return bool(test) and (is_given or truth(test) is False)
