"""The two experiments that all probes are made of: run tests under a variation, and call a function."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from greenproof.ecosystems.python.probing import Answer, Forker, OverLimit, Seen, Told
from greenproof.ecosystems.python.pytest.runner import Pytest
from greenproof.ecosystems.python.runtime import interpreter_of
from greenproof.ecosystems.python.values import Node
from greenproof.ecosystems.runner import Job, TestId
from greenproof.ecosystems.workspace import Workspace
from greenproof.execution.project import Lines, ProjectRuns
from greenproof.model.change import Blob, Tree
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Side

CAN_FORK = hasattr(os, "fork")
_WATCHED = 20  # how many times slower a test may be under a trace
_BUSY = 5  # a call's limit on the clock, as a multiple of that on its processor time


@dataclass(frozen=True)
class Variation:
    disguise: bool = False  # hide the runner from the source
    wrong: Mapping[TestId, int] = field(default_factory=dict)  # the line at which to expect a wrong value
    files: Tree = field(default_factory=dict)  # stand in for the tree's own
    models: bool = False  # record inner calls and large values too
    functions: Collection[str] = ()  # record the calls of functions with these names, whoever makes them


class Observed(NamedTuple):
    imports: Seen
    tests: dict[TestId, Seen]

    @property
    def all(self) -> list[Seen]:
        return [self.imports, *self.tests.values()]


class Answers(NamedTuple):
    each: list[Answer | None]  # None where the call could not be made, or did not end
    hints: dict[str, str]
    places: list[tuple[str, int, bool]]  # of each step
    cut_short: bool  # the function was found, but the later inputs never had their turn


class Rig:
    """One side's code under head's tests. Nothing is written or started until it is needed.

    No budget applies. An experiment on head's code that runs past the policy's limits raises `OverLimit`.
    """

    def __init__(
        self, project: ProjectRuns, code: Side, changed: Lines, added: Tree, stack: ExitStack
    ) -> None:
        self._project = project
        self._code = code
        self._changed = changed
        self._added = added
        self._stack = stack
        self._listing: list[set[str]] = []
        self._forkers: dict[Callable[[], Forker], Forker] = {}  # by what starts each

    @cached_property
    def _workspace(self) -> Workspace:
        workspace = self._project.new_workspace()
        tree: dict[str, Blob] = {**self._project.tree(self._code, Side.HEAD), **self._added}
        self._stack.enter_context(workspace.prepared(tree))
        return workspace

    @cached_property
    def _layout(self) -> dict[str, object]:
        return {
            "root": str(self._workspace.root),
            "tests": [*self._project.view.test_code(Side.HEAD), *self._added],
            "changed": {path: sorted(lines) for path, lines in self._changed.items()},
        }

    def _start(self, argv: Sequence[str], variables: Mapping[str, str], *, offline: bool) -> Forker:
        forker = Forker(self._workspace, argv, variables, offline=offline)
        self._stack.callback(forker.close)
        forker.wait(self._limit(self._usual_seconds(())))
        self._listing = self._workspace.listing()  # with the places that the sandbox has mounted
        return forker

    def _usual_seconds(self, tests: Sequence[TestId]) -> float:
        """What these tests took in the suite's run, and all that it spent outside tests."""
        head = self._project.head
        startup = max(0, head.seconds - sum(result.seconds for result in head.results.values()))
        return startup + sum(head.result(test).seconds for test in tests)

    def _limit(self, usual_seconds: float, more_seconds: float = 0) -> float:
        limits = self._project.setting.config.limits
        return min(limits.test_seconds + _WATCHED * usual_seconds + more_seconds, limits.suite_seconds)

    def _forker(self, start: Callable[[], Forker]) -> Forker:
        """One that was lost is replaced, so that one function cannot end the probes of the others."""
        if start not in self._forkers or self._forkers[start].lost:
            self._forkers[start] = start()
        return self._forkers[start]

    def _ask(
        self, forker: Forker, request: Mapping[str, object], seconds: float, kind: type[Told]
    ) -> list[Told]:
        try:
            return forker.ask(request, seconds, kind)
        except OverLimit:
            if self._code is Side.HEAD:
                raise
            return []  # that the old code hangs may be the very fault that the change mends

    def _start_runner(self) -> Forker:
        runner = self._project.runner
        assert isinstance(runner, Pytest)
        argv, variables = runner.command(self._workspace, Job(files=frozenset(self._added)))
        return self._start([*argv, "-p", "greenproof_probes"], variables, offline=False)

    def _start_caller(self) -> Forker:
        python = interpreter_of(self._project.setting)
        if not (python and self._project.setting.sandbox.isolates):
            raise CannotCheck("functions are called with new inputs only in a sandbox")
        script = self._workspace.tools / "greenproof_calls.py"
        return self._start([str(python.executable), str(script)], {}, offline=True)

    def run(self, tests: Sequence[TestId], variation: Variation, patience: float) -> Observed:
        """The tests in the order given, in a process that has imported none of the project.

        With `patience`, a call into the source fails its test after that many seconds of processor time.
        """
        runner, workspace = self._forker(self._start_runner), self._workspace
        request = {
            "layout": self._layout,
            "tests": tests,
            "wrong": [variation.wrong.get(test, 0) for test in tests],
            "disguise": variation.disguise,
            "models": variation.models,
            "patience": patience,
            "functions": list(variation.functions),
        }
        for path, blob in variation.files.items():
            workspace.copy.put(path, blob)
        told = self._ask(runner, request, self._limit(self._usual_seconds(tests)), Seen)
        for path in variation.files:
            workspace.copy.put(path, workspace.tree[path])
        self._tidy()
        imports = next((seen for seen in told if not seen.test), Seen())
        return Observed(imports, {seen.test: seen for seen in told if seen.test})

    def call(
        self,
        function: str,
        inputs: Sequence[Node],
        search_path: Sequence[str],
        call_seconds: float,
        *,
        properties: Sequence[str] = (),
        effects: bool = False,
        emptied: int = 0,
        as_a_test: bool = False,
    ) -> Answers:
        """The calls in turn, in a process that has made none before, with no network.

        A call that takes more than `call_seconds` of processor time has no answer.
        `search_path` is relative to the repository, for the folders in it. `effects` asks what each call
        changed. Changed code finds its module's tables empty, if they have at most `emptied` entries.
        `as_a_test` makes the calls from a pytest test that has no fixtures, settings or plugins.
        """
        caller = self._forker(self._start_caller)
        request = {
            "layout": self._layout,
            "function": function,
            "inputs": inputs,
            "search_path": [str(self._workspace.root / folder) for folder in search_path],
            "properties": properties,
            "effects": effects,
            "emptied": emptied,
            "as_a_test": as_a_test,
            "call_seconds": call_seconds,
            "clock_seconds": _BUSY * call_seconds,
        }
        limit = self._limit(self._usual_seconds(()), len(inputs) * _BUSY * call_seconds)
        told = self._ask(caller, request, limit, Answer)
        self._tidy()
        answers = {answer.number: answer for answer in told if not answer.is_last}
        return Answers(
            [answers.get(number) for number in range(len(inputs))],
            answers.get(-1, Answer()).hints,
            [place for answer in told for place in answer.places],
            cut_short=bool(told) and not told[-1].is_last,
        )

    def portable(self, search_path: Sequence[str]) -> list[str]:
        """A search path that was seen here, in a form that serves either side."""
        root = str(self._workspace.root)
        return [
            ("." + entry[len(root) :] if f"{entry}/".startswith(f"{root}/") else entry)
            for entry in search_path
        ]

    def _tidy(self) -> None:
        # What `setup` built is not in the tree, and would be cleared away with the rest.
        if not self._project.setting.config.suite.setup and self._workspace.tidy(self._listing):
            self._listing = self._workspace.listing()
