"""Finds the tests of a Python file, as pytest and unittest would."""

import re
from collections.abc import Iterator
from functools import partial

from greenproof.syntax.code import NOTHING, Code, block, listed, named
from greenproof.syntax.keys import Keys
from greenproof.syntax.model import Module, Row, Setting, TestCase, TestFile
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece, Scope, assigned, full_name, is_skip, marker, opened

INHERITED = "(inherited tests)"
# Names that a test framework looks up by itself.
_AMBIENT = pattern(
    r"pytest_\w+|collect_ignore\w*|load_tests|run|debug|failureException|__(init|call|getattr\w*|test)__"
    r"|assert[A-Z]\w*|fail|pytestmark|(async)?(set_?up|tear_?down)(_?(module|class|method|function"
    r"|testdata))?",
    re.IGNORECASE,
)
_NEVER_RUNS = pattern(r"(\w+\.)?TYPE_CHECKING|__name__\s*==\s*.__main__.")
_PLAIN_BASES = ("object", "unittest.TestCase")

Members = dict[str, tuple[Code, tuple[Code, ...]]]  # tests and classes of tests, with their guards


def _statements(owner: Code) -> Iterator[tuple[Code, tuple[Code, ...]]]:
    for statement, guards in opened(owner.body):
        if not (guards and _NEVER_RUNS.fullmatch(guards[-1].text)):
            yield statement, tuple(guard for guard in guards if not _NEVER_RUNS.fullmatch(guard.text))


def imports_of(module: Module) -> dict[str, str]:
    """What each name imported at the top level stands for, unless the file defines it again."""
    names: dict[str, str] = {}
    for statement, _ in _statements(module.code):
        if statement.kind == "import" and statement.name != "*":
            origin = str(statement[0].value)
            dots = len(origin) - len(origin.lstrip("."))
            names[statement.name] = (
                ".".join([*module.path.split("/")[:-dots], origin[dots:]]) if dots else origin
            )
        elif statement.kind != "import":
            for name in statement[0].targets if statement.kind == "assign" else [statement.name]:
                names.pop(name, None)
    return names


def _holds_tests(code: Code) -> bool:
    members = (member for member, _ in _statements(code) if member.kind in ("function", "class"))
    return any(member.name.lower().startswith("test") for member in members) or bool(
        code[0].parts and "Test" in code.name
    )


class _Reader:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._imports = imports_of(module)
        self._scopes: list[Scope] = []
        self._classes: dict[str, tuple[Scope, ...]] = {}
        self._parents = {
            base.text
            for code, _ in _statements(module.code)
            if code.kind == "class"
            for base in code[0].parts
        }

    def read(self) -> TestFile:
        scope, members, marks = self._sort(self._module.code)
        tests = tuple(self._tests(members, self._marked(Setting((), (scope,)), marks)))
        return TestFile(tests, self._scopes, self._imports)

    def _sort(self, owner: Code) -> tuple[Scope, Members, list[Code]]:
        scope = Scope(self._imports)
        marks: list[Code] = []
        members: Members = {}
        self._scopes.append(scope)
        for code, guards in _statements(owner):
            names = code[0].targets if code.kind == "assign" else [code.name]
            fixtures = [mark for mark in code.marks if mark.dotted.endswith("fixture")]
            if code.kind == "import":
                if code.name == "*":
                    scope.add(code, ambient=True, guards=guards)
            elif (code.kind == "class" and _holds_tests(code)) or (
                code.kind == "function" and code.name.startswith("test") and not fixtures
            ):
                members[code.name] = code, guards
            elif names == ["__test__"] and code[1].value is False and owner.name not in self._parents:
                marks.append(named("pytest.mark.skip", code.at))
            elif code.kind == "other" and code.name.startswith("delete") and code.names & members.keys():
                members = {name: member for name, member in members.items() if name not in code.names}
            elif names == ["pytestmark"] and not guards:
                marks += code[1].parts if code[1].kind == "list" else [code[1]]
            else:
                for name in names:
                    members.pop(name, None)
                automatic = any(
                    fixture.keywords.get("autouse", NOTHING).text not in ("", "False") for fixture in fixtures
                )
                # An inherited test may read a class attribute.
                special = code.kind == "assign" and (owner.kind == "class" or is_skip(code[1], self._imports))
                aliases = [str(f.keywords["name"].value) for f in fixtures if "name" in f.keywords]
                scope.add(
                    code,
                    ambient=automatic or special or any(map(_AMBIENT.fullmatch, names)),
                    guards=guards,
                    aliases=aliases,
                )
        return scope, members, marks

    def _tests(self, members: Members, outer: Setting) -> Iterator[TestCase]:
        for name, (code, guards) in members.items():
            setting = self._marked(
                outer.within(name, *(marker("skipunless", guard, guard) for guard in guards)), code.marks
            )
            if code.kind == "class":
                yield from self._class(code, setting)
                continue
            # unittest counts a generator as passed without running its body.
            inside = code.walk(functions=False) if "yield" in code.text else ()
            yields = [
                marker("yield", inner)
                for inner in inside
                if inner.name.startswith("yield") and inner.kind == "other"
            ]
            yield TestCase(self._module.path, code, setting._replace(markers=(*setting.markers, *yields)))

    def _class(self, code: Code, outer: Setting) -> Iterator[TestCase]:
        scope, members, marks = self._sort(code)
        parents = code[0].parts
        inherited = [found for parent in parents for found in self._classes.get(parent.text, ())]
        plain = (
            definition.code for parent in parents for definition in self._scopes[0].named.get(parent.text, ())
        )
        inherited += [self._sort(parent)[0] for parent in plain if parent.kind == "class"]
        self._classes[code.name] = scopes = (*inherited, scope)
        collected = (
            parents or code.name.startswith("Test") or "Mixin" in code.name or code.name in self._parents
        )
        # pytest passes over a class that has a constructor.
        built = not parents and any(part.name in ("__init__", "__new__") for part in code.body)
        hidden = () if collected and not built else (marker("uncollected", code, text=f"class {code.name}"),)
        bases = [parent for parent in parents if full_name(parent, self._imports) not in _PLAIN_BASES]
        setting = outer._replace(scopes=outer.scopes + scopes, markers=outer.markers + hidden)
        setting = self._marked(setting.wrapped(*bases), marks)
        yield from self._tests(members, setting)
        if bases and not members:
            empty = Code("function", code.name, (listed(()), block()), code.at)
            yield TestCase(self._module.path, empty, setting.within(INHERITED))

    def _marked(self, setting: Setting, marks: "tuple[Code, ...] | list[Code]") -> Setting:
        for mark in marks:
            # An alias can stand for a skip.
            meant = assigned(setting.scopes, mark)
            given = [
                *mark.arguments,
                *(mark.keywords[name] for name in ("argnames", "argvalues") if name in mark.keywords),
            ]
            if mark.last_name == "parametrize" and len(given) == 2 and "indirect" not in mark.keywords:
                setting = setting.tabled(mark, partial(_rows, given[0], assigned(setting.scopes, given[1])))
            elif is_skip(meant, self._imports) or is_skip(Code("call", "", (meant,)), self._imports):
                setting = setting._replace(markers=(*setting.markers, _skip(meant, mark)))
            elif mark.kind == "call":
                setting = setting.wrapped(mark)
            else:  # a bare mark can deselect the test
                setting = setting._replace(
                    markers=(*setting.markers, Piece(Keys(self._imports).of(mark), mark))
                )
        return setting


def _skip(meant: Code, written: Code) -> Piece:
    kind = meant.last_name.lower()
    conditions = [] if kind == "skip" else meant.arguments[:1]
    conditions += [given for name, given in meant.keywords.items() if name != "reason"]
    return marker(kind, written, *conditions)


def _rows(names: Code, table: Code) -> list[Row]:
    if table.kind != "list":
        return [Row(NOTHING, listed([names, table]), table)]
    words = [named(word) for word in re.findall(r"\w+", names.text)]
    single = len(words) == 1 and names.kind == "value"
    rows = []
    for row in table.parts:
        spelt = row.kind == "call" and row.last_name == "param"
        values = (row[1] if single else listed(row.arguments)) if spelt else row
        rows.append(
            Row(
                words[0] if single else listed(words),
                values,
                row,
                row.keywords.get("marks", NOTHING) if spelt else NOTHING,
            )
        )
    return rows


def read_tests(module: Module) -> TestFile:
    return _Reader(module).read()
