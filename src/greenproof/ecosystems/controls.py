"""The options and settings that control which tests run, and what counts as passing.

The rules use these names to notice a change that adds `-k`, `--ignore` or a retry to a test command, or
that turns off a coverage floor (the least coverage that passes).

Each ecosystem fills in a `ControlNames` in its own `controls.py`.
"""

from functools import cache
from typing import NamedTuple

from greenproof.ecosystems import ECOSYSTEMS


class ControlNames(NamedTuple):
    """Every field is a tuple, so that those of all ecosystems can be joined.

    Keys are in lower case, match the end of a dotted key, and may hold a `*` for any letters. A switch is a
    key with its value, such as `skiptests=true`.
    """

    # Commands, beyond those in `commands.py`.
    other_runners: tuple[str, ...] = ()  # commands that run tests, or fail for too little coverage
    other_starters: tuple[str, ...] = ()  # programs that run tests with a subcommand
    testing_subcommands: tuple[str, ...] = ()  # besides those with `test` in their name
    commands_without_tests: tuple[str, ...] = ()  # they only look as if they ran some
    respellings: tuple[tuple[str, str], ...] = ()  # a regular expression, and a plainer way to say the same
    job_files: tuple[str, ...] = ()  # names of files that are not CI files, and define jobs all the same

    # Patterns of paths.
    root_markers: tuple[str, ...] = ()  # they stand for the project's folder
    wildcards: tuple[str, ...] = ()  # regular expressions for what stands for any text
    whole_suite_targets: tuple[str, ...] = ()

    # Options.
    filter_options: tuple[str, ...] = ()  # they choose tests by name, mark or tag
    short_filter_options: tuple[tuple[str, str], ...] = ()  # a tool, and an option that others use otherwise
    excluding_options: tuple[str, ...] = ()  # they leave out the files that match a pattern
    task_excluding_options: tuple[str, ...] = ()
    no_tests_options: tuple[str, ...] = ()
    forgiving_options: tuple[str, ...] = ()  # the run succeeds though tests fail
    snapshot_update_options: tuple[str, ...] = ()
    short_snapshot_update_options: tuple[tuple[str, str], ...] = ()  # a tool, and its option
    no_coverage_options: tuple[str, ...] = ()
    retry_names: tuple[str, ...] = ()  # the lower-case endings of options and keys

    # Settings.
    option_keys: tuple[str, ...] = ()  # their values are options for the runner
    filter_keys: tuple[str, ...] = ()
    excluding_keys: tuple[str, ...] = ()
    including_keys: tuple[str, ...] = ()
    no_tests_switches: tuple[str, ...] = ()
    forgiving_switches: tuple[str, ...] = ()
    no_floor_switches: tuple[str, ...] = ()
    coverage_tools: tuple[str, ...] = ()  # a key or a file with one of these in its name is about coverage


# What many tools spell alike.
_COMMON_NAMES = ControlNames(
    other_runners=("greenproof",),
    testing_subcommands=("check", "coverage"),
    excluding_options=("--ignore", "--exclude"),
    no_tests_options=("--dry-run",),
    retry_names=("retry", "retries", "rerun", "reruns"),
    excluding_keys=("*ignore", "exclude", "excludes", "excluded"),
    including_keys=("include", "includes", "files"),
    no_floor_switches=("informational=true",),
    coverage_tools=("cover",),
)


@cache
def control_names() -> ControlNames:
    """Those of all ecosystems together, since a CI file belongs to none of them."""
    tables = [_COMMON_NAMES, *(ecosystem.controls for ecosystem in ECOSYSTEMS)]
    values_by_field = zip(*tables, strict=True)
    return ControlNames._make(sum(values, ()) for values in values_by_field)
