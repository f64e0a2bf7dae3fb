"""Reads the assertions of Go's `testing` package, of testify and of Gomega.

Each becomes a plain condition: `assert.Equal(t, 3, total)` is read as an assertion that `total == 3`.
"""

from greenproof.syntax.assertions import asserted, failure
from greenproof.syntax.code import Code
from greenproof.syntax.matchers import Matchers
from greenproof.syntax.patterns import NameSet

# Names that only Go's libraries use, in lower case, by what they mean.
_MATCHERS = Matchers(
    {
        "==": ("equalvalues",),
        "unordered": ("elementsmatch",),
        "near": ("indelta",),
        "raises": ("panics",),
        "fail": ("failnow",),
    }
)
# The usual names of a test's `*testing.T` or its like.
_TEST_HANDLES = ("t", "tb", "tt", "b", "f", "*.t", "*.T")
_FAILING_METHODS = ("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow")
_FAILS = NameSet(*(f"{handle}.{method}" for handle in _TEST_HANDLES for method in _FAILING_METHODS))

_TESTIFY_FUNCTIONS = NameSet("assert.*", "require.*")
_TESTIFY_HANDLES = ("t", "tb", "b", "s", "suite")  # what the first argument of those functions starts from
_SUITES = ("s", "s.Require", "s.Assert", "suite", "suite.Require", "suite.Assert")
_SUITE_CHECKS = ("Equal*", "True", "False", "Nil", "Error*", "Len", "Contains", "Empty")
_SUITE_METHODS = NameSet(*(denial + check for denial in ("", "Not", "No") for check in _SUITE_CHECKS))

_GOMEGA_STARTS = ("Expect", "Ω")
_GOMEGA_VERBS = ("To", "ToNot", "NotTo", "Should", "ShouldNot")


def as_assertion(call: Code) -> Code | None:
    """The assertion that the call makes, if it makes one."""
    name = call.dotted
    if name in _FAILS:
        return failure(call.at)
    if _is_gomega(call):
        actual, matcher = call.callee.owner.first_argument, call.first_argument
        denied = "Not" in call.last_name
        return asserted(
            _MATCHERS.condition(matcher.last_name, actual, matcher.arguments, denied=denied), call.at
        )
    if name in _TESTIFY_FUNCTIONS:
        has_handle = call.first_argument.root.name in _TESTIFY_HANDLES
        return _testify(call, call.arguments[1:] if has_handle else call.arguments)
    owner, _, method = name.rpartition(".")
    if owner in _SUITES and method in _SUITE_METHODS:
        return _testify(call, call.arguments)
    return None


def _is_gomega(call: Code) -> bool:
    """Whether it is like `Expect(actual).To(Equal(expected))`."""
    if call.last_name not in _GOMEGA_VERBS:
        return False
    return call.callee.owner.last_name in _GOMEGA_STARTS and call.first_argument.kind == "call"


def _testify(call: Code, arguments: list[Code]) -> Code | None:
    if not arguments:
        return None
    method = call.last_name
    if not method.endswith("Of"):
        method = method.removesuffix("f")  # `Equalf` is `Equal` with a formatted message
    meaning = _MATCHERS.meaning_of(method)
    actual, *rest = arguments
    if meaning in ("==", "near", "unordered") and rest:
        actual, rest[0] = rest[0], actual  # testify puts the expected value first
    # What follows the arguments that it needs is a message.
    if meaning == "near":
        rest = rest[:2]  # the expected value and the tolerance
    elif meaning == "raises":
        rest = []
    elif meaning is not None:
        rest = rest[:1]
    return asserted(_MATCHERS.condition(method, actual, rest), call.at)
