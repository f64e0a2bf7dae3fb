"""How faults are spelled in JavaScript and TypeScript, and what in them is left alone."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from greenproof.languages.code import Code
from greenproof.languages.faults.dialect import Dialect
from greenproof.languages.faults.sites import function_around
from greenproof.languages.lowering import name_in, text_of

_TYPES = re.compile(r"\w*_type|implements_clause")
_CALLS_SUPER = re.compile(r"super\s*\(")


class JavaScript(Dialect):
    opposites: Mapping[str, str] = {**Dialect.opposites, "===": "!==", "!==": "==="}

    string_opening = re.compile("[\"']")
    crash = "throw new Error();"
    empty_values = ("undefined",)

    functions = (
        *("function_declaration", "function_expression", "arrow_function", "method_definition"),
        *("generator_function_declaration", "generator_function"),
    )
    blocks = ("statement_block",)
    wrappers = ("expression_statement",)
    calls = ("call_expression",)  # `forEach` is read as a loop

    arid_calls = re.compile(r"(.*\.)?(console\.\w+|lock|unlock)|require")

    def is_arid(self, code: Code, node: Node) -> bool:
        return code.kind == "import" or bool(_TYPES.fullmatch(node.type))

    def body_of(self, function: Node) -> Node | None:
        return function.child_by_field_name("body")

    def steps(self, block: Node) -> list[Node]:
        """A constructor fails if it returns before it has called `super`."""
        steps = super().steps(block)
        for index, step in enumerate(steps):
            if _CALLS_SUPER.match(text_of(step)):
                return steps[index + 1 :]
        return steps

    def empty_return(self, function: Node) -> str:
        return "return;"

    def guarded(self, statement: str, place: Node) -> str:
        """The statement before a closing brace need not have a semicolon."""
        separator = "; " if place.type == "}" else ""
        return separator + super().guarded(statement, place)


class TypeScript(JavaScript):
    # After a plain `true` or `false`, the compiler takes code for unreachable and stops narrowing its types.
    always, never = "if (true as boolean)", "if (false as boolean)"

    def guarded(self, statement: str, place: Node) -> str:
        function = function_around(place, self)
        if statement == "return;" and function and _may_return_a_value(function):
            statement = "return undefined as never;"  # which fits any type
        return super().guarded(statement, place)


def _may_return_a_value(function: Node) -> bool:
    is_setter = any(child.type == "set" for child in function.children)
    return not is_setter and name_in(function) != "constructor"


def dialect_of(path: str) -> Dialect:
    return TypeScript() if path.endswith((".ts", ".tsx", ".mts", ".cts")) else JavaScript()
