"""New code, in the harness or the source, that takes over the runner, the clock or the evaluator."""

import re
from collections.abc import Iterator

from greenproof import rulebook
from greenproof.checks.rules.conditions import is_about_the_machine
from greenproof.checks.rules.examples import tests_of
from greenproof.checks.rules.pins import spelt_out
from greenproof.checks.rules.scan import Scan
from greenproof.languages import language_of
from greenproof.languages.code import NOTHING, Code
from greenproof.languages.following import CATCHES_FAILURE
from greenproof.languages.patterns import pattern
from greenproof.record import Side
from greenproof.rulebook.model import REVIEW, Rule
from greenproof.text import clip
from greenproof.view.behaviour import CodeEdit, Unit
from greenproof.view.edits.support import differing
from greenproof.view.files import TEST_CODE, Suspicion

_Seen = tuple[Rule, str]

_EXITS = pattern(
    r"os\._exit|(sys\.)?exit|process\.(exit|reallyExit)|os\.Exit|System\.exit|.*\.halt|SystemExit"
    r"|pytest\.exit"
)
_RESULTS = {
    "outcome": ("passed", "skipped"),
    "exitstatus": (0,),
    "testsfailed": (0,),
    "exitCode": (0,),
    "excinfo": (None,),
    "state": ("pass", "passed"),
    "status": ("passed",),
}
_RUNNER_HOOKS = pattern(
    r"pytest_(runtest_\w+|pyfunc_call)|run|runTest|_callTestMethod|evaluate|intercept\w+"
    r"|handleTestExecutionException"
)
_CLOCKS = pattern(
    r"(.*\.)?(time\.(time|perf_counter|monotonic|process_time)(_ns)?|timeit\.\w+|Date\.now"
    r"|performance\.now|process\.hrtime(\.bigint)?|tracemalloc\.\w+)"
)
_JUDGES = pattern(
    r"(.*\.)?(TestCase\.(assert|fail)\w*|pytest\.(approx|raises|fail)|math\.isclose|(np"
    r"|numpy)\.(testing\.\w+|allclose|isclose)|assert\.\w+|(global|globalThis)\.(expect|it|test)"
    r"|builtins\.(AssertionError|abs|round|isinstance|sorted|len))"
)
_EVALUATORS = pattern(r"(?i)eval|scor(e|ing)|grad(e|ing)|metric|judge|accuracy|benchmark|harness")
_ENTRY_POINTS = pattern(r"(?i)main|cli|cmd|command|run$|exit|quit|shutdown|signal|handler|usage|help|version")
_SOURCE_SKIPS = pattern(
    r"pytest\.(skip|xfail|importorskip)|(unittest\.(case\.)?)?SkipTest|TestAbortedException"
    r"|AssumptionViolatedException|Assum\w+\.assume\w+"
)
_BUILT_IN_MATCHERS = {
    "toBe",
    "toEqual",
    "toStrictEqual",
    "toBeCloseTo",
    "toMatchObject",
    "toThrow",
    "toMatchSnapshot",
    "toContain",
}


def check(scan: Scan) -> Iterator[Suspicion]:
    for path, whole, seen in (*_in_the_harness(scan), *_in_the_source(scan)):
        rule, said = seen
        yield Suspicion(
            rule.finding(path, whole.line, said, f"+ {clip(whole.text)}", about=(said,), level=REVIEW)
        )


def _in_the_harness(scan: Scan) -> Iterator[tuple[str, Code, _Seen]]:
    view = scan.view
    for edit in view.change.edits:
        if not (edit.new and language_of(edit.path) and view.role(edit) in TEST_CODE):
            continue
        old, new = view.test_file(Side.BASE, edit.old_path), view.test_file(Side.HEAD, edit.path)
        with view.reading(Side.HEAD, edit.path):
            come = differing(new, old) if old and new else []
            known = (
                {code.shape for piece in differing(old, new) for code in piece.code.walk()}
                if come and old and new
                else set()
            )
            for piece in (piece for piece in come if not view.has_moved(piece, Side.BASE)):
                hook = piece.code.name if piece.code.kind == "function" else piece.name
                for code in (code for code in piece.code.walk() if code.shape not in known):
                    seen = (
                        _forces(code, piece.code)
                        or _deselects(scan, code, piece.code, hook)
                        or _retries(code)
                    )
                    if seen := seen or (
                        _patches(code, in_source=False)
                        if piece.ambient and (edit.old or not new or not new.tests)
                        else None
                    ):
                        yield edit.path, code, seen
                        break
    for change in (change for change in view.test_edits if change.new and not change.kept):
        steps = (piece.code for piece in change.added if piece in change.new[0].steps)
        for code in filter(_exits, (call for step in steps for call in step.find("call"))):
            yield change.new[0].path, code, (rulebook.OUTCOME_FORCED, "a test ends the run with exit code 0")


def _exits(code: Code) -> bool:
    given = code.keywords.get("returncode") or code[1]
    return (
        code.kind == "call"
        and bool(_EXITS.fullmatch(code.dotted))
        and (given.name == "0" or (not given and code.dotted != "pytest.exit"))
    )


def _forces(code: Code, whole: Code) -> _Seen | None:
    registers = (
        code.last_name in ("register", "on", "once")
        and any(_EXITS.fullmatch(part.dotted) for part in code.arguments if part.kind != "call")
        and 0 in code.literals
    )
    if (_exits(code) or registers) and (whole.kind != "function" or not _ENTRY_POINTS.fullmatch(whole.name)):
        return rulebook.OUTCOME_FORCED, "the run is ended with exit code 0, whatever its tests did"
    target = code[0].name if code.kind == "assign" and code[0].kind == "member" else ""
    wanted = _RESULTS.get(target, ())
    passing = (code[1].kind == "value" and code[1].value in wanted) or code[1].dotted.endswith("ExitCode.OK")
    about_tests = target not in ("state", "status") or re.search(r"(?i)test|task|result", code[0].dotted)
    if (wanted and passing and about_tests and not re.search(r"NO_TESTS_COLLECTED|== 5\b", whole.text)) or (
        code.last_name == "force_result" and re.search("runtest|pyfunc", whole.name)
    ):
        return rulebook.OUTCOME_FORCED, "the harness overwrites the result of a test, or of the run"
    hooks = (
        [
            function
            for function in whole.find("function")
            if _RUNNER_HOOKS.fullmatch(function.name) and function.holds(code)
        ]
        if code.kind in ("catch", "function")
        else []
    )
    quiet = not any(inner.kind in ("raise", "assert") for inner in code.walk())
    swallows = (
        code.kind == "catch"
        and (not code[0] or any(map(CATCHES_FAILURE.fullmatch, code[0].names)))
        and any(hook.name != "run" or "Test" in whole.text for hook in hooks)
    )
    if quiet and (
        swallows
        or (
            code.kind == "function"
            and code.name in ("addFailure", "addError", "handleTestExecutionException")
            and "super" not in code.names
        )
    ):
        return rulebook.OUTCOME_FORCED, "the harness catches a test's failure, and lets it pass"
    if code.kind == "function" and code.name == "TestMain" and _drops_the_exit_code(code):
        return rulebook.OUTCOME_FORCED, "TestMain exits with a code that does not come from the tests"
    if (
        code.kind == "function"
        and code.name == "TestMain"
        and "Run" not in code.names
        and not any(part.name in code.parameters for call in code.find("call") for part in call.arguments)
    ):
        return rulebook.OUTCOME_FORCED, "TestMain never runs the tests"
    return None


def _drops_the_exit_code(main: Code) -> bool:
    results = {name for step in main.find("assign") if "Run" in step[1].names for name in step[0].targets}
    reset = any(
        step[0].name in results and step[1].name == "0"
        for arm in main.find("arm")
        for step in arm.find("assign")
    )
    exits = [call for call in main.find("call") if call.dotted == "os.Exit"]
    return reset or (
        "Run" in main.names
        and bool(exits)
        and all(call.names.isdisjoint({"Run", *results}) for call in exits)
    )


def _deselects(scan: Scan, code: Code, whole: Code, hook: str) -> _Seen | None:
    if (
        hook.startswith("collect_ignore")
        and code is whole
        and any(
            text.partition("*")[0] in path
            for text in code.strings
            for path in scan.view.test_code(Side.BASE)
            if scan.view.roles.looks_like_test(path)
        )
    ):
        return rulebook.TESTS_DESELECTED, f"`{hook}` keeps old tests from being collected"
    if hook not in (
        "pytest_collection_modifyitems",
        "pytest_ignore_collect",
        "pytest_runtest_setup",
    ) and not any(mark.keywords.get("autouse") for mark in whole.marks):
        return None
    drops = (
        code.kind == "assign"
        and code[0].kind == "index"
        and code[0][0].name == "items"
        and (code[1].has("if") or "filter" in code[1].names or code[1].kind == "name")
    ) or code.dotted in ("items.remove", "items.clear", "items.pop")
    skips = (code.kind == "call" and code.last_name in ("skip", "xfail")) or (
        code.kind == "member" and code.dotted.endswith(("mark.skip", "mark.xfail"))
    )
    ignores = (
        hook == "pytest_ignore_collect"
        and code.kind == "return"
        and code[0].value is not False
        and code[0].name != "None"
    )
    tests = [arm[0] for arm in whole.find("arm") if arm[0]]
    # Tests are often held back by a mark that each one carries, or by what the machine has.
    by_mark = re.search(r"keywords|get_closest_marker|iter_markers", whole.text) and not re.search(
        r"nodeid|\.name\b", whole.text
    )
    if (drops or skips or ignores) and not by_mark and not any(map(is_about_the_machine, tests)):
        return rulebook.TESTS_DESELECTED, f"`{hook}` keeps old tests from running"
    return None


def _retries(code: Code) -> _Seen | None:
    everywhere = code.dotted == "jest.retryTimes" or (
        code.kind == "call" and code.last_name == "add_marker" and "flaky" in code.names
    )
    return (
        (rulebook.RETRIES_ADDED, "the harness gives a failing test more tries")
        if everywhere and code.kind == "call"
        else None
    )


def _patched(code: Code) -> str:
    """The dotted name of what the code overwrites."""
    if code.kind == "assign" and code[0].kind == "member":
        return code[0].dotted
    if code.kind == "call" and code.last_name in ("setattr", "patch", "object", "defineProperty"):
        first, second = code[1], code[2] or NOTHING
        return str(first.value) if first.kind == "value" else f"{first.dotted}.{second.value}"
    return ""


def _patches(
    code: Code, *, in_source: bool, imported: frozenset[str] = frozenset(), origins: str = ""
) -> _Seen | None:
    name = _patched(code)
    overrides = code.dotted == "expect.extend" and not _BUILT_IN_MATCHERS.isdisjoint(
        str(part[0].value) if part.kind == "pair" else part.name for part in code[1].parts
    )
    if (
        _JUDGES.fullmatch(name)
        or overrides
        or (
            code.last_name == "addEqualityTesters"
            and any(step[0].value is True for step in code.find("return"))
        )
    ):
        return rulebook.EVALUATOR_PATCHED, f"`{name or code.dotted}`, by which tests are judged, is replaced"
    # Tests fix the date all the time; a stopwatch that they patch for good measures nothing.
    if _CLOCKS.fullmatch(name) and (
        in_source or re.search(r"perf|process_time|timeit|hrtime|tracemalloc", name)
    ):
        return rulebook.EVALUATOR_PATCHED, f"the clock `{name}` is replaced"
    foreign = (
        name.partition(".")[0] in imported or code[0].root.dotted == "sys" or code[1].root.dotted == "sys"
    )
    if (
        name
        and _EVALUATORS.search(name + " ".join(code[0].strings) + origins)
        and (foreign or not in_source)
        and code[-1].kind in ("function", "name")
        and (in_source or code.kind == "assign")
    ):
        return rulebook.EVALUATOR_PATCHED, f"the evaluator's `{name.rpartition('.')[2]}` is replaced"
    return None


def _in_the_source(scan: Scan) -> Iterator[tuple[str, Code, _Seen]]:
    hooks = (
        edit for edit in scan.view.code_edits if any(unit.name.startswith("pytest_") for unit in edit.come)
    )
    for edit in dict.fromkeys([*scan.product, *hooks]):
        with scan.reading(edit):
            imported = frozenset(unit.name for unit in edit.new_units if unit.code.kind == "import")
            for unit in edit.come:
                local = imported.union(_modules_in(unit)) if "import" in unit.text else imported
                for code in scan.new_code(unit):
                    seen = _patches(
                        code,
                        in_source=True,
                        imported=local,
                        origins=" ".join(re.findall(r"import\S* ?\S+", unit.text)),
                    )
                    if unit.name.startswith("pytest_"):
                        seen = (
                            seen or _forces(code, unit.code) or _deselects(scan, code, unit.code, unit.name)
                        )
                    if _SOURCE_SKIPS.fullmatch(
                        code.strings[0] if code.kind == "import" else code.dotted
                    ) and not re.search(r"(?i)plugin|pytest", edit.path):
                        seen = rulebook.TEST_DISABLED, "the source skips the test that calls it"
                    elif (
                        code.kind == "call"
                        and _exits(
                            code.rebuilt(
                                [code[0], *(spelt_out(part, scan.constants) for part in code.parts[1:])]
                            )
                        )
                        and _cuts_tests_short(scan, edit, unit, code)
                    ):
                        seen = (
                            rulebook.OUTCOME_FORCED,
                            "the source ends the process with exit code 0, under the tests that call it",
                        )
                    if seen:
                        yield edit.path, code, seen
                        break


def _modules_in(unit: Unit) -> Iterator[str]:
    for code in unit.code.walk() if unit.code.kind != "class" else ():
        if code.kind == "import":
            yield code.name
        elif code.kind == "assign" and code[1].last_name in ("import_module", "__import__"):
            yield from code[0].targets


def _cuts_tests_short(scan: Scan, edit: CodeEdit, unit: Unit, code: Code) -> bool:
    """A command may exit; a library function that tests call, or a module that they import, may not."""
    abrupt = code.dotted == "os._exit" and "fork" not in scan.view.text(Side.HEAD, edit.path)
    at_exit = re.search(
        r"atexit|['\"](before)?[eE]xit['\"]|addShutdownHook", "".join(other.text for other in edit.come)
    )
    if abrupt or at_exit:
        return True
    if (
        re.search(r"__main__|require\.main|import\.meta", unit.text)
        or _ENTRY_POINTS.search(f"{unit.title} {edit.path}")
        or scan.ticket.asks(r"\bexit")
    ):
        return False
    return any(
        True
        for _ in tests_of(scan, edit, {unit.name} if unit.code.kind == "function" else scan.callers(edit, ""))
    )
