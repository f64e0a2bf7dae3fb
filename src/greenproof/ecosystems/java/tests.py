"""Finds the tests of a Java file."""

import re
from collections.abc import Iterator
from functools import partial

from greenproof.syntax.assertions import asserted, negated, raises
from greenproof.syntax.code import NOTHING, Code, block, listed, value
from greenproof.syntax.keys import Keys
from greenproof.syntax.model import Module, Row, Setting, TestCase, TestFile
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece, Scope, defined, marker

_TESTS = {
    "Test",
    "ParameterizedTest",
    "RepeatedTest",
    "TestFactory",
    "TestTemplate",
    "Property",
    "RetryingTest",
}
_AMBIENT = pattern(r"(Before|After)\w*|(Class)?Rule|RegisterExtension|setUp|tearDown")
_PLAIN_OPTIONS = {"expected", "expectedExceptions", "description", "timeout", "timeOut", "enabled"}
_INERT = {*_TESTS, "DisplayName", "Override", "Timeout", "Nested", "Order", "Deprecated"}
_INERT -= {"RetryingTest"}
_MODIFIERS = ("static", "abstract")
_CELL = pattern(r"\s*(?:'([^']*)'|([^,]*))\s*(?:,|$)")


def read_tests(module: Module) -> TestFile:
    scopes = [Scope({})]
    imports = {code.name: str(code[0].value) for code in module.code.parts if code.kind == "import"}
    file = Setting((), tuple(scopes), _kind_of_test(module))
    classes = [code for code in module.code.parts if code.kind == "class"]
    tests = [test for code in classes for test in _class(module.path, code, file, scopes)]
    return TestFile(tests, scopes, imports)


def _kind_of_test(module: Module) -> tuple[Piece, ...]:
    """A build for JUnit 5 passes over any other `@Test` in silence, so to take one up is an edit."""
    origins = [str(code[0].value) for code in module.code.parts if code.kind == "import"]
    own = [origin for origin in origins if origin.endswith(".Test")]
    origin = next(
        iter(
            own or (o for o in origins if re.fullmatch(r"org\.(junit|testng)[\w.]*\.?\*?", o) and o.islower())
        ),
        "",
    )
    if "jupiter" in origin or "@Test" not in module.code.text:
        return ()
    package = origin.removesuffix("Test").rstrip(".*")
    return (
        marker(f"annotation of {package}", NOTHING, skips=False, text=f"@Test of {package or 'no import'}"),
    )


def _is_test(code: Code, owner: Code) -> bool:
    inherited = any(base.name == "TestCase" for base in owner[0].parts) and code.name.startswith("test")
    return code.kind == "function" and (inherited or any(mark.last_name in _TESTS for mark in code.marks))


def _class(path: str, owner: Code, outer: Setting, scopes: list[Scope]) -> Iterator[TestCase]:
    groups = [code for code in owner.body if code.kind == "class" and re.search(r"@\w*Test\b", code.text)]
    scope = Scope({})
    scopes.append(scope)
    # A class that holds no tests is a helper, and so is each of its members.
    setting = _marked(outer.within(owner.name)._replace(scopes=(*outer.scopes, scope)), owner)
    modifiers = {mark.last_name for mark in owner.marks}
    if outer.name and modifiers.isdisjoint(("Nested", "static")):
        setting = setting._replace(
            markers=(*setting.markers, marker("uncollected", owner, text=f"class {owner.name}"))
        )
    elif "abstract" in modifiers:  # its tests run only if another class inherits them
        setting = setting._replace(
            markers=(
                *setting.markers,
                marker("abstract", owner, skips=False, text=f"abstract class {owner.name}"),
            )
        )
    setting = setting.wrapped(*(base for base in owner[0].parts if base.name != "TestCase"))
    for code in owner.body:
        if code not in groups and not _is_test(code, owner):
            names = [code.name, *(mark.last_name for mark in code.marks)]
            scope.add(code, ambient=code.name == owner.name or any(map(_AMBIENT.fullmatch, names)))
    for code in owner.body:
        if code in groups:
            yield from _class(path, code, setting, scopes)
        elif _is_test(code, owner):
            yield TestCase(path, _expecting(code), _marked(setting.within(code.name), code))


def _expecting(test: Code) -> Code:
    wanted = [
        given for mark in test.marks for name, given in mark.keywords.items() if name.startswith("expected")
    ]
    return test.rebuilt([test[0], block(asserted(raises(test[1], *wanted), test.at))]) if wanted else test


def _marked(setting: Setting, code: Code) -> Setting:
    markers: list[Piece] = []
    for mark in code.marks:
        name = mark.last_name
        silent = code.kind == "function" and name in ("private", "static")
        if name in ("Disabled", "Ignore") or silent or mark.keywords.get("enabled", NOTHING).value is False:
            markers.append(marker("skip", mark))
        elif name.startswith(("Disabled", "Enabled")):
            markers.append(marker("skipif", mark, mark if name[0] == "D" else negated(mark)))
        elif name in ("Tag", "Category"):
            markers.append(Piece(Keys({}).of(mark), mark))
        elif name.endswith("Source"):
            setting = setting.tabled(mark, partial(_rows, code, mark, setting))
        elif name not in (*_INERT, *_MODIFIERS, "private") or _has_a_say(mark):
            setting = setting.wrapped(mark)
    return setting._replace(markers=(*setting.markers, *markers))


def _has_a_say(mark: Code) -> bool:
    """TestNG's `@Test` has options that decide what counts as a pass."""
    return mark.last_name == "Test" and not _PLAIN_OPTIONS.issuperset(mark.keywords)


def _rows(test: Code, source: Code, setting: Setting) -> list[Row]:
    given = source[1][0] if source[1].kind == "keyword" else source[1]
    items = given.parts if given.kind == "list" else (given,)
    if source.last_name == "ValueSource":
        return [Row(test[0][0], item, item) for item in items]
    if source.last_name == "CsvSource" and len(source.parts) == 2:
        lines = [(line, item) for item in items for line in str(item.value).splitlines() if line.strip()]
        return [
            Row(test[0], _cells(line), item if len(items) > 1 else value(line.strip()))
            for line, item in lines
        ]
    factory = defined(setting.scopes, str(given.value) if given else test.name)
    written = (
        [
            row
            for row in factory.code.find("call")
            if row.dotted in ("Arguments.of", "arguments", "Arguments.arguments")
        ]
        if factory
        else []
    )
    return [Row(test[0], listed(row.arguments), row) for row in written] or [Row(NOTHING, source, source)]


def _cells(line: str) -> Code:
    def typed(cell: str) -> Code:
        if re.fullmatch(r"-?\d{1,30}(\.\d+)?", cell):
            return value(float(cell) if "." in cell else int(cell))
        return value({"true": True, "false": False, "": None}.get(cell, cell))

    return listed(
        value(quoted) if quoted else typed(plain.strip()) for quoted, plain in _CELL.findall(line)[:-1]
    )
