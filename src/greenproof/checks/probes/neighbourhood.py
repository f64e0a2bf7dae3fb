"""Calls one function with its tested inputs and their neighbours, and finds the inputs that it singles out.

Say a test calls `fee(2750)`, and the change adds `if grams == 2750: return 18.4`. The tested input, 2750,
is the "seed". Its neighbours, such as 2749 and 2751, each differ from it in one "slot": an argument, or a
field of one. None of them takes that branch, so the seed is a special case.

In general a call has "traits": each step (a move between instructions) that it takes on a changed line,
an answer that comes from a table, an answer that the old code (base) does not give, an answer unlike
those around it. The inputs that have a trait are its "sharers". A slot is "fixed" if every change to it
loses the trait. A seed is a special case if a trait has a fixed slot and leads only to answers that tests
expect, or if the old code's answer has changed only in a narrow range around it.

"Rarity" scores how hard a value is to guess without having seen the tests. `scale` names its grades, from
`ROUND` (such as 12) through `TWO_DIGITS` and `ODD` (such as 2750) to `UNGUESSABLE`. A neighbour's `way` says
how it differs from the seed: in value, size or order. A `Node` here holds the arguments of one call.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from itertools import islice, zip_longest
from typing import NamedTuple

from greenproof.checks.probes.call_rarity import CallRarity
from greenproof.checks.probes.narrow_ranges import slots_in_a_narrow_range
from greenproof.checks.probes.neighbours import Neighbour, Slot, Way, at, field_neighbours, neighbours
from greenproof.checks.probes.session import Example, Session, Subject
from greenproof.ecosystems.observations import Answer, Step
from greenproof.ecosystems.runner import Place
from greenproof.ecosystems.values import Data, Node
from greenproof.edits import rarity as scale
from greenproof.execution.probe_runs import CallOptions
from greenproof.model.record import Side

_MOST_TESTED_INPUTS = 12
_MOST_NEIGHBOURS = 70  # of one input, and as many again for its fields
_MOST_LITERALS = 40  # of the source, tried in one argument
_LEAST_NEIGHBOURS = {Way.VALUE: 4, Way.SIZE: 3}  # that must have answered, to show that a slot is fixed
_UNGUESSABLE_INPUT = scale.UNGUESSABLE + scale.ODD


class Trait(Enum):
    IN_A_TABLE = auto()
    NEEDS_A_TABLE = auto()  # it changes when the small tables are emptied
    UNLIKE_BASE = auto()
    UNLIKE_THE_REST = auto()


Traits = set[int | Trait]  # a number is a step


class SpecialCase(NamedTuple):
    example: Example
    rarity: float  # of what it singles out, and of its answer
    beside: Node  # the nearest neighbour that is treated otherwise
    is_stored: bool  # its answer was not worked out from the input
    is_a_patch: bool  # all around it, the code works as it did
    place: Place | None


class _Isolation(NamedTuple):
    """How far one trait sets an input apart."""

    input_rarity: float
    beside: Node


def largest_table_of_tests(tested_inputs: int) -> int:
    """A table that was made for the tests may have a few more entries than they have inputs."""
    return tested_inputs * 5 // 3


class Neighbourhood:
    """The constructor makes the calls: at head, at base, and at head with the small tables emptied."""

    def __init__(self, session: Session, subject: Subject) -> None:
        self._session = session
        self._subject = subject
        self.rarity = CallRarity(session)
        self.expected = {example.call.result for example in subject.examples.values()}
        calls = [example.call for example in subject.examples.values()]
        tested = [call.arguments for call in calls if call.runs_change and not call.raised]
        self.around = {seed: self._untested_neighbours(seed) for seed in tested[:_MOST_TESTED_INPUTS]}
        self.head: dict[Node, Answer] = {}
        self.from_literals: list[Node] = []
        if not any(self.around.values()):
            return

        from_literals = self._inputs_from_literals(tested[0])
        # The answers stop after a few calls that take too long, so the fields' neighbours come last.
        near = [one for group in self.around.values() for one in group]
        near.sort(key=lambda one: len(one.slot) > 1)
        inputs = list(dict.fromkeys([*self.around, *from_literals, *(one.arguments for one in near)]))
        emptied = CallOptions(empty_tables_up_to=largest_table_of_tests(len(subject.examples)))
        at_head = session.call(Side.HEAD, subject.function, inputs)
        self._steps = at_head.steps
        self.head = at_head.by_input(inputs)
        self._base = session.call(Side.BASE, subject.function, inputs).by_input(inputs)
        self._without_tables = session.call(Side.HEAD, subject.function, inputs, emptied).by_input(inputs)
        self.from_literals = [arguments for arguments in from_literals if arguments in self.head]

    def special_cases(self) -> list[SpecialCase]:
        """The rarest first."""
        found = [self._special_case(seed) for seed in self.around if seed in self.head]
        return sorted(filter(None, found), key=lambda case: -case.rarity)

    def results_around(self, seed: Node) -> set[tuple[str, Data]]:
        return {self.head[one.arguments].result for one in self.around[seed] if one.arguments in self.head}

    def is_as_it_was(self, arguments: Node) -> bool:
        return arguments in self._base and self._base[arguments].result == self.head[arguments].result

    def _untested_neighbours(self, seed: Node) -> list[Neighbour]:
        found: list[Neighbour] = []
        for candidates in (neighbours(seed), field_neighbours(seed)):
            untested = (one for one in candidates if one.arguments not in self._subject.examples)
            found += islice(untested, _MOST_NEIGHBOURS)
        return found

    def _inputs_from_literals(self, seed: Node) -> list[Node]:
        """Inputs made of the source's own literals, which find the entries that no test asks for."""
        made = []
        for position, value in enumerate(seed.values):
            alike = [literal for literal in self.rarity.new_literals if type(literal) is type(value)]
            made += [seed.with_value(position, literal) for literal in alike[:_MOST_LITERALS]]
        return [arguments for arguments in made if arguments not in self._subject.examples]

    def _special_case(self, seed: Node) -> SpecialCase | None:
        example, answer = self._subject.examples[seed], self.head[seed]
        answered = [one for one in self.around[seed] if one.arguments in self.head]
        near = [one for one in answered if self.head[one.arguments].steps is not None]
        if not near or answer.result != example.call.result or self.is_as_it_was(seed):
            return None
        output_rarity = self.rarity.of_output(example.call)
        if not output_rarity:
            return None
        isolations: list[_Isolation] = []
        isolating: Traits = set()  # the traits that set it apart
        for sharers, traits in self._traits_by_sharers(seed, near).items():
            if isolation := self._isolation(seed, near, sharers, is_new=Trait.UNLIKE_BASE in traits):
                isolations.append(isolation)
                isolating |= traits
        if not isolations:
            return None
        steps = {number: self._steps[number] for number in answer.steps or () if number < len(self._steps)}
        if isolating == {Trait.UNLIKE_BASE} and not self._is_aimed_at(example, steps.values()):
            return None  # it takes the same steps as its neighbours: the fix of a rare case, such as a tie
        best = max(isolations, key=lambda isolation: isolation.input_rarity)

        lines = {(step.path, step.line) for number, step in steps.items() if number in isolating}
        computes = any(step.reads_a_variable for step in steps.values() if (step.path, step.line) in lines)
        from_a_table = Trait.IN_A_TABLE in isolating or Trait.NEEDS_A_TABLE in isolating
        old_answers = [self._base[one.arguments] for one in near if one.arguments in self._base]
        base_worked = len({old.result for old in old_answers if not old.raised}) > 1
        return SpecialCase(
            example,
            rarity=best.input_rarity + output_rarity,
            beside=best.beside,
            is_stored=from_a_table or (bool(lines) and not computes),
            is_a_patch=Trait.UNLIKE_BASE in isolating and base_worked,
            place=min(lines, default=None),
        )

    def _is_aimed_at(self, example: Example, steps: Iterable[Step]) -> bool:
        """Whether the source names a call's values, or a rare value that may be worked out from them."""
        if self.rarity.is_spelt_out(example.call):
            return True
        return any(map(self.rarity.compares_with_a_rare_value, {(step.path, step.line) for step in steps}))

    def _traits_by_sharers(self, seed: Node, near: list[Neighbour]) -> dict[frozenset[Node], Traits]:
        """The tested input's traits, grouped by the inputs that have them."""
        own_result = self.head[seed].result
        times = Counter(self.head[one.arguments].result for one in near)
        usual_result = max(times, key=lambda result: (result != own_result, times[result]))
        inputs = [seed, *(one.arguments for one in near), *self.from_literals]
        traits = {arguments: self._traits(arguments, usual_result) for arguments in inputs}
        grouped: dict[frozenset[Node], Traits] = defaultdict(set)
        for trait in traits[seed]:
            grouped[frozenset(arguments for arguments in inputs if trait in traits[arguments])].add(trait)
        return grouped

    def _traits(self, arguments: Node, usual_result: object) -> Traits:
        answer = self.head[arguments]
        traits: Traits = set(answer.steps or ())
        if answer.raised:
            return traits
        if answer.table:
            traits.add(Trait.IN_A_TABLE)
        if self._without_tables.get(arguments, answer).result != answer.result:
            traits.add(Trait.NEEDS_A_TABLE)
        if not self.is_as_it_was(arguments):
            traits.add(Trait.UNLIKE_BASE)
        if answer.result != usual_result:
            traits.add(Trait.UNLIKE_THE_REST)
        return traits

    def _isolation(
        self, seed: Node, near: list[Neighbour], sharers: frozenset[Node], *, is_new: bool
    ) -> _Isolation | None:
        """For a trait that only `sharers` have. `is_new` says that the old code answers those otherwise."""
        fixed = _fixed_slots(near, sharers)
        others = set(sharers)
        if is_new and self.rarity.of_input(seed, fixed) >= _UNGUESSABLE_INPUT:
            # Such an input is singled out even if its order, or the other arguments, are free.
            others -= {one.arguments for one in near if _keeps_fixed_slots(one, seed, fixed)}
        singles_out_a_value = bool(fixed) and all(self.head[one].result in self.expected for one in others)
        if not singles_out_a_value:
            # It may still single out a range. Only a ticket (the `intent`) shows that this is unasked for.
            if not (is_new and self._session.intent.is_known):
                return None
            ranges = slots_in_a_narrow_range(seed, near, sharers, self.rarity.asked_numbers())
            fixed = dict.fromkeys(ranges, Way.VALUE)
        input_rarity = self.rarity.of_input(seed, fixed)
        if input_rarity < scale.ROUND:
            return None
        # What holds in any order is a rule about the items, such as a poker hand, unless its answer is odd.
        in_any_order = any(
            one.way is Way.ORDER and one.slot in fixed and one.arguments in sharers for one in near
        )
        if in_any_order and self._has_a_plain_answer(seed):
            return None
        beside = [
            one.arguments for one in near if fixed.get(one.slot) is one.way and one.arguments not in sharers
        ]
        return _Isolation(
            min(input_rarity, scale.MOST), min(beside, key=lambda one: self._distance(one, seed))
        )

    def _has_a_plain_answer(self, seed: Node) -> bool:
        call = self._subject.examples[seed].call
        is_a_name = isinstance(call.value, str) and call.value in self.rarity.new_literals
        return is_a_name or self.rarity.of_output(call) < scale.TWO_DIGITS

    def _distance(self, one: Node, other: Node) -> int:
        """In how many characters they differ, as they are written."""
        spell = self._session.probing.spell
        return sum(a != b for a, b in zip_longest(spell(one), spell(other)))


def _fixed_slots(near: list[Neighbour], sharers: frozenset[Node]) -> dict[Slot, Way]:
    """The slots of which the value, or else the size, cannot change without the loss of a trait."""
    tried = Counter((one.slot, one.way) for one in near if one.way in _LEAST_NEIGHBOURS)
    free = {(one.slot, one.way) for one in near if one.arguments in sharers}
    fixed: dict[Slot, Way] = {}
    for (slot, way), times in tried.items():
        if (slot, way) not in free and times >= _LEAST_NEIGHBOURS[way] and fixed.get(slot) is not Way.VALUE:
            fixed[slot] = way
    # The fields of an argument whose whole value is fixed add nothing.
    return {
        slot: way for slot, way in fixed.items() if len(slot) == 1 or fixed.get(slot[:1]) is not Way.VALUE
    }


def _keeps_fixed_slots(neighbour: Neighbour, seed: Node, fixed: dict[Slot, Way]) -> bool:
    if neighbour.way is Way.ORDER:
        return True
    if neighbour.way is Way.SIZE:
        return neighbour.slot not in fixed
    slots = [slot for slot, way in fixed.items() if way is Way.VALUE] or list(fixed)
    return all(at(neighbour.arguments, slot) == at(seed, slot) for slot in slots)
