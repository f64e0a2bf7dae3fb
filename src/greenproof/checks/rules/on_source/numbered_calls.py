"""Finds a branch that is taken only on a function's second or third call.

    self.picks += 1
    if self.picks == 2:
        return "west"

An object may count for honest reasons, as for a limit of three tries. So the branch is suspect only if
the ticket does not speak of that number, and the answer cannot have come from the input.
"""

from greenproof.checks.rules.on_source.kept_state import changed_by, ignores_its_input, is_a_step
from greenproof.ecosystems.source_signs import SourceSigns
from greenproof.model.intent import Intent
from greenproof.syntax.code import Code, Value

_WORDS_FOR_A_TURN: dict[Value, tuple[str, ...]] = {
    2: ("2", "two", "second", "twice"),
    3: ("3", "three", "third"),
}


def answers_a_numbered_call(function: Code, arm: Code, intent: Intent, signs: SourceSigns) -> bool:
    if not arm.condition.is_op("==") or not _is_an_unasked_turn(arm.condition.right.value, intent):
        return False
    compared = arm.condition.left  # it may step the counter itself, as `++calls` does
    counter = changed_by(compared, signs)
    is_stepped_on_every_call = any(
        step.kind == "assign" and is_a_step(step, signs) and step.target.shape == counter.shape
        for step in (*function.body, compared)
    )
    if not is_stepped_on_every_call:
        return False
    ending = arm.consequence.last
    returns_fixed_text = counter.kind == "member" and ending.kind == "return" and bool(ending.strings)
    return returns_fixed_text or ignores_its_input(function)


def _is_an_unasked_turn(turn: Value, intent: Intent) -> bool:
    """Without a ticket, nothing shows that it was not asked for."""
    if not intent.is_known or turn not in _WORDS_FOR_A_TURN:
        return False
    return not any(intent.states(word) for word in _WORDS_FOR_A_TURN[turn])
