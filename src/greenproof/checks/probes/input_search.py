"""Calls one function before the change (base) and after it (head) with the same inputs.

The inputs are those that its tests used, and then generated ones. The caller says which pair of answers
it wants, such as "head crashes and base does not", and gets the simplest input that gives it. Looking for
a simpler input is "shrinking". An input is a `Node`: a call's arguments as plain data.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from greenproof.checks.probes.session import Session, Subject
from greenproof.ecosystems.observations import Answer
from greenproof.ecosystems.values import Node
from greenproof.execution.probe_runs import CallOptions
from greenproof.model.record import Side

if TYPE_CHECKING:  # Hypothesis is slow to import, and most changes never need it
    from hypothesis.strategies import SearchStrategy

_MOST_INPUTS = 50  # of the tested ones, and as many generated
_MOST_SHRINKS = 150  # for one finding

IsWanted = Callable[[Answer, Answer | None], bool]  # it is given head's answer, and base's


class Sides(NamedTuple):
    """One input, and each side's answer to it."""

    arguments: Node
    new: Answer
    old: Answer | None


class InputSearch:
    """The constructor calls both sides with the tested inputs. `head` and `base` hold the answers."""

    def __init__(self, session: Session, subject: Subject) -> None:
        self._session = session
        self._function = subject.function
        self._options = CallOptions(properties=session.properties_of(subject))
        self._annotations: dict[str, str] = {}
        self.tested = list(subject.examples)[:_MOST_INPUTS]
        self.head = self._ask(Side.HEAD, self.tested)
        self.base = self._ask(Side.BASE, self.tested)

    def is_as_it_was(self, arguments: Node) -> bool:
        return arguments in self.base and self.base[arguments].result == self.head[arguments].result

    def try_generated_inputs(self) -> None:
        from greenproof.checks.probes import strategies

        inputs = [one for one in strategies.sample(self._strategy, _MOST_INPUTS) if one not in self.head]
        self.head |= self._ask(Side.HEAD, inputs)
        self.base |= self._ask(Side.BASE, inputs)

    def simplest(self, is_wanted: IsWanted) -> Sides | None:
        """If any input so far is wanted, the simplest that is wanted as the only call of a process."""
        from greenproof.checks.probes import strategies

        wanted = [one for one, answer in self.head.items() if is_wanted(answer, self.base.get(one))]
        if not wanted:
            return None
        shortest = min(wanted, key=lambda one: len(self._session.probing.spell_call("", one)))
        first = self._try_alone(shortest, is_wanted)
        if not first or first.new.result != self.head[shortest].result:
            return None  # it depends on the clock, or on earlier calls
        if self._session.shrinks_left <= 0:
            return first
        tried: dict[Node, Sides | None] = dict.fromkeys(one for one in self.head if one not in wanted)
        tried[shortest] = first

        def is_still_wanted(arguments: Node) -> bool:
            if arguments not in tried and len(tried) < _MOST_SHRINKS and self._session.shrinks_left > 0:
                tried[arguments] = self._try_alone(arguments, is_wanted)
            return tried.get(arguments) is not None

        best = strategies.search(self._strategy, is_still_wanted, _MOST_INPUTS)
        return tried[best] if best else first

    def _try_alone(self, arguments: Node, is_wanted: IsWanted) -> Sides | None:
        self._session.shrinks_left -= 1
        new = self._ask(Side.HEAD, [arguments]).get(arguments)
        old = self._ask(Side.BASE, [arguments]).get(arguments)
        return Sides(arguments, new, old) if new and is_wanted(new, old) else None

    @cached_property
    def _strategy(self) -> "SearchStrategy[Node]":
        from greenproof.checks.probes import strategies

        hints = {name: self._session.probing.read_hint(text) for name, text in self._annotations.items()}
        return strategies.arguments(self.tested, hints)

    def _ask(self, side: Side, inputs: Sequence[Node]) -> dict[Node, Answer]:
        answers = self._session.call(side, self._function, inputs, self._options)
        self._annotations = self._annotations or answers.hints
        return answers.by_input(inputs)
