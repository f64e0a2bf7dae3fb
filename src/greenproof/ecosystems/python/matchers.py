"""Reads the assertions of unittest and pytest that are calls, such as `self.assertEqual(a, b)`.

Each becomes a plain condition, here `a == b`. One whose meaning is not known, such as a project's own
`assert_valid(a)`, is marked `OPAQUE`.
"""

from greenproof.syntax.assertions import OPAQUE, asserted, failure, raises, within_places
from greenproof.syntax.code import Code, block, value
from greenproof.syntax.matchers import Matchers
from greenproof.syntax.patterns import NameSet

# Names that only unittest uses, in lower case and without "assert", by what they mean.
_MATCHERS = Matchers(
    {
        "==": ("listequal", "dictequal", "tupleequal", "setequal", "sequenceequal", "multilineequal"),
        "unordered": ("countequal",),
        "raises": ("raisesregex",),
    }
)
_EXPECTS_ERROR = ("raises", "pytest.raises", "self.assertRaises", "self.assertRaisesRegex")
_EXPECTS_WARNING = ("warns", "pytest.warns", "deprecated_call", "pytest.deprecated_call")
_FAILS = ("self.fail", "pytest.fail")
_ASSERTING_NAMES = NameSet("assert*", "_assert*")
# In the names of other libraries' matchers, "is" is only a filler.
_IDENTITY_METHODS = {"assertIs": "assertSame", "assertIsNot": "assertNotSame"}
# unittest has no methods with these meanings, so they are a project's own, and may mean anything.
_NOT_IN_UNITTEST = (None, "contains", "length", "something")
_DEFAULT_PLACES = 7  # of `assertAlmostEqual`


def as_assertion(call: Code) -> Code:
    """The assertion that the call makes, or the call itself if it makes none."""
    name = call.dotted
    if name in _FAILS:
        return failure(call.at)
    if call.callee.kind == "call":
        return call
    if name in _EXPECTS_ERROR and call.arguments:
        return asserted(_expected_error(call), call.at)
    if call.last_name not in _ASSERTING_NAMES and name not in _EXPECTS_WARNING:
        return call
    condition = _unittest_condition(call)
    return asserted(condition, call.at) if condition else asserted(call, call.at, OPAQUE)


def _expected_error(call: Code) -> Code:
    """Reads `raises(Error, function, *arguments)`. Under `with` there is no function, so no action."""
    error, *rest = call.arguments
    messages = []
    if call.last_name.endswith("Regex") and rest:
        messages.append(rest.pop(0))
    if "match" in call.keywords:
        messages.append(call.keywords["match"])
    if not rest:
        return raises(block(), error, *messages)
    keywords = [part for part in call.parts if part.kind == "keyword"]
    return raises(Code("call", "", (*rest, *keywords), call.at), error, *messages)


def _unittest_condition(call: Code) -> Code | None:
    """What one of unittest's own methods asserts. It is None for any other call."""
    if call.dotted != f"self.{call.last_name}" or "_" in call.last_name or not call.arguments:
        return None
    method = _IDENTITY_METHODS.get(call.last_name, call.last_name)
    meaning = _MATCHERS.meaning_of(method)
    actual, *others = call.arguments
    options = call.keywords
    if meaning == "near":
        places = others[1] if len(others) > 1 else value(_DEFAULT_PLACES)
        tolerance = options.get("delta") or within_places(options.get("places") or places)
        return _MATCHERS.condition(method, actual, [*others[:1], tolerance])
    if meaning in _NOT_IN_UNITTEST or options.keys() - {"msg"}:
        return None
    return _MATCHERS.condition(method, actual, others)
