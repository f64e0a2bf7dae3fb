"""How to write a deliberate fault into Go code, to see whether any test notices it.

One such fault starts a function with `if true { return 0, nil }; `. The guard keeps the compiler content
with the code that follows. "Arid" code, such as logging and locking, is not worth a fault. Nor is
"wording", the text of errors and help.
"""

import re

from tree_sitter import Node

from greenproof.syntax.code import Code
from greenproof.syntax.faults.dialect import Dialect
from greenproof.syntax.lowering import name_in, text_of

_NUMBER_TYPE = re.compile(r"u?int\d*|uintptr|float\d+|byte|rune")
# How types such as `*Cart`, `[]int`, `map[string]int` and `error` start.
_NULLABLE_TYPE = re.compile(r"\*|\[\]|<-|(map|func|chan|interface)\b|(error|any)$")
# The grammar's names for nodes that only describe a type, such as `slice_type`.
_TYPE_NODE = re.compile(r"\w*_type|type_(spec|alias|elem)")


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
        return code.kind == "import" or bool(_TYPE_NODE.fullmatch(node.type))

    def body_of(self, function: Node) -> Node | None:
        return function.child_by_field_name("body")

    def steps(self, block: Node) -> list[Node]:
        steps = super().steps(block)
        if steps and steps[0].type == "statement_list":  # the grammar wraps a block's statements in one
            return super().steps(steps[0])
        return steps

    def empty_return(self, function: Node) -> str | None:
        zeros = ", ".join(map(_zero_value, _result_types(function)))
        # A struct that is declared in place, over several lines, would move the lines after it.
        return None if "\n" in zeros else f"return {zeros}".strip()

    def guarded(self, statement: str, place: Node) -> str:
        return f"{self.always} {{ {statement} }}; "


def _result_types(function: Node) -> list[str]:
    """One for each result: `(a, b int, err error)` gives `int`, `int` and `error`."""
    result = function.child_by_field_name("result")
    if result is None:
        return []
    if result.type != "parameter_list":
        return [text_of(result)]
    types = []
    for entry in result.named_children:
        if not entry.is_extra:
            names = [name for name in entry.children_by_field_name("name") if name.is_named]
            types += [name_in(entry, "type")] * max(1, len(names))
    return types


def _zero_value(type_name: str) -> str:
    if _NUMBER_TYPE.fullmatch(type_name):
        return "0"
    if _NULLABLE_TYPE.match(type_name):
        return "nil"
    return {"bool": "false", "string": '""'}.get(type_name, f"*new({type_name})")


def dialect_of(path: str) -> Dialect:
    return Go()
