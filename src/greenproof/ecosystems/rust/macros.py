"""Reads Rust's macros and attributes as `Code`: `assert_eq!(a, b)` becomes an assertion that `a == b`."""

from tree_sitter import Node

from greenproof.ecosystems.rust.grammar import parse_macro_arguments
from greenproof.syntax.assertions import OPAQUE, asserted
from greenproof.syntax.code import Code, listed, named, op
from greenproof.syntax.lowering import Reader, name_in, other, text_of

_PANICS = ("panic", "unreachable", "todo", "unimplemented")
_COMPARISONS = {"assert_eq": "==", "assert_ne": "!="}


def macro(reader: Reader, node: Node) -> Code:
    """A macro with no known meaning is a call, to a name that ends with `!`."""
    name = name_in(node, "macro").rpartition("::")[2]
    name = name.removeprefix("prop_")  # proptest's `prop_assert!` means what `assert!` does
    operands = _arguments(reader, node.named_children[-1])
    if name == "vec":
        return listed(operands, node)
    if name in _PANICS:
        return Code("raise", name, (), node)
    if name == "assert" and operands:
        return asserted(operands[0], node)
    if name in _COMPARISONS and len(operands) > 1:
        return asserted(op(_COMPARISONS[name], operands[0], operands[1]), node)
    call = Code("call", "", (named(f"{name}!", node), *operands), node)
    return asserted(call, node, OPAQUE) if name.startswith("assert") else call


def attribute(reader: Reader, node: Node) -> Code:
    """`#[test]` is a name. `#[cfg(unix)]` and `#[ignore = "slow"]` are calls."""
    name = named(text_of(node.named_children[0]).replace("::", "."), node)
    operands = _arguments(reader, node.child_by_field_name("arguments"))
    if not operands:
        operands = reader.each(node.children_by_field_name("value"))
    return Code("call", "", (name, *operands), node) if operands else name


def _arguments(reader: Reader, tokens: Node | None) -> tuple[Code, ...]:
    if tokens is None:
        return ()
    arguments = parse_macro_arguments(reader.utf8, tokens)
    if arguments is None:
        return (other(reader, tokens),)
    if arguments.child_by_field_name("length"):  # as in `vec![0; 3]`
        return (reader.code(arguments),)
    return reader.children(arguments)
