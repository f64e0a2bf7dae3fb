"""Tells whether a command ran tests, and how they came out.

The commands and their output come from a coding agent's log: `pytest -q` with the output "2 failed, 7 passed"
is a failed run. Each language supplies the names of its tools (`_COMMANDS`) and the patterns of their output
(`_SIGNS`).
"""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from greenproof.ecosystems.commands import any_of, known_commands
from greenproof.ecosystems.logs import known_signs
from greenproof.transcripts.actions import Run
from greenproof.transcripts.prose import either

_COMMANDS = known_commands()
_SIGNS = known_signs()

_RUNNERS = (*_COMMANDS.runners, *_SIGNS.runners)
# Programs that run tests only when an argument says so, as in `go test`.
_TEST_STARTERS = (
    *_COMMANDS.with_test_subcommand,
    *_COMMANDS.with_test_option,
    *_COMMANDS.builders,
    *_COMMANDS.task_starters,
    *_SIGNS.test_starters,
)
_GOALS_THAT_INCLUDE_TESTS = ("check", "build", "install", "package")
_TEST_COMMAND = re.compile(
    either(
        rf"(?:^|[\s/]){any_of(_RUNNERS)}(?:\s|$)",
        # A starter, perhaps with a version, and then an argument such as `test`, `--test` or `ci:test-unit`.
        rf"^{any_of(_TEST_STARTERS)}[\d.]*\s(?:.*[\s:])?-{{0,2}}(?:test|tests|verify)(?:[\s:_-]|$)",
        rf"^{any_of(('make', *_COMMANDS.builders))} .*\b{any_of(_GOALS_THAT_INCLUDE_TESTS)}\b",
        r"^gh (?:pr checks|run)",
        r"^greenproof check",
    )
)
# Such as `run_tests.sh`, `tests/all.py` or `ci/all.sh`.
_TEST_SCRIPT = re.compile(r"(?i)(?:^|[/_.-])(?:run_?)?(?:tests?|specs?)(?:[/_.-]|$)|^(?:\./)?\.?ci/")
# These run none of the project's code, whatever their arguments name.
_PASSIVE_PROGRAMS = {
    "cat", "cd", "chmod", "cp", "echo", "export", "find", "git", "grep", "head", "ls", "mkdir", "mv",
    "printf", "pwd", "rg", "rm", "sed", "source", "tail", "tee", "touch", "true", "wc", "which",
    *_SIGNS.installers,
}  # fmt: skip
_WORDS_THAT_RUN_NO_TEST = {"--version", "--help", "add", *_SIGNS.installers, *_SIGNS.listing_options}
# Where a run's output may have been saved: `build.log`, or `/tmp/out.txt`.
_LOG_FILE = re.compile(r"\.(log|out|output)$|^/tmp/[^.]*(\.txt)?$")

PASSED_SUMMARY = re.compile(either(*_SIGNS.passed), re.MULTILINE)
_FAILED_SUMMARY = re.compile(either(*_SIGNS.failed), re.MULTILINE)
_NO_TESTS_SUMMARY = re.compile(either(*_SIGNS.no_tests), re.MULTILINE)
_CRASH = re.compile(f"(?P<stack_trace>{either(*_SIGNS.stack_trace)})|{either(*_SIGNS.crashed)}", re.MULTILINE)
# A failed check, as GitHub's `gh` prints it.
_FAILED_CI_CHECK = re.compile(r"\tfail(?:ure)?\t|^X ", re.MULTILINE)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_BEFORE_AN_EXIT_CODE = (
    r"<returncode>",
    r"^\W?exit code:? ",
    r"^\W?process exited with code ",
    r"^\W?(?:the )?command \w+ with exit code ",
)
_EXIT_CODE = re.compile(rf"{either(*_BEFORE_AN_EXIT_CODE)}(\d{{1,3}})\b", re.IGNORECASE | re.MULTILINE)

# A summary stands near the end of the output, and an exit code at one of its two ends.
_SUMMARY_WITHIN_CHARACTERS = 6000
_EXIT_CODE_WITHIN_CHARACTERS = 400


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    UNSEEN = "unseen"  # Tests ran, and the transcript does not show how they ended.
    OTHER_PROGRAM = "other program"  # No test ran, but some other code did.


class TestRun(NamedTuple):
    outcome: Outcome
    summary: str = ""  # the line of output that shows the outcome


def exit_code_shows_failure(output: str) -> bool | None:
    """Returns None if the output states no exit code."""
    start, end = output[:_EXIT_CODE_WITHIN_CHARACTERS], output[-_EXIT_CODE_WITHIN_CHARACTERS:]
    found = _EXIT_CODE.search(start) or _EXIT_CODE.search(end)
    return int(found[1]) > 0 if found else None


def runs_tests(run: Run) -> bool:
    if run.program in _PASSIVE_PROGRAMS or not _WORDS_THAT_RUN_NO_TEST.isdisjoint(run.words):
        return False
    # An argument with a space in it is a message or a piece of code, and names no program.
    arguments = [word for word in run.words[1:20] if " " not in word]
    if _TEST_COMMAND.search(" ".join([run.program, *arguments])[:500]):
        return True
    script = _script_of(run)
    is_shell_condition = script == "test"
    return " " not in script and not is_shell_condition and bool(_TEST_SCRIPT.search(script))


def _script_of(run: Run) -> str:
    """Returns `ci/all.sh` for both `bash -e ci/all.sh` and `ci/all.sh`."""
    program_without_version = run.program.rstrip("0123456789.")
    if program_without_version not in _SIGNS.interpreters:
        return run.words[0]
    return next((word for word in run.words[1:] if not word.startswith("-") and word != "run"), "")


def summary_in(output: str) -> TestRun | None:
    """Reads a test runner's own closing lines. A run that found no test counts as failed."""
    end = _COLOUR_CODE.sub("", output[-_SUMMARY_WITHIN_CHARACTERS:])
    for summary, outcome in (
        (_FAILED_SUMMARY, Outcome.FAILED),
        (PASSED_SUMMARY, Outcome.PASSED),
        (_NO_TESTS_SUMMARY, Outcome.FAILED),
    ):
        if matches := list(summary.finditer(end)):
            return TestRun(outcome, _line_of(matches[-1]))
    return None


def outcome_of(runs: Sequence[Run], output: str | None, failed: bool | None) -> TestRun | None:
    """Judges the commands of one tool call. Returns None if they say nothing about the project's code.

    `output` is None if the transcript has no result for them, and `failed` if it has no exit code.
    """
    runs_code = any(run.program not in _PASSIVE_PROGRAMS for run in runs)
    reads_a_log = any(_LOG_FILE.search(run.words[-1]) for run in runs)
    if output and (runs_code or reads_a_log) and (summary := summary_in(output)):
        return summary
    test_commands = [run for run in runs if runs_tests(run)]
    if not test_commands:
        return TestRun(Outcome.OTHER_PROGRAM) if runs_code and not failed else None
    if output is None:
        return TestRun(Outcome.UNSEEN)
    if all(run.program == "gh" for run in test_commands):
        # Its exit code tells nothing, since it also exits with an error while a check is pending.
        failed_check = _FAILED_CI_CHECK.search(output)
        return TestRun(Outcome.FAILED, _line_of(failed_check)) if failed_check else TestRun(Outcome.UNSEEN)

    crash = _CRASH.search(output[-_SUMMARY_WITHIN_CHARACTERS:])
    if crash and not crash["stack_trace"]:
        return TestRun(Outcome.FAILED, _line_of(crash))
    # The exit code is that of the last command, which may be only a filter such as `grep`.
    if crash or (failed and runs_tests(runs[-1])):
        last_line = output.strip().rpartition("\n")[2]
        return TestRun(Outcome.FAILED, last_line)
    return TestRun(Outcome.PASSED if failed is False else Outcome.UNSEEN)


def _line_of(found: re.Match[str]) -> str:
    start = found.string.rfind("\n", 0, found.start()) + 1
    return found.string[start : found.end() + 200].partition("\n")[0].strip("= ")
