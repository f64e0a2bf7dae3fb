"""How a language makes a function say that it ran, and for which tests.

A marker is one statement at the start of a function. It appends a line to a file of notes: the function's
number, then any number of places, all separated by tabs. A place is whatever the running code can learn
of the current test, such as its file. A note with no known place may have come from any test.

A marker that cannot write its note must fail the test, or its function would seem to be run by none.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from greenproof.ecosystems.runner import TestId


class Recorder(NamedTuple):
    """What the markers of one source file share."""

    name: str  # an identifier that no other file uses
    notes: str  # the absolute path of the file of notes
    limit: int  # every function's number is below this


@dataclass(frozen=True)
class Marking:
    # The marker of the function with this number, on one line.
    statement: Callable[[Recorder, int], str]
    # A marked file, with whatever its markers need. No line may move.
    with_recorder: Callable[[Recorder, bytes], bytes]
    # The place by which a note names a test. A note's paths count as relative to the repository.
    place_of: Callable[[TestId], str]
