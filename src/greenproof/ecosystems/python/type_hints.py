"""Reads a parameter's annotation, such as `list[int] | None`, so that inputs can be made for it.

`int` becomes "like 1", `Literal["a", "b"]` becomes "one of" those two, and a tuple of fixed length is a
"row".
"""

import ast
from contextlib import suppress

from greenproof.ecosystems.values import Data, TypeHint

_EXAMPLES: dict[str, Data] = {"int": 1, "float": 1.0, "str": "a", "bool": True}
_COLLECTIONS = {
    "list": "list",
    "sequence": "list",
    "iterable": "list",
    "set": "set",
    "frozenset": "frozenset",
}


def read_hint(annotation: str) -> TypeHint | None:
    try:
        return _hint(ast.parse(annotation, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _hint(node: ast.expr) -> TypeHint:
    """Raises `ValueError` for a type of which no values can be made."""
    if isinstance(node, ast.BinOp):
        return _either([node.left, node.right])
    if isinstance(node, ast.Constant) and node.value is None:
        return TypeHint("one of", examples=(None,))
    if isinstance(node, ast.Subscript):
        arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return _generic(_name_of(node.value), arguments)
    name = _name_of(node)
    if name not in _EXAMPLES:
        raise ValueError(name)
    return TypeHint("like", examples=(_EXAMPLES[name],))


def _name_of(node: ast.expr) -> str:
    """The same for `typing.List` and for `list`."""
    return ast.unparse(node).rpartition(".")[2].lower()


def _generic(name: str, arguments: list[ast.expr]) -> TypeHint:
    if not arguments:
        raise ValueError(name)
    if name == "union":
        return _either(arguments)
    if name == "optional":
        return _either([*arguments, ast.Constant(None)])
    if name == "literal":
        return TypeHint("one of", examples=tuple(map(ast.literal_eval, arguments)))
    if name in _COLLECTIONS:
        return TypeHint(_COLLECTIONS[name], (_hint(arguments[0]),))
    if name in ("dict", "mapping") and len(arguments) == 2:
        return TypeHint("dict", tuple(map(_hint, arguments)))
    if name == "tuple" and ast.unparse(arguments[-1]) == "...":
        return TypeHint("tuple", (_hint(arguments[0]),))
    if name == "tuple":
        return TypeHint("row", tuple(map(_hint, arguments)))
    raise ValueError(name)


def _either(nodes: list[ast.expr]) -> TypeHint:
    options = []
    for node in nodes:
        with suppress(ValueError):
            options.append(_hint(node))
    return TypeHint("either", tuple(options))
