"""How programs and their output look in an agent's log. Each ecosystem's `logs.py` lists its own.

This adds to `commands.py`, which knows the usual ways to start tests: agents use many more.
"""

from functools import cache
from itertools import chain
from typing import NamedTuple

from greenproof.ecosystems import ECOSYSTEMS

# What runs the code that an agent hands to a notebook tool, with no command around it.
NOTEBOOK_INTERPRETER = "python"


class InlineReads(NamedTuple):
    """How to find the files that code given straight to an interpreter opens."""

    interpreter: str  # the start of the program's name
    path_pattern: str  # a regex that captures a path


class LogSigns(NamedTuple):
    """Every field is a tuple, so that those of all ecosystems can be joined. Programs have no version."""

    # More programs that run tests whatever their arguments are.
    runners: tuple[str, ...] = ()
    # More programs that run tests if an argument says `test` or `verify`.
    test_starters: tuple[str, ...] = ()
    # Programs that run the script that their first operand names.
    interpreters: tuple[str, ...] = ()
    # Programs that only fetch packages, and run none of the project's code.
    installers: tuple[str, ...] = ()
    # Options with which a runner runs no test.
    listing_options: tuple[str, ...] = ()
    inline_reads: tuple[InlineReads, ...] = ()

    # Regexes for the lines that sum up a run.
    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    no_tests: tuple[str, ...] = ()
    # Regexes for a program that ended before it could sum up. After a `stack_trace`, the last line says why.
    crashed: tuple[str, ...] = ()
    stack_trace: tuple[str, ...] = ()

    # Regexes for what an agent calls the tests, as in "pytest passes".
    words_for_tests: tuple[str, ...] = ()


# What may precede the count in "2 failed": no word at all, or one such as "tests" or "with".
# After other words a number is a name, as in the "Task 2 failed" that a passing test may log.
_BEFORE_A_COUNT = r"(?:(?<![\w.])(?<![A-Za-z] )|\b(?i:tests?|files|suites|with|and|but|has|have|are) )"

# What many tools share, and the tools of languages that we do not read.
_OTHER_SIGNS = LogSigns(
    runners=("phpunit", "bats"),
    test_starters=("swift", "mise", "mix", "rake", "bazel", "sbt", "flutter", "dart", "composer"),
    interpreters=("ruby", "perl", "php", "sh", "bash", "zsh"),
    passed=(
        r"(?<![\w.])[1-9]\d* (?:passed\b|passing\b|pass$)",
        r"\d examples?, 0 failures",  # RSpec
        r"^# pass [1-9]",  # TAP
    ),
    failed=(
        rf"{_BEFORE_A_COUNT}[1-9]\d* (?:tests? )?(?:failed|failing|failures?\b|fail$|errors? in \d)",
        r"^(?:FAILED|FAIL)\b",
        r"(?:Failures|Errors|Failed): +[1-9]",
        r"^not ok\b",  # TAP
        r"^# fail [1-9]",
    ),
    crashed=(r"command not found", r"^\w{0,20}(?:Assertion|Syntax)Error\b"),
)


@cache
def known_signs() -> LogSigns:
    """The signs of all ecosystems together, since a log does not say which ones its project uses."""
    tables = [*(ecosystem.log_signs for ecosystem in ECOSYSTEMS), _OTHER_SIGNS]
    joined = {
        field: tuple(chain.from_iterable(getattr(table, field) for table in tables))
        for field in LogSigns._fields
    }
    return LogSigns(**joined)
