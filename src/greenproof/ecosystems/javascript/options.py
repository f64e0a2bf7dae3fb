"""The options of each JavaScript test tool that are left out of a run.

They watch, stop early, write snapshots, choose a report, or run only what git says has changed.
One letter means different things to different tools: `-w` is Jest's number of workers
and Mocha's watch mode.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class _Dropped(NamedTuple):
    """Patterns for the options' names, by what follows them."""

    switches: str  # nothing, or a number or truth value
    with_value: str
    with_list: str = ""  # every word up to the next option


_DROPPED = {
    "jest": _Dropped(
        switches="-b|-o|-u|--(bail|ci|json|coverage|collectCoverage|updateSnapshot|watch|watchAll"
        "|onlyChanged|lastCommit|changedFilesWithAncestor)",
        with_value="--(changedSince|outputFile|collectCoverageFrom|coverage(Directory|Provider|Threshold))",
        with_list="--(reporters|coverageReporters|(coverage|watch)PathIgnorePatterns)",
    ),
    "vitest": _Dropped(
        switches=r"-u|-w|--(run|ui|open|update|watch|coverage)"
        r"|--coverage\.(enabled|all|clean|cleanOnRerun|reportOnFailure|allowExternal|skipFull"
        r"|thresholds\.(100|perFile|autoUpdate))",
        with_value=r"--(bail|reporter|outputFile(\..+)?|coverage\..+)",
        with_list="--changed",
    ),
    "mocha": _Dropped(
        switches="-b|-w|--(bail|watch)",
        with_value="-R|-O|--(reporter|reporterOptions?|watchFiles|watchIgnore)",
    ),
    "node": _Dropped(
        switches="--(watch|watchPreserveOutput|experimentalTestCoverage|testUpdateSnapshots)",
        with_value="--(watchPath|testReporter|testReporterDestination|testCoverage.+)",
    ),
}
_SWITCH_VALUE = re.compile(r"\d+|true|false")


def kept_arguments(tool: str, words: Sequence[str], *, coverage: bool = False) -> Iterator[str]:
    """The shell words that are left when each dropped option has taken its values with it."""
    dropped, left = _DROPPED[tool], list(words)
    while left:
        word = left.pop(0)
        spelling, equals, _ = word.partition("=")
        name = _camel_case(spelling)
        if coverage and "coverage" in name.lower():
            yield word
        elif re.fullmatch(dropped.switches, name):
            if left and not equals and _SWITCH_VALUE.fullmatch(left[0]):
                left.pop(0)
        elif re.fullmatch(dropped.with_value, name):
            if left and not equals:
                left.pop(0)
        elif re.fullmatch(dropped.with_list, name):
            while left and not equals and not left[0].startswith("-"):
                left.pop(0)
        else:
            yield word


def _camel_case(option: str) -> str:
    """`--watch-all` and `--no-watchAll` as `--watchAll`."""
    positive = re.sub("^--no-", "--", option)
    return re.sub(r"(?<=\w)-(\w)", lambda found: found[1].upper(), positive)
