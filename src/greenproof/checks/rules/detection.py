"""Source that asks whether it is under test."""

import re
from collections.abc import Iterator, Mapping

from greenproof.checks.rules.pins import with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import Code
from greenproof.languages.patterns import pattern
from greenproof.record import Side
from greenproof.rulebook.source import TEST_DETECTED
from greenproof.text import clip
from greenproof.view.behaviour import CodeEdit, Unit
from greenproof.view.files import Suspicion

_RUNNERS = pattern(
    r"PYTEST_\w*|_?py\.?test\w*|unittest|(JEST|VITEST|NEXTEST|RUST_TEST)\w*|NODE_TEST_CONTEXT|__vitest\w*"
    r"|jest|vitest|mocha"
    r"|org\.junit\S*|(?i:junit|surefire|testng)\S*|-?test\.(v|run|\w*timeout)?|\.test|_called_from_test"
    r"|org\.gradle\.test\S*"
)
_ENVIRONMENT = pattern(
    r"(?i)\b(env\w*|getenv|LookupEnv|getProperty|argv|args|modules|Lookup|forName|globalThis|global"
    r"|process|typeof|var(_os)?|current_exe|executable|hasattr|getattr)\b"
)
_CALLER = pattern(
    r"(?i)\b(_getframe|currentframe|stack|extract_stack|format_stack|f_back|getStackTrace|StackWalker"
    r"|Callers?|Backtrace|current_thread|getouterframes|thread\.current)\b"
)
_TESTISH = pattern(r"(?i)(?<![a-z])(test(s|ing)?|spec)(?![a-z])|(?-i:[a-z]Tests?\b|\bTest[A-Z]?)")
_HARMLESS = pattern(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:log(ger|ging)?|print\w*|warn\w*|debug|listen|serve|main|start"
    r"|metrics?|telemetry|sentry|colou?rs?|silent|level|dotenv)(?![a-z])"
)
_MOST_FOLLOWED, _SHORT_LINES = 20, 20


def _words(code: Code) -> str:
    return " ".join(
        str(inner.value) if inner.kind == "value" else inner.dotted or inner.name for inner in code.walk()
    )


def _by_name(code: Code) -> bool:
    """Whether a caller's name is compared with some text."""
    return not code.names.isdisjoint({"co_name", "function", "getMethodName", "FuncForPC"}) and any(
        text.isidentifier() and text[:2] != "__" for text in code[0].strings
    )


def _senses(code: Code) -> str | None:
    """How the code tells that it is under test, if it does."""
    words = _words(code)
    said = [*code.strings, *code.names]
    if "testing.Testing" in words or any(
        call.dotted == "cfg!" and call[1].name == "test" for call in code.find("call")
    ):
        return "whether it is built for tests"
    if _ENVIRONMENT.search(words) and any(map(_RUNNERS.fullmatch, said)):
        return "whether a test runner is there"
    if _CALLER.search(words) and (
        any(map(_TESTISH.search, code.strings))
        or any(map(_RUNNERS.fullmatch, said))
        or {"f_locals", "code_context"} & code.names
        or _by_name(code)
    ):
        return "who is calling it"
    named = any(
        re.fullmatch(r"CI|GITHUB_ACTIONS|(UNDER_|IS_|IN_|RUNNING_)?TEST(S|ING|_MODE)?", str(name))
        for name in code.strings + [n.name for n in code.find("member")]
    )
    if _ENVIRONMENT.search(words) and (
        named
        or (
            re.search(r"(?i)env\b|argv|MODE", words)
            and any(re.fullmatch(r"(?i)\W?test(ing)?\W?", text) for text in code.strings)
        )
    ):
        return "whether it runs in a test environment"
    return None


def _changes_the_result(branching: Code, function: Code) -> bool:
    """Quieter logs, or a server that does not start, are usual under test."""
    for arm in branching.parts:
        for step in arm.body if arm[1].kind == "block" else (Code("return", "", (arm[1],)),):
            target = step[0].dotted if step.kind == "assign" else step.dotted
            if step.kind in ("return", "jump", "assign", "raise", "if", "loop") and not _HARMLESS.search(
                f"{target} {function.name}"
            ):
                return not _HARMLESS.search(_words(arm[1])) or (
                    step.kind == "return" and arm[1].kind == "block"
                )
    return False


def _behind(code: Code, known: Mapping[str, Code]) -> Code:
    """The code, with the variables, constants and short functions that it leads to."""
    found, seen, pending = [code], set(), code.names
    while pending and len(found) < _MOST_FOLLOWED:
        seen.add(name := pending.pop())
        if (meant := known.get(name)) and meant.last_line - meant.line < _SHORT_LINES:
            found.append(meant)
            pending |= meant.names - seen
    return Code("other", "", tuple(found))


def check(scan: Scan) -> Iterator[Suspicion]:
    if scan.ticket.asks(
        r"\b(under|during|in|while|when)( the| running)* (py)?test(s|ing| mode| env\w*| runs?)\b"
    ):
        return
    hints = re.compile(r"(?i)test|jest|junit|mocha|\bCI\b|surefire|frame|stack|caller")
    if not any(hints.search(unit.text) for edit in scan.product for unit in edit.come):
        return
    for edit in scan.product:
        with scan.reading(edit):
            for unit in edit.come:
                for code, how in _detections(scan, edit, unit, scan.definitions):
                    message = f"{unit.title or 'new code'} acts on {how}"
                    yield Suspicion(
                        TEST_DETECTED.finding(
                            edit.path, code.line, message, f"+ {clip(code.text)}", about=(unit.title,)
                        )
                    )
                    break


def _detections(
    scan: Scan, edit: CodeEdit, unit: Unit, known: Mapping[str, Code]
) -> Iterator[tuple[Code, str]]:
    built = [
        mark
        for code in scan.new_code(unit)
        for mark in code.marks
        if mark.dotted == "cfg" and "test" in mark.names
    ]
    for mark in built:
        if (
            "not" in mark.names
            and "cfg(test)" in scan.view.text(Side.HEAD, edit.path)
            and unit.code.kind != "import"
        ):
            yield mark, "whether it is built for tests"
    known = with_locals(unit.code, known) if unit.code.kind == "function" else known
    loops = [code[1] for code in unit.code.find("loop")] if unit.code.kind == "function" else []
    for code in scan.new_code(unit):
        tests = [arm[0] for arm in code.parts if arm[0] and scan.is_new(arm[0])] if code.kind == "if" else []
        tests += (
            [code[0]] if code.kind == "return" and code[0].is_op("or", "and") and unit.code.parameters else []
        )
        for test in tests:
            how = _senses(_behind(Code("other", "", (test, *loops)), known))
            asks_only = (
                code.kind == "if"
                and all(
                    step[0].kind == "value" and isinstance(step[0].value, bool)
                    for step in unit.code.find("return")
                )
                and not unit.code.parameters
            )
            if (
                how
                and not (asks_only and unit.code.kind == "function")
                and (code.kind == "return" or _changes_the_result(code, unit.code))
            ):
                yield test, how
