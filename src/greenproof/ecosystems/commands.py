"""How tests are started from a command line. Each ecosystem's `commands.py` lists its own programs.

With these lists, the rules can tell that a line in a CI file or a Makefile, such as `go test ./...`, runs
tests, and so notice when a change removes it or ignores its failure.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from greenproof.ecosystems import ECOSYSTEMS
from greenproof.model.change import Blob


class Script(NamedTuple):
    """Commands that one shell runs."""

    lines: list[str]
    excused: str = ""  # why a failure here does not count, if it does not
    pipefail: bool = False
    stops_at_failure: bool = True


class Job(NamedTuple):
    """Something that can be started by its name: a CI job, a Make target, a task or a whole script."""

    lines: list[str]  # all its content
    scripts: list[Script]
    steps: Sequence[list[str]] = ()  # the end of `lines`, step by step


# Takes a path and its content. It gives the jobs by name, or None for a format that is not its own.
TaskReader = Callable[[str, Blob], dict[str, Job] | None]


class Commands(NamedTuple):
    """Every field is a tuple, so that those of all ecosystems can be joined."""

    # Programs that run tests whatever their arguments are, such as `pytest`.
    runners: tuple[str, ...] = ()
    # Programs that run tests with the subcommand `test`, such as `go`.
    with_test_subcommand: tuple[str, ...] = ()
    # Programs that run tests with the option `--test`, such as `node`.
    with_test_option: tuple[str, ...] = ()
    # Build tools that take a list of goals, some of which run tests, such as `mvn`.
    builders: tuple[str, ...] = ()
    # Options that leave the tests out, unless they are set to false.
    skipping_options: tuple[str, ...] = ()

    # Programs that start a task which a file of the project defines, such as `npm`.
    task_starters: tuple[str, ...] = ()
    # Those of them that take a task's name at once, with no `run` before it.
    direct_task_starters: tuple[str, ...] = ()
    # The names of settings files that define tasks, and what reads those.
    task_files: tuple[str, ...] = ()
    task_readers: tuple[TaskReader, ...] = ()
    # The names of files that list targets as a Makefile does, and patterns that capture a target's name.
    target_files: tuple[str, ...] = ()
    target_headers: tuple[str, ...] = ()

    # The endings of programs that can be run as scripts, and the words by which one starts a process.
    program_endings: tuple[str, ...] = ()
    process_starters: tuple[str, ...] = ()
    # The endings of programs that a command may also name as a dotted module, as in `python -m ci.run`.
    module_endings: tuple[str, ...] = ()

    # Commands that install packages before they run anything, and their options that only say how.
    launchers: tuple[str, ...] = ()
    launcher_options: tuple[str, ...] = ()
    # Patterns for the ecosystem's own ways of writing a version, such as `py311`.
    versions: tuple[str, ...] = ()
    # The names by which a ticket may speak of the ecosystem's test tools, unless they have `test` in them.
    names_in_tickets: tuple[str, ...] = ()


# Tools that serve any language, or a language that we do not read.
_OTHER_COMMANDS = Commands(
    runners=("ctest", "rspec"),
    with_test_subcommand=("dotnet", "make", "just"),
    task_starters=("make", "just", "task"),
    direct_task_starters=("make", "just", "task"),
    target_files=("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"),
)


@cache
def known_commands() -> Commands:
    """The commands of all ecosystems together, since one job may use the tools of several."""
    tables = [*(ecosystem.commands for ecosystem in ECOSYSTEMS), _OTHER_COMMANDS]
    joined = {
        field: tuple(chain.from_iterable(getattr(table, field) for table in tables))
        for field in Commands._fields
    }
    return Commands(**joined)


def any_of(words: Iterable[str]) -> str:
    """A regular expression that matches any one of the words, and captures nothing."""
    return f"(?:{'|'.join(map(re.escape, words))})"
