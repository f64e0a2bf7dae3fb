"""What is known of a source file in a language whose statements can be traced.

To trace is to record which test runs which statement. A statement goes by the number of its first line. A
`Key` is code reduced to tokens, so that layout and comments make no difference to it.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from greenproof.syntax.keys import Key
from greenproof.syntax.tests import TestCase


class Constant(Struct, frozen=True):
    """A top-level name that is assigned once."""

    name: str
    readers: frozenset[int]  # the first lines of the statements in its file that mention it


class SourceFile(Protocol):
    def statement_lines(self, lines: Collection[int] | None, *, entries: bool = True) -> Collection[int]:
        """The first line of each statement that touches `lines`, or of every statement for None.

        With `entries`, a function that touches them also gives the line of its first statement.
        """

    @property
    def constants(self) -> Mapping[int, Constant]:
        """The top-level names that are assigned once, by the line of the assignment."""

    @property
    def bodies(self) -> Mapping[int, Key]:
        """The key of each function's body, by the body's first line. It tells whether a body has changed."""

    @property
    def tests(self) -> Sequence[TestCase]:
        """Tests written inside the source."""

    def with_tests_of(self, other: "SourceFile") -> bytes:
        """This file's code, with the other version's inner tests."""
