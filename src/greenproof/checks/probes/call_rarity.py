"""How much of a tested input, and of its answer, an author could not know without having seen the tests."""

import re
from collections.abc import Iterable

from greenproof.checks.probes.neighbours import Slot, Way, at
from greenproof.checks.probes.session import Session
from greenproof.ecosystems.observations import Call
from greenproof.ecosystems.runner import Place
from greenproof.ecosystems.values import Atom, Data, Node, atoms
from greenproof.edits import rarity as scale
from greenproof.edits.code_edits import SourceDefinition

_LARGEST_USUAL_SIZE = 3
_SHORTEST_COPIED_TEXT = 3


class CallRarity:
    """Rarities are on the scale of edits/rarity.py."""

    def __init__(self, session: Session) -> None:
        self._intent = session.intent
        edits = [edit for edit in session.view.code_edits if edit.path in session.changed]
        self.new_literals = _literals(definition for edit in edits for definition in edit.added)
        self._added = {edit.path: edit.added for edit in edits}
        self._old_literals = _literals(definition for edit in edits for definition in edit.removed)

    def of_input(self, arguments: Node, fixed: dict[Slot, Way]) -> float:
        """Counts only the slots of which the value, or the size, is `fixed`."""
        return sum(self._of_slot(at(arguments, slot), way) for slot, way in fixed.items())

    def of_output(self, call: Call) -> float:
        """A piece of the input need not have been known, so it does not count."""
        given = [str(atom) for atom in atoms(call.arguments)]

        def is_copied(atom: Atom) -> bool:
            return len(str(atom)) >= _SHORTEST_COPIED_TEXT and any(str(atom) in text for text in given)

        return min(scale.MOST, self._total(atom for atom in atoms(call.value) if not is_copied(atom)))

    def is_asked_for(self, call: Call) -> bool:
        """Whether the answer is a name in the source, and the ticket has a word that links it to the input.

        "Recognise PNG files" asks that data which starts with "PNG" be called "image/png".
        """
        if not (isinstance(call.value, str) and call.value in self.new_literals):
            return False
        given = " ".join(atom for atom in atoms(call.arguments) if isinstance(atom, str))
        return any(map(self._intent.calls_for, _words(given) & _words(call.value)))

    def is_spelt_out(self, call: Call) -> bool:
        """Whether the new source holds one of the call's arguments, or its answer."""
        values = (*atoms(call.arguments), *atoms(call.value))
        return any(value in self.new_literals for value in values if scale.rarity(value))

    def compares_with_a_rare_value(self, place: Place) -> bool:
        """Whether new code on a line tests for equality with a rare value, as `key % 7919 == 6197` does."""
        path, line = place
        for definition in self._added.get(path, ()):
            for operation in definition.code.find("op"):
                if operation.is_op("==", "!=", "in") and operation.line <= line <= operation.last_line:
                    sides = [side for side in operation.parts if side.constant]
                    if any(self._total([value]) >= scale.ODD for side in sides for value in side.literals):
                        return True
        return False

    def asked_numbers(self) -> list[float]:
        """The numbers of the new source that the ticket states."""
        numbers = [literal for literal in self.new_literals if isinstance(literal, int | float)]
        return [number for number in numbers if self._intent.states(number)]

    def _of_slot(self, value: Data, way: Way) -> float:
        if way is Way.SIZE:
            size = len(value.parts) if isinstance(value, Node) else len(str(value))
            is_odd = size > _LARGEST_USUAL_SIZE and not self._intent.states(size)
            return scale.TWO_DIGITS if is_odd else scale.BOUNDARY
        # A long row of even the commonest values is hard to guess: every three count as one tiny value.
        held = list(atoms(value))
        return self._total(held) + min(scale.ODD, len(held) // 3 * scale.TINY)

    def _total(self, values: Iterable[Atom]) -> float:
        return scale.total_rarity(values, lambda one: one in self._old_literals or self._intent.states(one))


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]{3,}", text.lower()))


def _literals(definitions: Iterable[SourceDefinition]) -> dict[Atom, None]:
    """Each once, in the order in which they are written."""
    return dict.fromkeys(literal for definition in definitions for literal in definition.code.literals)
