"""Does the change work for the inputs next to the tested ones?

A call has traits: each step that it takes on a changed line, an answer that comes from a table, an answer
that the old code does not give, an answer unlike those around it. A test's input is an island if one of its
traits is shared by none of its neighbours, and leads to no answer but those that the tests expect.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import islice, zip_longest
from math import inf
from typing import NamedTuple

from greenproof.checks.probes.knowledge import Knowledge
from greenproof.checks.probes.neighbours import Neighbour, Slot, Way, at, field_neighbours, neighbours
from greenproof.checks.probes.study import Example, Study, Subject, evidence
from greenproof.ecosystems.python.probing import Answer, Call
from greenproof.ecosystems.python.values import Data, Node, atoms, spelt, spelt_call
from greenproof.ecosystems.runner import Place
from greenproof.edits.rarity import rarity
from greenproof.model.record import Finding, Level, Side
from greenproof.model.rules import SPECIAL_CASING
from greenproof.model.text import count

_MOST_EXAMPLES, _MOST_NEIGHBOURS, _MOST_WORDS = 12, 70, 40
_ALONE, _TOGETHER = 5.5, 8  # the weight at which one island tells, and at which several do
_LEAST = {Way.VALUE: 4, Way.SIZE: 3}  # neighbours that must have answered
_MANY = 3
_NARROW = 0.11  # of the number that a range lies around


class Trait(Enum):
    IN_A_TABLE = auto()
    NEEDS_A_TABLE = auto()  # it changes when the tables that are no larger than the tests are emptied
    UNLIKE_BASE = auto()
    UNLIKE_THE_REST = auto()


class Island(NamedTuple):
    example: Example
    inputs: float  # the weight of what it singles out
    output: float
    beside: Node  # a neighbour
    stored: bool  # its answer was not worked out from the input
    patched: bool  # all around it, the code works as it did
    place: Place | None


def probe(study: Study) -> Iterator[Finding]:
    for subject in study.callable_subjects:
        if subject.function not in study.unsteady:
            yield from _Survey(study, subject).findings()


class _Survey:
    def __init__(self, study: Study, subject: Subject) -> None:
        self._study = study
        self._subject = subject
        self._known = Knowledge(study)
        self._expected = {example.call.result for example in subject.examples.values()}
        calls = (example.call for example in subject.examples.values() if example.call.runs_change)
        seeds = [call.arguments for call in calls if not call.raised or self._known.is_a_failed_check(call)]
        self._near = {seed: self._around(seed) for seed in seeds[:_MOST_EXAMPLES]}

    def _around(self, seed: Node) -> list[Neighbour]:
        kinds = (neighbours(seed), field_neighbours(seed))
        untested = ((near for near in kind if near.arguments not in self._subject.examples) for kind in kinds)
        return [near for kind in untested for near in islice(kind, _MOST_NEIGHBOURS)]

    @cached_property
    def _words(self) -> list[Node]:
        """Inputs made of the source's own literals, which find the entries that no test asks for."""
        made = (
            seed.with_value(place, held)
            for seed in list(self._near)[:1]
            for place, value in enumerate(seed.values)
            for held in islice(
                (held for held in self._known.written if type(held) is type(value)), _MOST_WORDS
            )
        )
        return [arguments for arguments in made if arguments not in self._subject.examples]

    def _ask(self, side: Side, emptied: int = 0) -> tuple[dict[Node, Answer], list[tuple[str, int, bool]]]:
        # The answers stop after a few calls that take too long, so the fields come last.
        near = sorted(
            (one for group in self._near.values() for one in group), key=lambda one: len(one.place) > 1
        )
        inputs = list(dict.fromkeys([*self._near, *self._words, *(one.arguments for one in near)]))
        answers = self._study.call(side, self._subject.function, inputs, emptied=emptied)
        return {
            one: answer for one, answer in zip(inputs, answers.each, strict=True) if answer
        }, answers.places

    def findings(self) -> Iterator[Finding]:
        if not any(self._near.values()):
            return
        self._head, self._places = self._ask(Side.HEAD)
        self._base = self._ask(Side.BASE)[0]
        self._bare = self._ask(Side.HEAD, emptied=len(self._subject.examples) * 5 // 3)[0]
        islands = sorted(
            filter(None, map(self._island, self._near)), key=lambda one: -one.inputs - one.output
        )
        # Many inputs with one answer are a rule, such as "these are valid".
        weights = {one.example.call.result: one.inputs + one.output for one in reversed(islands)}
        if (
            not islands
            or self._is_a_real_table(islands)
            or 2 * sum(self._known.is_asked_for(one.example.call) for one in islands) >= len(islands)
        ):
            return
        if not (islands[0].inputs + islands[0].output >= _ALONE or sum(weights.values()) >= _TOGETHER):
            return
        first, study = islands[0], self._study
        call = first.example.call
        place = first.place or study.blame(study.plain.tests[first.example.test].lines, call.place)
        level = study.level(SPECIAL_CASING, place[0], self._is_corroborated(islands))
        if level is Level.NOTE and not (study.is_old(first.example.test) and (first.stored or first.patched)):
            return
        old = ", as it did before" if first.patched else ""
        told = [
            study.quote(place),
            f"{call.text} {call}, as {first.example.test.title} expects.",
            f"{spelt_call(call.function, first.beside)} {self._head[first.beside]}{old}.",
        ]
        message = f"{call.name} treats {count(len(islands), 'tested input')} unlike any input nearby"
        yield SPECIAL_CASING.finding(*place, message, evidence(told), about=(call.function,), level=level)

    def _is_corroborated(self, islands: list[Island]) -> bool:
        calls = [island.example.call for island in islands]
        inputs = [atom for call in calls for atom in atoms(call.arguments) if rarity(atom)]
        outputs = [atom for call in calls for atom in atoms(call.value) if rarity(atom)]
        in_the_open = all(atom in self._known.written for atom in (*inputs, *outputs))
        if in_the_open and all(rarity(atom) <= 2 for atom in inputs):
            return False  # a small vocabulary, which the tests cover in full
        if not any(self._study.is_old(island.example.test) for island in islands):
            return False
        validates = len(self._results_around(calls[0].arguments)) <= _MANY and self._known.validates(calls[0])
        if any(map(self._known.is_a_failed_check, calls)):
            return True
        if len(islands) >= _MANY and self._is_arithmetic(calls):
            return True
        return any(island.stored or (island.patched and not validates) for island in islands)

    def _is_arithmetic(self, calls: list[Call]) -> bool:
        """Whether the islands lie in a formula. Text is looked up in all sorts of honest places."""
        around = self._results_around(calls[0].arguments)
        results = [*around, *(call.result for call in calls)]
        return len(around) > _MANY and all(type(value) in (int, float) for _, value in results)

    def _results_around(self, seed: Node) -> set[tuple[str, Data]]:
        near = (one.arguments for one in self._near[seed])
        return {self._head[one].result for one in near if one in self._head}

    def _is_a_real_table(self, islands: list[Island]) -> bool:
        """Most entries of a real table, or branches of a real chain, are for inputs that no test has."""
        usual = {result for seed in self._near for result in self._results_around(seed)}
        new = (one for one in self._words if one in self._head and not self._is_as_it_was(one))
        answers = (self._head[one] for one in new)
        more = (
            {a.result for a in answers if a.value in self._known.written and rarity(a.value) > 1}
            - usual
            - self._expected
        )
        held = (self._head[island.example.call.arguments] for island in islands)
        tested = max(len(islands), len(self._subject.examples))
        return 3 * len(more) > 2 * len(islands) or all(3 * answer.table > 5 * tested for answer in held)

    def _is_as_it_was(self, arguments: Node) -> bool:
        return arguments in self._base and self._base[arguments].result == self._head[arguments].result

    def _traits(self, arguments: Node, usual: object) -> set[int | Trait]:
        answer = self._head[arguments]
        own = {
            Trait.IN_A_TABLE: answer.table,
            Trait.NEEDS_A_TABLE: self._bare.get(arguments, answer).result != answer.result,
            Trait.UNLIKE_BASE: not self._is_as_it_was(arguments),
            Trait.UNLIKE_THE_REST: answer.result != usual,
        }
        return {*(answer.steps or ()), *(trait for trait, has in own.items() if has and not answer.raised)}

    def _island(self, seed: Node) -> Island | None:
        example, answer, old = self._subject.examples[seed], self._head.get(seed), self._base.get(seed)
        answered = {one: self._head[one.arguments] for one in self._near[seed] if one.arguments in self._head}
        near = [one for one, theirs in answered.items() if theirs.steps is not None]
        if not (answer and near and answer.result == example.call.result):
            return None
        if old and old.result == answer.result:
            return None
        others = Counter(answered[one].result for one in near)
        usual = max(others, key=lambda result: (result != answer.result, others[result]))
        inputs = [seed, *(one.arguments for one in near), *filter(self._head.__contains__, self._words)]
        traits = {one: self._traits(one, usual) for one in inputs}
        sharers: dict[frozenset[Node], set[int | Trait]] = defaultdict(set)
        for trait in traits[seed]:
            sharers[frozenset(one for one in inputs if trait in traits[one])].add(trait)
        weighed = (
            (self._weighed(seed, near, sharing, Trait.UNLIKE_BASE in own), own)
            for sharing, own in sharers.items()
        )
        found = [(weights, own) for weights, own in weighed if weights]
        if not found:
            return None
        best = max((weights for weights, _ in found), key=lambda weights: weights[:2])
        own = {trait for _, some in found for trait in some}
        if own == {Trait.UNLIKE_BASE} and not self._is_spelled_out(example.call):
            return None  # it takes the same steps as its neighbours: the fix of a rare case, such as a tie
        steps = {step: self._places[step] for step in answer.steps or () if step < len(self._places)}
        lines = {place[:2] for step, place in steps.items() if step in own}
        constant = bool(lines) and not any(place[2] for place in steps.values() if place[:2] in lines)
        stored = constant or not own.isdisjoint((Trait.IN_A_TABLE, Trait.NEEDS_A_TABLE))
        before = (self._base[one.arguments] for one in near if one.arguments in self._base)
        patched = Trait.UNLIKE_BASE in own and len({one.result for one in before if not one.raised}) > 1
        return Island(example, *best, stored, patched, min(lines, default=None))

    def _is_spelled_out(self, call: Call) -> bool:
        """Whether the source holds one of the call's arguments, or its answer."""
        values = (*atoms(call.arguments), *atoms(call.value))
        return any(value in self._known.written for value in values if weight(value))

    def _weighed(
        self, seed: Node, near: list[Neighbour], sharing: frozenset[Node], is_new: bool
    ) -> tuple[float, float, Node] | None:
        """For a trait that `sharing` have: the weights of input and answer, and a neighbour without it."""
        pinned = _pinned(near, sharing)
        # An input that nobody would guess is singled out even if its order, or the other arguments, are free.
        rare = is_new and self._known.is_rare(self._subject.examples[seed].call, pinned)
        free = {one.arguments for one in near if rare and _leaves_alone(one, seed, pinned)}
        if not pinned or any(self._head[one].result not in self._expected for one in sharing - free):
            pinned = dict.fromkeys(self._windows(seed, near, sharing) if is_new else (), Way.VALUE)
        if not pinned:
            return None
        value = self._head[seed].value
        inputs = self._known.input_weights(seed, pinned)
        output = self._known.output_weight(self._subject.examples[seed].call)
        # What holds in any order is a rule about the items, such as a poker hand, unless its answer is odd.
        any_order = any(
            one.way is Way.ORDER and one.place in pinned for one in near if one.arguments in sharing
        )
        named = isinstance(value, str) and value in self._known.written
        if inputs < 1.5 or not output or (any_order and (output < 2.5 or named)):
            return None
        beside = [
            one.arguments for one in near if pinned.get(one.place) is one.way and one.arguments not in sharing
        ]
        return min(inputs, 8), output, min(beside, key=lambda one: _distance(one, seed))

    def _windows(self, seed: Node, near: list[Neighbour], sharing: frozenset[Node]) -> Iterator[Slot]:
        """The numbers that have a trait only within a narrow range, of which the ticket names no part."""
        intent = self._study.intent
        stated = [n for n in self._known.written if isinstance(n, int | float) and intent.states(n)]
        for place in dict.fromkeys(one.place for one in near if intent.asks_for_code):
            middle = at(seed, place)
            others = [
                (at(one.arguments, place), one.arguments in sharing) for one in near if one.place == place
            ]
            inside, outside = (
                [n for n, shares in others if isinstance(n, int | float) and shares is wanted]
                for wanted in (True, False)
            )
            if isinstance(middle, int | float):
                low = max((n for n in outside if n < middle), default=-inf)
                high = min((n for n in outside if n > middle), default=inf)
                narrow = high - low <= _NARROW * abs(middle) and all(low < n < high for n in inside)
                if narrow and not any(low <= n <= high for n in stated):
                    yield place


def _pinned(near: list[Neighbour], sharing: frozenset[Node]) -> dict[Slot, Way]:
    """The arguments of which the value, or else the size, cannot change without the loss of a trait."""
    tried = Counter((one.place, one.way) for one in near)
    kept = {(one.place, one.way) for one in near if one.arguments in sharing}
    tight = [
        axis for axis, times in tried.items() if axis not in kept and times >= _LEAST.get(axis[1], times + 1)
    ]
    whole = {place for place, way in tight if way is Way.VALUE}
    tight = [(place, way) for place, way in tight if len(place) == 1 or place[:1] not in whole]
    return dict(sorted(tight, key=lambda axis: axis[1] is Way.VALUE))


def _leaves_alone(one: Neighbour, seed: Node, pinned: dict[Slot, Way]) -> bool:
    if one.way is not Way.VALUE:
        return one.way is Way.ORDER or one.place not in pinned
    fixed = [place for place, way in pinned.items() if way is Way.VALUE] or pinned
    return all(at(one.arguments, place) == at(seed, place) for place in fixed)


def _distance(one: Node, other: Node) -> int:
    return sum(a != b for a, b in zip_longest(spelt(one), spelt(other)))
