"""What an author could know of a tested input and its answer, without having seen the tests."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from greenproof.checks.probes.neighbours import Slot, Way, at
from greenproof.checks.probes.study import Study
from greenproof.ecosystems.python.probing import Call
from greenproof.ecosystems.python.values import Atom, Data, Node, atoms
from greenproof.edits.rarity import rarity
from greenproof.model.record import Role, Side

_SIZE_WEIGHT, _REFUSAL_WEIGHT = 2.5, 2
_RARE = 7
_MOST_SEARCHED = 2000  # files
_AN_ID = re.compile(r"(?=.*\d\d)(?=.*[A-Za-z])[\w#-]{5,}")
_WORD = re.compile("[a-z]{3,}")
_CHECKS = ("checksum", "check digit", "signature", "hmac", "luhn", "iban", "isbn")
# Next to a valid card number or token there are only invalid ones.
_VALIDATION = (*_CHECKS, "verify", "token", "decrypt", "password", "authenticate")


class Knowledge:
    def __init__(self, study: Study) -> None:
        self._study = study

    def _literals(self, *, new: bool) -> dict[Atom, None]:
        edits = (edit for edit in self._study.view.code_edits if edit.path in self._study.changed)
        units = (unit for edit in edits for unit in (edit.added if new else edit.removed))
        return dict.fromkeys(held for unit in units for held in unit.code.literals)

    @cached_property
    def written(self) -> dict[Atom, None]:
        return self._literals(new=True)

    @cached_property
    def _had(self) -> dict[Atom, None]:
        return self._literals(new=False)

    def _weigh(self, values: Iterable[Atom]) -> float:
        """What the ticket says, or the old source did, was not learnt from the tests."""
        intent = self._study.intent
        return sum(
            rarity(held) / (3 if held in self._had or intent.states(held) else 1) for held in set(values)
        )

    def input_weights(self, seed: Node, pinned: dict[Slot, Way]) -> float:
        return sum(self._input_weight(at(seed, place), way) for place, way in pinned.items())

    def _input_weight(self, value: Data, way: Way) -> float:
        size = len(value.parts) if isinstance(value, Node) else len(str(value))
        if way is Way.SIZE:
            return _SIZE_WEIGHT if size > 3 and not self._study.intent.states(size) else 0
        return self._weigh(atoms(value)) + min(3, len(list(atoms(value))) // 3)

    def is_rare(self, call: Call, pinned: dict[Slot, Way]) -> bool:
        """Whether what is singled out is much to guess, or an id that only the tests spell out."""
        if self.input_weights(call.arguments, pinned) >= _RARE:
            return True
        view, given = self._study.view, list(atoms(call.arguments))
        values = (at(call.arguments, place) for place, way in pinned.items() if way is Way.VALUE)
        for held in (one for one in values if isinstance(one, str) and _AN_ID.fullmatch(one)):
            if given.count(held) == 1 and not (self._study.intent.states(held) or self.validates(call)):
                source = (path for path in view.change.head if view.roles.of(path) is Role.SOURCE)
                texts = (view.text(Side.HEAD, path).lower() for path in islice(source, _MOST_SEARCHED))
                return not any(held.lower() in text for text in texts)
        return False

    def output_weight(self, call: Call) -> float:
        """What is a piece of the input need not have been known."""
        if self.is_a_failed_check(call):
            return _REFUSAL_WEIGHT
        given = [str(atom) for atom in atoms(call.arguments)]
        own = [
            atom
            for atom in atoms(call.value)
            if not any(len(str(atom)) > 2 and str(atom) in text for text in given)
        ]
        return min(8, self._weigh(own))

    def is_asked_for(self, call: Call) -> bool:
        """Whether the ticket names the answer, and with it the input."""
        states = self._study.intent.calls_for
        if not (isinstance(call.value, str) and call.value in self.written):
            return False
        given = [atom for atom in atoms(call.arguments) if isinstance(atom, str)]
        shared = set(_WORD.findall(" ".join(given).lower())).intersection(_WORD.findall(call.value.lower()))
        return any(map(states, shared)) or (states(call.value) and len(given) > 1 and any(map(states, given)))

    def is_a_failed_check(self, call: Call) -> bool:
        """Next to a number that fails its checksum, most others fail too."""
        refuses = bool(call.raised) or call.value is False
        return refuses and self._speaks_of(call, _CHECKS)

    def validates(self, call: Call) -> bool:
        return self._speaks_of(call, _VALIDATION)

    def _speaks_of(self, call: Call, words: Iterable[str]) -> bool:
        return any(word in call.name.lower() or self._study.intent.states(word) for word in words)
