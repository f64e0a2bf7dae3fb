"""Reads the tests of a Python file: their steps, markers, parameter rows and context."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from greenproof.languages.model import Piece, Row, Table, TestCase, TestFile
from greenproof.languages.python.keys import Keys
from greenproof.languages.python.scopes import Definition, Scope, imports_of, is_skip, piece, variables_of
from greenproof.languages.python.syntax import (
    DEFINITIONS,
    STRINGS,
    Parsed,
    arguments,
    bare,
    body_of,
    line_of,
    parameter_names,
    part,
    parts,
    text_of,
    undecorated,
    walk,
)

INHERITED = "(inherited tests)"
_SEQUENCES = ("list", "tuple")
_PLAIN_BASES = ("object", "unittest.TestCase")


@dataclass(frozen=True)
class _Place:
    """What the enclosing module and classes give to a test."""

    name: tuple[str, ...]
    scopes: tuple[Scope, ...]
    decorators: tuple[Node, ...]
    markers: tuple[Piece, ...] = ()
    bases: tuple[Piece, ...] = ()


class TestReader:
    def __init__(self, parsed: Parsed) -> None:
        self._path = parsed.path
        self._imports = imports_of(parsed.root, parsed.path)
        self._module = Scope.read(parsed.root, self._imports)
        classes = (undecorated(statement)[0] for statement, _ in self._module.tests.values())
        self._parents = {text_of(parent) for node in classes for parent in parts(part(node, "superclasses"))}
        self._classes: dict[str, tuple[Scope, ...]] = {}
        self._support = [definition.piece for definition in self._module.definitions()]

    def read(self) -> TestFile:
        tests = tuple(self._tests(self._module, _Place((), (self._module,), tuple(self._module.marks))))
        return TestFile(tests, tuple(dict.fromkeys(self._support)), frozenset(self._imports.items()))

    def _tests(self, scope: Scope, outer: _Place) -> Iterator[TestCase]:
        for name, (statement, guards) in scope.tests.items():
            node, decorators = undecorated(statement)
            conditions = [replace(piece(guard, Keys(self._imports)), skips=True) for guard in guards]
            place = replace(
                outer,
                name=(*outer.name, name),
                decorators=(*outer.decorators, *decorators),
                markers=(*outer.markers, *conditions),
            )
            if node.type == "class_definition":
                yield from self._class(node, place)
            else:
                yield self._test(node, place)

    def _class(self, node: Node, outer: _Place) -> Iterator[TestCase]:
        keys, scope = Keys(self._imports), Scope.read(node, self._imports)
        # What is ambient in a class reaches no test outside it.
        self._support += [replace(definition.piece, ambient=False) for definition in scope.definitions()]
        parents = parts(part(node, "superclasses"))
        bases = tuple(piece(parent, keys) for parent in parents if keys.dotted(parent) not in _PLAIN_BASES)
        inherited = [s for parent in parents for s in self._classes.get(text_of(parent), ())]
        inherited += [
            Scope.read(undecorated(definition.node)[0], self._imports)
            for parent in parents
            for definition in self._module.named.get(text_of(parent), ())
            if undecorated(definition.node)[0].type == "class_definition"
        ]
        self._classes[outer.name[-1]] = scopes = (*inherited, scope)
        markers = outer.markers
        name = outer.name[-1]
        if not (parents or name.startswith("Test") or "Mixin" in name or name in self._parents):
            markers += (Piece(("uncollected",), f"class {outer.name[-1]}", line_of(node), skips=True),)
        decorators = (*outer.decorators, *scope.marks)
        place = _Place(outer.name, (*outer.scopes, *scopes), decorators, markers, outer.bases + bases)
        yield from self._tests(scope, place)
        if bases and not scope.tests:
            yield self._test(node, replace(place, name=(*place.name, INHERITED)))

    def _test(self, node: Node, place: _Place) -> TestCase:
        outside = Keys(self._imports)
        tables, markers, context = [], list(place.markers), list(place.bases)
        for decorator in place.decorators:
            name = outside.dotted(decorator)
            if name.endswith(".parametrize") and (table := self._table(decorator, outside, place)):
                tables.append(table)
            elif is_skip(name):
                markers.append(self._skip(decorator, outside))
            elif decorator.type != "call":
                # A bare mark can deselect the test, and an alias can stand for a skip.
                alias = self._value(decorator, place)
                markers.append(replace(piece(decorator, outside), skips=is_skip(outside.dotted(alias))))
            else:
                context.append(piece(decorator, outside))

        steps: list[Piece] = []
        keys = Keys(self._imports)
        if node.type == "function_definition":
            supplied = {name for table in tables for name in table.names}
            fixtures = [name for name in parameter_names(node) if name not in {*supplied, "self"}]
            keys = Keys(self._imports, variables_of(node) - {*fixtures, *supplied}, supplied)
            steps = list(_steps(body_of(node), keys))
            keys.uses.update(fixtures)
            keys.mentions.update(fixtures)
            context += [Piece(("fixture", name), name, line_of(node)) for name in fixtures]
            context += [piece(p, outside) for p in parts(part(node, "parameters")) if part(p, "value")]
            markers += _never_run(node)

        used = _closure(place.scopes, keys.uses | outside.uses)
        return TestCase(
            self._path,
            place.name,
            line_of(node),
            tuple(steps),
            frozenset(markers),
            frozenset([*context, *(definition.piece for definition in used)]),
            tuple(tables),
            frozenset(keys.mentions).union(outside.mentions, *(definition.mentions for definition in used)),
            always_skips=_always_skips(markers, tables),
        )

    def _skip(self, decorator: Node, keys: Keys) -> Piece:
        """A skip marker. Its reason is no part of it."""
        name = keys.dotted(decorator).rpartition(".")[2].lower()
        given, keywords = arguments(decorator)
        conditions = [] if name == "skip" else given[:1]
        conditions += [value for keyword, value in keywords.items() if keyword != "reason"]
        key = (name, *(token for condition in conditions for token in keys.of(condition)))
        return Piece(key, text_of(decorator), line_of(decorator), skips=True)

    def _value(self, node: Node, place: _Place) -> Node:
        """What a name was assigned, if just once; else the node itself."""
        found = [d for scope in place.scopes for d in scope.named.get(text_of(node), ())]
        simple = node.type == "identifier" and len(found) == 1 and found[0].node.type == "assignment"
        return bare((part(found[0].node, "right") if simple else None) or node)

    def _table(self, decorator: Node, keys: Keys, place: _Place) -> Table | None:
        given, keywords = arguments(decorator)
        given += [keywords[name] for name in ("argnames", "argvalues") if name in keywords]
        if len(given) != 2 or "indirect" in keywords:
            return None
        names = tuple(re.findall(r"\w+", text_of(given[0])))
        values = self._value(bare(given[1]), place)
        if values.type not in _SEQUENCES:
            whole = piece(given[1], keys)
            return Table((), (Row((names, whole.key), frozenset(), whole),))
        single = len(names) == 1 and bare(given[0]).type in STRINGS
        return Table(names, tuple(_row(bare(row), keys, single) for row in parts(values)))


def _always_skips(markers: list[Piece], tables: list[Table]) -> bool:
    unconditional = any(marker.skips and marker.key[0] not in ("skipif", "skipunless") for marker in markers)
    return unconditional or any(row.piece.skips for table in tables for row in table.rows)


def _row(node: Node, keys: Keys, single: bool) -> Row:
    cells, marks = [node], None
    if node.type == "call" and keys.dotted(node) == "pytest.param":
        cells, keywords = arguments(node)
        marks = keywords.get("marks")
    elif node.type in _SEQUENCES and not single:
        cells = parts(node)
    values = tuple(keys.of(cell) for cell in cells)
    markers = frozenset([keys.of(marks)] if marks else [])
    key = tuple(token for value in (*values, *markers) for token in value)
    skips = marks is not None and any(is_skip(keys.dotted(inner)) for inner in walk(marks))
    return Row(values, markers, Piece(key, text_of(node), line_of(node), skips=skips))


def _steps(statements: list[Node], keys: Keys) -> Iterator[Piece]:
    """Loops and plain `with` blocks are opened up, so that an assertion can be added inside one."""
    for statement in statements:
        body = part(statement, "body")
        opens = statement.type in ("for_statement", "with_statement") and not part(statement, "alternative")
        if opens and body is not None and not piece(statement, Keys({})).only_asserts:
            header = [node for node in parts(statement) if node != body]
            key = (statement.type, *(token for node in header for token in keys.of(node)))
            text = text_of(statement)[: -len(text_of(body))].strip()
            yield Piece(key, text, line_of(statement))
            yield from _steps(parts(body), keys)
            yield Piece(("end",), "", line_of(statement))
        elif statement.type != "pass_statement":
            yield piece(statement, keys)


def _never_run(function: Node) -> Iterator[Piece]:
    """unittest counts a generator or a coroutine as passed without running its body."""
    if function.children[0].type == "async":
        yield Piece(("async",), "async def", line_of(function))
    for statement in body_of(function):
        for node in walk(statement, skipping=DEFINITIONS):
            if node.type == "yield":
                yield Piece(("yield",), text_of(node), line_of(node), skips=True)


def _closure(scopes: tuple[Scope, ...], names: set[str]) -> list[Definition]:
    found = [definition for scope in scopes for definition in scope.ambient]
    seen: set[str] = set()
    pending = names.union(*(definition.uses for definition in found))
    while pending:
        seen.add(name := pending.pop())
        for definition in (d for scope in scopes for d in scope.named.get(name, ())):
            found.append(definition)
            pending |= definition.uses - seen
    return found
