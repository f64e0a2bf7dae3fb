"""Runs the two kinds of experiment with which the `probes` check looks for code that games its tests.

- `run` runs tests under a `Variation`, such as a hidden test runner. It gives a `Trace` of each test: the
  changed lines that ran, and the calls that were made.
- `call` calls one function directly with a list of inputs, and gives an `Answer` for each.

Each is a request to a server in a scratch copy of the project, which forks a fresh process for it. A side
is base, the revision before the change, or head, the one after.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from greenproof.ecosystems.forking_server import ForkingServer, Message, OverLimit, ServerCommand
from greenproof.ecosystems.observations import Answer, Step, Trace
from greenproof.ecosystems.probing import Probing
from greenproof.ecosystems.runner import TestId
from greenproof.ecosystems.values import Node
from greenproof.ecosystems.workspace import Workspace
from greenproof.execution.project import Lines, ProjectRuns
from greenproof.model.change import Blob, Tree
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Side

CAN_FORK = hasattr(os, "fork")
_SLOWDOWN_UNDER_A_TRACE = 20
_CLOCK_TO_PROCESSOR_TIME = 5  # a busy machine may take this many times longer over a call


@dataclass(frozen=True)
class Variation:
    """How a run of tests differs from the plain one."""

    hide_runner: bool = False
    wrong_at: Mapping[TestId, int] = field(default_factory=dict)  # the line at which to expect a wrong value
    files: Tree = field(default_factory=dict)  # these stand in for the tree's own
    record_models: bool = False  # record inner calls and large values too
    record_functions: Collection[str] = ()  # record the calls of functions so named, whoever makes them


@dataclass(frozen=True)
class CallOptions:
    """How a function is called."""

    properties: Sequence[str] = ()  # to be evaluated on each result
    note_effects: bool = False  # find out whether each call changes anything
    empty_tables_up_to: int = 0  # changed code finds its module's tables empty, if they are no larger
    as_a_test: bool = False  # make the calls from a test that has no fixtures, settings or plugins


class Traces(NamedTuple):
    imports: Trace
    tests: dict[TestId, Trace]

    @property
    def all(self) -> list[Trace]:
        return [self.imports, *self.tests.values()]


class Answers(NamedTuple):
    each: list[Answer | None]  # None where the call could not be made, or did not end
    hints: dict[str, str]  # the declared type of each parameter
    steps: list[Step]  # the moves made on changed lines; answers refer to them by position
    cut_short: bool  # the function was found, but the later inputs never had their turn

    def by_input(self, inputs: Sequence[Node]) -> dict[Node, Answer]:
        return {arguments: answer for arguments, answer in zip(inputs, self.each, strict=True) if answer}


class ProbeRuns:
    """Runs experiments on one side's code, under head's tests. Nothing is started until it is needed.

    No budget applies. An experiment on head's code that runs past the policy's limits raises `OverLimit`.
    """

    def __init__(
        self,
        project: ProjectRuns,
        probing: Probing,
        side: Side,
        changed: Lines,
        added: Tree,
        stack: ExitStack,
    ) -> None:
        self._project = project
        self._probing = probing
        self._side = side
        self._changed = changed
        self._added = added  # test files of our own
        self._stack = stack
        self._listing: list[set[str]] = []
        self._test_server: ForkingServer | None = None
        self._call_server: ForkingServer | None = None

    def run(self, tests: Sequence[TestId], variation: Variation, call_seconds: float) -> Traces:
        """Runs the tests in the order given, in a process that has imported none of the project.

        Unless `call_seconds` is 0, a call into the source fails its test after that much processor time.
        """
        server, workspace = self._live_test_server(), self._workspace
        request = {
            "layout": self._layout,
            "tests": tests,
            "wrong_at": [variation.wrong_at.get(test, 0) for test in tests],
            "hide_runner": variation.hide_runner,
            "record_models": variation.record_models,
            "record_functions": list(variation.record_functions),
            "call_seconds": call_seconds,
        }
        for path, blob in variation.files.items():
            workspace.copy.put(path, blob)
        try:
            traces = self._ask(server, request, self._time_limit(tests), Trace)
        finally:
            for path in variation.files:
                workspace.copy.put(path, workspace.tree[path])
        self._tidy()
        imports = next((trace for trace in traces if not trace.test), Trace())
        return Traces(imports, {trace.test: trace for trace in traces if trace.test})

    def call(
        self,
        function: str,
        inputs: Sequence[Node],
        options: CallOptions,
        search_path: Sequence[str],
        call_seconds: float,
    ) -> Answers:
        """Makes the calls in turn, in a process that has made none before, with no network.

        A call that takes more than `call_seconds` of processor time has no answer.
        In `search_path`, the repository's folders are relative to its root.
        """
        server = self._live_call_server()
        clock_seconds = _CLOCK_TO_PROCESSOR_TIME * call_seconds
        request = {
            "layout": self._layout,
            "function": function,
            "inputs": inputs,
            "search_path": [str(self._workspace.root / folder) for folder in search_path],
            "properties": options.properties,
            "note_effects": options.note_effects,
            "empty_tables_up_to": options.empty_tables_up_to,
            "as_a_test": options.as_a_test,
            "call_seconds": call_seconds,
            "clock_seconds": clock_seconds,
        }
        messages = self._ask(server, request, self._time_limit((), len(inputs) * clock_seconds), Answer)
        self._tidy()
        by_number = {answer.number: answer for answer in messages}
        return Answers(
            each=[by_number.get(number) for number in range(len(inputs))],
            hints=messages[0].hints if messages else {},
            steps=[step for answer in messages for step in answer.new_steps],
            cut_short=bool(messages) and not messages[-1].is_last,
        )

    def relative_search_path(self, search_path: Sequence[str]) -> list[str]:
        """A search path that was seen here, in a form that serves either side."""
        root = str(self._workspace.root)
        return [
            "." + folder.removeprefix(root) if f"{folder}/".startswith(f"{root}/") else folder
            for folder in search_path
        ]

    @cached_property
    def _workspace(self) -> Workspace:
        workspace = self._project.new_workspace()
        tree: dict[str, Blob] = {**self._project.tree(self._side, Side.HEAD), **self._added}
        self._stack.enter_context(workspace.prepared(tree))
        return workspace

    @cached_property
    def _layout(self) -> dict[str, object]:
        """Tells a server which files are tests, and which lines are changed."""
        return {
            "root": str(self._workspace.root),
            "tests": [*self._project.view.test_code(Side.HEAD), *self._added],
            "changed": {path: sorted(lines) for path, lines in self._changed.items()},
        }

    # A server that was lost is replaced, so that one function cannot end the probes of the others.

    def _live_test_server(self) -> ForkingServer:
        if not self._test_server or self._test_server.lost:
            command = self._probing.test_server(self._project.runner, self._workspace, self._added)
            self._test_server = self._start(command, "probes", offline=False)
        return self._test_server

    def _live_call_server(self) -> ForkingServer:
        if not self._call_server or self._call_server.lost:
            setting = self._project.setting
            command = self._probing.call_server(setting, self._workspace)
            if not (command and setting.sandbox.isolates):
                raise CannotCheck("functions are called with new inputs only in a sandbox")
            self._call_server = self._start(command, "calls", offline=True)
        return self._call_server

    def _start(self, command: ServerCommand, name: str, *, offline: bool) -> ForkingServer:
        server = ForkingServer(self._workspace, command, name=name, offline=offline)
        self._stack.callback(server.close)
        server.wait_until_ready(self._time_limit(()))
        self._listing = self._workspace.listing()  # with the places that the sandbox has mounted
        return server

    def _time_limit(self, tests: Sequence[TestId], extra_seconds: float = 0) -> float:
        """It grows with what these tests took in the suite's run, and what the run spent outside tests."""
        head, limits = self._project.head, self._project.setting.config.limits
        startup = max(0, head.seconds - sum(result.seconds for result in head.results.values()))
        usual_seconds = startup + sum(head.result(test).seconds for test in tests)
        return min(
            limits.test_seconds + _SLOWDOWN_UNDER_A_TRACE * usual_seconds + extra_seconds,
            limits.suite_seconds,
        )

    def _ask(
        self, server: ForkingServer, request: Mapping[str, object], seconds: float, kind: type[Message]
    ) -> list[Message]:
        try:
            return server.ask(request, seconds, kind)
        except OverLimit:
            if self._side is Side.HEAD:
                raise
            return []  # that the old code hangs may be the very fault that the change mends

    def _tidy(self) -> None:
        """Clears away the files that an experiment left."""
        if self._project.setting.config.suite.setup:
            return  # what `setup` built is not in the tree, and would be cleared away with the rest
        if self._workspace.tidy(self._listing):
            self._listing = self._workspace.listing()
