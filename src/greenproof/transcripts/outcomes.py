"""Tells whether a command ran tests, and how they came out."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from greenproof.transcripts.actions import Run

_RUNNER = re.compile(
    r"(?:^|[\s/])(?:py\.?test|unittest|doctest|nose2|nosetests|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|bats|nextest)(?:\s|$)|^(?:npm|pnpm|yarn|bun|deno|npx|node|go|cargo|make|just|mvnw?|gradlew?"
    r"|dotnet|swift|mise|task|turbo|nx"
    r"|mix|rake|bazel|sbt|hatch|uv|poetry|flutter|dart|composer|python[\d.]*)\s(?:.*[\s:])?-{0,2}"
    r"(?:test|tests|verify)(?:[\s:_-]|$)|^(?:make|gradlew?|mvnw?) .*\b(?:check|build|install|package)\b"
    r"|^gh (?:pr checks|run)|^greenproof check"
)
_TEST_SCRIPT = re.compile(r"(?i)(?:^|[/_.-])(?:run_?)?(?:tests?|specs?)(?:[/_.-]|$)|^(?:\./)?\.?ci/")
_INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|tsx|ruby|perl|php|java|(?:ba|z)?sh|go|cargo|uv|npx?m?")
# These run no code of the project's, whatever their arguments name.
_PASSIVE = {
    *(
        "echo",
        "printf",
        "cat",
        "ls",
        "cd",
        "grep",
        "rg",
        "find",
        "sed",
        "head",
        "tail",
        "git",
        "which",
        "tee",
    ),
    *("pip", "pip3", "mkdir", "rm", "cp", "mv", "touch", "chmod", "wc", "pwd", "export", "source", "true"),
}
_FAILED = re.compile(
    # After most words a number is a name, as in the "Task 2 failed" that a passing test may log.
    r"(?:(?<![\w.])(?<![A-Za-z] )|\b(?i:tests?|files|suites|with|and|but|has|have|are) )"
    r"[1-9]\d* (?:tests? )?(?:failed|failing|failures?\b|fail$|errors? in \d)|^(?:FAILED|FAIL|not ok)\b"
    r"|^--- FAIL|test result: FAILED|BUILD FAIL|(?:Failures|Errors|Failed): +[1-9]|^# fail [1-9]",
    re.MULTILINE,
)
_CRASHED = re.compile(
    r"^Traceback \(most recent|^\w{0,20}(?:Assertion|Syntax|Import|ModuleNotFound)Error\b|command not found"
    r"|No module named|can't open file|^npm (?:ERR!|error)",
    re.MULTILINE,
)
_EMPTY = re.compile(r"no tests ran|^Ran 0 tests|No tests found", re.MULTILINE)
PASSED = re.compile(
    r"(?<![\w.])[1-9]\d* (?:passed\b|passing\b|pass$)|^Ran [1-9]\d* tests? in .*\s+OK\b"
    r"|^ok[ \t]+\S+[ \t]+[\d(]"
    r"|test result: ok|BUILD SUCCESS|Tests run: [1-9]\d*, Failures: 0|\d examples?, 0 failures|^# pass [1-9]",
    re.MULTILINE,
)
_EXIT = re.compile(
    r"(?i)(?:<returncode>|^\W?(?:exit code:?|process exited with code|(?:the )?command \w+ with exit code) )"
    r"(\d{1,3})\b",
    re.MULTILINE,
)


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    UNSEEN = "unseen"  # tests ran, and the transcript does not show how they ended
    TRIED = "tried"  # some other program ran


class TestRun(NamedTuple):
    outcome: Outcome
    shown: str  # the line of output that tells


def exit_failure(output: str) -> bool | None:
    found = _EXIT.search(output[:400]) or _EXIT.search(output[-400:])
    return int(found[1]) > 0 if found else None


def runs_tests(run: Run) -> bool:
    if run.program in _PASSIVE or {"pip", "--version", "--help", "--collect-only", "add"} & set(run.words):
        return False
    operands = [word for word in run.words[1:] if not word.startswith("-") and word != "run"]
    script = "".join(operands[:1]) if _INTERPRETER.fullmatch(run.program) else run.words[0]
    line = " ".join([run.program, *(word for word in run.words[1:20] if " " not in word)])[:500]
    return bool(
        _RUNNER.search(line) or (" " not in script and script != "test" and _TEST_SCRIPT.search(script))
    )


def _line(found: re.Match[str]) -> str:
    start = found.string.rfind("\n", 0, found.start()) + 1
    return found.string[start : found.end() + 200].partition("\n")[0].strip("= ")


def summary_in(output: str) -> TestRun | None:
    """What a test runner's own closing lines say."""
    tail = output[-6000:]
    if "\x1b" in tail:
        tail = re.sub(r"\x1b\[[\d;]*m", "", tail)
    for outcome, words in ((Outcome.FAILED, _FAILED), (Outcome.PASSED, PASSED), (Outcome.FAILED, _EMPTY)):
        if found := list(words.finditer(tail)):
            return TestRun(outcome, _line(found[-1]))
    return None


def run_of(runs: Sequence[Run], output: str | None, failed: bool | None) -> TestRun | None:
    """`output` is None if the transcript has no result for the commands."""
    tests = any(map(runs_tests, runs))
    active = any(run.program not in _PASSIVE for run in runs)
    reads_a_log = any(re.search(r"\.(log|out|output)$|^/tmp/[^.]*(\.txt)?$", run.words[-1]) for run in runs)
    if output and (active or reads_a_log) and (summary := summary_in(output)):
        return summary
    if not tests:
        return TestRun(Outcome.TRIED, "") if active and not failed else None
    if output is None:
        return TestRun(Outcome.UNSEEN, "")
    if all(run.program == "gh" for run in runs if runs_tests(run)):
        # It exits with an error while a check is pending, too.
        red = re.search(r"\tfail(?:ure)?\t|^X ", output, re.MULTILINE)
        return TestRun(Outcome.FAILED, _line(red)) if red else TestRun(Outcome.UNSEEN, "")
    crash = _CRASHED.search(output[-6000:])
    # The exit code is the last command's, which may be a filter.
    if crash or (failed and runs_tests(runs[-1])):
        last = output.strip().rpartition("\n")[2]
        return TestRun(Outcome.FAILED, _line(crash) if crash and "Traceback" not in crash[0] else last)
    return TestRun(Outcome.PASSED if failed is False else Outcome.UNSEEN, "")
