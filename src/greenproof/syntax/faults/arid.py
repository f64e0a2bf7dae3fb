"""Arid code: places where a surviving mutant would tell a reviewer nothing.

The kinds follow Petrovic et al., "Practical Mutation Testing at Scale".
"""

import re

from greenproof.syntax.code import Code
from greenproof.syntax.faults.dialect import Dialect, node_of
from greenproof.syntax.faults.sites import Site

_LOGGING = re.compile(r"(?i)(.*\.)?_*(log|logger|logging|statsd|tracer)\.\w+")
_HOUSEKEEPING = re.compile(r"(.*\.)?([Ss]leep|[Ff]lush|[Cc]lose)")
_ENDS_THE_PROGRAM = re.compile(r"(Fatal|Panic)\w*")
_STUB = re.compile(r"(?i)not ?implemented|unimplemented|\btodo\b")

_ERROR_TYPES = re.compile(r"([A-Z]\w*)?(Error|Exception)")
_WORDING_CALLS = re.compile(r"warn|(long_)?(help|about)|describe|description|usage")
WORDING_NAMES = re.compile(r"(?i)\w*(help|description|usage|epilog)(_?(text|message|msg))?")
_SENTENCE = re.compile(r"\w \w")
_MESSAGE_VARIABLES = ("msg", "message")
_DECLARES_AN_OPTION = re.compile(r"(?i).*(flags?(et)?\.\w+|option|argument|\bcommand)")


def is_arid(code: Code, dialect: Dialect) -> bool:
    """Whether to leave the code, and all that is in it, alone."""
    node = node_of(code)
    if node and dialect.is_arid(code, node):
        return True
    if code.kind == "call":
        return _is_arid_call(code, dialect)
    if code.is_op("await"):
        return is_arid(code.operand, dialect)
    if code.kind == "if" and len(code.arms) == 1:
        steps = code.first_arm.consequence.parts
        return bool(steps) and all(_changes_nothing(step, dialect) for step in steps)
    return dialect.is_test(code)


def is_stub(code: Code) -> bool:
    """Whether it only says that the work is still to be done."""
    return code.kind == "raise" and bool(_STUB.search(code.text))


def _changes_nothing(step: Code, dialect: Dialect) -> bool:
    return is_arid(step, dialect) and not _ENDS_THE_PROGRAM.fullmatch(step.last_name)


def _is_arid_call(call: Code, dialect: Dialect) -> bool:
    """In a chain such as `log.with(x).info(y)`, any link decides."""
    while call.kind == "call":
        name = call.dotted
        if _LOGGING.fullmatch(name) or _HOUSEKEEPING.fullmatch(name) or dialect.arid_calls.fullmatch(name):
            return True
        call = call.callee.owner
    return False


def is_wording(string: Site) -> bool:
    """Whether it is an error's message, help text or a description, which tests rightly leave free."""
    for outer, part in string.outward():
        if outer.kind == "block":
            return False
        if outer.kind == "raise":
            return True
        if part is outer.assigned and _is_named_as_wording(outer, string.dialect):
            return True
        is_argument = outer.kind == "call" and part is not outer.callee
        if is_argument and _takes_wording(outer, part, string):
            return True
    return False


def _is_named_as_wording(holder: Code, dialect: Dialect) -> bool:
    if holder.kind == "assign":
        name = holder.target.last_name
        if name in _MESSAGE_VARIABLES:
            return True
    elif holder.kind == "pair":
        name = str(holder.key.value)
    elif holder.kind == "keyword":
        name = holder.name
    else:
        return False
    return bool(WORDING_NAMES.fullmatch(name) or dialect.wording_names.fullmatch(name))


def _takes_wording(call: Code, argument: Code, string: Site) -> bool:
    if _ERROR_TYPES.fullmatch(call.last_name) or _WORDING_CALLS.fullmatch(call.last_name):
        return True
    if string.dialect.wording_calls.fullmatch(call.dotted):
        return True
    # An option is declared by its name, and later a sentence about it.
    is_later = argument is not call.first_argument and argument.kind != "keyword"
    is_sentence = _SENTENCE.search(str(string.code.value))
    return bool(is_later and is_sentence and _DECLARES_AN_OPTION.fullmatch(call.dotted))
