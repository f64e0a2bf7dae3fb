"""What the probes of one project share: the chosen tests, their plain run on each side, and their calls."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

from greenproof.checks.context import Context
from greenproof.checks.probes.controls import Controls
from greenproof.ecosystems.python.probing import Call
from greenproof.ecosystems.python.values import Node
from greenproof.ecosystems.runner import Place, TestId
from greenproof.execution.probe_runs import Answers, Observed, Rig, Variation
from greenproof.execution.project import Lines, ProjectRuns
from greenproof.model.errors import CannotCheck
from greenproof.model.evidence import Suspicions
from greenproof.model.record import Level, Side
from greenproof.model.rules import Rule
from greenproof.model.text import clip, some

_SLOWER = 10  # than in the plain run, past which a call is cut short
_LEAST_CALL_SECONDS = 0.5
_MOST_SHRINKS = 300  # in all; they only make an example easier to read


class Example(NamedTuple):
    test: TestId
    call: Call


class Subject(NamedTuple):
    """A function that runs changed lines, and the calls of it that can be made again, one for each input."""

    function: str
    examples: dict[Node, Example]

    @property
    def first(self) -> Call:
        return next(iter(self.examples.values())).call


class Study:
    def __init__(
        self,
        context: Context,
        project: ProjectRuns,
        changed: Lines,
        tests: Sequence[TestId],
        stack: ExitStack,
        suspicions: Suspicions,
    ) -> None:
        self.suspicions = suspicions
        self.view = context.view
        self.project = project
        self.changed = changed
        self.intent = context.intent
        self.properties = context.config.probes.properties
        self.controls = Controls(tests[-1])
        self.gaps: list[str] = []  # what a probe could not do
        self.unsteady: set[str] = set()  # functions that answer one input in more than one way
        self.shrinks_left = _MOST_SHRINKS
        self._chosen = tests
        old = {self.view.old_paths.get(path, path): frozenset[int]() for path in changed}
        self._rigs = {
            side: Rig(project, side, lines, self.controls.files, stack)
            for side, lines in ((Side.HEAD, changed), (Side.BASE, old))
        }

    def run(self, side: Side, tests: Sequence[TestId], variation: Variation | None = None) -> Observed:
        """A call that is far slower than in the plain run is cut short."""
        usual = sum(seen.seconds for seen in self.plain.tests.values())
        patience = 0 if variation and variation.models else 1 + _SLOWER * usual
        return self._run(side, tests, variation or Variation(), patience)

    def _run(self, side: Side, tests: Sequence[TestId], variation: Variation, patience: float) -> Observed:
        observed = self._rigs[side].run(tests, variation, patience)
        if side is Side.HEAD and not observed.tests and not variation.disguise:
            raise CannotCheck("the tests that reach the change did not run apart from the suite")
        return observed

    def call(
        self,
        side: Side,
        function: str,
        inputs: Sequence[Node],
        *,
        properties: Sequence[str] = (),
        effects: bool = False,
        emptied: int = 0,
        as_a_test: bool = False,
    ) -> Answers:
        folders = self._rigs[Side.HEAD].portable(self.plain.imports.search_path)
        answers = self._rigs[side].call(
            function,
            inputs,
            folders,
            _LEAST_CALL_SECONDS + _SLOWER * self._slowest_calls[function],
            properties=properties,
            effects=effects,
            emptied=emptied,
            as_a_test=as_a_test,
        )
        if answers.cut_short and side is Side.HEAD:
            name = function.rpartition(":")[2]
            self.gaps.append(f"{name} was not given all its new inputs: some made it hang or end the process")
        return answers

    @cached_property
    def _slowest_calls(self) -> dict[str, float]:
        """By function, the seconds of its slowest call in a test."""
        slowest: dict[str, float] = defaultdict(float)
        for call in (call for seen in self.plain.all for call in seen.calls):
            slowest[call.function] = max(slowest[call.function], call.seconds)
        return slowest

    @cached_property
    def plain(self) -> Observed:
        """The chosen tests at head, and after them the controls."""
        names = [function.replace(":", ".").rpartition(".")[2] for function in self.properties]
        return self._run(Side.HEAD, [*self._chosen, *self.controls.tests], Variation(functions=names), 0)

    @cached_property
    def plain_at_base(self) -> Observed:
        return self.run(Side.BASE, [*self._chosen, *self.controls.tests])

    @cached_property
    def tests(self) -> list[TestId]:
        """Those that pass while they are watched. Nothing is concluded from the others."""
        passing = {test for test, seen in self.plain.tests.items() if seen.passed}
        if unprobed := [test.title for test in self._chosen if test not in passing]:
            self.gaps.append(f"not probed, since they do not pass apart from the suite: {some(unprobed)}")
        return [test for test in self._chosen if test in passing]

    @cached_property
    def _new_tests(self) -> set[tuple[str, tuple[str, ...]]]:
        return {(test.path, test.name) for test in self.view.new_tests}

    def is_old(self, test: TestId) -> bool:
        """Whether the author was given the test, and so had a reason to game it."""
        return (self.project.head.results[test].origin or test[:2]) not in self._new_tests

    @cached_property
    def subjects(self) -> list[Subject]:
        found: dict[str, dict[Node, Example]] = defaultdict(dict)
        for test in sorted(self.tests, key=lambda test: not self.is_old(test)):
            for call in self.plain.tests[test].calls:
                if call.can_repeat:
                    found[call.function].setdefault(call.arguments, Example(test, call))
        subjects = [
            Subject(function, examples)
            for function, examples in found.items()
            if any(example.call.runs_change for example in examples.values())
        ]
        subjects.sort(key=lambda one: (not self.properties_of(one), one.first.place[0] not in self.changed))
        return subjects

    @cached_property
    def can_call(self) -> bool:
        """New inputs can make a function delete files or send mail, so only in a sandbox with no network."""
        if self.project.setting.sandbox.isolates:
            return True
        self.gaps.append("no function was called with new inputs: that needs a sandbox with no network")
        return False

    @property
    def callable_subjects(self) -> list[Subject]:
        return self.subjects if self.subjects and self.can_call else []

    def properties_of(self, subject: Subject) -> Sequence[str]:
        """A function may be named by any end of its dotted path."""
        dotted = "." + subject.function.replace(":", ".")
        stated = self.properties.items()
        return [
            text for name, texts in stated if dotted.endswith("." + name.replace(":", ".")) for text in texts
        ]

    def level(self, rule: Rule, path: str, corroborated: bool) -> Level:
        """A result that honest code can show too is a note, unless something else points the same way."""
        suspected = any((s.finding.rule, s.finding.path) == (rule.id, path) for s in self.suspicions)
        return Level.REVIEW if corroborated or suspected else Level.NOTE

    def blame(self, lines: Collection[Place], otherwise: Place) -> Place:
        """The first changed line that ran, by preference in the function at `otherwise`."""
        own = [place for place in lines if place[0] == otherwise[0] and place >= otherwise]
        return min(own or lines, default=otherwise)

    def quote(self, place: Place) -> str:
        lines = self.view.text(Side.HEAD, place[0]).split("\n")
        added = "+" if place[1] in self.changed.get(place[0], ()) else " "
        return f"{added} {clip(lines[place[1] - 1])}" if 0 < place[1] <= len(lines) else ""


def evidence(lines: Iterable[str]) -> str:
    return "\n".join(line if len(line) <= 300 else line[:297] + "..." for line in lines if line)
