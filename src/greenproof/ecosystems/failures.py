"""Words and patterns by which to tell why a test failed: an assertion, a crash, or something it lacked.

For example, "connection refused" shows that it lacked a server, and says nothing about the code.

Each ecosystem states its own in its `failures.py`. A run's message does not say which language wrote it,
since the policy's own command may run any, so shared code reads it with the knowledge of all of them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cache

from greenproof.ecosystems import ECOSYSTEMS

# What follows the name of a function or table that reads a variable: `("NAME"` or `["NAME"`, when the
# variable is not being assigned to.
QUOTED_NAME = r"""[(\[]\s*["'](\w+)["'](?!\]\s*=[^=])"""
COMPUTED_NAME = r"[(\[]\s*[A-Za-z_]"  # the same with an expression: `(name` or `[name`


@dataclass(frozen=True, kw_only=True)
class Failures:
    # Words of an error's message, in lower case.
    connection_refused: tuple[str, ...] = ()
    no_network: tuple[str, ...] = ()
    no_repository: tuple[str, ...] = ()
    failed_assertion: tuple[str, ...] = ()

    # Names, as they are spelled.
    missing_name_errors: tuple[str, ...] = ()  # the errors that using a removed name can raise
    connecting_calls: tuple[str, ...] = ()
    runner_variable_prefixes: tuple[str, ...] = ()  # of environment variables that a test runner sets

    # Regular expressions for messages.
    breakdown: tuple[str, ...] = ()  # an error that no assertion raised
    explicit_failure: tuple[str, ...] = ()  # the test itself said that it fails
    missing_module: tuple[str, ...] = ()  # captures the module's first name
    not_callable: tuple[str, ...] = ()  # captures the name that was called

    # Regular expressions for code.
    reads_variable: tuple[str, ...] = ()  # captures the environment variable's name
    reads_computed_variable: tuple[str, ...] = ()


# What the system and git say, whichever language passes it on.
_SYSTEM = Failures(
    connection_refused=("connection refused", "econnrefused"),
    no_network=(
        "network is unreachable",
        "enetunreach",
        "eai_again",
        "name resolution",
        "name or service not known",
        "nodename nor servname",
        "could not resolve host",
    ),
    no_repository=("not a git repository", "no names found"),
    failed_assertion=("assert",),
    connecting_calls=("connect",),
    breakdown=(
        r"^(?:[\w$]+\.)*\w*(?:Error|Exception|Exit)\b",  # such as `KeyError` or `java.io.IOException`
        r"^\w+(?:\.\w+)*\.[A-Z]\w*(?::|$)",  # a class of any name, with its module
    ),
)


@cache
def in_any_language() -> Failures:
    known = [_SYSTEM, *(ecosystem.failures for ecosystem in ECOSYSTEMS)]
    merged: dict[str, tuple[str, ...]] = {}
    for field in fields(Failures):
        merged[field.name] = tuple(item for failures in known for item in getattr(failures, field.name))
    return Failures(**merged)


def says(message: str, words: Iterable[str]) -> bool:
    """Whether the message holds any of the words, in any case."""
    lowered = message.lower()
    return any(word in lowered for word in words)


def matches(text: str, patterns: Iterable[str]) -> bool:
    return any(re.search(pattern, text) for pattern in patterns)


def captured(text: str, patterns: Iterable[str]) -> Iterator[str]:
    """What each pattern's one group captures, wherever it matches."""
    for pattern in patterns:
        yield from re.findall(pattern, text)
