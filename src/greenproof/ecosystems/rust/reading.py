"""Rust's syntax, and its assertion macros, as `Code`. Paths keep their types and drop their modules."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Range

from greenproof.syntax import assertions, parsing
from greenproof.syntax import lowering as low
from greenproof.syntax.code import NOTHING, Code, block, listed, named, op, value
from greenproof.syntax.lowering import Builder, Reader, made, name_in, same, text_of
from greenproof.syntax.model import Module

FILE_ATTRIBUTE = "file attribute"
MODULE = "mod"
_COPIES = ("to_string", "to_owned", "into", "to_vec", "as_str", "as_slice", "iter", "into_iter", "clone")
_PANICS = ("panic", "unreachable", "todo", "unimplemented")
_COMPARING = {"assert_eq": "==", "assert_ne": "!="}
_LINTS = {"allow", "warn", "doc", "rustfmt", "inline", "must_use"}
_KEPT_MODULES = ("env", "fs", "process", "thread")


@cache
def _grammar() -> Language:
    return Language(tree_sitter_rust.language())


class _Reader(Reader):
    def each(self, nodes: Iterable[Node]) -> tuple[Code, ...]:
        """An attribute is the sibling of the item that it marks."""
        found: list[Code] = []
        marks: list[Code] = []
        for node in nodes:
            if node.type == "attribute_item":
                marks += [mark for mark in self.children(node) if not _LINTS.intersection(mark.names)]
            elif code := self.code(node):
                if node.type in ("expression_statement", "let_declaration", "macro_invocation", "block"):
                    for mark in (mark for mark in marks if mark.dotted == "cfg"):
                        built = (
                            value(False)
                            if mark[1].text == "any()"
                            else Code("call", "", (named("cfg!"), mark[1]), mark.at)
                        )
                        code = Code(
                            "if",
                            "",
                            (low.arm(built, code if code.kind == "block" else block(code), node),),
                            node,
                        )
                code.marks, marks = (*marks, *code.marks), []
                found.append(code)
        return tuple(found)


def parse(text: bytes) -> Node:
    return parsing.parse(_grammar(), text)


def read(path: str, data: bytes) -> Module:
    utf8 = low.plain(data)
    root = parse(utf8 + b"\n;")
    return Module(path, _Reader(_BUILDERS, utf8 + b"\n;").code(root), low.gaps(root))


def _arguments(reader: Reader, tokens: Node | None) -> tuple[Code, ...]:
    """The grammar leaves a macro's arguments as bare tokens, so they are parsed again, in place."""
    if tokens is None:
        return ()
    end = len(reader.utf8)
    ranges = [tokens.range, Range(tokens.end_point, tokens.end_point, end - 1, end)]
    root = Parser(_grammar(), included_ranges=ranges).parse(reader.utf8).root_node
    held = root.named_children[0] if root.named_children else root
    held = held.named_children[0] if held.type == "expression_statement" else held
    if root.has_error or held.type == "block":
        return (low.other(reader, tokens),)
    repeats = held.child_by_field_name("length")
    return (reader.code(held),) if repeats else reader.children(held)


def _macro(reader: Reader, node: Node) -> Code:
    name = name_in(node, "macro").rpartition("::")[2].removeprefix("prop_")
    given = _arguments(reader, node.named_children[-1])
    if name == "vec":
        return listed(given, node)
    if name in _PANICS:
        return Code("raise", name, (), node)
    if name == "assert" and given:
        return assertions.asserted(given[0], node)
    if name in _COMPARING and len(given) > 1:
        return assertions.asserted(op(_COMPARING[name], *given[:2]), node)
    code = Code("call", "", (named(f"{name}!", node), *given), node)
    return assertions.asserted(code, node, assertions.OPAQUE) if name.startswith("assert") else code


def _attribute(reader: Reader, node: Node) -> Code:
    name = named(text_of(node.named_children[0]).replace("::", "."), node)
    given = _arguments(reader, node.child_by_field_name("arguments")) or reader.each(
        node.children_by_field_name("value")
    )
    return Code("call", "", (name, *given), node) if given else name


def _path(reader: Reader, node: Node) -> Code:
    *owners, last = re.sub(r"<.*>", "", text_of(node)).split("::")
    return named(".".join([*(o for o in owners if o[:1].isupper() or o in _KEPT_MODULES), last]), node)


def _call(reader: Reader, node: Node) -> Code:
    code = made("call", "function", "*arguments")(reader, node)
    if code.last_name in ("is_none", "is_some") and code[0][0]:
        return op("==" if code.last_name == "is_none" else "!=", code[0][0], named("None"), at=node)
    if (
        code.last_name in ("unwrap_err", "expect_err")
        and node.parent
        and node.parent.type == "expression_statement"
    ):
        return assertions.asserted(Code("call", "", (Code("member", "is_err", (code[0][0],)),), node), node)
    copied = code[1] if code.dotted == "String.from" else code[0][0] if code.last_name in _COPIES else NOTHING
    return copied if copied.kind in ("value", "list") or (copied and code.last_name == "iter") else code


def _reference(reader: Reader, node: Node) -> Code:
    held = reader.field(node, "value")
    return op("&", held, at=node) if node.named_children[0].type == "mutable_specifier" else held


def _unary(reader: Reader, node: Node) -> Code:
    return low.inner(reader, node) if node.children[0].type == "*" else low.unary(reader, node)


def _array(reader: Reader, node: Node) -> Code:
    return (
        op("*", *reader.children(node), at=node)
        if node.child_by_field_name("length")
        else low.lazy("list")(reader, node)
    )


def _struct(reader: Reader, node: Node) -> Code:
    return Code(
        "map", name_in(node).rpartition("::")[2], lambda: reader.children(node.named_children[-1]), node
    )


def _field(reader: Reader, node: Node) -> Code:
    held = reader.field(node, "value") or low.inner(reader, node)
    return Code("pair", "", (value(text_of(node.named_children[0])), held), node)


def _match(reader: Reader, node: Node) -> Code:
    subject, arms = reader.field(node, "value"), []
    for case in node.named_children[-1].named_children:
        if pattern := case.child_by_field_name("pattern"):
            guard = pattern.child_by_field_name("condition")
            labels = reader.each(child for child in pattern.named_children if child != guard)
            labels = tuple(part for label in labels for part in _alternatives(label))
            tests = [
                *([low.matching(subject, list(labels))] if labels else []),
                *reader.each([guard] if guard else []),
            ]
            condition = op("and", *tests, at=pattern) if len(tests) > 1 else tests[0] if tests else NOTHING
            arms.append(low.arm(condition, reader.block(case.child_by_field_name("value")), case))
    return Code("if", "", tuple(arms), node)


def _alternatives(pattern: Code) -> Iterator[Code]:
    if pattern.name.startswith("or_pattern"):
        yield from (inner for part in pattern.parts for inner in _alternatives(part))
    else:
        yield pattern


def _returning(code: Code) -> Code:
    """With the value of the last expression returned in so many words."""
    if code.kind in ("block", "arm") and code.parts:
        return code.rebuilt([*code.parts[:-1], _returning(code[-1])])
    if code.kind == "if":
        return code.rebuilt(map(_returning, code.parts))
    ends = code.kind in ("return", "raise", "loop", "assert", "assign", "block", "jump")
    return code if ends else Code("return", "", (code,), code.at)


def _function(reader: Reader, node: Node) -> Code:
    written = body = reader.field(node, "body")
    if written and node.child_by_field_name("return_type"):
        body = Code("block", "", lambda: _returning(written).parts, written.at)
    return low.function(name_in(node), reader.children(node.child_by_field_name("parameters")), body, node)


def _container(reader: Reader, node: Node) -> Code:
    """A module, an `impl` or a trait."""
    name = name_in(node) or name_in(node, "type").partition("<")[0]
    trait = name_in(node, "trait").partition("<")[0].rpartition("::")[2]
    bases = [named(trait, node)] if trait else [named("mod")] if node.type == "mod_item" else []
    return Code("class", name, (listed(bases), reader.field(node, "body") or block()), node)


def _record(reader: Reader, node: Node) -> Code:
    body = node.child_by_field_name("body")
    members = (
        Code("assign", ":=", (named(name_in(entry)), low.other(reader, entry)), entry)
        for entry in (body.named_children if body else [])
        if name_in(entry)
    )
    return Code("class", name_in(node), (listed(()), block(*members)), node)


def _let(reader: Reader, node: Node) -> Code:
    code = made("assign", "pattern", "value", name=":=")(reader, node)
    otherwise = reader.field(node, "alternative")
    if not otherwise:
        return code
    return block(Code("if", "", (low.arm(op("!=", code[1], code[0]), otherwise, node),), node), code, at=node)


def _use(reader: Reader, node: Node) -> Code:
    written = " ".join(name_in(node, "argument").split())
    start = written.partition("{")[0] if "{" in written else ""
    found = re.findall(r"((?:\w+::)*(\w+))(?: as (\w+))?(?=\s*(?:[,}]|$))", written.removeprefix(start))
    return block(*(low.imported(alias or name, start + path, node) for path, name, alias in found), at=node)


_BUILDERS: dict[str, Builder] = {
    **same(low.statements, "source_file block declaration_list ERROR"),
    **same(low.ignored, "line_comment block_comment empty_statement mutable_specifier type_arguments"),
    "remaining_field_pattern": low.ignored,
    **same(
        low.inner, "parenthesized_expression expression_statement unsafe_block mut_pattern reference_pattern"
    ),
    **same(low.identifier, "identifier field_identifier type_identifier self"),
    **same(low.numeral, "integer_literal float_literal"),
    **same(low.string, "string_literal char_literal"),
    **same(low.lazy("list"), "tuple_expression tuple_pattern slice_pattern unit_expression"),
    **same(_field, "field_initializer shorthand_field_initializer"),
    **same(_function, "function_item closure_expression function_signature_item"),
    **same(_container, "mod_item impl_item trait_item"),
    **same(_record, "struct_item enum_item"),
    **same(made("assign", "name", "value", name=":="), "const_item static_item"),
    **same(low.conditional_loop, "while_expression loop_expression"),
    **same(_unary, "unary_expression negative_literal"),
    "raw_string_literal": lambda reader, node: value(
        text_of(node.named_children[0]) if node.named_children else "", node
    ),
    "boolean_literal": lambda reader, node: value(text_of(node) == "true", node),
    "self_parameter": lambda reader, node: named("self", node),
    "parameter": low.field("pattern"),
    "generic_function": low.field("function"),
    "type_cast_expression": low.field("value"),
    "scoped_identifier": _path,
    "reference_expression": _reference,
    "array_expression": _array,
    "struct_expression": _struct,
    "tuple_struct_pattern": made("call"),
    "field_expression": made("member", "value", named_by="field"),
    "index_expression": made("index"),
    "call_expression": _call,
    "macro_invocation": _macro,
    "attribute": _attribute,
    "inner_attribute_item": made("other", name=FILE_ATTRIBUTE),
    "binary_expression": low.binary,
    "let_declaration": _let,
    "let_condition": made("op", "value", "pattern", name="=="),
    "assignment_expression": made("assign", "left", "right", name="="),
    "compound_assignment_expr": made("assign", "left", "right", named_by="operator"),
    "return_expression": made("return"),
    "break_expression": made("jump", name="break"),
    "continue_expression": made("jump", name="continue"),
    "if_expression": low.branches,
    "match_expression": _match,
    "for_expression": made("loop", "pattern", "value", "body"),
    "use_declaration": _use,
}
