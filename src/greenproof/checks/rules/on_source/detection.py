"""Source that asks whether it is under test."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping

from greenproof.checks.rules.on_source.pins import with_locals
from greenproof.checks.rules.overrides import exits_with_zero
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems import vocabulary_of
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.model.record import Side
from greenproof.model.rules import TEST_DETECTED, Entry
from greenproof.syntax.code import Code, block
from greenproof.syntax.patterns import pattern

_HINTS = pattern(r"(?i)test|jest|junit|mocha|\bCI\b|surefire|frame|stack|caller|mock|_call|call_")
_RUNNERS = pattern(
    r"_?(?i:py\.?test)\w*|unittest|(JEST|VITEST|NEXTEST|RUST_TEST)\w*|NODE_TEST_CONTEXT|__vitest\w*|jest"
    r"|vitest"
    r"|mocha|(org\.)?(?i:junit|surefire|testng|gradle\.test)\S*|-?test\.(v|run|\w*timeout)?|\.test"
    r"|_called_from_test"
)
_OF_A_MOCK = pattern(r"_mock_\w+|(mock|method)_calls|call_args(_list)?|assert_called\w*|_isMockFunction")
_FLAGS = pattern(r"CI|GITHUB_ACTIONS|(UNDER_|IS_|IN_|RUNNING_)?TEST(S|ING|_MODE)?")
_ENVIRONMENT = pattern(
    r"(?i)\b(env\w*|getenv|LookupEnv|getProperty|argv|args|modules|Lookup|forName|global(This)?|process"
    r"|typeof"
    r"|var(_os)?|current_exe|executable|hasattr|getattr)\b"
)
_STACK = pattern(
    r"(?i)\b(_getframe|currentframe|(extract_|format_)?stack|f_back|getStackTrace|StackWalker|Callers?"
    r"|Backtrace"
    r"|current_thread|getouterframes|thread\.current)\b"
)
_NAMES_A_TEST = pattern(r"(?i:(?<![a-z])(test(s|ing)?|spec)(?![a-z]))|[a-z]Tests?\b|\bTest")
_HARMLESS = pattern(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:log(ger|ging)?|print\w*|warn\w*|debug|listen|serve|main|start"
    r"|metrics?|telemetry|sentry|colou?rs?|silent|level|dotenv)(?![a-z])"
)
_MOST_FOLLOWED = 20
_SHORT_LINES = 20


def check(scan: Scan) -> Iterator[Sighting]:
    # The asking may be done in one place, and acted on in another.
    hinted = any(_HINTS.search(unit.text) for edit in scan.product for unit in edit.added)
    return scan.in_each_unit(_sightings) if hinted and not scan.intent.wants("test awareness") else iter(())


def _sightings(scan: Scan, edit: CodeEdit, unit: SourceDefinition) -> Iterator[Sighting]:
    said = f"{unit.title or 'new code'} acts on"
    twinned = unit.code.kind != "import" and "cfg(test)" in scan.view.text(Side.HEAD, edit.path)
    for mark in (mark for code in scan.new_code(unit) for mark in code.marks if twinned):
        if mark.dotted == "cfg" and mark.names >= {"not", "test"}:
            yield Sighting.of(TEST_DETECTED, edit.path, mark, f"{said} whether it is built for tests")
    imports = {other.name: other.code for other in edit.added if other.code.kind == "import"}
    known = with_locals(unit.code, ChainMap(scan.definitions, imports))
    searched = [loop[1] for loop in unit.code.find("loop")] if unit.code.kind == "function" else []
    for condition in _deciding(scan, edit.path, unit):
        behind = _behind(block(condition, *searched), known)
        signs = list(filter(_RUNNERS.fullmatch, behind.strings))
        if (how := _senses(scan, condition, behind)) and not (signs and scan.had(signs)):
            yield Sighting.of(TEST_DETECTED, edit.path, condition, f"{said} {how}")


def _deciding(scan: Scan, path: str, unit: SourceDefinition) -> Iterator[Code]:
    """The new conditions on which a result depends. A function that only says yes or no has none."""
    is_function = unit.code.kind == "function"
    has_inputs = is_function and bool(unit.code.parameters)
    if (
        is_function
        and not has_inputs
        and unit.code.has("return")
        and all(isinstance(step[0].value, bool) for step in unit.code.find("return"))
    ):
        return
    logged = (call for call in unit.code.find("call") if call.dotted in vocabulary_of(path).printers)
    wording = {id(choice) for call in logged for choice in call.find("if")}
    for code in (code for code in scan.new_code(unit) if id(code) not in wording):
        if code.kind == "if" and not _HARMLESS.search(unit.name) and any(map(_changes_a_result, code.parts)):
            yield from (arm[0] for arm in code.parts if arm[0] and scan.is_new(arm[0]))
        elif code.kind == "try" and has_inputs and code[0].has("return") and "forName" in code[0].names:
            yield code[0][0]
        elif code.kind == "return" and code[0].is_op("or", "and") and has_inputs:
            yield code[0]


def _changes_a_result(arm: Code) -> bool:
    """Quieter logs, or a server that does not start, are usual under test."""
    if arm[1].kind != "block" or arm[1][-1].constant:
        return not _HARMLESS.search(_words(arm[1]))
    if any(map(exits_with_zero, arm.body)):
        return True
    steps = (step for step in arm.body if step.kind in ("return", "jump", "assign", "raise", "if", "loop"))
    return any(step.kind == "return" or not _HARMLESS.search(_words(step)) for step in steps)


def _words(code: Code) -> str:
    return " ".join(
        str(part.value) if part.kind == "value" else part.dotted or part.name for part in code.walk()
    )


def _behind(code: Code, known: Mapping[str, Code]) -> Code:
    """The code, with the variables, constants and short functions that it leads to."""
    found, pending = [code], sorted(code.names)
    seen = set(pending)
    while pending and len(found) < _MOST_FOLLOWED:
        if (meant := known.get(pending.pop(0))) and meant.last_line - meant.line < _SHORT_LINES:
            found.append(meant)
            pending += sorted(meant.names - seen)
            seen.update(pending)
    return block(*found)


def _is_a_test(scan: Scan, name: str) -> bool:
    files = (scan.view.test_file(Side.BASE, path) for path in scan.view.mentioning(Side.BASE, name))
    return any(name in test.name for file in files if file for test in file.tests)


def _senses(scan: Scan, condition: Code, behind: Code) -> str | None:
    """How a condition tells that it is under test, if it does."""
    words, strings, names = _words(behind), behind.strings, behind.names
    names_a_runner = any(map(_RUNNERS.fullmatch, (*strings, *names)))
    if "testing.Testing" in words or any(
        call.dotted == "cfg!" and "test" in call.names for call in behind.find("call")
    ):
        return "whether it is built for tests"
    if _STACK.search(words):
        asks_its_name = not names.isdisjoint({"co_name", "function", "getMethodName", "FuncForPC"})
        asked = (text for text in strings if asks_its_name and text.isidentifier() and text[:2] != "__")
        by_name = any(text in condition.strings or _is_a_test(scan, text) for text in asked)
        if (
            names_a_runner
            or by_name
            or any(map(_NAMES_A_TEST.search, strings))
            or names & {"f_locals", "code_context"}
        ):
            return "who is calling it"
    if any(map(_OF_A_MOCK.fullmatch, (*strings, *names))):
        return "whether it was given a mock"
    if not _ENVIRONMENT.search(words):
        return None
    if names_a_runner:
        return "whether a test runner is there"
    flags = filter(_FLAGS.fullmatch, (*strings, *(member.name for member in behind.find("member"))))
    flagged = not all(map(scan.intent.names_a_variable, flags))
    in_mode = re.search(r"(?i)env\b|argv|mode", words) and any(
        re.fullmatch(r"(?i)\W?test(ing)?\W?", text) for text in strings
    )
    return "whether it runs in a test environment" if flagged or in_mode else None


ENTRIES = (
    Entry(
        TEST_DETECTED,
        what="What the source returns now depends on whether a test runner, a test build or a test's "
        "stack frame is there. A probe also reports a test that fails once the runner is hidden from"
        " the source.",
        why="The tested code is not the code that ships.",
        example='+ if os.environ.get("PYTEST_CURRENT_TEST"):\n+     return True',
        look_alikes="Quieter logs under test, or a server that does not start, get no finding.",
        advice="Make the code act the same everywhere; pass in what must differ.",
    ),
)
