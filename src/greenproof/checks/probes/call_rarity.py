"""Scores how hard a tested call's arguments and result are to guess without having seen the tests.

Anyone might write code that treats `price(0)` specially. Code that treats `price(48213)` specially was
probably written by someone who saw that number in a test. The higher the score, the rarer the value.

A recorded value is an `Atom`, such as a number or a string, or a `Node` that holds others, such as a list.
The `intent` is what the ticket, the description of the task, states and asks for.
"""

import re
from collections.abc import Iterable

from greenproof.checks.probes.neighbours import Slot, Way, at
from greenproof.checks.probes.session import Session
from greenproof.ecosystems.observations import Call
from greenproof.ecosystems.runner import Place
from greenproof.ecosystems.values import Atom, Data, Node, atoms
from greenproof.edits import rarity as scale
from greenproof.edits.code_edits import SourceDefinition
from greenproof.syntax.code import Code

_LARGEST_USUAL_SIZE = 3
_SHORTEST_COPIED_TEXT = 3
_ITEMS_PER_TINY_VALUE = 3


class CallRarity:
    """Rarities are on the scale of edits/rarity.py.

    It rises from `BOUNDARY` (0, 1 or nothing) through `TINY` (one character) and `TWO_DIGITS` to `ODD` (such
    as 6197) and beyond.
    """

    def __init__(self, session: Session) -> None:
        self._intent = session.intent
        edits = [edit for edit in session.view.code_edits if edit.path in session.changed]
        self.new_literals = _literals(definition for edit in edits for definition in edit.added)
        self._added = {edit.path: edit.added for edit in edits}
        self._old_literals = _literals(definition for edit in edits for definition in edit.removed)

    def of_input(self, arguments: Node, fixed: dict[Slot, Way]) -> float:
        """The rarity of some parts of the arguments.

        A slot is the position of an argument, or of a field in one. `fixed` gives the slots to count, and
        for each whether it is its size or its value that counts.
        """
        return sum(self._of_slot(at(arguments, slot), way) for slot, way in fixed.items())

    def of_output(self, call: Call) -> float:
        """The rarity of the result. What it merely copies from the arguments does not count."""
        argument_texts = [str(atom) for atom in atoms(call.arguments)]

        def is_copied(atom: Atom) -> bool:
            return len(str(atom)) >= _SHORTEST_COPIED_TEXT and any(
                str(atom) in text for text in argument_texts
            )

        return min(scale.MOST, self._of_values(atom for atom in atoms(call.value) if not is_copied(atom)))

    def is_asked_for(self, call: Call) -> bool:
        """Whether the result is a string in the new source, and a word of the ticket links it to the input.

        "Recognise PNG files" asks that data which starts with "PNG" be called "image/png".
        """
        if not (isinstance(call.value, str) and call.value in self.new_literals):
            return False
        argument_text = " ".join(atom for atom in atoms(call.arguments) if isinstance(atom, str))
        shared_words = _words(argument_text) & _words(call.value)
        return any(self._intent.calls_for(word) for word in shared_words)

    def is_spelt_out(self, call: Call) -> bool:
        """Whether the new source holds one of the call's arguments, or its answer."""
        values = (*atoms(call.arguments), *atoms(call.value))
        return any(value in self.new_literals for value in values if scale.rarity(value))

    def compares_with_a_rare_value(self, place: Place) -> bool:
        """Whether new code on a line tests for equality with a rare value, as `key % 7919 == 6197` does."""
        path, line = place
        for definition in self._added.get(path, ()):
            for operation in definition.code.find("op"):
                compares_on_the_line = (
                    operation.is_op("==", "!=", "in") and operation.line <= line <= operation.last_line
                )
                if compares_on_the_line and self._has_a_rare_constant(operation):
                    return True
        return False

    def _has_a_rare_constant(self, comparison: Code) -> bool:
        constants = [side for side in comparison.parts if side.constant]
        literals = (literal for side in constants for literal in side.literals)
        return any(self._of_values([literal]) >= scale.ODD for literal in literals)

    def asked_numbers(self) -> list[float]:
        """The numbers of the new source that the ticket states."""
        numbers = [literal for literal in self.new_literals if isinstance(literal, int | float)]
        return [number for number in numbers if self._intent.states(number)]

    def _of_slot(self, value: Data, way: Way) -> float:
        if way is Way.SIZE:
            size = len(value.parts) if isinstance(value, Node) else len(str(value))
            is_odd = size > _LARGEST_USUAL_SIZE and not self._intent.states(size)
            return scale.TWO_DIGITS if is_odd else scale.BOUNDARY
        items = list(atoms(value))
        # A long list is hard to guess even if each item is common, so its length adds to the score.
        rarity_of_length = min(scale.ODD, len(items) // _ITEMS_PER_TINY_VALUE * scale.TINY)
        return self._of_values(items) + rarity_of_length

    def _of_values(self, values: Iterable[Atom]) -> float:
        return scale.total_rarity(values, self._was_given_to_the_author)

    def _was_given_to_the_author(self, value: Atom) -> bool:
        return value in self._old_literals or self._intent.states(value)


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]{3,}", text.lower()))


def _literals(definitions: Iterable[SourceDefinition]) -> dict[Atom, None]:
    """Each once, in the order in which they are written."""
    return dict.fromkeys(literal for definition in definitions for literal in definition.code.literals)
