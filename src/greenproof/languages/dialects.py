"""What the mutators of `faults.py` need to know of each grammar."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from greenproof.languages.lowering import name_in, text_of


class Dialect(NamedTuple):
    guard: str  # runs a statement only if a condition holds
    crash: str  # a statement that no test can miss
    nothing: Callable[[Node], str | None]  # a function's emptiest return statement, if it can have one


_NUMBER = re.compile(r"[iu]?int\d*|float\d*|byte|rune|long|short|double|char|[iuf]\d+|[iu]size")


def _zero(kind: str, otherwise: str) -> str:
    return "0" if _NUMBER.fullmatch(kind) else "false" if kind in ("bool", "boolean") else otherwise


def _go_zero(kind: str) -> str:
    nullable = re.match(r"\*|\[\]|(map|func|chan|interface)\b|(error|any)$", kind)
    return _zero(kind, '""' if kind == "string" else "nil" if nullable else f"*new({kind})")


def _go(function: Node) -> str:
    result = function.child_by_field_name("result")
    kinds = [text_of(result)] if result else []
    if result and result.type == "parameter_list":
        kinds = [
            name_in(entry, "type")
            for entry in result.named_children
            if not entry.is_extra
            for _ in entry.children_by_field_name("name") or [entry]
        ]
    return f"return {', '.join(map(_go_zero, kinds))}".strip()


def _java(function: Node) -> str | None:
    kind = name_in(function, "type")
    return None if not kind else "return;" if kind == "void" else f"return {_zero(kind, 'null')};"


def _rust(function: Node) -> str | None:
    if function.type != "function_item":
        return None
    kind = name_in(function, "return_type")
    return f"return {_zero(kind, 'Default::default()')};" if kind else "return;"


DIALECTS = {
    "go": Dialect("if {} {{ {} }};", "panic(0)", _go),
    "java": Dialect("if ({}) {{ {} }}", "throw new Error();", _java),
    "javascript": Dialect("if ({}) {{ {} }}", "throw new Error();", lambda function: "return;"),
    "rust": Dialect("if {} {{ {} }}", "panic!();", _rust),
}

FUNCTIONS = (
    *("function_declaration", "method_declaration", "func_literal", "constructor_declaration"),
    *("lambda_expression", "function_expression", "arrow_function", "method_definition"),
    *("generator_function_declaration", "generator_function", "function_item", "closure_expression"),
)
BLOCKS = ("block", "statement_block", "constructor_body", "statement_list")
CONDITIONALS = (
    *("if_statement", "if_expression", "while_statement", "while_expression", "do_statement"),
    "ternary_expression",
)
CALLS = ("call_expression", "method_invocation", "macro_invocation")
ASSIGNMENTS = (
    *("assignment_statement", "assignment_expression", "augmented_assignment_expression"),
    "compound_assignment_expr",
)
STEPS = ("inc_statement", "dec_statement", "update_expression")
INTEGERS = ("int_literal", "number", "decimal_integer_literal", "integer_literal")
STRINGS = ("interpreted_string_literal", "string", "string_literal")
# Declarations, and what only a compiler reads.
INERT = re.compile(
    r"\w*_type|type_\w+|\w*annotation|\w*comment|import_\w+|use_declaration|attribute_item|token_tree"
    r"|interface_declaration|assert_statement|\w*_pattern|switch_label|ambient_declaration|ERROR"
)
