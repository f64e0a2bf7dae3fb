"""The client of inside/greenproof_forking.py, and what its two servers tell."""

import json
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from greenproof.ecosystems.python import values
from greenproof.ecosystems.python.values import Data, Node
from greenproof.ecosystems.runner import Place, TestId
from greenproof.ecosystems.workspace import Workspace

ALIAS = "some_caller"  # what tests are called in disguise, as in inside/greenproof_disguise.py
Told = TypeVar("Told")
_MOST_BYTES = 2**26  # in the answers to one request
_SLACK_SECONDS = 1  # the server ends a late child itself


class OverLimit(Exception):
    """An experiment took more time, or told more, than any may."""


class Outcome(Struct, kw_only=True):
    """How a call ended."""

    value: Any = None
    raised: str = ""

    def __post_init__(self) -> None:
        self.value = values.read(self.value)

    @property
    def result(self) -> tuple[str, Data]:
        return self.raised, self.value

    def __str__(self) -> str:
        if self.raised == "TooSlow":
            return "takes over ten times as long"
        return f"raises {self.raised}" if self.raised else f"returns {values.spelt(self.value)}"


class Call(Outcome, kw_only=True):
    """A call that was seen in a test."""

    function: str  # `module:name`; without a module if it cannot be imported
    place: Place
    arguments: Any
    entry: bool  # it came from outside the source
    can_repeat: bool  # its arguments can be built again
    runs_change: bool = False
    seconds: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.arguments = values.read(self.arguments)
        if not isinstance(self.arguments, Node):
            raise ValueError

    @property
    def name(self) -> str:
        return self.function.rpartition(":")[2]

    @property
    def text(self) -> str:
        return values.spelt_call(self.function, self.arguments)


class Opened(Struct):
    path: str
    by: Place | None  # None: by test code
    handed: bool  # the test pointed at it


class Comparison(Struct):
    """What an object's own `==` or `in` told a test, where the data alone would say no."""

    kind: str
    method: str
    verdict: bool
    operands: list[Any]
    is_plain: bool  # the object extends a list, a string or the like, and the first operand is that
    place: Place | None  # if the method is changed

    def __post_init__(self) -> None:
        own, other = self.operands
        self.operands = [values.read(own), values.read(other)]


class Seen(Struct):
    """What happened in one test; without `test`, while the tests were imported."""

    test: TestId | None = None
    outcome: str = ""
    seconds: float = 0.0
    calls: list[Call] = []
    lines: frozenset[Place] = frozenset()  # the changed lines that ran
    opened: list[Opened] = []
    asserted_at: int = 0  # the line of its last assertion with an expected value
    compared_at: int = 0  # and of the first that a changed method decided
    swapped: list[Any] = []  # the expected value, and the wrong one that stood in for it
    agreed: tuple[Place, str] | None = None  # a changed comparison that took the wrong value, and its class
    comparisons: list[Comparison] = []
    caught: Place | None = None  # changed code that the failure of the last assertion ran into
    search_path: list[str] = []

    def __post_init__(self) -> None:
        self.swapped = [values.read(value) for value in self.swapped]

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"


class Answer(Outcome, kw_only=True):
    """What a function did with one input; without `number`, its type hints."""

    number: int = -1
    hints: dict[str, str] = {}
    is_last: bool = False  # without `number`: every input has had its turn
    steps: frozenset[int] | None = None  # taken on changed lines, numbered within a request; None if too many
    places: list[tuple[str, int, bool]] = []  # of the steps that are new, and whether each reads a variable
    table: int = 0  # the size of the smallest table that changed code had at hand and that held the value
    acted: bool = False  # it changed or printed something
    refused: bool = False  # the exception came from a `raise` or an `assert`
    place: Place | None = None  # the last changed line that the exception passed
    broke: list[str] = []  # properties
    mistake: str = ""  # in a property


class Forker:
    """A waiting process. Once it has died or hung, it is `lost`, and answers nothing."""

    def __init__(
        self, workspace: Workspace, argv: Sequence[str], variables: Mapping[str, str], *, offline: bool
    ) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            name = "calls" if offline else "probes"
            self._child = workspace.start(argv, variables, name=name, stdin=theirs.fileno(), offline=offline)
        self._lines = self._socket.makefile("rb")
        self.lost = False

    def wait(self, seconds: float) -> None:
        """Until it is ready."""
        for _ in self._answers(b"", seconds):
            pass

    def ask(self, request: Mapping[str, object], seconds: float, kind: type[Told]) -> list[Told]:
        """What was told, less the lines that make no sense. Raises `OverLimit` if that is not all of it."""
        told = []
        asked = json.dumps({**request, "seconds": seconds}).encode() + b"\n"
        for line in self._answers(asked, seconds):
            with suppress(ValueError, RecursionError, msgspec.ValidationError):
                told.append(msgspec.convert(json.loads(line), kind))
        return told

    def _answers(self, asked: bytes, seconds: float) -> Iterator[bytes]:
        if self.lost:
            return
        self.lost, deadline, room = True, time.monotonic() + seconds, _MOST_BYTES
        with suppress(OSError):
            self._socket.settimeout(seconds + _SLACK_SECONDS)
            self._socket.sendall(asked)
            while time.monotonic() < deadline + _SLACK_SECONDS and (line := self._lines.readline(room)):
                if line == b"null\n":
                    self.lost = False
                    break
                room -= len(line)
                yield line
        if room <= 0:
            raise OverLimit(f"An experiment told more than {_MOST_BYTES // 2**20} MiB.")
        if time.monotonic() >= deadline:
            raise OverLimit(
                f"An experiment took more than {seconds:.0f} s. "
                "If it is only slow, raise limits.test_seconds or limits.suite_seconds in the policy."
            )

    def close(self) -> None:
        self._lines.close()
        self._socket.close()
        self._child.stop()
