"""Sorts the statements of a test module or class into imports, tests and the support around them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from greenproof.languages.model import Piece
from greenproof.languages.python.keys import Keys
from greenproof.languages.python.syntax import (
    DEFINITIONS,
    IMPORTS,
    arguments,
    bare,
    body_of,
    is_docstring,
    line_of,
    part,
    parts,
    text_of,
    undecorated,
    walk,
)

# Names that a test framework looks up by itself.
_AMBIENT = re.compile(
    r"pytest_\w+|collect_ignore\w*|load_tests|run|debug|failureException|__(init|call|getattr\w*)__"
    r"|(async)?(set_?up|tear_?down)(_?(module|class|method|function|testdata))?",
    re.IGNORECASE,
)
_SKIPS = re.compile(
    r"(^|\.)(skip|skipif|xfail|importorskip|skipIf|skipUnless|skipTest|SkipTest|expectedFailure)$"
)
_ASSERTS = re.compile(r"(^|\.)_?assert\w*$|^pytest\.(raises|warns|deprecated_call|fail)$|^self\.fail$")
_NEVER_RUNS = re.compile(r"(\w+\.)?TYPE_CHECKING|__name__\s*==\s*.__main__.")
MARKER_VARIABLES = ("pytestmark", "__test__")


def is_skip(name: str) -> bool:
    return bool(_SKIPS.search(name))


def is_assertion(node: Node, keys: Keys) -> bool:
    return node.type == "assert_statement" or (
        node.type == "call" and bool(_ASSERTS.search(keys.dotted(node)))
    )


def piece(node: Node, keys: Keys, *, name: str = "", ambient: bool = False) -> Piece:
    inner = [n for n in walk(node) if n.type in ("call", "assert_statement")]
    head = bare(node)
    if head.type == "with_statement":
        head = next((n for n in inner if n.type == "call"), head)
    return Piece(
        keys.of(node),
        text_of(node),
        line_of(node),
        assertions=sum(is_assertion(n, keys) for n in inner),
        only_asserts=is_assertion(head, keys),
        skips=any(is_skip(keys.dotted(n)) for n in inner),
        name=name,
        ambient=ambient,
    )


def variables_of(function: Node) -> set[str]:
    """The names that a function assigns in its own scope."""
    names: set[str] = set()
    for statement in body_of(function):
        for node in walk(statement, skipping=DEFINITIONS):
            if node.type in ("global_statement", "nonlocal_statement"):
                return set()
            if node.type in ("assignment", "for_statement", "as_pattern_target"):
                names |= _targets(part(node, "left") or node)
    return names


def _targets(node: Node) -> set[str]:
    return {text_of(n) for n in walk(node, skipping=("attribute", "subscript")) if n.type == "identifier"}


def flattened(
    statements: list[Node], guards: tuple[Node, ...] = ()
) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Statements with `if` and `try` opened up, each with the conditions that it stands under."""
    for statement in statements:
        if statement.type not in ("if_statement", "try_statement"):
            yield statement, guards
            continue
        conditions = guards
        for clause in (statement, *(n for n in parts(statement) if n.type.endswith("_clause"))):
            condition = part(clause, "condition")
            if condition is not None and _NEVER_RUNS.fullmatch(text_of(condition)):
                continue
            # Without a condition, the keyword tells one branch from another.
            conditions += () if clause.type == "try_statement" else (condition or clause.children[0],)
            for block in (n for n in parts(clause) if n.type == "block"):
                yield from flattened(parts(block), conditions)


def imports_of(root: Node, path: str) -> dict[str, str]:
    """What each name imported at the top level stands for, unless the file defines it again."""
    names: dict[str, str] = {}
    for statement, _ in flattened(body_of(root)):
        definition = undecorated(statement)[0]
        if definition.type in DEFINITIONS:
            names.pop(text_of(part(definition, "name")), None)
        if statement.type not in IMPORTS:
            continue
        module = text_of(part(statement, "module_name"))
        if dots := len(module) - len(module.lstrip(".")):
            module = ".".join(filter(None, [*path.split("/")[:-dots], module[dots:]]))
        for item in statement.children_by_field_name("name"):
            target, alias = text_of(part(item, "name") or item), text_of(part(item, "alias"))
            if module or alias:
                names[alias or target] = f"{module}.{target}".lstrip(".")
    return names


@dataclass(frozen=True)
class Definition:
    piece: Piece
    uses: frozenset[str]
    mentions: frozenset[str]
    node: Node


@dataclass
class Scope:
    """A module or a class."""

    tests: dict[str, tuple[Node, tuple[Node, ...]]] = field(default_factory=dict)  # and classes of tests
    named: dict[str, list[Definition]] = field(default_factory=lambda: defaultdict(list))
    ambient: list[Definition] = field(default_factory=list)
    marks: list[Node] = field(default_factory=list)

    @classmethod
    def read(cls, owner: Node, imports: dict[str, str]) -> "Scope":
        scope = cls()
        in_class = owner.type == "class_definition"
        for statement, guards in flattened(body_of(owner)):
            node, decorators = undecorated(statement)
            inner = bare(node)
            if node.type in DEFINITIONS:
                scope._add_definition(statement, guards, imports)
            elif inner.type == "assignment":
                scope._add_assignment(inner, guards, imports, in_class)
            elif node.type == "import_from_statement" and parts(node)[-1].type == "wildcard_import":
                scope._add(node, guards, imports, [], ambient=True)
            elif not (
                node.type in (*IMPORTS, "pass_statement", "type_alias_statement") or is_docstring(node)
            ):
                scope._add(statement, (*guards, *decorators), imports, [], ambient=True)
        return scope

    def _add_definition(self, statement: Node, guards: tuple[Node, ...], imports: dict[str, str]) -> None:
        node, decorators = undecorated(statement)
        name, keys = text_of(part(node, "name")), Keys(imports)
        fixtures = [d for d in decorators if keys.dotted(d).endswith("fixture")]
        is_test = _holds_tests(node) if node.type == "class_definition" else name.startswith("test")
        if is_test and not fixtures:
            self.tests[name] = (statement, guards)
            return
        self.tests.pop(name, None)
        options = [arguments(fixture)[1] for fixture in fixtures]
        aliases = [text_of(option["name"]).strip("'\"") for option in options if "name" in option]
        automatic = any(text_of(option.get("autouse")) not in ("", "False") for option in options)
        self._add(statement, guards, imports, [*aliases, name], automatic or bool(_AMBIENT.fullmatch(name)))

    def _add_assignment(
        self, node: Node, guards: tuple[Node, ...], imports: dict[str, str], in_class: bool
    ) -> None:
        left, right = parts(node)[0], part(node, "right")
        names = sorted(_targets(left))
        if right is not None and names == ["pytestmark"] and not guards:
            self.marks += parts(right) if right.type in ("list", "tuple") else [right]
            return
        for name in names:
            self.tests.pop(name, None)
        skips = right is not None and Keys(imports).dotted(right).endswith("importorskip")
        special = any(_AMBIENT.fullmatch(name) or name in MARKER_VARIABLES for name in names)
        # An inherited test may read a class attribute, and assigning to `a.b` patches something.
        self._add(node, guards, imports, names, ambient=in_class or skips or special or not names)

    def _add(
        self, node: Node, guards: tuple[Node, ...], imports: dict[str, str], names: list[str], ambient: bool
    ) -> None:
        inner = undecorated(node)[0]
        keys = Keys(imports, variables_of(inner) if inner.type == "function_definition" else ())
        own = piece(node, keys, name=names[0] if names else "", ambient=ambient)
        key = (*(token for guard in guards for token in keys.of(guard)), *own.key)
        whole = Piece(key, own.text, own.line, own.assertions, False, own.skips, own.name, ambient)
        definition = Definition(whole, frozenset(keys.uses), frozenset(keys.mentions), node)
        for name in names:
            self.named[name].append(definition)
        if ambient:
            self.ambient.append(definition)

    def definitions(self) -> list[Definition]:
        return [*self.ambient, *(definition for group in self.named.values() for definition in group)]


def _holds_tests(node: Node) -> bool:
    name = text_of(part(node, "name"))
    members = (undecorated(statement)[0] for statement, _ in flattened(body_of(node)))
    own = any(m.type in DEFINITIONS and text_of(part(m, "name")).lower().startswith("test") for m in members)
    return own or (bool(parts(part(node, "superclasses"))) and "Test" in name)
