"""The records that the probes get back from a process in which the project's code runs.

The probes (see checks/probes) run two kinds of experiment, and each result comes as one line of JSON:

- A test is run and watched, perhaps with a wrong expected value put into one assertion. That gives a
  `Trace`, which holds each `Call`, `OpenedFile` and `Comparison` that was seen.
- A function is called directly with a list of inputs. That gives an `Answer` for each input.

"Source" is the project's code other than its tests. "Changed" means edited by the change being checked.
"""

from typing import Any, NamedTuple

from msgspec import Struct

from greenproof.ecosystems.runner import Place, TestId
from greenproof.ecosystems.values import Data, Node, from_json

TOO_SLOW = "TooSlow"  # what a call is said to raise when it is cut short
TEST_ALIAS = "some_caller"  # the name a test goes by when the source must not see that it is tested


class Outcome(Struct, kw_only=True):
    """How a call ended."""

    value: Any = None
    raised: str = ""  # the exception's class

    def __post_init__(self) -> None:
        self.value = from_json(self.value)

    @property
    def result(self) -> tuple[str, Data]:
        """Equal for two calls that ended in the same way."""
        return self.raised, self.value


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
        self.arguments = from_json(self.arguments)
        if not isinstance(self.arguments, Node):
            raise ValueError

    @property
    def name(self) -> str:
        return self.function.rpartition(":")[2]


class OpenedFile(Struct):
    path: str
    by: Place | None  # None if test code opened it
    handed: bool  # the test told the source to open it


class Comparison(Struct):
    """What an object's own `==` or `in` told a test, where its data alone would say no."""

    kind: str  # the object's class
    method: str
    is_membership: bool  # `in`, and not `==`
    verdict: bool
    operands: list[Any]
    is_plain: bool  # the object extends a list, a string or the like, and the first operand is that
    place: Place | None  # of the method, if it is changed

    def __post_init__(self) -> None:
        own, other = self.operands
        self.operands = [from_json(own), from_json(other)]


class Trace(Struct):
    """What happened in one test. The one without a `test` is of the time when the tests were imported."""

    test: TestId | None = None
    outcome: str = ""
    seconds: float = 0.0
    calls: list[Call] = []
    lines: frozenset[Place] = frozenset()  # the changed lines that ran
    opened: list[OpenedFile] = []
    asserted_at: int = 0  # the line of its last assertion with an expected value
    compared_at: int = 0  # the line of its first assertion that a changed method decided
    swapped: list[Any] = []  # the expected value, and the wrong one that stood in for it
    # A changed method such as `__eq__` that accepted the wrong value, and the name of its class.
    agreed: tuple[Place, str] | None = None
    comparisons: list[Comparison] = []
    caught: Place | None = None  # changed code that may have swallowed a failure of the last assertion
    search_path: list[str] = []  # the folders in which modules were sought

    def __post_init__(self) -> None:
        self.swapped = [from_json(value) for value in self.swapped]

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"


class Step(NamedTuple):
    """A move from one instruction to another on a changed line. An input's steps are its path."""

    path: str
    line: int
    reads_a_variable: bool


class Answer(Outcome, kw_only=True):
    """What a function did with one input. Before the answers comes one with only `hints`."""

    number: int = -1  # of the input
    hints: dict[str, str] = {}  # the declared type of each parameter
    is_last: bool = False  # sent alone, once every input has had its turn
    steps: frozenset[int] | None = None  # those that it took, numbered within a request; None if too many
    new_steps: list[Step] = []  # those that no earlier input took, in the order of their numbers
    table: int = 0  # the size of the smallest table that changed code had at hand and that held the value
    acted: bool = False  # it changed or printed something
    refused: bool = False  # the exception was raised on purpose
    place: Place | None = None  # the last changed line that the exception passed
    broke: list[str] = []  # the properties that it made false
    mistake: str = ""  # why a property could not be evaluated
