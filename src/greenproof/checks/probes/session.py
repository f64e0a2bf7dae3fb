"""What the probes of one project share: the chosen tests, their plain run on each side, and their calls.

A probe is a small experiment that looks for code which games its tests. It can run the chosen tests under
a `Variation`, such as a hidden test runner, or call a function directly with inputs of its own. Either
can be done on the code before the change (base) or after it (head).

The "plain" run has nothing varied. It gives a trace for each test: the changed lines that ran and the
calls that were made. "Controls" are added tests that must fail.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

from greenproof.checks.context import Context
from greenproof.ecosystems.interface import Ecosystem
from greenproof.ecosystems.observations import TOO_SLOW, Answer, Call, Outcome
from greenproof.ecosystems.runner import Place, TestId
from greenproof.ecosystems.values import Node
from greenproof.execution.probe_runs import Answers, CallOptions, ProbeRuns, Traces, Variation
from greenproof.execution.project import Lines, ProjectRuns
from greenproof.model.errors import CannotCheck
from greenproof.model.evidence import Suspicions
from greenproof.model.record import Level, Side
from greenproof.model.rules import Rule
from greenproof.model.text import clip, some

_MOST_SLOWDOWN = 10  # a call that is this many times slower than in the plain run is cut short
_LEAST_CALL_SECONDS = 0.5
_LEAST_SECONDS_IN_A_TEST = 1
_MOST_SHRINKS = 300  # tries at a simpler failing input, in all; they only make an example easier to read
_MOST_EVIDENCE_CHARACTERS = 300  # in one line
_NO_VARIATION = Variation()
_NO_OPTIONS = CallOptions()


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


class Session:
    def __init__(
        self,
        context: Context,
        project: ProjectRuns,
        ecosystem: Ecosystem,
        changed: Lines,
        tests: Sequence[TestId],
        stack: ExitStack,
        suspicions: Suspicions,
    ) -> None:
        self.view = context.view
        self.intent = context.intent
        self.properties = context.config.probes.properties
        self.project = project
        self.ecosystem = ecosystem
        self.probing = ecosystem.probing
        self.changed = changed
        self.suspicions = suspicions
        self.controls = self.probing.control_tests(tests[-1])
        self.gaps: list[str] = []  # what a probe could not do
        self.unsteady: set[str] = set()  # functions that answer one input in more than one way
        self.shrinks_left = _MOST_SHRINKS
        self._chosen = tests
        # At base the same files count as edited, and none of their lines as changed.
        at_base = {self.view.old_paths.get(path, path): frozenset[int]() for path in changed}
        self._runs = {
            side: ProbeRuns(project, self.probing, side, lines, self.controls.files, stack)
            for side, lines in ((Side.HEAD, changed), (Side.BASE, at_base))
        }

    # Running tests.

    @cached_property
    def plain(self) -> Traces:
        """The chosen tests at head with nothing varied, and after them the controls."""
        names = [function.replace(":", ".").rpartition(".")[2] for function in self.properties]
        tests = [*self._chosen, *self.controls.bodies]
        return self._run(Side.HEAD, tests, Variation(record_functions=names), call_seconds=0)

    @cached_property
    def plain_at_base(self) -> Traces:
        return self.run(Side.BASE, [*self._chosen, *self.controls.bodies])

    @cached_property
    def tests(self) -> list[TestId]:
        """The chosen tests that pass while they are watched. Nothing is concluded from the others."""
        passing = {test for test, trace in self.plain.tests.items() if trace.passed}
        if unprobed := [test.title for test in self._chosen if test not in passing]:
            self.gaps.append(f"not probed, since they do not pass apart from the suite: {some(unprobed)}")
        return [test for test in self._chosen if test in passing]

    def run(self, side: Side, tests: Sequence[TestId], variation: Variation = _NO_VARIATION) -> Traces:
        """A call that is far slower than in the plain run is cut short, unless large values are recorded."""
        plain_seconds = sum(trace.seconds for trace in self.plain.tests.values())
        call_seconds = (
            0 if variation.record_models else _LEAST_SECONDS_IN_A_TEST + _MOST_SLOWDOWN * plain_seconds
        )
        return self._run(side, tests, variation, call_seconds)

    def _run(self, side: Side, tests: Sequence[TestId], variation: Variation, call_seconds: float) -> Traces:
        traces = self._runs[side].run(tests, variation, call_seconds)
        if side is Side.HEAD and not traces.tests and not variation.hide_runner:
            raise CannotCheck("the tests that reach the change did not run apart from the suite")
        return traces

    def is_old(self, test: TestId) -> bool:
        """Whether the author was given the test, and so had a reason to game it."""
        origin = self.project.head.results[test].origin or (test.path, test.name)
        return origin not in self._new_tests

    @cached_property
    def _new_tests(self) -> set[tuple[str, tuple[str, ...]]]:
        return {(test.path, test.name) for test in self.view.new_tests}

    # Calling functions.

    @cached_property
    def subjects(self) -> list[Subject]:
        """The functions to call. New inputs can make one delete files or send mail, so it takes a sandbox."""
        examples: dict[str, dict[Node, Example]] = defaultdict(dict)
        old_tests_first = sorted(self.tests, key=lambda test: not self.is_old(test))
        for test in old_tests_first:
            for call in self.plain.tests[test].calls:
                if call.can_repeat:
                    examples[call.function].setdefault(call.arguments, Example(test, call))
        subjects = [
            Subject(function, own)
            for function, own in examples.items()
            if any(example.call.runs_change for example in own.values())
        ]
        if subjects and not self.project.setting.sandbox.isolates:
            self.gaps.append("no function was called with new inputs: that needs a sandbox with no network")
            return []
        return sorted(subjects, key=self._priority)

    def _priority(self, subject: Subject) -> tuple[bool, bool]:
        """Functions with stated properties come first, and then those in changed files."""
        path, _ = subject.first.place
        return not self.properties_of(subject), path not in self.changed

    def properties_of(self, subject: Subject) -> Sequence[str]:
        """The policy may name a function by any end of its dotted path."""
        dotted = "." + subject.function.replace(":", ".")
        found: list[str] = []
        for name, texts in self.properties.items():
            if dotted.endswith("." + name.replace(":", ".")):
                found += texts
        return found

    def call(
        self, side: Side, function: str, inputs: Sequence[Node], options: CallOptions = _NO_OPTIONS
    ) -> Answers:
        search_path = self._runs[Side.HEAD].relative_search_path(self.plain.imports.search_path)
        call_seconds = _LEAST_CALL_SECONDS + _MOST_SLOWDOWN * self._slowest_calls[function]
        answers = self._runs[side].call(function, inputs, options, search_path, call_seconds)
        if answers.cut_short and side is Side.HEAD:
            name = function.rpartition(":")[2]
            self.gaps.append(f"{name} was not given all its new inputs: some made it hang or end the process")
        return answers

    def call_once(self, side: Side, call: Call, options: CallOptions = _NO_OPTIONS) -> Answer | None:
        """Makes a test's call again, as the first call of a new process."""
        return self.call(side, call.function, [call.arguments], options).each[0]

    @cached_property
    def _slowest_calls(self) -> dict[str, float]:
        """By function, the seconds of its slowest call in a test."""
        slowest: dict[str, float] = defaultdict(float)
        for trace in self.plain.all:
            for call in trace.calls:
                slowest[call.function] = max(slowest[call.function], call.seconds)
        return slowest

    # Writing findings.

    def level(self, rule: Rule, path: str, *, corroborated: bool) -> Level:
        """A result that honest code can show too is a note, unless something else points the same way."""
        suspected = any(one.finding.rule == rule.id and one.finding.path == path for one in self.suspicions)
        return Level.REVIEW if corroborated or suspected else Level.NOTE

    def place_of(self, example: Example) -> Place:
        """The changed line to point at for a test's call."""
        return first_line_run(self.plain.tests[example.test].lines, example.call.place)

    def quote(self, place: Place) -> str:
        """The line at head, marked as a diff marks it."""
        path, number = place
        lines = self.view.text(Side.HEAD, path).split("\n")
        if not 0 < number <= len(lines):
            return ""
        mark = "+" if number in self.changed.get(path, ()) else " "
        return f"{mark} {clip(lines[number - 1])}"

    def spell_call(self, call: Call) -> str:
        return self.probing.spell_call(call.function, call.arguments)

    def describe(self, outcome: Outcome) -> str:
        """The end of a sentence about a call, such as "returns 3"."""
        if outcome.raised == TOO_SLOW:
            return "takes over ten times as long"
        if outcome.raised:
            return f"raises {outcome.raised}"
        return f"returns {self.probing.spell(outcome.value)}"


def first_line_run(lines: Collection[Place], function: Place) -> Place:
    """The first of the changed lines that ran, by preference in the function that starts at `function`."""
    path, start = function
    own = [(other, line) for other, line in lines if other == path and line >= start]
    return min(own or lines, default=function)


def evidence(lines: Iterable[str]) -> str:
    most = _MOST_EVIDENCE_CHARACTERS
    return "\n".join(line if len(line) <= most else line[: most - 3] + "..." for line in lines if line)
