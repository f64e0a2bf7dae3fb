"""Finds the tests of a JavaScript or TypeScript file.

A test's `Setting` is what its surroundings give it: its full name, the definitions that it sees (scopes),
what can keep it from running (markers), its rows of parameters (tables), and other options (wrappers). A test
is *focused* if it is under an `.only`.
"""

import posixpath
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from greenproof.ecosystems import dotted_module
from greenproof.ecosystems.javascript.declarations import (
    Declaration,
    chosen_declarer,
    declarer_named,
    rows_of,
)
from greenproof.ecosystems.javascript.vocabulary import VOCABULARY
from greenproof.syntax.code import NOTHING, WORD, Code
from greenproof.syntax.module import Module
from greenproof.syntax.patterns import NameSet, pattern
from greenproof.syntax.scopes import Scope, assigned, first_line, marker, opened
from greenproof.syntax.tests import Setting, TestCase, TestFile

# A quick look at the text of a loop or a function, which spares building its body.
DECLARES_TESTS = pattern(r"(?<![\w.$])(Deno\.)?[xf]?(it|test|specify|describe)(\.\w+)*\s*[(`]")
# To import `test` or `expect` from one of these is the same as to use the globals.
_TEST_LIBRARIES = frozenset(
    (
        *("@jest/globals", "vitest", "mocha", "chai", "bun:test"),
        *("test", "assert", "assert/strict", "node:test", "node:assert", "node:assert/strict"),
    )
)
_TIME_LIMITS = NameSet("this.timeout", "this.slow", "jest.setTimeout", "vi.setTimeout", "setDefaultTimeout")


def read_tests(module: Module) -> TestFile:
    return _TestFinder(module).read()


class _FoundTest(NamedTuple):
    function: Code
    setting: Setting
    focus: Code  # the `.only` that it is under, if any


class _TestFinder:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._scopes: list[Scope] = []
        self._found: list[_FoundTest] = []
        self._imports: dict[str, str] = {}

    def read(self) -> TestFile:
        self._read_group(self._module.code.parts, Setting((), ()), NOTHING)
        # If any test of a file is focused, the others do not run.
        focus = next((test.focus for test in self._found if test.focus), NOTHING)
        left_out = marker("unfocused", focus, text=first_line(focus))
        name_counts: Counter[tuple[str, ...]] = Counter()
        tests = []
        for found in self._found:
            name_counts[found.setting.name] += 1
            setting = _numbered(found.setting, name_counts[found.setting.name])
            if focus and not found.focus:
                setting = setting.with_markers(left_out)
            tests.append(TestCase(self._module.path, found.function, setting))
        return TestFile(tests, self._scopes, self._imports)

    def _read_group(self, statements: Iterable[Code], outer: Setting, focus: Code) -> None:
        """Reads the body of the file, of a `describe`, or of a loop or a function that declares tests."""
        scope = Scope({}, VOCABULARY)
        self._scopes.append(scope)
        outer = outer.with_scopes(scope)
        for statement, guards in opened(statements):
            code = statement.operand if statement.is_op("await") else statement
            setting = outer.with_markers(*(marker("skipunless", guard, guard) for guard in guards))
            if code.kind == "import":
                self._read_import(code, scope)
            elif code.kind == "return":  # the tests below it are never declared
                outer = outer.with_markers(marker("skipif" if guards else "skip", code, *guards))
            elif not self._read_if_it_declares(code, setting, focus) and code.dotted not in _TIME_LIMITS:
                scope.add(code, guards=guards)

    def _read_if_it_declares(self, code: Code, setting: Setting, focus: Code) -> bool:
        """Reads a statement that declares tests, and returns whether it is one."""
        if code.kind == "call":
            return self._read_call(code, setting, focus)
        if code.kind not in ("loop", "function") or not DECLARES_TESTS.search(code.block.text):
            return False
        if code.kind == "loop":
            table = assigned(setting.scopes, code.iterable)
            setting = setting.with_table(code.iterable, partial(rows_of, code.variable, table))
        elif self._is_never_called(code):
            setting = setting.with_markers(marker("uncollected", code, text=first_line(code)))
        self._read_group(code.body, setting, focus)
        return True

    def _read_call(self, call: Code, setting: Setting, focus: Code) -> bool:
        declarer = declarer_named(call.dotted)
        if declarer is None:
            chosen = chosen_declarer(assigned(setting.scopes, call.callee))
            if chosen is None:
                return False
            declarer = chosen.declarer
            setting = setting.with_markers(marker("skipif", call.callee, chosen.skip_condition))
        self._read_declaration(Declaration(call, declarer), setting, focus)
        return True

    def _read_declaration(self, declaration: Declaration, outer: Setting, focus: Code) -> None:
        setting = outer.within(declaration.title).with_markers(*declaration.markers())
        setting = setting.with_wrappers(*declaration.repeat_options)
        if declaration.has_table:
            table = assigned(outer.scopes, declaration.table)
            read_rows = partial(rows_of, declaration.parameters_filled_by(table), table)
            setting = setting.with_table(declaration.table, read_rows)
        if declaration.is_focused:
            focus = declaration.call
        function = declaration.function
        if declaration.makes_a_group:
            self._read_group(function.second.parts, setting, focus)
        elif function:
            test = Code("function", "", function.parts, declaration.call.at)
            self._found.append(_FoundTest(test, setting, focus))

    def _is_never_called(self, function: Code) -> bool:
        text = self._module.code.text
        return "export" not in text and WORD.findall(text).count(function.name) == 1

    def _read_import(self, code: Code, scope: Scope) -> None:
        origin = str(code.origin.value)
        self._imports[code.name] = origin
        if origin in _TEST_LIBRARIES:
            return
        if origin.startswith("."):  # a file that moves reaches the same module by another relative path
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self._module.path), origin))
        else:
            path = posixpath.basename(origin)
        imported = Code("import", code.name, (Code("other", dotted_module(path)),), code.at)
        scope.add(imported, ambient=code.name == "*")


def _numbered(setting: Setting, occurrence: int) -> Setting:
    """Tells apart tests of one name: the second `adds` is `adds (2)`."""
    if occurrence == 1:
        return setting
    *groups, title = setting.name
    return setting._replace(name=(*groups, f"{title} ({occurrence})"))
