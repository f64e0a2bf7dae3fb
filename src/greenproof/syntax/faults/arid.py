"""Finds "arid" code, such as logging and help text, where a surviving mutant would tell a reviewer nothing.

A mutant is a deliberate fault, and it survives if no test fails. Nobody expects a test to notice that
`log.info(...)` was removed. A `Dialect` adds one language's own names, and a `Site` is code with what
surrounds it.

The word and the kinds of code follow Petrovic et al., "Practical Mutation Testing at Scale".
"""

from greenproof.syntax.code import Code
from greenproof.syntax.faults.dialect import Dialect, node_of
from greenproof.syntax.faults.sites import Site
from greenproof.syntax.patterns import NameSet, pattern

_LOGGERS = ("log", "logger", "logging", "statsd", "tracer")
_HOUSEKEEPING_CALLS = NameSet("sleep", "Sleep", "flush", "Flush", "close", "Close", any_owner=True)
_CALLS_THAT_END_THE_PROGRAM = NameSet("Fatal*", "Panic*")
_STILL_TO_DO = pattern(r"(?i)not ?implemented|unimplemented|\btodo\b")

_ERROR_TYPES = NameSet("Error", "Exception", "[A-Z]*Error", "[A-Z]*Exception")
_WORDING_CALLS = ("warn", "help", "long_help", "about", "long_about", "describe", "description", "usage")
_WORDING_SUBJECTS = ("help", "description", "usage", "epilog")
_WORDING_ENDINGS = ("", "text", "_text", "message", "_message", "msg", "_msg")
# Such as `usage`, `helpText` and `short_description`.
WORDING_NAMES = NameSet(
    *(f"*{subject}{ending}" for subject in _WORDING_SUBJECTS for ending in _WORDING_ENDINGS), ignore_case=True
)
_MESSAGE_VARIABLES = ("msg", "message")
_TWO_WORDS = pattern(r"\w \w")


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
        # An `if` that only logs, say, is as arid as what it guards.
        steps = code.first_arm.consequence.parts
        return bool(steps) and all(_changes_nothing(step, dialect) for step in steps)
    return dialect.is_test(code)


def is_stub(code: Code) -> bool:
    """Whether it only says that the work is still to be done."""
    return code.kind == "raise" and bool(_STILL_TO_DO.search(code.text))


def _changes_nothing(step: Code, dialect: Dialect) -> bool:
    return is_arid(step, dialect) and step.last_name not in _CALLS_THAT_END_THE_PROGRAM


def _is_arid_call(call: Code, dialect: Dialect) -> bool:
    """In a chain such as `log.with(x).info(y)`, any link decides."""
    while call.kind == "call":
        name = call.dotted
        if _is_logging(name) or name in _HOUSEKEEPING_CALLS or dialect.arid_calls.fullmatch(name):
            return True
        call = call.callee.owner
    return False


def _is_logging(dotted: str) -> bool:
    """Whether it is a method of a logger, such as `self._log.info`."""
    owner, _, method = dotted.rpartition(".")
    owner_name = owner.rpartition(".")[2]
    return owner_name.lstrip("_").lower() in _LOGGERS and method.isidentifier()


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
    """Whether an assignment, a table's entry or a keyword argument has a name such as `help`."""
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
    return name in WORDING_NAMES or bool(dialect.wording_names.fullmatch(name))


def _takes_wording(call: Code, argument: Code, string: Site) -> bool:
    if call.last_name in _ERROR_TYPES or call.last_name in _WORDING_CALLS:
        return True
    if string.dialect.wording_calls.fullmatch(call.dotted):
        return True
    # An option is declared by its name, and later a sentence about it.
    is_later = argument is not call.first_argument and argument.kind != "keyword"
    is_sentence = _TWO_WORDS.search(str(string.code.value)) is not None
    return is_later and is_sentence and _declares_an_option(call.dotted)


def _declares_an_option(dotted: str) -> bool:
    """Whether it declares part of a command line, as `parser.add_argument` and `flags.String` do."""
    owner, _, method = dotted.lower().rpartition(".")
    if method == "command" or method.endswith(("option", "argument")):
        return True
    return owner.endswith(("flag", "flags", "flagset")) and method.isidentifier()
