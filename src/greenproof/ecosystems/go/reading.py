"""Go's syntax, and the assertions of `testing` and testify, as `Code`."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_go
from tree_sitter import Language, Node

from greenproof.syntax import assertions, parsing
from greenproof.syntax import lowering as low
from greenproof.syntax.code import COMPUTES, NOTHING, SUBTEST, Code, block, listed, named, op, value
from greenproof.syntax.lowering import Builder, Reader, made, name_in, same, text_of
from greenproof.syntax.model import Module
from greenproof.syntax.patterns import pattern

_FAILS = pattern(r"(t|tb|tt|b|f|\w+\.[tT])\.(Errorf?|Fatalf?|Fail(Now)?)")
_TESTIFY = pattern(r"(assert|require)\.\w+")
_SUITE = pattern(
    r"(s|suite)\.((Require|Assert)\.)?(Not|No)?(Equal\w*|True|False|Nil|Error\w*|Len|Contains|Empty)"
)
_BUILDS = pattern(r"(New|Must)\w*|Date|Unix|Duration|Month|[a-z]\w*")
_GOMEGA = ("To", "ToNot", "NotTo", "Should", "ShouldNot")
_OUTPUT = pattern(r"//\s*(?:Unordered o|O)utput:((?:.*\n\s*//)*.*)")


@cache
def _grammar() -> Language:
    return Language(tree_sitter_go.language())


def read(path: str, data: bytes) -> Module:
    utf8 = low.plain(data)
    root = parsing.parse(_grammar(), utf8 + b"\n")
    return Module(path, Reader(_BUILDERS, utf8).code(root), low.gaps(root))


def _several(reader: Reader, node: Node) -> Code:
    found = reader.children(node)
    return found[0] if len(found) == 1 else listed(found, node)


def _spec(reader: Reader, node: Node) -> Code:
    names = reader.each(child for child in node.children_by_field_name("name") if child.is_named)
    held = reader.field(node, "value") or Code("other", name_in(node, "type"))
    return Code("assign", ":=", (names[0] if len(names) == 1 else listed(names), held), node)


def _fields(reader: Reader, kind: Node | None) -> list[str]:
    if kind is None or kind.type != "struct_type":
        return reader.structs.get(text_of(kind).lstrip("*"), [])
    declared = kind.named_children[0].named_children
    return [text_of(name) for entry in declared for name in entry.children_by_field_name("name")]


def _type(reader: Reader, node: Node) -> Code:
    kind = node.child_by_field_name("type")
    reader.structs[name_in(node)] = fields = _fields(reader, kind)
    declared = (Code("assign", ":=", (named(name), NOTHING), node) for name in fields)
    return Code("class", name_in(node), (listed(()), block(*declared)), node)


def _literal(reader: Reader, body: Node, kind: Node | None, at: Node) -> Code:
    """A struct becomes a map from its fields' names, even where the literal leaves them out."""
    within = kind and (kind.child_by_field_name("element") or kind.child_by_field_name("value"))

    def element(node: Node) -> Code:
        held = node.named_children[0] if node.type == "literal_element" and node.named_children else node
        return _literal(reader, held, within, held) if held.type == "literal_value" else reader.code(held)

    items = [node for node in body.named_children if node.type != "comment"]
    fields = _fields(reader, kind)
    keyed = bool(items) and items[0].type == "keyed_element"
    if not (keyed or fields) and (within or items):
        return Code("list", "", lambda: map(element, items), at)

    def pairs() -> Iterator[Code]:
        for place, node in enumerate(items):
            has_key = node.type == "keyed_element"
            implied = value(fields[min(place, len(fields) - 1)] if fields else place)
            key = element(node.named_children[0]) if has_key else implied
            held = element(node.named_children[-1] if has_key else node)
            yield Code(
                "pair", "", (value(key.name) if key.kind == "name" and not within else key, held), node
            )

    return Code("map", "" if within or (kind and kind.type == "struct_type") else text_of(kind), pairs, at)


def _composite(reader: Reader, node: Node) -> Code:
    return _literal(reader, node.named_children[-1], node.child_by_field_name("type"), node)


def _call(reader: Reader, node: Node) -> Code:
    code = made("call", "function", "*arguments")(reader, node)
    name = code.dotted
    if _FAILS.fullmatch(name):
        return assertions.failure(node)
    if code.last_name == "Run" and len(code.parts) == 3 and code[2].kind == "function":
        return Code("block", SUBTEST, lambda: code[2].body, node)
    if code.last_name in _GOMEGA and code[0][0].last_name in ("Expect", "Ω") and code[1].kind == "call":
        matcher, denied = code[1], "Not" in code.last_name
        return assertions.asserted(
            assertions.condition(matcher.last_name, code[0][0][1], matcher.arguments, denied=denied), node
        )
    if not (_TESTIFY.fullmatch(name) or _SUITE.fullmatch(name)):
        # Every exported function has a capital, as only constructors do elsewhere.
        builds = _BUILDS.fullmatch(code.last_name) or code.last_name in reader.structs
        return code if builds else Code("call", COMPUTES, code.parts, node)
    given = (
        code.arguments[1:]
        if code[1].root.name in ("t", "tb", "b", "s", "suite") and _TESTIFY.match(name)
        else code.arguments
    )
    method = code.last_name.removesuffix("f") if not code.last_name.endswith("Of") else code.last_name
    meaning = assertions.meaning_of(method)
    if meaning in ("==", "near", "unordered") and len(given) > 1:
        given[:2] = given[1], given[0]  # testify puts the expected value first
    needed = {"near": 2, "raises": 0, None: len(given)}.get(meaning, 1)
    said = assertions.condition(method, given[0], given[1 : 1 + needed]) if given else None
    return assertions.asserted(said, node) if said else code


def _for(reader: Reader, node: Node) -> Code:
    clause = node.named_children[0]
    if clause.type != "range_clause":
        return low.conditional_loop(reader, node)
    variables = reader.children(clause.child_by_field_name("left"))
    return low.loop(
        listed(variables), reader.field(clause, "right"), reader.field(node, "body"), node, "pairs"
    )


def _switch(reader: Reader, node: Node) -> Code:
    cases = (
        (
            reader.children(case.child_by_field_name("value")),
            [*reader.statements(n for n in case.named_children if n.type == "statement_list")] or [block()],
            case,
        )
        for case in node.named_children
        if case.type.endswith("_case")
    )
    return low.after(
        [reader.field(node, "initializer")], low.switch(reader.field(node, "value"), cases, node)
    )


def _parameters(reader: Reader, node: Node | None) -> list[Code]:
    declared = node.named_children if node else []
    return [
        name
        for entry in declared
        for name in reader.each(n for n in entry.children_by_field_name("name") if n.is_named)
    ]


def _function(reader: Reader, node: Node) -> Code:
    receiver = re.findall(r"\w+", name_in(node, "receiver"))
    marks = [Code("other", "receiver", (named(receiver[0]), named(receiver[:2][-1])))] if receiver else []
    body = reader.field(node, "body")
    if name_in(node).startswith("Example") and (printed := _OUTPUT.search(text_of(node))):
        wanted = value(" ".join(printed[1].replace("//", " ").split()))
        body = block(*body.parts, assertions.asserted(op("==", named("output"), wanted), node), at=body.at)
    return low.function(
        name_in(node), _parameters(reader, node.child_by_field_name("parameters")), body, node, marks
    )


def _import(reader: Reader, node: Node) -> Code:
    origin = str(reader.field(node, "path").value)
    return low.imported(name_in(node) or origin.rpartition("/")[2], origin, node)


_BUILDERS: dict[str, Builder] = {
    **same(
        low.statements, "source_file block statement_list var_declaration const_declaration var_spec_list"
    ),
    **same(low.statements, "import_declaration import_spec_list type_declaration ERROR"),
    **same(low.ignored, "comment package_clause empty_statement type_arguments"),
    **same(low.inner, "parenthesized_expression expression_statement"),
    **same(low.identifier, "identifier field_identifier type_identifier package_identifier"),
    **same(low.numeral, "int_literal float_literal"),
    **same(low.string, "interpreted_string_literal rune_literal"),
    **same(_spec, "var_spec const_spec"),
    **same(low.step, "inc_statement dec_statement"),
    **same(_function, "function_declaration method_declaration func_literal"),
    "raw_string_literal": lambda reader, node: value(text_of(node)[1:-1], node),
    "true": low.fixed(True),
    "false": low.fixed(False),
    "nil": low.fixed(None),
    "expression_list": _several,
    "composite_literal": _composite,
    "type_spec": _type,
    "selector_expression": made("member", "operand", named_by="field"),
    "index_expression": made("index", "operand", "index"),
    "call_expression": _call,
    "binary_expression": low.binary,
    "unary_expression": low.unary,
    "short_var_declaration": made("assign", "left", "right", name=":="),
    "assignment_statement": made("assign", "left", "right", named_by="operator"),
    "return_statement": made("return"),
    "break_statement": made("jump", name="break"),
    "continue_statement": made("jump", name="continue"),
    "if_statement": low.branches,
    "expression_switch_statement": _switch,
    "for_statement": _for,
    "import_spec": _import,
}
