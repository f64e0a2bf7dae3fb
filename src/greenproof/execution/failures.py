"""Tells whether two failures of one test are the same failure."""

import re

from greenproof.ecosystems.runner import Result

# What can differ between two runs of the same failure.
_FOLDER = r"(?:/[\w.@-]+)+/"  # /tmp/run-1/
_LINE_NUMBER = r"\.[a-z]{1,4}:\d+(?::\d+)?"  # .py:12 or .js:12:5
_ADDRESS = r"0x[0-9a-fA-F]+"
_DURATION = r"\b\d+(?:\.\d+)? ?[mµn]?s\b"  # 0.3s or 12 ms
_INCIDENTAL = re.compile(f"{_FOLDER}|{_LINE_NUMBER}|{_ADDRESS}|{_DURATION}")
_CHARACTERS_COMPARED = 1000


def alike(one: Result, other: Result) -> bool:
    return one.outcome is other.outcome and _essence(one) == _essence(other)


def _essence(result: Result) -> str:
    return _INCIDENTAL.sub("", result.message)[:_CHARACTERS_COMPARED]
