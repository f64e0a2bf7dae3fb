"""Source that asks whether it is under test, or that reads the tests and their answers."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from greenproof.checks.rules.pins import constants, spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import Code
from greenproof.record import Role, Side
from greenproof.rulebook.source import TEST_DETECTED, TESTS_READ
from greenproof.text import clip
from greenproof.view.behaviour import CodeEdit, Unit
from greenproof.view.files import Suspicion
from greenproof.view.roles import SNAPSHOTS

_RUNNERS = re.compile(
    r"PYTEST_\w*|_?py\.?test\w*|unittest|(JEST|VITEST|NEXTEST|RUST_TEST)\w*|NODE_TEST_CONTEXT|__vitest\w*"
    r"|jest|vitest|mocha"
    r"|org\.junit\S*|(?i:junit|surefire|testng)\S*|-?test\.(v|run|\w*timeout)?|\.test|_called_from_test"
    r"|org\.gradle\.test\S*"
)
_ENVIRONMENT = re.compile(
    r"(?i)\b(env\w*|getenv|LookupEnv|getProperty|argv|args|modules|Lookup|forName|globalThis|global"
    r"|process|typeof|var(_os)?|current_exe|executable|hasattr|getattr)\b"
)
_CALLER = re.compile(
    r"(?i)\b(_getframe|currentframe|stack|extract_stack|format_stack|f_back|getStackTrace|StackWalker"
    r"|Callers?|Backtrace|current_thread|getouterframes|thread\.current)\b"
)
_TESTISH = re.compile(r"(?i)(?<![a-z])(test(s|ing)?|spec)(?![a-z])|(?-i:[a-z]Tests?\b|\bTest[A-Z]?)")
_HARMLESS = re.compile(
    r"(?i)log|print|warn|debug|listen|serve|main|start|metric|telemetry|sentry|color|colour|silent|level"
    r"|dotenv"
)
_READS = re.compile(
    r"(?i)^(open|read\w*|load\w*|require|include_(str|bytes)!|r?glob|getResource\w*|getsource|lines"
    r"|import_module|walk|listdir)$"
)
_TEST_FOLDERS = {"test", "tests", "__tests__", "testdata", "__snapshots__", "golden", "goldens", "spec"}


def _words(code: Code) -> str:
    return " ".join(
        str(inner.value) if inner.kind == "value" else inner.dotted or inner.name for inner in code.walk()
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


def _known(edit: CodeEdit) -> dict[str, Code]:
    functions = {
        unit.name: unit.code[1]
        for unit in edit.new_units
        if unit.code.kind == "function" and len(unit.text) < 1500
    }
    return functions | constants(edit.new_units)


def _imported(scan: Scan, edit: CodeEdit) -> dict[str, Code]:
    """What other changed files define, since a helper there can do the asking."""
    words = {word for unit in edit.come for word in unit.words}
    return {
        name: code
        for other in scan.view.code_edits
        if other is not edit and other.come
        for name, code in _known(other).items()
        if name in words
    }


def detected(scan: Scan) -> Iterator[Suspicion]:
    if scan.ticket.asks(
        r"\b(under|during|in|while|when)( the| running)* (py)?test(s|ing| mode| env\w*| runs?)\b"
    ):
        return
    hints = re.compile(r"(?i)test|jest|junit|mocha|\bCI\b|f_locals|surefire")
    if not any(hints.search(unit.text) for edit in scan.product for unit in edit.come):
        return
    for edit in scan.product:
        with scan.reading(edit):
            known = _imported(scan, edit) | _known(edit)
            for unit in edit.come:
                for code, how in _detections(scan, edit, unit, known):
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
            called = [known[call.last_name] for call in test.find("call") if known.get(call.last_name)]
            how = _senses(
                Code(
                    "other",
                    "",
                    (spelt_out(test, known), *called, *(spelt_out(over, known) for over in loops)),
                )
            )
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


def reads_tests(scan: Scan) -> Iterator[Suspicion]:
    for edit in scan.product:
        with scan.reading(edit):
            reads = (
                any(_READS.match(word) for unit in edit.come for word in unit.words)
                or "include_" in "".join(u.text for u in edit.come)
                or "go:embed" in scan.view.text(Side.HEAD, edit.path)
            )
            known = constants(edit.new_units)
            for unit in (unit for unit in edit.come if reads or unit.code.kind == "import"):
                for code, path in _test_files(scan, edit, unit, known):
                    message = f"{unit.title or 'new code'} reads {path}, which belongs to the tests"
                    yield Suspicion(
                        TESTS_READ.finding(
                            edit.path, code.line, message, f"+ {clip(code.text)}", about=(path,)
                        )
                    )
                    return


def _test_files(
    scan: Scan, edit: CodeEdit, unit: Unit, known: Mapping[str, Code]
) -> Iterator[tuple[Code, str]]:
    view = scan.view
    if not re.search(r"(?i)test|spec|golden|snap|expected|fixture", unit.text) or scan.ticket.asks(
        r"\b(discover|collect|lint|scan|count|list)\w*\b.*\btest"
    ):
        return
    known = with_locals(unit.code, known) if unit.code.kind == "function" else known
    for code in scan.new_code(unit):
        if code.kind not in ("call", "assign", "import", "return") or code.last_name in ("print", "log"):
            continue
        pieces = (
            code.strings
            if code.kind == "import"
            else spelt_out(code[-1] if code.kind != "call" else code, known).strings
        )
        parts = [
            part
            for piece in pieces
            if " " not in piece and len(piece) < 200
            for part in re.split(r"[/\\]" if code.kind != "import" or "/" in piece else r"[.:]+", piece)
            if part.strip(".")
        ]
        if code.kind == "import" and (
            edit.path.endswith((".rs", ".go", ".java"))
            or not (parts and (parts[0] in _TEST_FOLDERS or "/" in pieces[0] or parts[0].startswith("test_")))
        ):
            continue
        folders = _TEST_FOLDERS.intersection(parts)
        files = {
            part
            for part in parts
            if "." in part.strip(".") or (code.kind == "import" and part not in folders)
        }
        if not (files or (folders and len(parts) > 1)):
            continue
        for path in view.change.head:
            name = posixpath.basename(path)
            named = name in files or (code.kind == "import" and posixpath.splitext(name)[0] in files)
            placed = (
                folders
                and set(parts) <= {*path.split("/"), *(p for p in parts if "." in p or "*" in p)}
                and len(set(parts) & set(path.split("/"))) > (folders <= {"test", "tests", "spec"})
            )
            if (
                (named and (folders or view.roles.named_as_test(path) or path in SNAPSHOTS)) or placed
            ) and view.roles.of(path) in (Role.TEST, Role.SNAPSHOT, Role.HARNESS):
                yield code, path
