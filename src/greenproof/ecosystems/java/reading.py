"""Turns tree-sitter's syntax tree of Java into `Code`, the form that all languages share.

A `Code` is made of a kind, a name, its parts and its node. So `cart.total` is read as
`Code("member", "total", (cart,), node)`. The table at the end says which function reads which type of node.

A declaration's `marks` are its annotations and modifiers. `builders` holds the readings that languages share,
and `as_assertion` and `as_statement` recognise the calls of Java's test libraries.
"""

import textwrap
from functools import cache

import tree_sitter_java
from tree_sitter import Language, Node

from greenproof.ecosystems import builders
from greenproof.ecosystems.java.matchers import as_assertion, as_statement
from greenproof.syntax import parsing
from greenproof.syntax.code import NOTHING, Code, block, listed, named, value
from greenproof.syntax.lowering import Builder, Reader, gaps, name_in, other, plain, text_of
from greenproof.syntax.module import Module
from greenproof.syntax.patterns import pattern

_KEPT_MODIFIERS = ("private", "static", "abstract")  # these decide whether a test runs
_TYPE_NAME = pattern(r"\b[A-Z]\w*")
_TYPE_ARGUMENTS = pattern(r"<.*>")


def read(path: str, data: bytes) -> Module:
    utf8 = plain(data)
    root = parsing.parse(_grammar(), utf8)
    return Module(path, Reader(_BUILDERS, utf8).code(root), gaps(root))


@cache
def _grammar() -> Language:
    return Language(tree_sitter_java.language())


def _string(reader: Reader, node: Node) -> Code:
    text = text_of(node)
    if not text.startswith('"""'):
        return builders.string(reader, node)
    lines = text[3:-3].partition("\n")[2]  # a text block starts on the line after its quotes
    return value(builders.unescaped(textwrap.dedent(lines)), node)


def _field_access(reader: Reader, node: Node) -> Code:
    owner, name = reader.field(node, "object"), name_in(node, "field")
    if owner.name == "Boolean" and name in ("TRUE", "FALSE"):
        return value(name == "TRUE", node)
    if name == "length":
        return Code("call", "", (named("len"), owner), node)
    return Code("member", name, (owner,), node)


def _cast(reader: Reader, node: Node) -> Code:
    content = reader.field(node, "value")
    if content.kind == "value":  # `(byte) 1` and `(long) 1` choose different overloads
        content.marks = (named(name_in(node, "type")),)
    return content


def _call(reader: Reader, node: Node) -> Code:
    owner, name = reader.field(node, "object"), name_in(node)
    callee = Code("member", name, (owner,), node) if owner else named(name, node)
    code = Code("call", "", (callee, *reader.children_of_field(node, "arguments")), node)
    if code.dotted in ("Collections.emptyList", "Collections.emptySet"):
        return listed((), node)
    return as_assertion(code, reader.utf8)


def _statement(reader: Reader, node: Node) -> Code:
    return as_statement(builders.unwrapped(reader, node), node)


def _marks(reader: Reader, declaration: Node) -> tuple[Code, ...]:
    """Its annotations and the modifiers that matter, sorted so that their order makes no difference."""
    modifiers = declaration.children[0]
    if modifiers.type != "modifiers":
        return ()
    marks = []
    for child in modifiers.children:
        if child.type in _KEPT_MODIFIERS:
            marks.append(named(child.type, child))
        elif "annotation" in child.type:
            marks.append(reader.code(child))
    kept = (mark for mark in marks if mark.last_name != "SuppressWarnings")
    return tuple(sorted(kept, key=lambda mark: mark.last_name))


def _annotation(reader: Reader, node: Node) -> Code:
    name = named(name_in(node).rpartition(".")[2], node)
    argument_list = node.child_by_field_name("arguments")
    return Code("call", "", (name, *reader.children(argument_list)), node) if argument_list else name


def _function(reader: Reader, node: Node) -> Code:
    parameter_list = node.child_by_field_name("parameters")
    is_lone_name = parameter_list is not None and parameter_list.type == "identifier"  # as in `x -> x + 1`
    parameters = (reader.code(parameter_list),) if is_lone_name else reader.children(parameter_list)
    return builders.function(
        name_in(node), parameters, reader.field(node, "body"), node, _marks(reader, node)
    )


def _spread_parameter(reader: Reader, node: Node) -> Code:
    return reader.code(node.named_children[-1])


def _class(reader: Reader, node: Node) -> Code:
    supertypes = f"{name_in(node, 'superclass')} {name_in(node, 'interfaces')}"
    base_names = _TYPE_NAME.findall(_TYPE_ARGUMENTS.sub("", supertypes))
    bases = listed(named(name, node) for name in base_names)
    return Code("class", name_in(node), (bases, reader.field(node, "body")), node, _marks(reader, node))


def _variables(reader: Reader, node: Node) -> Code:
    """A block with one declaration for each name."""
    marks = _marks(reader, node) if node.type == "field_declaration" else ()
    declarations = (
        Code("assign", ":=", (reader.field(entry, "name"), reader.field(entry, "value")), node, marks)
        for entry in node.children_by_field_name("declarator")
    )
    return block(*declarations, at=node)


def _enum_constant(reader: Reader, node: Node) -> Code:
    """One with a body is the only instance of a class of its own."""
    name, content = reader.field(node, "name"), reader.field(node, "arguments")
    body = reader.field(node, "body")
    if body:
        own_class = Code("class", "", (listed(()), body), body.at)
        content = Code("call", "", (name, *content.parts, own_class))
    return builders.declaration(name, content, node)


def _new(reader: Reader, node: Node) -> Code:
    """A call of the type. The body of an anonymous class is one more argument."""
    full_name = name_in(node, "type").partition("<")[0]
    type_name = named(full_name.rpartition(".")[2], node)
    parts = [type_name, *reader.children_of_field(node, "arguments")]
    for child in node.named_children:
        if child.type == "class_body":
            parts.append(Code("class", "", (listed([type_name]), reader.code(child)), child))
    return Code("call", "", tuple(parts), node)


def _new_array(reader: Reader, node: Node) -> Code:
    return reader.field(node, "value") or other(reader, node)


def _switch(reader: Reader, node: Node) -> Code:
    cases = [_case(reader, group) for group in node.named_children[-1].named_children]
    return builders.switch(reader.field(node, "condition"), cases, node)


def _case(reader: Reader, group: Node) -> builders.Case:
    headings = [child for child in group.named_children if child.type == "switch_label"]
    labels = [label for heading in headings for label in reader.children(heading)]
    statements = reader.statements(child for child in group.named_children if child not in headings)
    return builders.Case(labels, list(statements), group)


def _for_each(reader: Reader, node: Node) -> Code:
    body = reader.block(node.child_by_field_name("body"))
    return builders.loop(reader.field(node, "name"), reader.field(node, "value"), body, node)


def _catch(reader: Reader, node: Node) -> Code:
    """It is named after its variable."""
    parameter = node.named_children[0]
    caught = listed(named(name) for name in _TYPE_NAME.findall(text_of(parameter)))
    return Code("catch", name_in(parameter), (caught, reader.field(node, "body")), node)


def _with_resources(reader: Reader, node: Node) -> Code:
    resources, *clauses = reader.children(node)
    return Code("with", "", (resources, block(Code("try", "", tuple(clauses), node))), node)


def _import(reader: Reader, node: Node) -> Code:
    origin = text_of(node).rstrip("; ").split()[-1]
    if origin.endswith("*"):
        return NOTHING
    return builders.imported(origin.rpartition(".")[2], origin, node)


# How each type of node in the grammar is read.
_BUILDERS: dict[str, Builder] = {
    # What does not matter.
    "line_comment": builders.ignored,
    "block_comment": builders.ignored,
    "package_declaration": builders.ignored,
    "type_arguments": builders.ignored,
    "dimensions": builders.ignored,
    "modifiers": builders.ignored,
    # What only wraps other code.
    "parenthesized_expression": builders.unwrapped,
    "finally_clause": builders.unwrapped,
    "class_literal": builders.unwrapped,
    "yield_statement": builders.unwrapped,
    "formal_parameter": builders.only_field("name"),
    "variable_declarator": builders.only_field("name"),
    # What is read as in other languages.
    "program": builders.statements,
    "block": builders.statements,
    "class_body": builders.statements,
    "constructor_body": builders.statements,
    "interface_body": builders.statements,
    "enum_body": builders.statements,
    "ERROR": builders.statements,
    "enum_body_declarations": builders.statements,
    "identifier": builders.identifier,
    "type_identifier": builders.identifier,
    "this": builders.identifier,
    "super": builders.identifier,
    "decimal_integer_literal": builders.number,
    "hex_integer_literal": builders.number,
    "binary_integer_literal": builders.number,
    "decimal_floating_point_literal": builders.number,
    "array_initializer": builders.lazily_from_children("list"),
    "element_value_array_initializer": builders.lazily_from_children("list"),
    "resource_specification": builders.lazily_from_children("list"),
    "for_statement": builders.while_loop,
    "while_statement": builders.while_loop,
    "do_statement": builders.while_loop,
    "true": builders.literal(True),
    "false": builders.literal(False),
    "null_literal": builders.literal(None),
    "character_literal": builders.string,
    "element_value_pair": builders.from_fields("keyword", "value", named_by="key"),
    "array_access": builders.from_fields("index", "array", "index"),
    "binary_expression": builders.binary,
    "unary_expression": builders.unary,
    "update_expression": builders.increment,
    "ternary_expression": builders.ternary,
    "assignment_expression": builders.from_fields("assign", "left", "right", named_by="operator"),
    "resource": builders.from_fields("assign", "name", "value", name=":="),
    "assert_statement": builders.assert_statement,
    "return_statement": builders.from_children("return"),
    "throw_statement": builders.from_children("raise"),
    "break_statement": builders.from_children("jump", name="break"),
    "continue_statement": builders.from_children("jump", name="continue"),
    "if_statement": builders.if_statement,
    "try_statement": builders.from_children("try"),
    # What is read in a way of its own.
    "annotation": _annotation,
    "marker_annotation": _annotation,
    "method_declaration": _function,
    "constructor_declaration": _function,
    "lambda_expression": _function,
    "class_declaration": _class,
    "interface_declaration": _class,
    "enum_declaration": _class,
    "record_declaration": _class,
    "field_declaration": _variables,
    "local_variable_declaration": _variables,
    "constant_declaration": _variables,
    "spread_parameter": _spread_parameter,
    "enum_constant": _enum_constant,
    "string_literal": _string,
    "cast_expression": _cast,
    "array_creation_expression": _new_array,
    "field_access": _field_access,
    "method_invocation": _call,
    "object_creation_expression": _new,
    "expression_statement": _statement,
    "switch_expression": _switch,
    "enhanced_for_statement": _for_each,
    "try_with_resources_statement": _with_resources,
    "catch_clause": _catch,
    "import_declaration": _import,
}
