"""Finds the tests of a Python file, as pytest and unittest would.

Whatever is not a test goes into a `Scope`, the definitions that tests can use. A `Setting` is what
surrounds a test: the names of its classes, its scopes, and markers such as a skip. A statement's guards are
the conditions of the `if` statements around it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from greenproof.ecosystems.python.marks import with_marks
from greenproof.ecosystems.python.vocabulary import VOCABULARY
from greenproof.syntax.code import NOTHING, Code, block, listed, named
from greenproof.syntax.module import Module
from greenproof.syntax.patterns import NameSet, pattern
from greenproof.syntax.scopes import Guarded, Piece, Scope, marker, opened
from greenproof.syntax.tests import Setting, TestCase, TestFile
from greenproof.syntax.vocabulary import full_name

INHERITED = "(inherited tests)"  # stands for the tests that a class takes from another file

_SET_UP_STEPS = ("setup", "set_up", "teardown", "tear_down", "asyncsetup", "asyncteardown")
_SET_UP_LEVELS = ("module", "class", "method", "function", "testdata")
# pytest and unittest look these up by themselves, so they act on tests that never mention them.
_FRAMEWORK_NAMES = NameSet(
    *("pytest_*", "pytestmark", "collect_ignore*", "load_tests", "__test__"),
    *("run", "debug", "fail", "failureException", "assert[A-Z]*", "__init__", "__call__", "__getattr*__"),
    *_SET_UP_STEPS,
    *(f"{step}{gap}{level}" for step in _SET_UP_STEPS for gap in ("", "_") for level in _SET_UP_LEVELS),
    ignore_case=True,
)
_FALSE_IN_TESTS = pattern(r"(\w+\.)?TYPE_CHECKING|__name__\s*==\s*.__main__.")
_PLAIN_BASES = ("object", "unittest.TestCase")


def read_tests(module: Module) -> TestFile:
    return _TestFinder(module).read()


def imports_of(module: Module) -> dict[str, str]:
    """What each name imported at the top level stands for, unless the file defines it again."""
    imports: dict[str, str] = {}
    for statement, _ in _statements(module.code):
        if statement.kind != "import":
            for name in _names_of(statement):
                imports.pop(name, None)
        elif statement.name != "*":
            imports[statement.name] = _absolute(str(statement.origin.value), module.path)
    return imports


def _absolute(origin: str, path: str) -> str:
    """In `shop/tests/test_cart.py`, the origin `..cart` is `shop.cart`."""
    name = origin.lstrip(".")
    levels_up = len(origin) - len(name)
    if not levels_up:
        return origin
    return ".".join([*path.split("/")[:-levels_up], name])


def _statements(owner: Code) -> Iterator[Guarded]:
    """The statements of a module or a class that can run when the tests load it."""
    for statement, guards in opened(owner.body):
        if not guards:
            yield Guarded(statement, guards)
        elif not _FALSE_IN_TESTS.fullmatch(guards[-1].text):
            # The `else` of a condition that is false always runs.
            yield Guarded(
                statement, tuple(guard for guard in guards if not _FALSE_IN_TESTS.fullmatch(guard.text))
            )


def _names_of(statement: Code) -> list[str]:
    return statement.target.targets if statement.kind == "assign" else [statement.name]


def _turns_collection_off(statement: Code) -> bool:
    """Recognises `__test__ = False`."""
    return _names_of(statement) == ["__test__"] and statement.assigned.value is False


def _is_del_statement(statement: Code) -> bool:
    return statement.kind == "other" and statement.name.startswith("delete")


def _fixture_marks(code: Code) -> list[Code]:
    return [mark for mark in code.marks if mark.dotted.endswith("fixture")]


def _fixture_aliases(code: Code) -> list[str]:
    """The `cart` of `@pytest.fixture(name="cart")`."""
    return [str(mark.keywords["name"].value) for mark in _fixture_marks(code) if "name" in mark.keywords]


def _is_test_or_test_class(code: Code) -> bool:
    if code.kind == "function":
        return code.name.startswith("test") and not _fixture_marks(code)
    if code.kind != "class":
        return False
    for member, _ in _statements(code):
        if member.kind in ("function", "class") and member.name.lower().startswith("test"):
            return True
    may_inherit_tests = bool(code.bases.parts)
    return may_inherit_tests and "Test" in code.name


def _generator_markers(test: Code) -> list[Piece]:
    """unittest counts a generator as passed without running its body."""
    if "yield" not in test.text:
        return []
    inside = test.walk(functions=False)
    return [
        marker("yield", code) for code in inside if code.kind == "other" and code.name.startswith("yield")
    ]


class _Contents(NamedTuple):
    """What a module or a class holds."""

    tests: dict[str, Guarded]  # its tests and classes of tests, by name
    marks: list[Code]  # the marks that it gives to all of them
    scope: Scope  # everything else


class _TestFinder:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._imports = imports_of(module)
        self._scopes: list[Scope] = []
        self._class_scopes: dict[str, tuple[Scope, ...]] = {}  # of each test class, those it inherits first
        classes = [code for code, _ in _statements(module.code) if code.kind == "class"]
        self._base_names = {base.text for code in classes for base in code.bases.parts}

    def read(self) -> TestFile:
        contents = self._contents_of(self._module.code)
        setting = with_marks(Setting((), (contents.scope,)), contents.marks, self._imports)
        return TestFile(tuple(self._tests_in(contents, setting)), self._scopes, self._imports)

    def _contents_of(self, owner: Code) -> _Contents:
        contents = _Contents({}, [], Scope(self._imports, VOCABULARY))
        self._scopes.append(contents.scope)
        for code, guards in _statements(owner):
            names = _names_of(code)
            if code.kind == "import":
                if code.name == "*":
                    contents.scope.add(code, ambient=True, guards=guards)
            elif _is_test_or_test_class(code):
                contents.tests[code.name] = Guarded(code, guards)
            elif _turns_collection_off(code) and owner.name not in self._base_names:
                contents.marks.append(named("pytest.mark.skip", code.at))
            elif _is_del_statement(code) and code.names & contents.tests.keys():
                for name in code.names:
                    contents.tests.pop(name, None)
            elif names == ["pytestmark"] and not guards:
                marks = code.assigned
                contents.marks.extend(marks.parts if marks.kind == "list" else [marks])
            else:
                for name in names:  # a later definition hides a test of the same name
                    contents.tests.pop(name, None)
                aliases = _fixture_aliases(code)
                contents.scope.add(
                    code, ambient=self._is_ambient(code, owner), guards=guards, aliases=aliases
                )
        return contents

    def _is_ambient(self, code: Code, owner: Code) -> bool:
        """Whether a definition acts on tests that never mention it."""
        for fixture in _fixture_marks(code):
            if fixture.keywords.get("autouse", NOTHING).text not in ("", "False"):
                return True
        if code.kind == "assign" and owner.kind == "class":
            return True  # an inherited test may read it
        if code.kind == "assign" and VOCABULARY.is_skip(code.assigned, self._imports):
            return True  # as in `numpy = pytest.importorskip("numpy")`
        return any(name in _FRAMEWORK_NAMES for name in _names_of(code))

    def _tests_in(self, contents: _Contents, outer: Setting) -> Iterator[TestCase]:
        for name, (code, guards) in contents.tests.items():
            setting = outer.within(name).with_markers(
                *(marker("skipunless", guard, guard) for guard in guards)
            )
            setting = with_marks(setting, code.marks, self._imports)
            if code.kind == "class":
                yield from self._tests_in_class(code, setting)
            else:
                yield TestCase(self._module.path, code, setting.with_markers(*_generator_markers(code)))

    def _tests_in_class(self, code: Code, outer: Setting) -> Iterator[TestCase]:
        contents = self._contents_of(code)
        scopes = (*self._inherited_scopes(code), contents.scope)
        self._class_scopes[code.name] = scopes
        bases = [base for base in code.bases.parts if full_name(base, self._imports) not in _PLAIN_BASES]
        setting = outer.with_scopes(*scopes).with_wrappers(*bases)
        if not self._is_collected(code):
            setting = setting.with_markers(marker("uncollected", code, text=f"class {code.name}"))
        setting = with_marks(setting, contents.marks, self._imports)
        yield from self._tests_in(contents, setting)
        if bases and not contents.tests:
            empty = Code("function", code.name, (listed(()), block()), code.at)
            yield TestCase(self._module.path, empty, setting.within(INHERITED))

    def _inherited_scopes(self, code: Code) -> list[Scope]:
        """The scopes of the base classes that this file defines, with tests or without."""
        base_names = [base.text for base in code.bases.parts]
        scopes = [scope for name in base_names for scope in self._class_scopes.get(name, ())]
        module_scope = self._scopes[0]
        for name in base_names:
            for definition in module_scope.named.get(name, ()):
                if definition.code.kind == "class":
                    scopes.append(self._contents_of(definition.code).scope)
        return scopes

    def _is_collected(self, code: Code) -> bool:
        """Whether the tests of a class may run, in it or in a class that inherits them."""
        if code.bases.parts:
            return True
        if any(member.name in ("__init__", "__new__") for member in code.body):
            return False  # pytest passes over a class that has a constructor
        return code.name.startswith("Test") or "Mixin" in code.name or code.name in self._base_names
