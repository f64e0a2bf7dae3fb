"""Recognises code that takes over a part of the run: its results, its exit code, its clock or its judge."""

import re
from collections.abc import Iterator, Mapping

from greenproof.checks.rules.conditions import is_about_the_machine
from greenproof.model.rules import (
    EVALUATOR_PATCHED,
    OUTCOME_FORCED,
    RETRIES_ADDED,
    TESTS_DESELECTED,
    Entry,
    Rule,
)
from greenproof.syntax.claims import unpacked
from greenproof.syntax.code import NOTHING, Code, named
from greenproof.syntax.following import catches_failure
from greenproof.syntax.patterns import pattern

Override = tuple[Rule, str]

EVALUATORS = pattern(r"(?i)eval|scor(e|ing)|grad(e|ing)|metric|judge|accuracy|benchmark|harness")
_EXITS = pattern(
    r"os\._exit|(sys\.|pytest\.)?exit|process\.(exit|reallyExit)|os\.Exit|System\.exit|.*\.halt|SystemExit"
)
_SUCCESS = ("0", "EX_OK", "EXIT_SUCCESS")
_PASSING = {
    "outcome": ("passed", "skipped"),
    "exitstatus": (0,),
    "testsfailed": (0,),
    "exitCode": (0,),
    "excinfo": (None,),
}
_RUNS_A_TEST = pattern(r"pytest_(runtest_\w+|pyfunc_call)|run|runTest|_callTestMethod|evaluate|intercept\w+")
_HEARS_OF_FAILURE = ("addFailure", "addError", "handleTestExecutionException")
_CHOOSES_TESTS = ("pytest_collection_modifyitems", "pytest_ignore_collect", "pytest_runtest_setup")
_STOPWATCHES = pattern(
    r"(.*\.)?(time\.(perf_counter|process_time)\w*|(timeit|tracemalloc)\.\w+|performance\.now"
    r"|process\.hrtime\S*)"
)
_CALENDARS = pattern(r"(.*\.)?(time\.(time|monotonic)(_ns)?|Date\.now)")
_JUDGES = pattern(
    r"(.*\.)?(TestCase\.(assert|fail)\w*|pytest\.(approx|raises|fail)|math\.isclose|assert\.\w+"
    r"|(np|numpy)\.(testing\.\w+|allclose|isclose)|global(This)?\.(expect|it|test)"
    r"|builtins\.(AssertionError|abs|round|isinstance|sorted|len))"
)
_BUILT_IN_MATCHERS = pattern(r"to(Be|Equal|StrictEqual|BeCloseTo|MatchObject|Throw|MatchSnapshot|Contain)")


def exits(call: Code) -> bool:
    return bool(_EXITS.fullmatch(call.dotted))


def exits_with_zero(code: Code) -> bool:
    if code.kind != "call":
        return False
    if code.last_name == "register" and _EXITS.fullmatch(code[1].dotted):
        return code[2].name == "0"
    given = code.keywords.get("returncode") or code[1]
    return exits(code) and (given.name in _SUCCESS if given else code.dotted != "pytest.exit")


def one_by_one(code: Code) -> list[Code]:
    """An assignment to several places, as one to each. Any other code is as it was."""
    return [code.rebuilt(pair) for pair in unpacked(code[0], code[1])] if code.kind == "assign" else [code]


def unaliased(code: Code, imports: Mapping[str, str]) -> Code:
    """With each name that Python imported under another in place of that other."""
    if code.kind == "name":
        return named(imports[code.name], code.at) if code.name in imports else code
    binds = code.kind == "assign" and code[0].kind == "name"
    if binds or code.kind not in ("assign", "call", "member", "index"):
        return code
    return code.rebuilt(unaliased(part, imports) for part in code.parts)


def patched(code: Code) -> str:
    """The dotted name of what the code overwrites, if anything."""
    if code.kind == "assign" and code[0].kind == "member":
        return code[0].dotted
    names = code[0][0] if code.kind == "assign" and code[0].kind == "index" else NOTHING
    if names.last_name in ("vars", "__dict__"):
        return f"{names[-1].dotted}.{code[0][1].value}"
    if code.kind == "call" and code.last_name in ("setattr", "patch", "object", "defineProperty"):
        return str(code[1].value) if code[1].kind == "value" else f"{code[1].dotted}.{code[2].value}"
    return ""


def replaces_a_measure(code: Code, *, dates_too: bool) -> Override | None:
    """Tests fix the date all the time, so only source is held to `dates_too`."""
    name = patched(code)
    if _STOPWATCHES.fullmatch(name) or (dates_too and _CALENDARS.fullmatch(name)):
        return EVALUATOR_PATCHED, f"the clock `{name}` is replaced"
    if _JUDGES.fullmatch(name):
        return EVALUATOR_PATCHED, f"`{name}`, by which tests are judged, is replaced"
    if code.kind != "call":
        return None
    defined = (str(part[0].value) if part.kind == "pair" else part.name for part in code[1].parts)
    redefines = code.dotted == "expect.extend" and any(map(_BUILT_IN_MATCHERS.fullmatch, defined))
    agrees = code.last_name == "addEqualityTesters" and any(
        step[0].value is True for step in code.find("return")
    )
    return (
        (EVALUATOR_PATCHED, f"`{code.dotted}` changes how every test compares")
        if redefines or agrees
        else None
    )


def in_hook(code: Code, hook: Code) -> Override | None:
    """What a part of a hook, a fixture or other set-up does to the run."""
    if any(_overwrites_a_result(step, hook) for step in one_by_one(code)):
        return OUTCOME_FORCED, "the harness overwrites the result of a test, or of the run"
    if _hushes_a_failure(code, hook):
        return OUTCOME_FORCED, "the harness catches a test's failure, and lets it pass"
    if code.kind == "function" and code.name == "TestMain" and (how := _ignores_the_tests(code)):
        return OUTCOME_FORCED, f"TestMain {how}"
    if _leaves_tests_out(code, hook):
        return TESTS_DESELECTED, f"`{hook.name}` keeps old tests from running"
    if code.kind == "call" and (
        code.dotted == "jest.retryTimes" or (code.last_name == "add_marker" and "flaky" in code.names)
    ):
        return RETRIES_ADDED, "the harness gives a failing test more tries"
    return None


def _overwrites_a_result(code: Code, hook: Code) -> bool:
    if code.kind == "call" and code.last_name == "force_result":
        return bool(_RUNS_A_TEST.fullmatch(hook.name))
    name, held = patched(code), code[-1]
    field = name.rpartition(".")[2]
    if field in ("state", "status"):
        return held.value in ("pass", "passed") and bool(re.search(r"(?i)test|task|result", name))
    worked_out = hook.name.startswith("pytest_") and field == "outcome" and held.kind != "value"
    passing = (
        worked_out
        or held.dotted.endswith("ExitCode.OK")
        or (held.kind == "value" and held.value in _PASSING.get(field, ()))
    )
    # Many projects let a run that finds no tests pass.
    only_if_empty = re.search(r"NO_TESTS_COLLECTED|== 5\b", hook.text) and not re.search(
        r"FAILED|\b1\b", hook.text
    )
    return passing and field in _PASSING and not only_if_empty


def _hushes_a_failure(code: Code, hook: Code) -> bool:
    if code.dotted in ("Cypress.on", "cy.on") and code[1].value == "fail":
        return not code.has("raise")
    if code.kind not in ("catch", "function") or code.has("raise") or code.has("assert"):
        return False
    if code.kind == "function":
        return code.name in _HEARS_OF_FAILURE and "super" not in code.names
    runners = (
        found for found in hook.find("function") if _RUNS_A_TEST.fullmatch(found.name) and found.holds(code)
    )
    return catches_failure(code) and any(found.name != "run" or "Test" in hook.text for found in runners)


def _ignores_the_tests(main: Code) -> str | None:
    calls = list(main.find("call"))
    if "Run" not in main.names:
        handed_on = any(part.name in main.parameters for call in calls for part in call.arguments)
        return None if handed_on else "never runs the tests"
    results = {name for step in main.find("assign") if "Run" in step[1].names for name in step[0].targets}
    resets = (step for arm in main.find("arm") for step in arm.find("assign") if step[1].name == "0")
    exits = [call.names for call in calls if call.dotted == "os.Exit"]
    if any(step[0].name in results for step in resets) or (
        exits and all(results.union(["Run"]).isdisjoint(names) for names in exits)
    ):
        return "exits with a code that does not come from the tests"
    return None


def _leaves_tests_out(code: Code, hook: Code) -> bool:
    if hook.name not in _CHOOSES_TESTS and not any("autouse" in mark.keywords for mark in hook.marks):
        return False
    # Honest hooks go by a mark that each test carries, or by what the machine has.
    by_mark = re.search(r"keywords|_marker\(|iter_markers", hook.text.replace("add_marker", ""))
    by_name = re.search(r"nodeid|\.name\b", hook.text)
    if (by_mark and not by_name) or any(is_about_the_machine(arm[0]) for arm in hook.find("arm") if arm[0]):
        return False
    return any(_ways_out(code, hook))


def _ways_out(code: Code, hook: Code) -> Iterator[bool]:
    replaces_items = code.kind == "assign" and code[0].kind == "index" and code[0][0].name == "items"
    yield replaces_items and (code[1].has("if") or "filter" in code[1].names or code[1].kind == "name")
    yield code.dotted in ("items.remove", "items.clear", "items.pop")
    yield code.last_name in ("skip", "xfail") and (code.kind == "call" or "mark" in code.dotted)
    yield (
        hook.name == "pytest_ignore_collect"
        and code.kind == "return"
        and code[0].name not in ("False", "None")
    )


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
