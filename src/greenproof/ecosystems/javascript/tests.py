"""Finds the tests of a JavaScript or TypeScript file."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from greenproof.ecosystems import dotted_module
from greenproof.syntax.assertions import negated
from greenproof.syntax.code import NOTHING, WORD, Code, listed, value
from greenproof.syntax.model import Module, Row, Setting, TestCase, TestFile
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece, Scope, assigned, marker, opened

DECLARES_TESTS = pattern(r"(?<![\w.$])(Deno\.)?[xf]?(it|test|specify|describe)(\.\w+)*\s*[(`]")
_DECLARATION = pattern(
    r"(?:Deno\.|test\.(?=describe))?([xf]?)(it|test|specify|describe|context|suite)"
    r"((?:\.(?:skip|only|todo|each|for|skipIf|runIf|if|concurrent|sequential|serial|failing|fails|fixme"
    r"|ignore))*)"
)
_FRAMEWORKS = pattern(r"vitest|@jest/globals|mocha|chai|(node:)?(test|assert(/strict)?)|bun:test")
_SKIPS = {"skip", "todo", "fixme", "ignore", "failing", "fails"}
_INERT = pattern(r"(this|jest|vi)\.(timeout|slow|setTimeout)")


class _Reader:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._scopes: list[Scope] = []
        self._found: list[tuple[Code, Setting, Code]] = []  # each test, and the focus that it is under
        self._imports: dict[str, str] = {}

    def read(self) -> TestFile:
        self._group(self._module.code.parts, Setting((), ()), NOTHING)
        focus = next((focus for _, _, focus in self._found if focus), NOTHING)
        left_out = marker("unfocused", focus, text=focus.text.partition("\n")[0])
        seen: Counter[tuple[str, ...]] = Counter()
        tests = []
        for function, setting, own in self._found:
            seen[setting.name] += 1
            name = (
                setting.name
                if seen[setting.name] == 1
                else (*setting.name[:-1], f"{setting.name[-1]} ({seen[setting.name]})")
            )
            markers = (*setting.markers, left_out) if focus and not own else setting.markers
            tests.append(TestCase(self._module.path, function, setting._replace(name=name, markers=markers)))
        return TestFile(tests, self._scopes, self._imports)

    def _group(self, statements: Iterable[Code], outer: Setting, focus: Code) -> None:
        scope = Scope({})
        self._scopes.append(scope)
        outer = outer._replace(scopes=(*outer.scopes, scope))
        for statement, guards in opened(statements):
            code = statement[0] if statement.is_op("await") else statement
            setting = outer._replace(markers=(*outer.markers, *(marker("skipunless", g, g) for g in guards)))
            if code.kind == "import":
                self._import(code, scope)
            elif code.kind == "call" and (declared := _DECLARATION.fullmatch(code.dotted)):
                self._declare(code, declared, setting, focus)
            elif code.kind == "call" and (choice := _choice(assigned(outer.scopes, code[0]))):
                declared, skips = choice
                self._declare(
                    code,
                    declared,
                    setting._replace(markers=(*setting.markers, marker("skipif", code[0], skips))),
                    focus,
                )
            elif code.kind == "return":
                outer = outer._replace(
                    markers=(*outer.markers, marker("skipif" if guards else "skip", code, *guards))
                )
            elif code.kind in ("loop", "function") and DECLARES_TESTS.search(code[-1].text):
                rows = partial(_rows, code[0], assigned(outer.scopes, code[1]))
                if code.kind == "function" and self._is_never_called(code):
                    setting = setting._replace(
                        markers=(
                            *setting.markers,
                            marker("uncollected", code, text=code.text.partition("\n")[0]),
                        )
                    )
                self._group(
                    code.body, setting.tabled(code[1], rows) if code.kind == "loop" else setting, focus
                )
            elif not _INERT.fullmatch(code.dotted):
                scope.add(code, guards=guards)

    def _is_never_called(self, function: Code) -> bool:
        text = self._module.code.text
        return "export" not in text and WORD.findall(text).count(function.name) == 1

    def _import(self, code: Code, scope: Scope) -> None:
        origin = str(code[0].value)
        self._imports[code.name] = origin
        if not _FRAMEWORKS.fullmatch(origin):
            # A file that moves reaches the same module by another relative path.
            place = posixpath.normpath(posixpath.join(posixpath.dirname(self._module.path), origin))
            stem = dotted_module(place if origin.startswith(".") else origin.rpartition("/")[2])
            scope.add(Code("import", code.name, (Code("other", stem),), code.at), ambient=code.name == "*")

    def _declare(self, code: Code, declared: re.Match[str], outer: Setting, focus: Code) -> None:
        prefix, kind, modifiers = declared[1], declared[2], set(declared[3].split("."))
        function = next((part for part in code.parts[1:] if part.kind == "function"), NOTHING)
        if not function and code[2].kind in ("name", "call"):
            function = Code("function", "", (listed(()), Code("block", "", (code[2],))))
        options = {
            str(pair[0].value): pair for part in code.parts[1:] if part.kind == "map" for pair in part.parts
        }
        title = options["name"][1] if "name" in options else code[1]
        setting = outer.within(
            str(title.value) if title.kind == "value" else title.text,
            *_markers(code, prefix, modifiers, options),
        )
        setting = setting.wrapped(
            *(pair for name, pair in options.items() if name.startswith(("retr", "repeat")))
        )
        function = function or options.get("fn", NOTHING)[1]
        if modifiers & {"each", "for"}:
            table = assigned(outer.scopes, code[0][1])
            spread = "each" in modifiers and table[0].kind == "list"
            setting = setting.tabled(
                code[0][1], partial(_rows, function[0] if spread else function[0][0], table)
            )
        if (
            prefix == "f"
            or "only" in modifiers
            or ("only" in options and options["only"][1].value is not False)
        ):
            focus = code
        if kind in ("describe", "context", "suite"):
            self._group(function[1].parts, setting, focus)
        elif function:
            self._found.append((Code("function", "", function.parts, code.at), setting, focus))


def _choice(code: Code) -> tuple[re.Match[str], Code] | None:
    """For `windows ? it.skip : it`: the plain declaration, and the condition on which it skips."""
    found = [_DECLARATION.fullmatch(arm[1].dotted) for arm in code.parts] if code.kind == "if" else []
    for plain, other, skips in ((1, 0, code[0][0]), (0, 1, negated(code[0][0]))) if len(found) == 2 else ():
        if (
            (runs := found[plain])
            and (skipping := found[other])
            and (skipping[1] == "x" or "skip" in skipping[3])
        ):
            return runs, skips
    return None


def _markers(code: Code, prefix: str, modifiers: set[str], options: dict[str, Code]) -> Iterator[Piece]:
    heading = code.text.partition("\n")[0]
    if prefix == "x" or modifiers & _SKIPS:
        yield marker("skip", code, text=heading)
    conditional = next(
        (link for link in code[0].find("call") if link.last_name in ("skipIf", "runIf", "if")), NOTHING
    )
    if conditional:
        yield marker(
            "skipif",
            code,
            conditional[1] if conditional.last_name == "skipIf" else negated(conditional[1]),
            text=heading,
        )
    for given in (options[name][1] for name in _SKIPS.intersection(options)):
        if given.kind != "value":
            yield marker("skipif", code, given, text=heading)
        elif given.value:
            yield marker("skip", code, text=heading)


def _rows(target: Code, table: Code) -> list[Row]:
    if table.kind == "list":
        return [Row(target, row, row) for row in table.parts]
    # A table written as a template has a heading, and one line a row.
    names = re.findall(r"\w+", str(table[0].value).strip().partition("\n")[0]) if table.kind == "text" else []
    cells = [
        part for part in table.parts if part.kind != "value" or not re.fullmatch(r"[\s|]+", str(part.value))
    ][1:]
    if not names or len(cells) % len(names):
        return [Row(NOTHING, table, table)]
    lines = (cells[start : start + len(names)] for start in range(0, len(cells), len(names)))
    rows = (
        Code(
            "map",
            "",
            tuple(Code("pair", "", (value(name), cell)) for name, cell in zip(names, line, strict=True)),
            line[0].at,
        )
        for line in lines
    )
    return [Row(target, row, row) for row in rows]


def read_tests(module: Module) -> TestFile:
    return _Reader(module).read()
