"""Java's syntax, and the assertions of JUnit, AssertJ, Truth and Hamcrest, as `Code`."""

import re
import textwrap
from functools import cache

import tree_sitter_java
from tree_sitter import Language, Node

from greenproof.syntax import assertions, parsing
from greenproof.syntax import lowering as low
from greenproof.syntax.code import NOTHING, Code, block, listed, named, op, value
from greenproof.syntax.lowering import Builder, Reader, made, name_in, same, text_of
from greenproof.syntax.model import Module

_LIBRARIES = ("", "Assert", "Assertions", "Truth", "MatcherAssert", "Mockito")
_MESSAGE_FIRST = re.compile(rb"org\.junit\.Assert\b|junit\.framework")
_DESCRIBING = ("as", "describedAs", "withFailMessage", "inOrder", "that")
_MODIFIERS = ("private", "static", "abstract")


@cache
def _grammar() -> Language:
    return Language(tree_sitter_java.language())


def read(path: str, data: bytes) -> Module:
    utf8 = low.plain(data)
    root = parsing.parse(_grammar(), utf8)
    return Module(path, Reader(_BUILDERS, utf8).code(root), low.gaps(root))


def _string(reader: Reader, node: Node) -> Code:
    text = text_of(node)
    if text.startswith('"""'):
        return value(low.unescaped(textwrap.dedent(text[3:-3].partition("\n")[2])), node)
    return low.string(reader, node)


def _field(reader: Reader, node: Node) -> Code:
    owner, name = reader.field(node, "object"), name_in(node, "field")
    if owner.name == "Boolean" and name in ("TRUE", "FALSE"):
        return value(name == "TRUE", node)
    return (
        Code("call", "", (named("len"), owner), node)
        if name == "length"
        else Code("member", name, (owner,), node)
    )


def _cast(reader: Reader, node: Node) -> Code:
    held = reader.field(node, "value")
    if held.kind == "value":  # `(byte) 1` and `(long) 1` choose different overloads
        held.marks = (named(name_in(node, "type")),)
    return held


def _call(reader: Reader, node: Node) -> Code:
    owner, name = reader.field(node, "object"), name_in(node)
    callee = Code("member", name, (owner,), node) if owner else named(name, node)
    code = Code("call", "", (callee, *reader.children(node.child_by_field_name("arguments"))), node)
    static = not owner or (owner.kind != "call" and owner.last_name in _LIBRARIES[1:])
    if code.dotted in ("Collections.emptyList", "Collections.emptySet"):
        return listed((), node)
    return _junit(reader, code) if static and re.match(r"assert(?!That|With)|fail$", name) else code


def _junit(reader: Reader, code: Code) -> Code:
    method, given = code.last_name, code.arguments
    meaning = assertions.meaning_of(method)
    if meaning == "fail":
        return assertions.failure(code.at)
    if method == "assertAll":
        return block(*(step for part in given if part.kind == "function" for step in part.body), at=code.at)
    needed = 1 if meaning in ("true", "false", "null") else 2
    if meaning is None or len(given) < needed:
        return assertions.asserted(code, code.at, assertions.OPAQUE)
    numeric = len(given) == 3 and not any(part.strings or part.kind == "function" for part in given)
    if len(given) > needed and not numeric and _MESSAGE_FIRST.search(reader.utf8):
        given.pop(0)
    if meaning == "==" and len(given) > 2 and not (given[2].strings or given[2].kind == "function"):
        method = method.replace("Equals", "CloseTo")
        return assertions.asserted(assertions.condition(method, given[1], [given[0], given[2]]), code.at)
    return assertions.asserted(assertions.condition(method, given[needed - 1], given[: needed - 1]), code.at)


def _statement(reader: Reader, node: Node) -> Code:
    """A fluent assertion is a chain of calls, so only the whole statement tells what it says."""
    code = start = low.inner(reader, node)
    links = []
    while start.kind == "call" and start[0].kind == "member" and start[0][0].kind == "call":
        links.append(start)
        start = start[0][0]
    name = start.last_name if start.kind == "call" else ""
    if name.startswith("verify") or code.last_name == "testEquals":
        return assertions.asserted(code, node, assertions.OPAQUE)
    if not re.match(r"assert(That|With)", name):
        return code
    actual = next((link[1] for link in links if link.last_name == "that"), start[1])
    links = [link for link in reversed(links) if link.last_name not in _DESCRIBING]
    said = _fluent(name, actual, links) if links else _hamcrest(start.arguments[-2:]) or [value(True)]
    return block(*(assertions.asserted(condition, node) for condition in said), at=node) if said else code


def _fluent(start: str, actual: Code, links: list[Code]) -> list[Code]:
    if start in ("assertThatThrownBy", "assertThatExceptionOfType"):
        given = [actual, *(part for link in links for part in link.arguments)]
        action = next((part for part in given if part.kind == "function"), actual)
        return [assertions.raises(action, *(part for part in given if part is not action))]
    if [link.last_name for link in links] == ["isWithin", "of"]:
        return [op("near", actual, links[1][1], links[0][1])]
    said = []
    for link in links:
        name, given = link.last_name, link.arguments
        if link is not links[-1] and (name.endswith("That") or not re.match(r"is|has|contains|does", name)):
            actual = Code("call", "", (Code("member", name, (actual,)), *given))
            continue
        if len(given) == 2 and given[1].last_name in ("within", "offset"):
            name, given = "isCloseTo", [given[0], given[1][1]]
        said.append(assertions.condition(name, actual, given))
    return said


def _hamcrest(given: list[Code]) -> list[Code]:
    if len(given) < 2:
        return []
    actual, matcher = given
    while matcher.last_name == "is" and matcher[1].last_name in ("equalTo", "closeTo", "nullValue"):
        matcher = matcher[1]
    return [
        assertions.condition(matcher.last_name.removesuffix("Value") or "matches", actual, matcher.arguments)
    ]


def _marks(reader: Reader, node: Node) -> list[Code]:
    first = node.children[0]
    modifiers = first.children if first.type == "modifiers" else []
    marks = (
        reader.code(n) if n.is_named else named(n.type, n)
        for n in modifiers
        if n.type in _MODIFIERS or "annotation" in n.type
    )
    return sorted(
        (mark for mark in marks if mark.last_name != "SuppressWarnings"), key=lambda mark: mark.last_name
    )


def _annotation(reader: Reader, node: Node) -> Code:
    name, given = named(name_in(node).rpartition(".")[2], node), node.child_by_field_name("arguments")
    return Code("call", "", (name, *reader.children(given)), node) if given else name


def _function(reader: Reader, node: Node) -> Code:
    listing = node.child_by_field_name("parameters")
    parameters = (
        (reader.code(listing),) if listing and listing.type == "identifier" else reader.children(listing)
    )
    return low.function(name_in(node), parameters, reader.field(node, "body"), node, _marks(reader, node))


def _class(reader: Reader, node: Node) -> Code:
    bases = re.findall(
        r"\b[A-Z]\w*", re.sub(r"<.*>", "", f"{name_in(node, 'superclass')} {name_in(node, 'interfaces')}")
    )
    parts = (listed(named(base, node) for base in bases), reader.field(node, "body"))
    return Code("class", name_in(node), parts, node, tuple(_marks(reader, node)))


def _variables(reader: Reader, node: Node) -> Code:
    marks = tuple(mark for mark in _marks(reader, node) if node.type == "field_declaration")
    declared = (
        Code("assign", ":=", (reader.field(entry, "name"), reader.field(entry, "value")), node, marks)
        for entry in node.children_by_field_name("declarator")
    )
    return block(*declared, at=node)


def _enum_constant(reader: Reader, node: Node) -> Code:
    """One with a body is the only instance of a class of its own."""
    name, arguments, body = (reader.field(node, field) for field in ("name", "arguments", "body"))
    if body:
        arguments = Code("call", "", (name, *arguments.parts, Code("class", "", (listed(()), body), body.at)))
    return Code("assign", ":=", (name, arguments), node)


def _new(reader: Reader, node: Node) -> Code:
    kind = named(name_in(node, "type").partition("<")[0].rpartition(".")[2], node)
    bodies = [
        Code("class", "", (listed([kind]), reader.code(n)), n)
        for n in node.named_children
        if n.type == "class_body"
    ]
    return Code("call", "", (kind, *reader.children(node.child_by_field_name("arguments")), *bodies), node)


def _switch(reader: Reader, node: Node) -> Code:
    def case(group: Node) -> tuple[list[Code], list[Code], Node]:
        labels = [n for n in group.named_children if n.type == "switch_label"]
        steps = reader.statements(n for n in group.named_children if n not in labels)
        return [label for n in labels for label in reader.children(n)], list(steps), group

    return low.switch(
        reader.field(node, "condition"), map(case, node.named_children[-1].named_children), node
    )


def _for_each(reader: Reader, node: Node) -> Code:
    body = reader.block(node.child_by_field_name("body"))
    return low.loop(reader.field(node, "name"), reader.field(node, "value"), body, node)


def _catch(reader: Reader, node: Node) -> Code:
    caught = re.findall(r"\b[A-Z]\w*", text_of(node.named_children[0]))
    return Code(
        "catch",
        name_in(node.named_children[0]),
        (listed(map(named, caught)), reader.field(node, "body")),
        node,
    )


def _with_resources(reader: Reader, node: Node) -> Code:
    resources, *rest = reader.children(node)
    return Code("with", "", (resources, block(Code("try", "", tuple(rest), node))), node)


def _import(reader: Reader, node: Node) -> Code:
    origin = text_of(node).rstrip("; ").split()[-1]
    return NOTHING if origin.endswith("*") else low.imported(origin.rpartition(".")[2], origin, node)


_BUILDERS: dict[str, Builder] = {
    **same(low.statements, "program block class_body constructor_body interface_body enum_body ERROR"),
    **same(low.statements, "enum_body_declarations"),
    **same(low.ignored, "line_comment block_comment package_declaration type_arguments dimensions modifiers"),
    **same(low.inner, "parenthesized_expression finally_clause class_literal yield_statement"),
    **same(low.identifier, "identifier type_identifier this super"),
    **same(low.numeral, "decimal_integer_literal hex_integer_literal binary_integer_literal"),
    **same(low.numeral, "decimal_floating_point_literal"),
    **same(low.lazy("list"), "array_initializer element_value_array_initializer resource_specification"),
    **same(_annotation, "annotation marker_annotation"),
    **same(_function, "method_declaration constructor_declaration lambda_expression"),
    **same(_class, "class_declaration interface_declaration enum_declaration record_declaration"),
    **same(_variables, "field_declaration local_variable_declaration constant_declaration"),
    **same(low.conditional_loop, "for_statement while_statement do_statement"),
    **same(low.field("name"), "formal_parameter variable_declarator"),
    "spread_parameter": lambda reader, node: reader.code(node.named_children[-1]),
    "enum_constant": _enum_constant,
    "true": low.fixed(True),
    "false": low.fixed(False),
    "null_literal": low.fixed(None),
    "string_literal": _string,
    "character_literal": low.string,
    "cast_expression": _cast,
    "array_creation_expression": lambda reader, node: reader.field(node, "value") or low.other(reader, node),
    "element_value_pair": made("keyword", "value", named_by="key"),
    "field_access": _field,
    "array_access": made("index", "array", "index"),
    "method_invocation": _call,
    "object_creation_expression": _new,
    "binary_expression": low.binary,
    "unary_expression": low.unary,
    "update_expression": low.step,
    "ternary_expression": low.ternary,
    "assignment_expression": made("assign", "left", "right", named_by="operator"),
    "resource": made("assign", "name", "value", name=":="),
    "expression_statement": _statement,
    "assert_statement": lambda reader, node: assertions.asserted(low.inner(reader, node), node),
    "return_statement": made("return"),
    "throw_statement": made("raise"),
    "break_statement": made("jump", name="break"),
    "continue_statement": made("jump", name="continue"),
    "if_statement": low.branches,
    "switch_expression": _switch,
    "enhanced_for_statement": _for_each,
    "try_statement": made("try"),
    "try_with_resources_statement": _with_resources,
    "catch_clause": _catch,
    "import_declaration": _import,
}
