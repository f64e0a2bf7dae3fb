"""Reads the assertions of Java's test libraries.

| Form | Libraries |
|---|---|
| `assertEquals(expected, actual)` | JUnit, TestNG |
| `assertThat(actual).isEqualTo(expected)` | AssertJ, Truth |
| `assertThat(actual, is(expected))` | Hamcrest |
| `verify(mock).save()` | Mockito |

Each becomes one plain condition: the first three are read as `assert actual == expected`. An assertion whose
meaning is not known is tagged `OPAQUE`. A *link* is one call of a fluent chain.

`Code` is a node of our syntax tree. In `a.b(c)`, the call's `callee` is the member `a.b`, whose `owner` is
`a`, and its `last_name` is "b". Its `at` is its place in the file.
"""

import re

from greenproof.syntax.assertions import OPAQUE, asserted, failure, raises
from greenproof.syntax.code import Code, Place, block, op, value
from greenproof.syntax.matchers import Matchers

_MATCHERS = Matchers(
    {
        "==": ("arrayequals", "iterableequals"),
        "is": ("sameinstanceas",),
        "all": ("containsexactly",),
        "unordered": ("containsexactlyinanyorder",),
        "raises": ("throwsexactly",),
    }
)
_LIBRARY_CLASSES = ("Assert", "Assertions", "Truth", "MatcherAssert", "Mockito")
_CHAIN_STARTS = ("assertThat", "assertWith")  # the start of the name of a fluent chain's first call
_ERROR_CHAIN_STARTS = ("assertThatThrownBy", "assertThatExceptionOfType")
_DESCRIBING_LINKS = ("as", "describedAs", "withFailMessage", "inOrder", "that")
_CHECKING_LINK_PREFIXES = ("is", "has", "contains", "does")
# Before JUnit 5, a message came first.
_MESSAGE_FIRST = re.compile(rb"org\.junit\.Assert\b|junit\.framework")


def as_assertion(call: Code, file: bytes) -> Code:
    """The JUnit assertion that the call makes, or else the call itself. `file` is the text around it."""
    method = call.last_name
    if not (method.startswith("assert") or method == "fail") or method.startswith(_CHAIN_STARTS):
        return call
    owner = call.callee.owner
    if owner and (owner.kind == "call" or owner.last_name not in _LIBRARY_CLASSES):
        return call
    if method == "assertAll":
        lambdas = [argument for argument in call.arguments if argument.kind == "function"]
        return block(*(statement for function in lambdas for statement in function.body), at=call.at)
    return _junit_assertion(call, file)


def _junit_assertion(call: Code, file: bytes) -> Code:
    method, arguments = call.last_name, call.arguments
    meaning = _MATCHERS.meaning_of(method)
    if meaning == "fail":
        return failure(call.at)
    operand_count = 1 if meaning in ("true", "false", "null") else 2
    if meaning is None or len(arguments) < operand_count:
        return asserted(call, call.at, OPAQUE)
    is_three_numbers = len(arguments) == 3 and not any(map(_may_be_message, arguments))
    if len(arguments) > operand_count and not is_three_numbers and _MESSAGE_FIRST.search(file):
        arguments = arguments[1:]
    if meaning == "==" and len(arguments) > 2 and not _may_be_message(arguments[2]):
        expected, actual, tolerance = arguments[:3]
        close_to = method.replace("Equals", "CloseTo")
        return asserted(_MATCHERS.condition(close_to, actual, [expected, tolerance]), call.at)
    *wanted, actual = arguments[:operand_count]
    return asserted(_MATCHERS.condition(method, actual, wanted), call.at)


def _may_be_message(argument: Code) -> bool:
    return bool(argument.strings) or argument.kind == "function"


def as_statement(code: Code, at: Place) -> Code:
    """A fluent assertion is a chain of calls, so only the whole statement tells what it says."""
    start, links = _chain_of(code)
    name = start.last_name if start.kind == "call" else ""
    if name.startswith("verify") or code.last_name == "testEquals":
        return asserted(code, at, OPAQUE)
    if not name.startswith(_CHAIN_STARTS):
        return code
    actual = start.first_argument
    for link in links:
        if link.last_name == "that":  # as in `assertWithMessage("why").that(actual)`
            actual = link.first_argument
    links = [link for link in links if link.last_name not in _DESCRIBING_LINKS]
    if links:
        conditions = _fluent_conditions(name, actual, links)
    elif len(start.arguments) > 1:
        conditions = [_hamcrest_condition(*start.arguments[-2:])]
    else:
        conditions = [value(True)]  # `assertThat(actual)` alone checks nothing
    return block(*(asserted(condition, at) for condition in conditions), at=at)


def _chain_of(code: Code) -> tuple[Code, list[Code]]:
    """Splits `a().b().c()` into its first call, and the calls that follow."""
    links = []
    while code.kind == "call" and code.callee.kind == "member" and code.callee.owner.kind == "call":
        links.append(code)
        code = code.callee.owner
    links.reverse()
    return code, links


def _fluent_conditions(start_name: str, actual: Code, links: list[Code]) -> list[Code]:
    if start_name in _ERROR_CHAIN_STARTS:
        arguments = [actual, *(argument for link in links for argument in link.arguments)]
        action = next((argument for argument in arguments if argument.kind == "function"), actual)
        return [raises(action, *(argument for argument in arguments if argument is not action))]
    if [link.last_name for link in links] == ["isWithin", "of"]:
        within, of = links
        return [op("near", actual, of.first_argument, within.first_argument)]
    conditions = []
    for link in links:
        name, arguments = link.last_name, link.arguments
        checks = name.startswith(_CHECKING_LINK_PREFIXES) and not name.endswith("That")
        if not checks and link is not links[-1]:
            # A link such as `extracting("name")` changes what the later ones are about.
            actual = Code("call", "", (Code("member", name, (actual,)), *arguments))
            continue
        if len(arguments) == 2 and link.second_argument.last_name in ("within", "offset"):
            name, arguments = "isCloseTo", [link.first_argument, link.second_argument.first_argument]
        conditions.append(_MATCHERS.condition(name, actual, arguments))
    return conditions


def _hamcrest_condition(actual: Code, matcher: Code) -> Code:
    if matcher.last_name == "is" and matcher.first_argument.last_name in ("equalTo", "closeTo", "nullValue"):
        matcher = matcher.first_argument
    name = matcher.last_name.removesuffix("Value") or "matches"
    return _MATCHERS.condition(name, actual, matcher.arguments)
