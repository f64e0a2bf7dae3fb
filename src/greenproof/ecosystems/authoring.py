"""What it takes to have a model write tests in one language, and to vet what it writes.

`greenproof harden` asks a model for tests that catch the faults which the present tests miss. A language
that supports this fills in an `Authoring` in its own `authoring.py`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Authoring:
    language: str  # as a person would write it
    test_tool: str
    comment_mark: str
    decode: Callable[[bytes], str]  # the text of a source file, with plain line ends
    encode: Callable[[str, bytes], bytes]  # a text, in the encoding of the given file
    # Gives the code without its layout, comments and documentation; None if it does not compile.
    essence: Callable[[bytes], str | None]
    reads_source: re.Pattern[str]  # finds a test that inspects the code instead of running it
    # Endless names for a new file, the best first, given its code and the name of a test file beside it.
    file_names: Callable[[str, str], Iterator[str]]
    # Environment variables that, for each seed, put unordered collections in another order.
    shuffling_variables: Callable[[int], Mapping[str, str]]
