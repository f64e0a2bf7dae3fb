"""Tests and source as the rest of greenproof sees them, in any language."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

# Code with layout, comments and spelling taken out: two pieces with one key do the same.
Key = tuple[str, ...]
LITERAL = "="  # starts the token of a literal value
PARAMETER = "@"  # starts the token of a value that a parameter row supplies


@dataclass(frozen=True)
class Piece:
    """A statement, marker or definition."""

    key: Key
    text: str = field(compare=False)
    line: int = field(compare=False)
    assertions: int = field(default=0, compare=False)
    only_asserts: bool = field(default=False, compare=False)  # prepares nothing for later steps
    skips: bool = field(default=False, compare=False)
    name: str = field(default="", compare=False)  # what it defines, if anything
    ambient: bool = field(default=False, compare=False)  # acts on tests that never mention it


@dataclass(frozen=True)
class Row:
    values: tuple[Key, ...]
    markers: frozenset[Key]
    piece: Piece = field(compare=False)


@dataclass(frozen=True)
class Table:
    """The rows of one parametrisation. `names` is empty where the rows are not spelled out."""

    names: tuple[str, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class TestCase:
    path: str
    name: tuple[str, ...]
    line: int = field(compare=False)
    steps: tuple[Piece, ...]
    markers: frozenset[Piece] = frozenset()  # whatever can keep it from running
    context: frozenset[Piece] = frozenset()  # the fixtures, helpers and set-up in its file that it uses
    tables: tuple[Table, ...] = ()
    mentions: frozenset[str] = field(default=frozenset(), compare=False)
    in_source: bool = False
    always_skips: bool = field(default=False, compare=False)  # it, or a row of it, on no condition

    @property
    def title(self) -> str:
        return "::".join(self.name)

    @property
    def assertions(self) -> int:
        return sum(piece.assertions for piece in (*self.steps, *self.context))


@dataclass(frozen=True)
class TestFile:
    tests: tuple[TestCase, ...] = ()
    support: tuple[Piece, ...] = ()  # everything else that the file defines or does
    imports: frozenset[tuple[str, str]] = frozenset()  # each name, and what it stands for


@dataclass(frozen=True)
class Mutant:
    """One small fault. Lines and columns count from 1, and the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    operator: str
    original: str
    replacement: str
    statement: int  # the first line of the statement that must run for the fault to act
    function: str  # the enclosing function, if any


@dataclass(frozen=True)
class Constant:
    name: str
    readers: frozenset[int]  # the first lines of the statements in its file that mention it


EMPTY_FUNCTION = "empty-function"


class SourceFile(Protocol):
    def statement_lines(self, lines: Collection[int] | None, *, entries: bool = True) -> Collection[int]:
        """The first lines of the statements on `lines`; with `entries`, of their functions' bodies too."""

    @property
    def names(self) -> Collection[str]:
        """What it defines, as dotted paths: functions, classes, parameters, variables."""

    @property
    def constants(self) -> Mapping[int, Constant]:
        """The top-level names that are assigned once, by the line of the assignment."""

    @property
    def bodies(self) -> Mapping[int, Key]:
        """The key of each function's body, by the line on which emptying it would start."""

    @property
    def tests(self) -> Sequence[TestCase]:
        """Tests written inside the source."""

    def mutants(self, lines: Collection[int] | None) -> Iterator[Mutant]:
        """The faults on `lines`, or in the whole file."""

    def mutated(self, mutant: Mutant) -> bytes:
        """The file with the fault in it, and every line where it was."""

    def accepts(self, mutant: Mutant) -> bool:
        """Whether the mutant is valid code. This costs far more than making it."""

    def broken(self) -> bytes:
        """A version that fails as soon as it is loaded."""

    def with_tests_of(self, other: "SourceFile") -> bytes:
        """This file's code, with the other version's inner tests."""


class Language(Protocol):
    """Both functions raise `Unreadable` for a file that they cannot parse."""

    def read_tests(self, path: str, data: bytes) -> TestFile: ...

    def read_source(self, path: str, data: bytes) -> SourceFile: ...
