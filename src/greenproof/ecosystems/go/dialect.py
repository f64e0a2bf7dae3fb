"""How faults are spelled in Go, and what in it is left alone."""

import re

from tree_sitter import Node

from greenproof.syntax.code import Code
from greenproof.syntax.faults.dialect import Dialect
from greenproof.syntax.lowering import name_in, text_of

_NUMBER = re.compile(r"u?int\d*|uintptr|float\d+|byte|rune")
_NULLABLE = re.compile(r"\*|\[\]|<-|(map|func|chan|interface)\b|(error|any)$")
_TYPES = re.compile(r"\w*_type|type_(spec|alias|elem)")


class Go(Dialect):
    always, never = "if true", "if false"
    crash = "panic(0)"

    functions = ("function_declaration", "method_declaration", "func_literal")
    blocks = ("block", "statement_list")
    wrappers = ("expression_statement",)

    arid_calls = re.compile(r"(.*\.)?(([ks]log|logrus)\.\w+|R?(Lock|Unlock)|Grow)|make")
    wording_calls = re.compile(r"panic|errors\.\w+|fmt\.Errorf")
    wording_names = re.compile(r"Short|Long|Example")  # the help of a Cobra command

    def is_arid(self, code: Code, node: Node) -> bool:
        return code.kind == "import" or bool(_TYPES.fullmatch(node.type))

    def body_of(self, function: Node) -> Node | None:
        return function.child_by_field_name("body")

    def steps(self, block: Node) -> list[Node]:
        steps = super().steps(block)
        return super().steps(steps[0]) if steps and steps[0].type == "statement_list" else steps

    def empty_return(self, function: Node) -> str | None:
        zeros = ", ".join(map(_zero, _result_types(function)))
        # A struct that is declared in place, over several lines, would move the lines after it.
        return None if "\n" in zeros else f"return {zeros}".strip()

    def guarded(self, statement: str, place: Node) -> str:
        return f"{self.always} {{ {statement} }}; "


def _result_types(function: Node) -> list[str]:
    result = function.child_by_field_name("result")
    if result is None:
        return []
    if result.type != "parameter_list":
        return [text_of(result)]
    types = []
    for entry in result.named_children:
        if not entry.is_extra:
            names = [name for name in entry.children_by_field_name("name") if name.is_named]
            types += [name_in(entry, "type") for _ in names or [entry]]
    return types


def _zero(written: str) -> str:
    if _NUMBER.fullmatch(written):
        return "0"
    if _NULLABLE.match(written):
        return "nil"
    return {"bool": "false", "string": '""'}.get(written, f"*new({written})")


def dialect_of(path: str) -> Dialect:
    return Go()
