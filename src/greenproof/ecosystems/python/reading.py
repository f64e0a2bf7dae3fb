"""Python's syntax, and the assertions of unittest and pytest, as `Code`."""

from collections.abc import Iterator

from tree_sitter import Node

from greenproof.ecosystems.python.syntax import Parsed, is_docstring, literal, parts
from greenproof.syntax import assertions
from greenproof.syntax import lowering as low
from greenproof.syntax.code import NOTHING, Code, block, listed, named, op, value
from greenproof.syntax.lowering import Builder, Reader, made, name_in, same, text_of
from greenproof.syntax.model import Module
from greenproof.syntax.patterns import pattern

_ASSERTS = pattern(r"_?assert\w*")
_EXPECTING = pattern(r"(pytest\.)?raises|self\.assertRaises(Regex)?")
_WARNING = pattern(r"(pytest\.)?(warns|deprecated_call)")
_IDENTITY = {"assertIs": "assertSame", "assertIsNot": "assertNotSame"}


def read(path: str, data: bytes) -> Module:
    parsed = Parsed(path, data)
    return Module(path, code_of(parsed, parsed.root), low.gaps(parsed.root))


def code_of(parsed: Parsed, node: Node) -> Code:
    return Reader(_BUILDERS, parsed.utf8).code(node)


def _block(reader: Reader, node: Node) -> Code:
    return Code(
        "block", "", lambda: reader.statements(n for n in node.named_children if not is_docstring(n)), node
    )


def _literal(reader: Reader, node: Node) -> Code:
    held = literal(node)
    if isinstance(held, str | int | float):
        return value(held, node)
    if isinstance(held, bytes):
        return Code("text", "bytes", (value(held.decode("latin-1"), node),), node)
    return Code("text", "", reader.children(node), node) if node.child_count else low.other(reader, node)


def _expression_statement(reader: Reader, node: Node) -> Code:
    found = reader.children(node)
    if len(found) == 1 and found[0].kind == "member" and found[0].name.startswith("assert"):
        return assertions.asserted(value(True), node)  # it is never called
    return found[0] if len(found) == 1 else listed(found, node)


def _comparison(reader: Reader, node: Node) -> Code:
    operands = reader.children(node)
    signs = [child.type for child in node.children_by_field_name("operators")]
    pairs = [op(sign, *operands[place : place + 2], at=node) for place, sign in enumerate(signs)]
    return pairs[0] if len(pairs) == 1 else op("and", *pairs, at=node)


def _call(reader: Reader, node: Node) -> Code:
    given = node.child_by_field_name("arguments")
    arguments = reader.children(given) if given and given.type == "argument_list" else (reader.code(given),)
    code = Code("call", "", (reader.field(node, "function"), *arguments), node)
    name, method = code.dotted, code.last_name
    if _EXPECTING.fullmatch(name) and code.arguments and code[0].kind != "call":
        wanted, *rest = code.arguments
        pattern = [rest.pop(0)] if method.endswith("Regex") and rest else []
        pattern += [code.keywords["match"]] if "match" in code.keywords else []
        named_arguments = [part for part in arguments if part.kind == "keyword"]
        action = block(Code("call", "", (*rest, *named_arguments), node)) if rest else block()
        return assertions.asserted(assertions.raises(action, wanted, *pattern), node)
    if name in ("self.fail", "pytest.fail"):
        return assertions.failure(node)
    if code[0].kind == "call" or not (_ASSERTS.fullmatch(method) or _WARNING.fullmatch(name)):
        return code
    said = _unittest(code) if name == f"self.{method}" and "_" not in method and code.arguments else None
    return assertions.asserted(said or code, node, "" if said else assertions.OPAQUE)


def _unittest(code: Code) -> Code | None:
    method = _IDENTITY.get(code.last_name, code.last_name)
    meaning = assertions.meaning_of(method)
    actual, *given = code.arguments
    if meaning == "near":
        places = code.keywords.get("places") or (given[1] if len(given) > 1 else value(7))
        given[1:] = [code.keywords.get("delta") or assertions.within_places(places)]
    elif meaning in (None, "contains", "length", "something") or code.keywords.keys() - {"msg"}:
        return None  # a project's own method
    return assertions.condition(method, actual, given)


def _if(reader: Reader, node: Node) -> Code:
    arms = (
        low.arm(
            reader.field(clause, "condition"),
            reader.block(parts(clause)[-1 if clause != node else 1]),
            clause,
        )
        for clause in (node, *node.children_by_field_name("alternative"))
    )
    return Code("if", "", tuple(arms), node)


def _conditional(reader: Reader, node: Node) -> Code:
    then, condition, otherwise = reader.children(node)
    return low.choice(condition, then, otherwise, node)


def _match(reader: Reader, node: Node) -> Code:
    subjects = reader.each(node.children_by_field_name("subject"))
    subject = subjects[0] if len(subjects) == 1 else listed(subjects)
    arms = []
    for case in parts(node.child_by_field_name("body")):
        patterns = reader.each(child for child in case.named_children if child.type == "case_pattern")
        pattern = patterns[0] if len(patterns) == 1 else listed(patterns)
        labels = list(pattern.parts) if pattern.name.startswith("union_pattern") else [pattern]
        tests = [low.matching(subject, labels)] if patterns else []
        tests += reader.children(case.child_by_field_name("guard"))
        condition = op("and", *tests, at=case) if len(tests) > 1 else tests[0] if tests else NOTHING
        arms.append(low.arm(condition, reader.field(case, "consequence"), case))
    return Code("if", "", tuple(arms), node)


def _for(reader: Reader, node: Node) -> Code:
    code = low.loop(reader.field(node, "left"), reader.field(node, "right"), reader.field(node, "body"), node)
    otherwise = reader.field(node, "alternative")
    return Code("other", "for else", (code, otherwise), node) if otherwise else code


def _comprehension(reader: Reader, node: Node) -> Code:
    """A loop whose body is the element, under its conditions."""
    element, *clauses = parts(node)
    code = reader.code(element)
    for clause in reversed(clauses):
        if clause.type == "if_clause":
            code = Code("if", "", (low.arm(low.inner(reader, clause), block(code), clause),), node)
        else:
            code = low.loop(
                reader.field(clause, "left"), reader.field(clause, "right"), block(code), node, node.type
            )
    return code


def _except(reader: Reader, node: Node) -> Code:
    *caught, body = reader.children(node)
    types = caught[0][1] if caught and caught[0].kind == "assign" else caught[0] if caught else NOTHING
    return Code("catch", "", (types, body), node)


def _as(reader: Reader, node: Node) -> Code:
    return Code("assign", ":=", reader.children(node)[::-1], node)


def _with(reader: Reader, node: Node) -> Code:
    items, body = list(reader.children(parts(node)[0])), reader.field(node, "body")
    for item in items:
        entered = item[1] if item.kind == "assign" else item
        if entered.kind == "assert" and entered[0].is_op("raises"):
            items.remove(item)
            said = assertions.asserted(op("raises", body, entered[0][1]), node)
            body = block(
                Code("assign", ":=", (item[0], said), node) if item is not entered else said, at=node
            )
            break
    return Code("with", "", (listed(items), body), node) if items else body


def _assignment(reader: Reader, node: Node) -> Code:
    # With no value, the annotation declares a field.
    held = reader.field(node, "right") or Code("other", name_in(node, "type"))
    return Code("assign", ":=", (reader.field(node, "left"), held), node)


def _function(reader: Reader, node: Node) -> Code:
    marks = [named("async", node.children[0])] if node.children[0].type == "async" else []
    parameters = reader.children(node.child_by_field_name("parameters"))
    return low.function(name_in(node), parameters, reader.field(node, "body"), node, marks)


def _class(reader: Reader, node: Node) -> Code:
    bases = listed(reader.children(node.child_by_field_name("superclasses")))
    return Code("class", name_in(node), (bases, reader.field(node, "body")), node)


def _decorated(reader: Reader, node: Node) -> Code:
    *decorators, definition = reader.children(node)
    definition.marks = (*decorators, *definition.marks)
    return definition


def _imports(reader: Reader, node: Node) -> Code:
    def found() -> Iterator[Code]:
        module = name_in(node, "module_name")
        prefix = module if module.endswith(".") or not module else f"{module}."
        for item in node.children_by_field_name("name"):
            target, alias = name_in(item) or text_of(item), name_in(item, "alias")
            yield low.imported(alias or target, prefix + target, node)
        if parts(node)[-1].type == "wildcard_import":
            yield low.imported("*", module, node)

    return block(*found(), at=node)


_BUILDERS: dict[str, Builder] = {
    **same(_block, "module block"),
    **same(low.ignored, "comment line_continuation pass_statement type string_start string_end"),
    **same(
        low.ignored, "future_import_statement type_alias_statement keyword_separator positional_separator"
    ),
    **same(low.inner, "parenthesized_expression decorator with_item as_pattern_target typed_parameter"),
    **same(low.inner, "else_clause finally_clause case_pattern"),
    **same(_literal, "string concatenated_string integer float"),
    **same(low.lazy("list"), "list tuple expression_list pattern_list tuple_pattern list_pattern"),
    **same(
        _comprehension, "list_comprehension set_comprehension dictionary_comprehension generator_expression"
    ),
    **same(low.binary, "binary_operator boolean_operator"),
    **same(low.unary, "unary_operator not_operator await"),
    **same(made("keyword", "value", named_by="name"), "keyword_argument default_parameter"),
    **same(_imports, "import_statement import_from_statement"),
    "typed_default_parameter": made("keyword", "value", named_by="name"),
    "identifier": low.identifier,
    "dotted_name": lambda reader, node: named(text_of(node), node),
    "string_content": lambda reader, node: value(low.unescaped(text_of(node)), node),
    "true": low.fixed(True),
    "false": low.fixed(False),
    "none": low.fixed(None),
    "set": made("list", name="set"),
    "dictionary": low.lazy("map"),
    "pair": made("pair", "key", "value"),
    "slice": lambda reader, node: Code(
        "other", "".join("_" if n.is_named else ":" for n in node.children), reader.children(node), node
    ),
    "attribute": made("member", "object", named_by="attribute"),
    "subscript": made("index"),
    "call": _call,
    "comparison_operator": _comparison,
    "conditional_expression": _conditional,
    "expression_statement": _expression_statement,
    "assert_statement": lambda reader, node: assertions.asserted(low.inner(reader, node), node),
    "assignment": _assignment,
    "named_expression": made("assign", "name", "value", name=":="),
    "augmented_assignment": made("assign", "left", "right", named_by="operator"),
    "as_pattern": _as,
    "return_statement": made("return"),
    "raise_statement": made("raise"),
    "break_statement": made("jump", name="break"),
    "continue_statement": made("jump", name="continue"),
    "if_statement": _if,
    "match_statement": _match,
    "for_statement": _for,
    "while_statement": low.conditional_loop,
    "try_statement": made("try"),
    "except_clause": _except,
    "with_statement": _with,
    "function_definition": _function,
    "lambda": _function,
    "class_definition": _class,
    "decorated_definition": _decorated,
}
