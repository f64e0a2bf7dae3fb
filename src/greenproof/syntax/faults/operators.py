"""The fault operators, for every language. Each takes a piece of code and yields edits; it runs nothing.

An operator makes one kind of deliberate fault, to see whether the tests notice it: `moved_boundary` turns
`a < b` into `a <= b`. It is given a `Site`, whose `code` is a node of our language-neutral tree and whose
`dialect` has the language's spellings. `node_of` gives the tree-sitter node, whose text is what gets edited.
A "sign" is a token such as `<` or `+`. Where the dialect `is_checked`, a compiler would refuse some faults.
An "arm" is one branch of an `if` or a switch. "Arid" code is not worth a fault, and is left alone.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from greenproof.syntax.code import NOTHING, Code, Kind
from greenproof.syntax.faults import functions
from greenproof.syntax.faults.arid import is_arid, is_stub, is_wording
from greenproof.syntax.faults.dialect import Edit, is_written_as, node_of, replace
from greenproof.syntax.faults.sites import Site, function_around, with_wrappers
from greenproof.syntax.lowering import text_of
from greenproof.syntax.mutant import EMPTY_FUNCTION

# The order of these functions' arguments does not matter, or swapping them only raises a type error.
_UNORDERED = {"min", "max", "gcd", "cast", "super"}
_UNORDERED |= {"isinstance", "issubclass", "getattr", "hasattr", "setattr"}
_LARGEST_NUMBER = 2**999  # the interpreter refuses to print an integer of thousands of digits


class Operator(NamedTuple):
    name: str  # as the record gives it; several functions may share one
    kinds: tuple[Kind, ...]
    edits: Callable[[Site], Iterator[Edit]]


def empty_function(site: Site) -> Iterator[Edit]:
    if functions.name_of(site) and (edit := functions.emptied(site)):
        yield edit


def opposite_comparison(site: Site) -> Iterator[Edit]:
    return _signs_swapped(site.code, site.dialect.opposites)


def unmatched_pattern(site: Site) -> Iterator[Edit]:
    arm = node_of(site.code)
    if arm and site.code.condition and (edit := site.dialect.unmatched(arm)):
        yield edit


def moved_boundary(site: Site) -> Iterator[Edit]:
    return _signs_swapped(site.code, site.dialect.boundaries)


def other_arithmetic(site: Site) -> Iterator[Edit]:
    # Any other sign beside a string is only a type error.
    if any(isinstance(part.value, str) or part.kind == "text" for part in site.code.parts):
        return
    swaps = site.dialect.arithmetic
    if site.code.kind == "assign":
        swaps = {f"{old}=": f"{new}=" for old, new in swaps.items()}
    yield from _signs_swapped(site.code, swaps)


def other_logic(site: Site) -> Iterator[Edit]:
    return _signs_swapped(site.code, site.dialect.logic)


def dropped_negation(site: Site) -> Iterator[Edit]:
    code, node = site.code, node_of(site.code)
    is_negation = code.is_op("not", "-", "~") and len(code.parts) == 1
    if node and node.named_children and (is_negation or _is_negative(code)):
        yield replace(node, text_of(node.named_children[-1]))


def negated_condition(site: Site) -> Iterator[Edit]:
    condition, dialect = _condition_of(site), site.dialect
    node = node_of(condition)
    # Comparisons, `not` and literals have opposites of their own.
    if condition.is_op("not") or condition.kind == "value" or _has_sign(condition, dialect.opposites):
        return
    if node and not is_arid(condition, dialect) and (edit := dialect.negated(with_wrappers(node, dialect))):
        yield edit


def other_boolean(site: Site) -> Iterator[Edit]:
    node, dialect = node_of(site.code), site.dialect
    if node and isinstance(site.code.value, bool):
        yield replace(node, dialect.false if site.code.value else dialect.true)


def next_number(site: Site) -> Iterator[Edit]:
    node, number = node_of(site.code), site.code.value
    if node is None or isinstance(number, bool) or not isinstance(number, int | float):
        return
    while node.named_children:  # the digits, after any sign
        node = node.named_children[-1]
    size = abs(number)
    if not site.dialect.number.fullmatch(text_of(node)):
        return
    if size < _LARGEST_NUMBER and size + 1 != size:  # adding one leaves a huge float as it is
        yield replace(node, repr(size + 1))


def other_string(site: Site) -> Iterator[Edit]:
    """`"abc"` becomes `"XXabc"`. Wording, such as an error's message or help text, is left alone."""
    node, text = node_of(site.code), site.code.text
    is_fragment = site.outer is not None and site.outer.code.kind == "text"
    if node is None or not isinstance(site.code.value, str) or is_fragment:
        return
    opening = site.dialect.string_opening.match(text)
    if opening and not is_wording(site):
        yield replace(node, f"{opening[0]}XX{text[opening.end() :]}")


def empty_return(site: Site) -> Iterator[Edit]:
    statement, dialect = site.statement, site.dialect
    function = function_around(statement, dialect) if statement else None
    # A boolean has an opposite of its own.
    if statement is None or function is None or isinstance(site.code.returned.value, bool):
        return
    empty = dialect.empty_return(function)
    if empty and not functions.returns_empty_value(site.code, empty, dialect):
        yield dialect.preceded([statement], empty)


def skipped_assignment(site: Site) -> Iterator[Edit]:
    code = site.code
    sets_a_member_or_item = code.target.kind in ("member", "index") and node_of(code.assigned)
    # Without a variable's declaration any test fails, which shows nothing.
    is_declaration = code.name == ":="
    if not is_declaration or sets_a_member_or_item:
        yield from _skipped(site)


def other_jump(site: Site) -> Iterator[Edit]:
    if not site.dialect.is_checked and (statement := site.statement):
        yield replace(statement, "continue" if site.code.name == "break" else "break")


def skipped_call(site: Site) -> Iterator[Edit]:
    code = site.code
    if code.kind in ("call", "assert") or code.is_op("await") or is_written_as(code, site.dialect.calls):
        yield from _skipped(site)


def dropped_method(site: Site) -> Iterator[Edit]:
    """`text.strip()` becomes `text`."""
    code = site.code
    if site.dialect.is_checked or code.callee.kind != "member" or code.first_argument:
        return
    node, method = node_of(code), node_of(code.callee)
    is_awaited = site.outer is not None and site.outer.code.is_op("await")
    if node and method and not is_awaited and not site.statement:
        yield replace(node, text_of(method.named_children[0]))


def swapped_arguments(site: Site) -> Iterator[Edit]:
    if site.dialect.is_checked or site.code.last_name in _UNORDERED:
        return
    first_two = [argument for argument in site.code.arguments if argument.text not in ("self", "cls")][:2]
    variables = [node for part in first_two if part.kind in ("name", "member") and (node := node_of(part))]
    call = node_of(site.code)
    if call and len(variables) == 2:
        one, other = variables
        yield _with_parts_replaced(call, (one, text_of(other)), (other, text_of(one)))


def skipped_raise(site: Site) -> Iterator[Edit]:
    if not is_stub(site.code):  # a stub only says that the work is still to be done
        yield from _skipped(site)


def reraising_handler(site: Site) -> Iterator[Edit]:
    handler, dialect = node_of(site.code.block), site.dialect
    if handler and dialect.reraise and site.code.first_statement.kind != "raise":
        yield dialect.body_replaced(handler, dialect.reraise)


OPERATORS = (
    Operator(EMPTY_FUNCTION, ("function",), empty_function),
    Operator("comparison", ("op",), opposite_comparison),
    Operator("comparison", ("arm",), unmatched_pattern),
    Operator("boundary", ("op",), moved_boundary),
    Operator("arithmetic", ("op", "assign"), other_arithmetic),
    Operator("logic", ("op",), other_logic),
    Operator("negation", ("op", "value"), dropped_negation),
    Operator("negation", ("arm", "loop"), negated_condition),
    Operator("constant", ("value",), other_boolean),
    Operator("constant", ("value",), next_number),
    Operator("constant", ("value",), other_string),
    Operator("return-value", ("return",), empty_return),
    Operator("statement", ("assign",), skipped_assignment),
    Operator("statement", ("jump",), other_jump),
    Operator("call", ("call", "assert", "op", "loop", "other"), skipped_call),
    Operator("call", ("call",), dropped_method),
    Operator("swapped-arguments", ("call",), swapped_arguments),
    Operator("exception", ("raise",), skipped_raise),
    Operator("exception", ("catch",), reraising_handler),
)


def _skipped(site: Site) -> Iterator[Edit]:
    statement = site.statement
    if statement and (edit := site.dialect.skipped(statement)):
        yield edit


def _is_negative(code: Code) -> bool:
    """A reader takes `-1` for one literal."""
    return isinstance(code.value, int | float) and code.value < 0


def _condition_of(site: Site) -> Code:
    """What an arm or a loop tests, if the text has that as an expression of its own."""
    code = site.code
    if code.kind == "loop":
        is_plain = code.name == "while" and code.iterable.kind not in ("other", "block")
        return code.iterable if is_plain else NOTHING
    condition = code.condition
    if condition.is_op("and") and not _has_sign(condition, site.dialect.logic):
        condition = condition.last  # the guard after a pattern, or the end of `a < b < c`
    # A switch's `case 1:` is read as `subject == 1`, which is not written anywhere.
    is_label = condition.is_op("==", "in") and not _contains(node_of(condition), node_of(condition.left))
    return NOTHING if is_label else condition


def _contains(outer: Node | None, inner: Node | None) -> bool:
    if outer is None or inner is None:
        return False
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def _signs(code: Code) -> Iterator[tuple[Node, Node]]:
    """Each sign that is written between two operands, with the expression that it makes of them."""
    whole = node_of(code)
    for left, right in pairwise(map(node_of, code.parts)):
        if left is None or right is None or not (_contains(whole, left) and _contains(whole, right)):
            continue
        # An operand's own place leaves out its parentheses.
        operand = right
        while (expression := operand.parent) and not _contains(expression, left):
            operand = expression
        sign = operand.prev_sibling
        while sign and sign.is_extra:
            sign = sign.prev_sibling
        if expression and sign and not sign.is_named and sign.start_byte >= left.end_byte:
            yield sign, expression


def _has_sign(code: Code, signs: Mapping[str, str]) -> bool:
    return code.kind == "op" and any(sign.type in signs for sign, _ in _signs(code))


def _signs_swapped(code: Code, swaps: Mapping[str, str]) -> Iterator[Edit]:
    for sign, expression in _signs(code):
        if sign.type in swaps:
            yield _with_parts_replaced(expression, (sign, swaps[sign.type]))


def _with_parts_replaced(node: Node, *changes: tuple[Node, str]) -> Edit:
    """The node, with some of its descendants replaced. They are given in the order of the text."""
    text = node.text or b""
    for inner, new in reversed(changes):
        start, end = inner.start_byte - node.start_byte, inner.end_byte - node.start_byte
        text = text[:start] + new.encode() + text[end:]
    return replace(node, text.decode())
