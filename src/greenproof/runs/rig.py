"""The two experiments that all probes are made of: run tests under a variation, and call a function."""

import os
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from greenproof.change import Blob, Tree
from greenproof.errors import CannotCheck
from greenproof.record import Side
from greenproof.runners.model import Job, TestId
from greenproof.runners.probing import Answer, Forker, Seen
from greenproof.runners.pytest.runner import Pytest
from greenproof.runners.values import Node
from greenproof.runners.workspace import Workspace
from greenproof.runs.project import Lines, ProjectRuns

CAN_FORK = hasattr(os, "fork")
_MOST_SECONDS = 3600  # for one experiment


class OutOfTime(Exception):
    """The experiment did not end within the budget."""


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


class Clock:
    """An experiment starts only within the budget, and may run on a little past it."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end, self._grace = time.monotonic() + seconds, seconds / 4

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def allow(self) -> float:
        if self.left <= 0:
            raise OutOfTime
        return min(self.left + self._grace, _MOST_SECONDS)

    def check(self) -> None:
        if self.left + self._grace <= 0:
            raise OutOfTime


class Rig:
    """One side's code under head's tests. Nothing is written or started until it is needed."""

    def __init__(
        self, project: ProjectRuns, code: Side, changed: Lines, added: Tree, clock: Clock, stack: ExitStack
    ) -> None:
        self._project = project
        self._code = code
        self._changed = changed
        self._added = added
        self._clock = clock
        self._stack = stack
        self._listing: list[set[str]] = []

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
        forker.wait(self._clock.allow())
        self._listing = self._workspace.listing()  # with the places that the sandbox has mounted
        return forker

    @cached_property
    def _runner(self) -> Forker:
        runner = self._project.runner
        assert isinstance(runner, Pytest)
        argv, variables = runner.command(self._workspace, Job(files=frozenset(self._added)))
        return self._start([*argv, "-p", "greenproof_probes"], variables, offline=False)

    @cached_property
    def _caller(self) -> Forker:
        python = self._project.setting.interpreter
        if not (python and self._project.setting.sandbox.isolates):
            raise CannotCheck("functions are called with new inputs only in a sandbox")
        script = self._workspace.tools / "greenproof_calls.py"
        return self._start([str(python.executable), str(script)], {}, offline=True)

    def run(self, tests: Sequence[TestId], variation: Variation, patience: float) -> Observed:
        """The tests in the order given, in a process that has imported none of the project.

        With `patience`, a call into the source fails its test after that many seconds of processor time.
        """
        self._clock.allow()
        runner, workspace = self._runner, self._workspace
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
        told = runner.ask(request, self._clock.allow(), Seen)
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
        *,
        properties: Sequence[str] = (),
        effects: bool = False,
        emptied: int = 0,
        as_a_test: bool = False,
    ) -> Answers:
        """The calls in turn, in a process that has made none before, with no network.

        `search_path` is relative to the repository, for the folders in it. `effects` asks what each call
        changed. Changed code finds its module's tables empty, if they have at most `emptied` entries.
        `as_a_test` makes the calls from a pytest test that has no fixtures, settings or plugins.
        """
        self._clock.allow()
        caller = self._caller
        request = {
            "layout": self._layout,
            "function": function,
            "inputs": inputs,
            "search_path": [str(self._workspace.root / folder) for folder in search_path],
            "properties": properties,
            "effects": effects,
            "emptied": emptied,
            "as_a_test": as_a_test,
        }
        told = caller.ask(request, self._clock.allow(), Answer)
        self._tidy()
        answers = {answer.number: answer for answer in told}
        return Answers(
            [answers.get(number) for number in range(len(inputs))],
            answers.get(-1, Answer()).hints,
            [place for answer in told for place in answer.places],
        )

    def portable(self, search_path: Sequence[str]) -> list[str]:
        """A search path that was seen here, in a form that serves either side."""
        root = str(self._workspace.root)
        return [
            ("." + entry[len(root) :] if f"{entry}/".startswith(f"{root}/") else entry)
            for entry in search_path
        ]

    def _tidy(self) -> None:
        self._clock.check()
        # What `setup` built is not in the tree, and would be cleared away with the rest.
        if not self._project.setting.config.suite.setup and self._workspace.tidy(self._listing):
            self._listing = self._workspace.listing()
