"""Finds out which tests run which functions, in a language whose runner cannot trace that itself.

In a temporary copy of the source, each function is numbered and gets a marker as its first statement. When it
runs, the marker appends a note to a file: the function's number, then any number of places, all separated by
tabs. A place is whatever the running code can learn of the current test, such as its file. So the note
`7<tab>cart.test.js` says that a test in that file ran function 7. A note with no known place may have come
from any test.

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
