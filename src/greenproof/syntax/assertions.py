"""Every assertion library's way to say a thing, as one condition.

`assertEqual(a, b)`, `expect(a).toBe(b)`, `assertThat(a).isEqualTo(b)` and `assert_eq!(a, b)` all become
`a == b`. Two operators are added to the usual ones: `near` (actual, expected, tolerance) and `raises`
(a block, and a list of what it must raise).
"""

from collections.abc import Sequence

from greenproof.syntax.code import NOTHING, Code, Place, block, call, listed, number, op, remembered, value
from greenproof.syntax.patterns import pattern

OPAQUE = "opaque"  # names an assertion that is only a call, with a meaning that we do not know
LOOSE = "loose"  # names one that coerces before it compares
UNAWAITED = "unawaited"  # names one whose failure arrives after the test has ended

UNDEFINED = Code("value", "undefined")

OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "is": "is not"}
OPPOSITES |= {opposite: name for name, opposite in OPPOSITES.items()}
_FILLERS = frozenset(
    [
        "assert",
        "to",
        "be",
        "is",
        "has",
        "have",
        "been",
        "that",
        "must",
        "should",
        "which",
        "deep",
        "deeply",
        "strict",
        "strictly",
    ]
)
_MEANINGS = {
    "==": "equal equals eq eql equalto exactly equalvalues arrayequals iterableequals matchinlinesnapshot",
    "!=": "ne",
    "is": "same sameas sameinstanceas",
    ">": "greater greaterthan above gt",
    ">=": "greaterequal greaterorequal greaterthanorequal greaterthanorequalto atleast least gte",
    "<": "less lessthan below lt",
    "<=": "lessequal lessorequal lessthanorequal lessthanorequalto atmost most lte",
    "in": "in oneof",
    "contains": "contain contains include includes containequal",
    "length": "length lengthof len size",
    "property": "text value count title textcontent",
    "all": "containsexactly",
    "unordered": "countequal elementsmatch samemembers containsexactlyinanyorder",
    "instance": "instance instanceof",
    "true": "true truthy ok",
    "false": "false falsy",
    "null": "null nil none noerror",
    "undefined": "undefined",
    "defined": "defined",
    "something": "exist exists error",
    "near": "almostequal close indelta approximately",
    "raises": "throw throws throwerror throwsexactly raises raisesregex rejects panics",
    "fail": "fail failnow unreachable",
}
_MEANING = {word: meaning for meaning, words in _MEANINGS.items() for word in words.split()}
_MEANING |= {f"{kind}equal": "==" for kind in ("list", "dict", "tuple", "set", "sequence", "multiline")}
_WORDS = pattern(r"[A-Z]?[a-z]+")


def asserted(condition: Code, at: Place | None, name: str = "") -> Code:
    return Code("assert", name, (condition,), at)


def failure(at: Place | None) -> Code:
    return asserted(value(False), at)


@remembered
def negated(condition: Code) -> Code:
    if condition.is_op("not"):
        return condition[0]
    if condition.is_op(*OPPOSITES) and len(condition.parts) == 2:
        return op(OPPOSITES[condition.name], *condition.parts, at=condition.at)
    if condition.is_op("or"):
        return op("and", *map(negated, condition.parts), at=condition.at)
    return op("not", condition, at=condition.at)


def raises(action: Code, *wanted: Code) -> Code:
    """`action` is a block, a function to call, or a promise."""
    steps = action.body if action.kind in ("function", "block") else (action,)
    return op(
        "raises", block(*(step[0] if step.kind == "return" else step for step in steps)), listed(wanted)
    )


def within_places(places: Code) -> Code:
    """The tolerance of rounding to a number of decimal places."""
    known = number(places)
    return (
        value(float(f"5e{-int(known) - 1}"))
        if known is not None
        else op("*", value(0.5), op("**", value(0.1), places))
    )


def _core(matcher: str) -> tuple[str, bool]:
    """A matcher's name without its filler words, and whether it is denied."""
    words = [
        word for word in map(str.lower, _WORDS.findall(matcher)) if word not in _FILLERS and word != "does"
    ]
    return "".join(word for word in words if word != "not"), "not" in words


def meaning_of(matcher: str) -> str | None:
    core = _core(matcher)[0]
    return _MEANING.get(core) if core else "=="


def condition(matcher: str, actual: Code, given: Sequence[Code], *, denied: bool = False) -> Code:
    """What `matcher` asks of `actual`. Arguments past those that it needs are messages."""
    meaning, (core, has_not) = meaning_of(matcher), _core(matcher)
    expected = given[0] if given else NOTHING
    match meaning:
        case "==" | "!=" | "is" | ">" | ">=" | "<" | "<=" | "in" if expected:
            said = op(meaning, actual, expected)
        case "contains" if len(given) == 1:
            said = op("in", expected, actual)
        case "length" if expected:
            said = op("==", call("len", actual), expected)
        case "property" if len(given) == 1:
            said = op("==", Code("member", core, (actual,)), expected)
        case "all":
            said = op("==", actual, listed(given))
        case "unordered" if expected:
            said = op(
                "==", call("unordered", actual), call("unordered", listed(given) if given[1:] else expected)
            )
        case "instance" if expected:
            said = call("isinstance", actual, expected)
        case "true" | "false":
            said = actual if meaning == "true" else op("not", actual)
        case "null" | "something":
            said = op("is" if meaning == "null" else "is not", actual, value(None))
        case "undefined" | "defined":
            said = op("==" if meaning == "undefined" else "!=", actual, UNDEFINED)
        case "near" if len(given) > 1:
            said = op("near", actual, expected, given[1])
        case "raises":
            said = raises(actual, *given)
        case "fail":
            said = value(False)
        case _:
            said = Code("call", "", (Code("member", core, (actual,)), *given))
    return negated(said) if denied != has_not else said
