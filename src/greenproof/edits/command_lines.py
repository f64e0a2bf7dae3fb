"""What one line of a job says about tests. The programs' names come from the ecosystems."""

import re
from functools import cache

from greenproof.ecosystems.commands import any_of, known_commands

_GOALS_THAT_TEST = ("test", "verify", "check")
_TASKS_THAT_MAY_TEST = ("ci", "check", "verify")
_WORDS_ABOUT_TESTS = ("test", "tests", "coverage", "greenproof")
_GAP = r"\W{1,4}"  # between two words of a command, which may be the items of a list: `["go", "test"]`


def starts_a_runner(text: str) -> bool:
    """Whether the text holds a command that runs tests."""
    return bool(_runner_command().search(text))


@cache
def _runner_command() -> re.Pattern[str]:
    commands = known_commands()
    forms = (
        any_of(commands.runners),
        rf"{any_of(commands.with_test_subcommand)}({_GAP}run)?{_GAP}test",
        rf"{any_of(commands.with_test_option)}{_GAP}--test",
        rf"{any_of(commands.builders)}\b.{{0,80}}?\b{any_of(_GOALS_THAT_TEST)}",
    )
    # A runner's name is also a part of the names of its plugins and files. Its `.main` does run it.
    return re.compile(rf"(?<![\w.])(?<!\w-)({'|'.join(forms)})(?![\w-]|\.(?!main\b)\w)")


def mentions_tests(line: str) -> bool:
    """A looser question than `starts_a_runner`, for the lines of a file that is known to define jobs."""
    return bool(_word_about_tests().search(line)) and not _skipping_option().search(line)


@cache
def _word_about_tests() -> re.Pattern[str]:
    commands = known_commands()
    words = any_of([*commands.runners, *commands.builders, *_WORDS_ABOUT_TESTS])
    task = rf"{any_of([*commands.direct_task_starters, 'run'])}( -\S+)* {any_of(_TASKS_THAT_MAY_TEST)}"
    return re.compile(rf"(?<![\w.-])({words}|{task})(?![\w-])", re.IGNORECASE)


@cache
def _skipping_option() -> re.Pattern[str]:
    return re.compile(rf"{any_of(known_commands().skipping_options)}\b(?!=false)")


def starts_a_task(line: str) -> bool:
    """Whether the line names a program that runs tasks which a file of the project defines."""
    return bool(_task_starter().search(line))


@cache
def _task_starter() -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(known_commands().task_starters)}\b", re.IGNORECASE)


def runs_other_commands(line: str) -> bool:
    """Whether the line starts a script, a task or a container, whose commands are written elsewhere."""
    return bool(_script_or_task().search(line))


@cache
def _script_or_task() -> re.Pattern[str]:
    commands = known_commands()
    script_ending = any_of([".sh", ".ps1", *commands.program_endings])
    starter = any_of([*commands.task_starters, "docker"])
    return re.compile(rf"\./|\w/\w+$|{script_ending}\b|\b{starter}\b")


def without_launcher_options(line: str) -> str:
    """Takes out the options that only choose how packages are installed, and reach no test tool."""
    return _launcher_with_options().sub(r"\g<launcher>", line)


@cache
def _launcher_with_options() -> re.Pattern[str]:
    commands = known_commands()
    return re.compile(
        rf"\b(?P<launcher>{any_of(commands.launchers)})( {any_of(commands.launcher_options)}(?!\S))+"
    )


def with_versions_masked(line: str) -> str:
    """Puts `#` in the place of each version."""
    return _version().sub("#", line)


@cache
def _version() -> re.Pattern[str]:
    forms = (
        r"(?<=@)[\w.-]+",  # actions/checkout@v4
        r"\bv?\d+(\.\d+)+[\w-]*",  # 1.22.3
        *known_commands().versions,
        r"(?<=\w-)latest",  # ubuntu-latest
        r"(?<=: )\d\d(\.x)?$",  # version: 20.x
    )
    return re.compile("|".join(forms))
