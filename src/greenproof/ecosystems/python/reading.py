"""Reads Python's syntax as `Code`, the tree that all languages share, so that one rule can judge them all.

A `Code` has a kind, a name and parts: `total(cart)` is of the kind "call", and its parts are `total` and
`cart`. Each function here turns one type of tree-sitter node into `Code`. The table at the end says which.
"""

from collections.abc import Iterator

from tree_sitter import Node

from greenproof.ecosystems import builders
from greenproof.ecosystems.python.matchers import as_assertion
from greenproof.ecosystems.python.syntax import Parsed, is_docstring, literal, parts
from greenproof.syntax.assertions import asserted
from greenproof.syntax.code import NOTHING, Code, block, listed, named, op, value
from greenproof.syntax.lowering import Builder, Reader, gaps, name_in, other, text_of
from greenproof.syntax.module import Module


def read(path: str, data: bytes) -> Module:
    parsed = Parsed(path, data)
    return Module(path, code_of(parsed, parsed.root), gaps(parsed.root))


def code_of(parsed: Parsed, node: Node) -> Code:
    return Reader(_BUILDERS, parsed.utf8).code(node)


def _block(reader: Reader, node: Node) -> Code:
    def statements() -> Iterator[Code]:
        return reader.statements(child for child in node.named_children if not is_docstring(child))

    return Code("block", "", statements, node)


def _literal(reader: Reader, node: Node) -> Code:
    constant = literal(node)
    if isinstance(constant, str | int | float):
        return value(constant, node)
    if isinstance(constant, bytes):
        return Code("text", "bytes", (value(constant.decode("latin-1"), node),), node)
    if node.child_count:  # an f-string
        return Code("text", "", reader.children(node), node)
    return other(reader, node)


def _dotted_name(reader: Reader, node: Node) -> Code:
    return named(text_of(node), node)


def _slice(reader: Reader, node: Node) -> Code:
    """Its name shows which bounds are given: `a[1:]` is named `_:`, and `a[:1]` is named `:_`."""
    layout = "".join("_" if child.is_named else ":" for child in node.children)
    return Code("other", layout, reader.children(node), node)


def _expression_statement(reader: Reader, node: Node) -> Code:
    code = builders.one_or_list(reader.children(node), node)
    if code.kind == "member" and code.name.startswith("assert"):
        return asserted(value(True), node)  # an assertion that is never called always passes
    return code


def _comparison(reader: Reader, node: Node) -> Code:
    """Reads `a < b < c` as `a < b and b < c`."""
    operands = reader.children(node)
    signs = [child.type for child in node.children_by_field_name("operators")]
    pairs = [op(sign, *operands[position : position + 2], at=node) for position, sign in enumerate(signs)]
    return builders.all_of(pairs, node)


def _call(reader: Reader, node: Node) -> Code:
    argument_node = node.child_by_field_name("arguments")
    is_bare_generator = argument_node is None or argument_node.type != "argument_list"
    arguments = (reader.code(argument_node),) if is_bare_generator else reader.children(argument_node)
    return as_assertion(Code("call", "", (reader.field(node, "function"), *arguments), node))


def _if(reader: Reader, node: Node) -> Code:
    first_body = parts(node)[1]  # after the condition
    arms = [builders.arm(reader.field(node, "condition"), reader.block(first_body), node)]
    for clause in node.children_by_field_name("alternative"):
        body = parts(clause)[-1]
        arms.append(builders.arm(reader.field(clause, "condition"), reader.block(body), clause))
    return Code("if", "", tuple(arms), node)


def _conditional(reader: Reader, node: Node) -> Code:
    then, condition, otherwise = reader.children(node)
    return builders.choice(condition, then, otherwise, node)


def _match(reader: Reader, node: Node) -> Code:
    subject = builders.one_or_list(reader.each(node.children_by_field_name("subject")))
    arms = [_case(reader, case, subject) for case in parts(node.child_by_field_name("body"))]
    return Code("if", "", tuple(arms), node)


def _case(reader: Reader, case: Node, subject: Code) -> Code:
    conditions = []
    patterns = reader.each(child for child in case.named_children if child.type == "case_pattern")
    if patterns:  # `case _` has none
        pattern = builders.one_or_list(patterns)
        labels = pattern.parts if pattern.name.startswith("union_pattern") else [pattern]
        conditions.append(builders.matching(subject, labels))
    conditions += reader.children_of_field(case, "guard")
    return builders.arm(builders.all_of(conditions, case), reader.field(case, "consequence"), case)


def _for(reader: Reader, node: Node) -> Code:
    variable, iterable = reader.field(node, "left"), reader.field(node, "right")
    loop = builders.loop(variable, iterable, reader.field(node, "body"), node)
    otherwise = reader.field(node, "alternative")
    return Code("other", "for else", (loop, otherwise), node) if otherwise else loop


def _comprehension(reader: Reader, node: Node) -> Code:
    """A loop whose body is the element, under its conditions."""
    element, *clauses = parts(node)
    code = reader.code(element)
    for clause in reversed(clauses):
        if clause.type == "if_clause":
            arm = builders.arm(builders.unwrapped(reader, clause), block(code), clause)
            code = Code("if", "", (arm,), node)
        else:
            variable, iterable = reader.field(clause, "left"), reader.field(clause, "right")
            code = builders.loop(variable, iterable, block(code), node, name=node.type)
    return code


def _except(reader: Reader, node: Node) -> Code:
    *heading, body = reader.children(node)
    caught = heading[0] if heading else NOTHING
    if caught.kind == "assign":  # `except Error as error`
        caught = caught.assigned
    return Code("catch", "", (caught, body), node)


def _as(reader: Reader, node: Node) -> Code:
    """Reads `value as name` as an assignment."""
    return Code("assign", ":=", tuple(reversed(reader.children(node))), node)


def _with(reader: Reader, node: Node) -> Code:
    """Reads `with raises(Error): body` as one assertion, that the body raises."""
    items, body = list(reader.children(parts(node)[0])), reader.field(node, "body")
    for item in items:
        entered = item.assigned if item.kind == "assign" else item
        if entered.kind == "assert" and entered.condition.is_op("raises"):
            items.remove(item)
            statement = asserted(op("raises", body, entered.condition.right), node)
            if item.kind == "assign":
                statement = builders.declaration(item.target, statement, node)
            body = block(statement, at=node)
            break
    return Code("with", "", (listed(items), body), node) if items else body


def _assignment(reader: Reader, node: Node) -> Code:
    # With no value, the annotation declares a field.
    assigned = reader.field(node, "right") or Code("other", name_in(node, "type"))
    return builders.declaration(reader.field(node, "left"), assigned, node)


def _function(reader: Reader, node: Node) -> Code:
    first_word = node.children[0]
    marks = [named("async", first_word)] if first_word.type == "async" else []
    parameters = reader.children_of_field(node, "parameters")
    return builders.function(name_in(node), parameters, reader.field(node, "body"), node, marks)


def _class(reader: Reader, node: Node) -> Code:
    bases = listed(reader.children_of_field(node, "superclasses"))
    return Code("class", name_in(node), (bases, reader.field(node, "body")), node)


def _decorated(reader: Reader, node: Node) -> Code:
    *decorators, definition = reader.children(node)
    definition.marks = (*decorators, *definition.marks)
    return definition


def _imports(reader: Reader, node: Node) -> Code:
    """A block with one import for each name."""
    module = name_in(node, "module_name")
    prefix = module if module.endswith(".") or not module else f"{module}."
    imports = []
    for item in node.children_by_field_name("name"):
        name = name_in(item) or text_of(item)
        imports.append(builders.imported(name_in(item, "alias") or name, prefix + name, node))
    if parts(node)[-1].type == "wildcard_import":
        imports.append(builders.imported("*", module, node))
    return block(*imports, at=node)


# How each type of node in the grammar is read.
_BUILDERS: dict[str, Builder] = {
    # What does not matter.
    "comment": builders.ignored,
    "line_continuation": builders.ignored,
    "pass_statement": builders.ignored,
    "type": builders.ignored,
    "string_start": builders.ignored,
    "string_end": builders.ignored,
    "future_import_statement": builders.ignored,
    "type_alias_statement": builders.ignored,
    "keyword_separator": builders.ignored,
    "positional_separator": builders.ignored,
    # What only wraps other code.
    "parenthesized_expression": builders.unwrapped,
    "decorator": builders.unwrapped,
    "with_item": builders.unwrapped,
    "as_pattern_target": builders.unwrapped,
    "typed_parameter": builders.unwrapped,
    "else_clause": builders.unwrapped,
    "finally_clause": builders.unwrapped,
    "case_pattern": builders.unwrapped,
    # What is read as in other languages.
    "list": builders.lazily_from_children("list"),
    "tuple": builders.lazily_from_children("list"),
    "expression_list": builders.lazily_from_children("list"),
    "pattern_list": builders.lazily_from_children("list"),
    "tuple_pattern": builders.lazily_from_children("list"),
    "list_pattern": builders.lazily_from_children("list"),
    "binary_operator": builders.binary,
    "boolean_operator": builders.binary,
    "unary_operator": builders.unary,
    "not_operator": builders.unary,
    "await": builders.unary,
    "keyword_argument": builders.from_fields("keyword", "value", named_by="name"),
    "default_parameter": builders.from_fields("keyword", "value", named_by="name"),
    "typed_default_parameter": builders.from_fields("keyword", "value", named_by="name"),
    "identifier": builders.identifier,
    "string_content": builders.string_fragment,
    "true": builders.literal(True),
    "false": builders.literal(False),
    "none": builders.literal(None),
    "set": builders.from_children("list", name="set"),
    "dictionary": builders.lazily_from_children("map"),
    "pair": builders.from_fields("pair", "key", "value"),
    "attribute": builders.from_fields("member", "object", named_by="attribute"),
    "subscript": builders.from_children("index"),
    "assert_statement": builders.assert_statement,
    "named_expression": builders.from_fields("assign", "name", "value", name=":="),
    "augmented_assignment": builders.from_fields("assign", "left", "right", named_by="operator"),
    "return_statement": builders.from_children("return"),
    "raise_statement": builders.from_children("raise"),
    "break_statement": builders.from_children("jump", name="break"),
    "continue_statement": builders.from_children("jump", name="continue"),
    "while_statement": builders.while_loop,
    "try_statement": builders.from_children("try"),
    # What is read in a way of its own.
    "module": _block,
    "block": _block,
    "string": _literal,
    "concatenated_string": _literal,
    "integer": _literal,
    "float": _literal,
    "list_comprehension": _comprehension,
    "set_comprehension": _comprehension,
    "dictionary_comprehension": _comprehension,
    "generator_expression": _comprehension,
    "import_statement": _imports,
    "import_from_statement": _imports,
    "dotted_name": _dotted_name,
    "slice": _slice,
    "call": _call,
    "comparison_operator": _comparison,
    "conditional_expression": _conditional,
    "expression_statement": _expression_statement,
    "assignment": _assignment,
    "as_pattern": _as,
    "if_statement": _if,
    "match_statement": _match,
    "for_statement": _for,
    "except_clause": _except,
    "with_statement": _with,
    "function_definition": _function,
    "lambda": _function,
    "class_definition": _class,
    "decorated_definition": _decorated,
}
