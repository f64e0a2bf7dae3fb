"""JavaScript's and TypeScript's syntax, and the assertions of Jest, Vitest, Chai and Node, as `Code`."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Language, Node

from greenproof.syntax import assertions, parsing
from greenproof.syntax import lowering as low
from greenproof.syntax.code import NOTHING, Code, block, call, listed, op, value
from greenproof.syntax.lowering import Builder, Reader, made, name_in, same, text_of
from greenproof.syntax.model import Module
from greenproof.syntax.patterns import pattern

# The grammar cannot read an overload that follows another with no semicolon, `export type *`, or
# `typeof import(...)` as a type argument. Each is mended without moving any other byte.
_OVERLOAD = re.compile(rb"(?m)(?<=[\w>\])}'\"]\n)([ \t]*)[ \t](?=<(?:\n|[A-Z]\w*(?: extends| =|,|>\()))")
_TYPES_ONLY = re.compile(rb"(?<=export )type(?= \*)|(?<=<typeof i)mport\([^()\n]*\)")
_CHAI_PROPERTIES = ("true", "false", "ok", "null", "undefined", "exist", "empty", "NaN")
_ON_THE_TEST = pattern(
    r"t\.(is|not|true|false|truthy|falsy|ok|notOk|throws|fail|(not|deep|notDeep|strict)?[eE]qual)"
)
_PROMISES = {"resolves", "rejects", "eventually"}
_COERCING = ("equal", "deepEqual", "notEqual", "notDeepEqual")


@cache
def _grammar(ending: str) -> Language:
    if ending in ("ts", "mts", "cts", "tsx"):
        import tree_sitter_typescript as typescript

        return Language(typescript.language_tsx() if ending == "tsx" else typescript.language_typescript())
    import tree_sitter_javascript

    return Language(tree_sitter_javascript.language())


def read(path: str, data: bytes) -> Module:
    utf8 = low.plain(data)
    grammar = _grammar(path.rpartition(".")[2])
    root = parsing.parse(grammar, utf8)
    if root.has_error:
        plainer = _TYPES_ONLY.sub(lambda found: b" " * len(found[0]), _OVERLOAD.sub(rb"\1;", utf8))
        mended = parsing.parse(grammar, plainer)
        root = min(root, mended, key=lambda tree: sum(map(len, low.gaps(tree))))
    return Module(path, Reader(_BUILDERS, utf8).code(root), low.gaps(root))


def _number(reader: Reader, node: Node) -> Code:
    code = low.numeral(reader, node)
    return value(int(code.value), node) if isinstance(code.value, float) and code.value.is_integer() else code


def _template(reader: Reader, node: Node) -> Code:
    computed = any(child.type == "template_substitution" for child in node.named_children)
    return Code("text", "", reader.children(node), node) if computed else low.string(reader, node)


def _shorthand(reader: Reader, node: Node) -> Code:
    return Code("pair", "", (value(text_of(node), node), low.identifier(reader, node)), node)


def _member(reader: Reader, node: Node) -> Code:
    owner, name = reader.field(node, "object"), name_in(node, "property")
    if name == "length" and owner.last_name not in ("have", "with"):  # Chai has a matcher of this name
        return Code("call", "", call("len", owner).parts, node)
    return Code("member", name, (owner,), node)


def _call(reader: Reader, node: Node) -> Code:
    given = node.child_by_field_name("arguments")
    arguments = (
        reader.children(given) if given is None or given.type == "arguments" else (reader.code(given),)
    )
    callee = reader.field(node, "function") or reader.field(node, "constructor")
    code = Code("call", "", (callee, *arguments), node)
    if callee.name == "forEach" and code[1].kind == "function":
        return low.loop(code[1][0][0], callee[0], code[1][1], node)
    return _expectation(callee, arguments, node) or _assert_module(reader, code) or _chained(code) or code


def _chained(code: Code) -> Code | None:
    """Supertest's `request.expect(404)`, and Cypress's `cy.get(...).should("have.text", "a")`."""
    owner, given = code[0][0], code.arguments
    if code.last_name not in ("expect", "should", "and") or owner.kind not in ("call", "assert") or not given:
        return None
    earlier = owner[0].parts if owner[0].is_op("and") else owner.parts if owner.kind == "assert" else ()
    start = _start_of(earlier[0]) if earlier else owner
    if code.last_name == "expect" and given[0].kind != "function":
        reply, data = op("await", start), [part for part in given if part.kind != "name" or len(given) == 1]
        parts = ("status", "body") if isinstance(given[0].value, int) else ("body",)
        pairs = [(str(data[0].value), data[1])] if len(data) > len(parts) else zip(parts, data, strict=False)
        said = [op("==", Code("member", part, (reply,)), wanted) for part, wanted in pairs]
    elif start.root.name == "cy" and isinstance(given[0].value, str):
        said = [assertions.condition(given[0].value.title(), start, given[1:])]
    else:
        return None
    return assertions.asserted(op("and", *earlier, *said), code.at)


def _start_of(said: Code) -> Code:
    """The request or the query that a link of a chain is about."""
    chains = (call for call in said.find("call") if call[0].kind == "member" and call.root.kind == "name")
    awaited = (inner[0] for inner in said.find("op") if inner.name == "await")
    return next(awaited, None) or next((call for call in chains if call.root.name == "cy"), said)


def _expectation(matcher: Code, given: tuple[Code, ...], node: Node) -> Code | None:
    """`expect(actual).not.toBe(...)`, and Chai's `expect(actual).to.not.equal(...)`."""
    words, start = set(), matcher[0]
    while matcher.kind == "member" and start.kind == "member" and start.name != "should":
        words.add(start.name)
        start = start[0]
    should = start.kind == "member" and start.name == "should"
    if matcher.kind != "member" or not (
        should or (start.kind == "call" and start.dotted in ("expect", "expect.soft"))
    ):
        return None
    actual = start[0] if should else start[1]
    if matcher.name == "toBeCloseTo":
        given = (*given[:1], assertions.within_places(given[1] if len(given) > 1 else value(2)))
    if "rejects" in words:
        throws = assertions.meaning_of(matcher.name) == "raises"
        wanted = given if throws else (call(matcher.name, *given),)
        said = assertions.raises(actual, *wanted)
        said = assertions.negated(said) if "not" in words else said
    else:
        actual = op("await", actual) if words & _PROMISES else actual
        # Chai's `include.members` says less than its `have.members`.
        name = "".join([*sorted(words & {"include", "contain", "any"}), matcher.name])
        said = assertions.condition(name, actual, given, denied="not" in words)
    return assertions.asserted(said, node, assertions.UNAWAITED if words & _PROMISES else "")


def _assert_module(reader: Reader, code: Code) -> Code | None:
    """Node's `assert`, and the functions of Deno, Chai, AVA and tape that are named like it."""
    if code.dotted == "t.pass":
        return assertions.asserted(value(True), code.at)
    dotted = f"assert{code.dotted[1:]}" if _ON_THE_TEST.fullmatch(code.dotted) else code.dotted
    owner, _, method = dotted.removeprefix("t.").replace("assert.strict.", "assert.").rpartition(".")
    if code[0].kind == "call" or not (owner == "assert" or (not owner and re.match(r"assert|fail$", method))):
        return None
    meaning = "true" if method == "assert" else assertions.meaning_of(method)
    if meaning is None and not owner:
        return assertions.asserted(code, code.at, assertions.OPAQUE)
    said = assertions.condition(
        "ok" if method == "assert" else method, code[1], code.parts[2:][: 1 + (meaning == "near")]
    )
    coerces = (
        method in _COERCING
        and dotted == code.dotted
        and not re.search(rb"assert/strict|strict as|\.strict\b", reader.utf8)
    )
    name = assertions.UNAWAITED if method == "rejects" else assertions.LOOSE if coerces else ""
    return assertions.asserted(said, code.at, name)


def _awaited(code: Code) -> Code:
    late = code.kind == "assert" and code.name == assertions.UNAWAITED
    return assertions.asserted(code[0], code.at) if late else code


def _await(reader: Reader, node: Node) -> Code:
    code = low.inner(reader, node)
    return _awaited(code) if code.kind == "assert" else op("await", code, at=node)


def _statement(reader: Reader, node: Node) -> Code:
    code = low.inner(reader, node)
    chai = _expectation(code, (), node) if code.kind == "member" and code.name in _CHAI_PROPERTIES else None
    if (
        not chai
        and code.root.name == "expect"
        and code.has("call")
        and (code.kind == "member" or code.dotted == "expect")
    ):
        return assertions.asserted(value(True), node)  # it never calls a matcher
    return NOTHING if code.kind == "value" else chai or code


def _function(reader: Reader, node: Node) -> Code:
    parameters = reader.children(node.child_by_field_name("parameters")) or reader.each(
        node.children_by_field_name("parameter")
    )
    name = reader.field(node, "name")
    title = str(name.value) if name.kind == "value" else name.name or name.text
    return low.function(title, parameters, _awaited(reader.field(node, "body")), node)


def _parameter(reader: Reader, node: Node) -> Code:
    pattern = reader.field(node, "pattern") or reader.field(node, "left")
    default = reader.field(node, "value") or reader.field(node, "right")
    return Code("keyword", pattern.name, (default,), node) if default and pattern.kind == "name" else pattern


def _class(reader: Reader, node: Node) -> Code:
    bases = reader.each(child for child in node.named_children if child.type == "class_heritage")
    return Code("class", name_in(node), (listed(bases), reader.field(node, "body")), node)


def _declarator(reader: Reader, node: Node) -> Code:
    target, held = reader.field(node, "name") or reader.field(node, "property"), reader.field(node, "value")
    if target.kind == "value":  # a field
        target = Code("name", str(target.value), (), target.at)
    if target.kind == "name" and held.kind == "function":
        return Code("function", target.name, held.parts, node)
    required = next((c for c in (held, held[0]) if c.kind == "call" and c.dotted == "require"), None)
    if required and isinstance(required[1].value, str):
        return block(*(low.imported(name, required[1].value, node) for name in target.targets), at=node)
    return Code("assign", ":=", (target, _awaited(held)), node)


def _import(reader: Reader, node: Node) -> Code:
    def names(clause: Node) -> Iterator[str]:
        if clause.type == "identifier":
            yield text_of(clause)
        elif clause.type == "import_specifier":
            yield name_in(clause, "alias") or name_in(clause)
        else:
            yield from (name for child in clause.named_children for name in names(child))

    source = str(reader.field(node, "source").value)
    typed = any(child.type == "type" for child in node.children)
    return block(
        *(low.imported(name, source, node) for name in ([] if typed else [*names(node)] or ["*"])), at=node
    )


def _export(reader: Reader, node: Node) -> Code:
    if source := reader.field(node, "source"):
        return low.imported("*", str(source.value), node)
    exported = reader.field(node, "value")
    default = Code("assign", ":=", (Code("name", "default"), exported), node) if exported else NOTHING
    return reader.field(node, "declaration") or default


def _switch(reader: Reader, node: Node) -> Code:
    body = node.child_by_field_name("body")
    cases = (
        (
            reader.each(case.children_by_field_name("value")),
            reader.statements(case.children_by_field_name("body")),
            case,
        )
        for case in (body.named_children if body else [])
    )
    return low.switch(reader.field(node, "value"), cases, node)


def _for_in(reader: Reader, node: Node) -> Code:
    body, over = reader.block(node.child_by_field_name("body")), reader.field(node, "right")
    return low.loop(
        reader.field(node, "left"),
        over if name_in(node, "operator") == "of" else call("keys", over),
        body,
        node,
    )


_BUILDERS: dict[str, Builder] = {
    **same(
        low.statements, "program statement_block class_body lexical_declaration variable_declaration ERROR"
    ),
    **same(
        low.ignored, "comment empty_statement hash_bang_line optional_chain type_annotation type_arguments"
    ),
    **same(low.ignored, "type_parameters interface_declaration type_alias_declaration ambient_declaration"),
    **same(low.ignored, "function_signature method_signature abstract_method_signature index_signature"),
    **same(low.inner, "parenthesized_expression as_expression satisfies_expression non_null_expression"),
    **same(low.inner, "type_assertion computed_property_name finally_clause class_heritage extends_clause"),
    **same(low.inner, "template_substitution instantiation_expression"),
    **same(low.identifier, "identifier type_identifier this super"),
    **same(
        lambda reader, node: value(text_of(node), node), "property_identifier private_property_identifier"
    ),
    **same(lambda reader, node: value(low.unescaped(text_of(node)), node), "string_fragment escape_sequence"),
    **same(_shorthand, "shorthand_property_identifier shorthand_property_identifier_pattern"),
    **same(low.lazy("list"), "array array_pattern"),
    **same(low.lazy("map"), "object object_pattern"),
    **same(made("pair", "key", "value"), "pair pair_pattern"),
    **same(_call, "call_expression new_expression"),
    **same(_function, "function_declaration function_expression arrow_function method_definition"),
    **same(_function, "generator_function_declaration generator_function"),
    **same(_parameter, "required_parameter optional_parameter assignment_pattern"),
    **same(_class, "class_declaration abstract_class_declaration class"),
    **same(_declarator, "variable_declarator public_field_definition field_definition"),
    **same(low.conditional_loop, "for_statement while_statement do_statement"),
    "null": low.fixed(None),
    "undefined": lambda reader, node: Code("value", assertions.UNDEFINED.name, (), node),
    "true": low.fixed(True),
    "false": low.fixed(False),
    "number": _number,
    "string": low.string,
    "template_string": _template,
    "regex": lambda reader, node: Code("text", "pattern", (value(text_of(node), node),), node),
    "jsx_text": lambda reader, node: (
        value(" ".join(text_of(node).split()), node) if text_of(node).strip() else NOTHING
    ),
    "member_expression": _member,
    "subscript_expression": made("index", "object", "index"),
    "binary_expression": low.binary,
    "unary_expression": low.unary,
    "update_expression": low.step,
    "await_expression": _await,
    "ternary_expression": low.ternary,
    "assignment_expression": made("assign", "left", "right", name="="),
    "augmented_assignment_expression": made("assign", "left", "right", named_by="operator"),
    "expression_statement": _statement,
    "return_statement": lambda reader, node: Code(
        "return", "", tuple(map(_awaited, reader.children(node))), node
    ),
    "throw_statement": made("raise"),
    "break_statement": made("jump", name="break"),
    "continue_statement": made("jump", name="continue"),
    "if_statement": low.branches,
    "switch_statement": _switch,
    "for_in_statement": _for_in,
    "try_statement": made("try"),
    "catch_clause": made("catch", "type", "body"),
    "import_statement": _import,
    "export_statement": _export,
}
