"""Tells whether two failures of one test are the same failure."""

import re

from greenproof.ecosystems.runner import Result

# What differs between two runs of one failure: folders, line numbers, addresses and durations.
_INCIDENTAL = re.compile(
    r"(?:/[\w.@-]+)+/|\.[a-z]{1,4}:\d+(?::\d+)?|0x[0-9a-fA-F]+|\b\d+(?:\.\d+)? ?[mµn]?s\b"
)


def alike(one: Result, other: Result) -> bool:
    return one.outcome is other.outcome and _essence(one) == _essence(other)


def _essence(result: Result) -> str:
    return _INCIDENTAL.sub("", result.message)[:1000]
