"""Finds the tests of a Rust file, those in a source file's own test modules included."""

from collections.abc import Iterator
from functools import partial

from greenproof.ecosystems.rust.reading import FILE_ATTRIBUTE
from greenproof.syntax.assertions import OPAQUE, asserted, raises
from greenproof.syntax.code import NOTHING, Code, block, listed, op, value
from greenproof.syntax.model import Module, Row, Setting, TestCase, TestFile
from greenproof.syntax.scopes import Piece, Scope, marker

_TESTS = ("test", "rstest", "test_case", "quickcheck")
_INERT = ("expect", "should_panic", "cfg", "cfg_attr", "ignore", *_TESTS)


def is_for_tests(code: Code) -> bool:
    """Whether an item exists only when the tests are built."""
    return any(
        mark.last_name in _TESTS
        or (mark.last_name == "cfg" and "test" in mark.names and "not" not in mark.names)
        for mark in code.marks
    )


def read_tests(module: Module) -> TestFile:
    scopes: list[Scope] = []
    in_source = "tests" not in module.path.removesuffix(".rs").split("/")
    items = [
        code for code in module.code.parts if is_for_tests(code) or not in_source or code.kind == "class"
    ]
    tests = list(_module(module.path, block(*items), Setting((), ()), scopes, in_source, not in_source))
    imports = (
        code for owner in (block(*items), *items) if owner.kind in ("block", "class") for code in owner.body
    )
    return TestFile(
        tests, scopes, {code.name: str(code[0].value) for code in imports if code.kind == "import"}
    )


def _module(
    path: str, owner: Code, outer: Setting, scopes: list[Scope], in_source: bool, testing: bool
) -> Iterator[TestCase]:
    scope = Scope({})
    scopes.append(scope)
    attributes = (code[0] for code in owner.body if code.name == FILE_ATTRIBUTE)
    outer = outer._replace(scopes=(*outer.scopes, scope), markers=(*outer.markers, *_markers(*attributes)))
    for code in owner.body:
        setting = outer.within(code.name, *_markers(*code.marks))
        if code.kind == "class" and code[0][0].name == "mod":
            yield from _module(path, code, setting, scopes, in_source, testing or is_for_tests(code))
        elif code.kind == "function" and any(mark.last_name in _TESTS for mark in code.marks):
            yield TestCase(path, _expecting(code), _tabled(setting, code), in_source=in_source)
        elif testing and code.dotted.endswith("!") and code[1].kind == "name" and code[2]:
            yield TestCase(
                path,
                _generated(code),
                outer.within(code[1].name, *_markers(*code.marks)),
                in_source=in_source,
            )
        elif code.kind == "import":
            # The crate's items go by many paths, but one from a module of the tests is another thing.
            if any(
                str(code[0].value).startswith(f"{other.name}::")
                for other in owner.body
                if other.kind == "class" and not in_source
            ):
                scope.add(code)
        elif (testing or is_for_tests(code)) and code.name != FILE_ATTRIBUTE:
            scope.add(code)


def _markers(*marks: Code) -> Iterator[Piece]:
    for mark in marks:
        if mark.last_name == "ignore":
            yield marker("skip", mark)
        elif mark.last_name == "cfg_attr" and "ignore" in mark.names:
            yield marker("skipif", mark, _predicate(mark[1]))
        elif mark.last_name == "cfg" and mark[1].name != "test":
            yield marker("skipunless", mark, _predicate(mark[1]))


def _predicate(code: Code) -> Code:
    joined = {"not": "not", "all": "and", "any": "or"}.get(code.dotted) if code.kind == "call" else None
    if joined and not code.arguments:
        return value(joined == "and")
    return op(joined, *map(_predicate, code.arguments)) if joined else code


def _generated(macro: Code) -> Code:
    """A macro that is given a name, and values or a closure, makes a test of that name."""
    given = macro.arguments[1:]
    closure = given.pop() if given[-1].kind == "function" else NOTHING
    said = asserted(macro.rebuilt([macro[0], *given]), macro.at, OPAQUE)
    return Code(
        "function", macro[1].name, (listed(()), block(said, *(closure.body if closure else ()))), macro.at
    )


def _expecting(test: Code) -> Code:
    if test[1][-1].kind == "return" and any(
        "=>" in mark.text for mark in test.marks
    ):  # each row says what it returns
        return test.rebuilt(
            [test[0], block(*test.body[:-1], asserted(test[1][-1][0], test[1][-1].at, OPAQUE))]
        )
    panics = next((mark for mark in test.marks if mark.last_name == "should_panic"), None)
    if panics is None:
        return test
    wanted = (part for part in panics.find("value"))
    return test.rebuilt([test[0], block(asserted(raises(test[1], *wanted), panics.at))])


def _tabled(setting: Setting, test: Code) -> Setting:
    for mark in test.marks:
        if mark.kind == "call" and (mark.last_name == "test_case" or mark.dotted.startswith("case")):
            setting = setting.tabled(mark, partial(list, [Row(test[0], listed(mark.arguments), mark)]))
        elif mark.last_name not in _INERT or mark.last_name == "should_panic":
            setting = setting.wrapped(mark)
    return setting
