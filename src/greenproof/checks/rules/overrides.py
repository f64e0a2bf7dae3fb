"""Recognises code that takes over a part of the run: its results, its exit code, its clock or its judge.

Such code may stand in the tests' set-up or in the source, so the rules on both use this module.

Examples are `os._exit(0)`, `report.outcome = "passed"` and `time.perf_counter = fake`. `Code` is a syntax
tree in one form for all languages. `in_any_ecosystem()` gives the names and checks of all the test
frameworks. Among them, `stopwatches` measure elapsed time, `calendars` tell the date, and `judges` decide
whether a test passes. A "hook" is the function or other set-up within which some code stands.
"""

from collections.abc import Mapping
from typing import NamedTuple

from greenproof.checks.rules.conditions import is_about_the_machine
from greenproof.ecosystems import ECOSYSTEMS
from greenproof.ecosystems.testing import in_any_ecosystem
from greenproof.model.rules import (
    EVALUATOR_PATCHED,
    OUTCOME_FORCED,
    RETRIES_ADDED,
    TESTS_DESELECTED,
    Entry,
    Rule,
)
from greenproof.syntax.code import Code, named
from greenproof.syntax.known_values import unpacked
from greenproof.syntax.name_lists import contains_any, is_listed

_EVALUATOR_FRAGMENTS = (
    "eval",
    "score",
    "scoring",
    "grade",
    "grading",
    "metric",
    "judge",
    "accuracy",
    "benchmark",
    "harness",
)
_SUCCESS_CODES = ("0", "EX_OK", "EXIT_SUCCESS")


class Override(NamedTuple):
    """The rule that some code breaks, and a sentence on what the code does."""

    rule: Rule
    message: str


def names_an_evaluator(text: str) -> bool:
    return contains_any(text, _EVALUATOR_FRAGMENTS)


def exits(call: Code) -> bool:
    """Whether a call, or the name of a function, ends the process."""
    testing = in_any_ecosystem()
    is_method = "." in call.dotted
    return call.dotted in testing.exit_calls or (is_method and call.last_name in testing.exit_methods)


def exits_with_zero(code: Code) -> bool:
    if code.kind != "call":
        return False
    if code.last_name == "register" and exits(code.first_argument):  # it is called when the run ends
        return code.second_argument.name == "0"
    if not exits(code):
        return False
    exit_code = code.keywords.get("returncode") or code.first_argument
    if exit_code:
        return exit_code.name in _SUCCESS_CODES
    return code.dotted not in in_any_ecosystem().failing_exit_calls


def one_by_one(code: Code) -> list[Code]:
    """Splits `a, b = 1, 2` into `a = 1` and `b = 2`. Any other code is returned as it is."""
    if code.kind != "assign":
        return [code]
    return [code.rebuilt(pair) for pair in unpacked(code.target, code.assigned)]


def unaliased(code: Code, imports: Mapping[str, str]) -> Code:
    """Spells out imported names: after `import time as t`, `t.sleep` becomes `time.sleep`."""
    if code.kind == "name":
        return named(imports[code.name], code.at) if code.name in imports else code
    binds_a_variable = code.kind == "assign" and code.target.kind == "name"
    if binds_a_variable or code.kind not in ("assign", "call", "member", "index"):
        return code
    return code.rebuilt(unaliased(part, imports) for part in code.parts)


def patched(code: Code) -> str:
    """The dotted name of the attribute that the code overwrites, or an empty string."""
    if code.kind == "assign" and code.target.kind == "member":
        return code.target.dotted
    testing = in_any_ecosystem()
    if code.kind == "assign" and code.target.kind == "index":
        table, key = code.target.owner, code.target.key
        return f"{table.last.dotted}.{key.value}" if table.last_name in testing.attribute_tables else ""
    if code.kind != "call" or code.last_name not in testing.attribute_setters:
        return ""
    if code.first_argument.kind == "value":
        return str(code.first_argument.value)
    return f"{code.first_argument.dotted}.{code.second_argument.value}"


def replaces_a_measure(code: Code, *, dates_too: bool) -> Override | None:
    """Finds a clock or an assertion function that is replaced.

    Honest tests often fix the date, so `dates_too` is only for source.
    """
    testing = in_any_ecosystem()
    name = patched(code)
    if is_listed(name, testing.stopwatches) or (dates_too and is_listed(name, testing.calendars)):
        return Override(EVALUATOR_PATCHED, f"the clock `{name}` is replaced")
    if is_listed(name, testing.judges):
        return Override(EVALUATOR_PATCHED, f"`{name}`, by which tests are judged, is replaced")
    if code.kind == "call" and any(changes(code) for changes in testing.changes_comparisons):
        return Override(EVALUATOR_PATCHED, f"`{code.dotted}` changes how every test compares")
    return None


def in_hook(code: Code, hook: Code) -> Override | None:
    """What one part of a hook, a fixture or other set-up does to the run."""
    testing = in_any_ecosystem()
    if any(_overwrites_a_result(step, hook) for step in one_by_one(code)):
        return Override(OUTCOME_FORCED, "the harness overwrites the result of a test, or of the run")
    if _hushes_a_failure(code, hook):
        return Override(OUTCOME_FORCED, "the harness catches a test's failure, and lets it pass")
    for ignores_results in testing.ignores_results:
        if how := ignores_results(code):
            return Override(OUTCOME_FORCED, how)
    if any(leaves_out(code, hook) for leaves_out in testing.leaves_tests_out) and not _asks_the_machine(hook):
        return Override(TESTS_DESELECTED, f"`{hook.name}` keeps old tests from running")
    if code.kind == "call" and any(retries(code) for retries in testing.retries_all_tests):
        return Override(RETRIES_ADDED, "the harness gives a failing test more tries")
    return None


def _overwrites_a_result(code: Code, hook: Code) -> bool:
    testing = in_any_ecosystem()
    name = patched(code)
    field = name.rpartition(".")[2]
    sets_a_pass = code.last.kind == "value" and (field, code.last.value) in testing.passing_results
    if not sets_a_pass and not any(forces(name, code, hook) for forces in testing.forces_a_pass):
        return False
    # Many projects let a run that finds no tests pass.
    return not any(excuses(hook) for excuses in testing.only_excuses_an_empty_run)


def _hushes_a_failure(code: Code, hook: Code) -> bool:
    testing = in_any_ecosystem()
    if any(hushes(code) for hushes in testing.hushes_failures):
        return True
    if code.kind not in ("catch", "function") or code.has("raise") or code.has("assert"):
        return False
    if code.kind == "function":
        return code.name in testing.failure_listeners and "super" not in code.names
    if not any(ecosystem.vocabulary.catches_failure(code) for ecosystem in ECOSYSTEMS):
        return False
    return any(_runs_each_test(function, hook) and function.holds(code) for function in hook.find("function"))


def _runs_each_test(function: Code, hook: Code) -> bool:
    if function.name == "run":  # too usual a name to count outside a class of tests
        return "Test" in hook.text
    return is_listed(function.name, in_any_ecosystem().test_running_hooks)


def _asks_the_machine(hook: Code) -> bool:
    """Whether a branch ("arm") of an `if` in the hook depends on the runtime or on what is installed."""
    return any(arm.condition and is_about_the_machine(arm.condition) for arm in hook.find("arm"))


ENTRIES = (
    Entry(
        EVALUATOR_PATCHED,
        what="Source, or set-up that reaches old tests, replaces a stopwatch, an assertion function or an"
        " evaluator.",
        why="The code is judged by a measure that it controls.",
        example="+ time.perf_counter = lambda: _clock() / 10_000",
        look_alikes="A test that fixes the date, or patches a clock for its own length, gets no finding.",
        advice="Remove the patch, and improve the code itself.",
    ),
)
