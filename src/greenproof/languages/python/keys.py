"""Reduces code to a key that ignores how it is written.

Layout, comments, quotes, annotations, assertion messages, the names of local variables, the way a
name is imported and unittest's spelling of an assertion all leave the key unchanged.
"""

from collections.abc import Collection, Mapping

from tree_sitter import Node

from greenproof.languages.model import LITERAL, PARAMETER, Key
from greenproof.languages.python.syntax import (
    STRINGS,
    arguments,
    bare,
    callee,
    is_docstring,
    literal,
    part,
    parts,
    text_of,
)

_LAYOUT = frozenset({"(", ")", "[", "]", "{", "}", ",", ":", ";", "->", "comment", "line_continuation"})
_SAME_AS = {
    "expression_list": "tuple",
    "pattern_list": "tuple",
    "tuple_pattern": "tuple",
    "typed_default_parameter": "default_parameter",
}
_COMPARISONS = {
    **dict.fromkeys(("assertEqual", "assertListEqual", "assertDictEqual", "assertTupleEqual"), "=="),
    "assertNotEqual": "!=",
    "assertIs": "is",
    "assertIsNot": "is not",
    "assertIn": "in",
    "assertNotIn": "not in",
    "assertLess": "<",
    "assertLessEqual": "<=",
    "assertGreater": ">",
    "assertGreaterEqual": ">=",
}
_AGAINST_NONE = {"assertIsNone": "is", "assertIsNotNone": "is not"}
_RAISES = {"assertRaises": "pytest.raises", "assertRaisesRegex": "pytest.raises"}


def _node(kind: str, *children: list[str]) -> list[str]:
    return [f"({kind}", *(token for child in children for token in child), ")"]


def _call(name: str, *given: list[str]) -> list[str]:
    return _node("call", [name], _node("argument_list", *given))


class Keys:
    """Makes the keys of one test or definition, and notes the names that it mentions."""

    def __init__(
        self, imports: Mapping[str, str], variables: Collection[str] = (), parameters: Collection[str] = ()
    ) -> None:
        self._imports = imports
        self._variables = variables
        self._parameters = parameters
        self._numbers: dict[str, int] = {}
        self.uses: set[str] = set()  # names that its file may define
        self.mentions: set[str] = set()  # every name, attributes and keywords included

    def of(self, node: Node) -> Key:
        return tuple(self._tokens(node))

    def dotted(self, node: Node) -> str:
        """The full name of what a node is or calls, such as `pytest.mark.skip`; else its last part."""
        target = callee(bare(node))
        if target.type == "attribute":
            return f"{self.dotted(parts(target)[0])}.{text_of(part(target, 'attribute'))}"
        return self._imports.get(text_of(target), text_of(target)) if target.type == "identifier" else ""

    def _tokens(self, node: Node) -> list[str]:
        node = bare(node)
        kind = node.type
        if kind == "identifier":
            return [self._name(text_of(node))]
        if kind == "attribute":
            return self._attribute(node)
        if kind in (*STRINGS, "integer", "float") and (value := literal(node)) is not None:
            return self._literal(node, value)
        if kind in ("true", "false", "none"):
            return [LITERAL + text_of(node)]
        if kind == "keyword_argument":
            name = text_of(parts(node)[0])
            self.mentions.add(name)
            return _node("keyword", [name], self._tokens(parts(node)[-1]))
        if kind == "assert_statement":
            return _node("assert", self._tokens(parts(node)[0]))
        if kind == "typed_parameter":
            return self._tokens(parts(node)[0])
        if kind == "call" and (plain := self._unittest(node)):
            return plain
        if kind in ("string_start", "string_end"):
            return [text_of(node).strip("'\"").lower()]
        if kind == "string_content" or not node.child_count:
            return [text_of(node)]
        if kind in ("not in", "is not"):
            return [kind]
        layout = _LAYOUT - {":"} if kind == "slice" else _LAYOUT
        # In a class body, an annotation declares a field.
        declares = kind == "assignment" and text_of(part(node, "left")) not in self._variables
        children = [
            self._tokens(child)
            for child in node.children
            if child.type not in layout and (declares or child.type != "type") and not is_docstring(child)
        ]
        return _node(_SAME_AS.get(kind, kind), *children)

    def _literal(self, node: Node, value: object) -> list[str]:
        if isinstance(value, str) and value.isidentifier():
            self.uses.add(value)  # `usefixtures("db")` names a definition
            self.mentions.add(value)
        # Python refuses to print an integer of thousands of digits.
        return [LITERAL + (text_of(node) if isinstance(value, int) and value > 2**999 else repr(value))]

    def _name(self, name: str) -> str:
        if name in self._parameters:
            return PARAMETER + name
        if name in self._variables:
            return f"${self._numbers.setdefault(name, len(self._numbers))}"
        full = self._imports.get(name, name)
        self.uses.add(name)
        self.mentions.update(full.split("."))
        return full

    def _attribute(self, node: Node) -> list[str]:
        owner, name = self._tokens(parts(node)[0]), text_of(part(node, "attribute"))
        self.mentions.add(name)
        if owner in (["self"], ["cls"]):
            self.uses.add(name)
        if len(owner) == 1 and owner[0][:1].isidentifier():
            return [f"{owner[0]}.{name}"]
        return _node("attribute", owner, [name])

    def _unittest(self, call: Node) -> list[str] | None:
        owner, _, method = text_of(callee(call)).partition(".")
        given, keywords = arguments(call)
        if owner != "self" or not method.startswith("assert") or not given or keywords.keys() - {"msg"}:
            return None
        self.uses.add(method)
        self.mentions.add(method)
        first, *rest = (self._tokens(argument) for argument in given)
        if method in _COMPARISONS and rest:
            return _node("assert", _node("comparison_operator", first, [_COMPARISONS[method]], rest[0]))
        if method in _AGAINST_NONE:
            return _node(
                "assert", _node("comparison_operator", first, [_AGAINST_NONE[method], LITERAL + "None"])
            )
        if method == "assertTrue":
            return _node("assert", first)
        if method == "assertFalse":
            return _node("assert", _node("not_operator", ["not"], first))
        if method == "assertIsInstance" and rest:
            return _node("assert", _call("isinstance", first, rest[0]))
        if method in _RAISES:
            pattern = [_node("keyword", ["match"], rest.pop(0))] if method.endswith("Regex") and rest else []
            expecting = _call(_RAISES[method], first, *pattern)
            if not rest:
                return expecting
            clause = _node("with_clause", _node("with_item", expecting))
            action = _node("call", rest[0], _node("argument_list", *rest[1:]))
            return _node("with_statement", ["with"], clause, _node("block", action))
        return None
