"""How much a claim says, and how one about the same subject can fall short of another."""

from collections.abc import Iterable
from enum import IntEnum, auto

from greenproof.syntax.assertions import OPPOSITES
from greenproof.syntax.claims import EXACT, Claim
from greenproof.syntax.code import WORD, Code, number
from greenproof.syntax.known_values import truth
from greenproof.syntax.patterns import pattern

_OPPOSITES = OPPOSITES | {"true": "false", "false": "true", "contains": "lacks", "lacks": "contains"}
_ASKS_THE_KIND = pattern(r"isinstance|callable|hasattr|type(of)?|isArray|is_(ok|some|err)")
_ANYTHING = ("ANY", "any", "anything")
_PARTIAL = pattern(r"ANY|any(thing)?|(object|string|array)Containing|stringMatching")
_BROAD_ERRORS = {"Exception", "BaseException", "Throwable", "RuntimeException", "Error"}
_SYMPTOMS = pattern(r"undefined|NaN|nan|null|None|nil|Traceback|Object|Infinity|MISSING|panicked")
_ROUNDING = 1.1e-6  # of the value; pytest's own default is a millionth


class How(IntEnum):
    """The ways to lose a claim, the worst first."""

    SWALLOWED = auto()
    UNREACHABLE = auto()
    GUARDED = auto()
    VACUOUS = auto()
    INVERTED = auto()
    TOLERANCE = auto()
    WEAKENED = auto()
    REWRITTEN = auto()  # another expected value
    ROW = auto()
    INPUT = auto()  # another input
    REMOVED = auto()


class Strength(IntEnum):
    PRESENCE = auto()  # something is there
    PART = auto()
    VALUE = auto()


def is_vacuous(claim: Claim) -> bool:
    """Whether it holds whatever the code does."""
    condition, subject, expected = claim.condition, claim.subject, claim.expected
    if expected.last_name in ("copy", "clone", "deepcopy") and subject.shape in (
        expected[0][0].shape,
        expected[1].shape,
    ):
        return claim.relation == "=="
    if truth(condition) is True or (
        claim.relation in (*EXACT, "<=", ">=") and subject.shape == expected.shape
    ):
        return True
    if condition.is_op("or"):
        sides = {part.shape for part in condition.parts}
        return any(part.is_op("not") and part[0].shape in sides for part in condition.parts)
    return subject.last_name == "len" and (claim.relation, expected.value) in ((">=", 0), (">", -1))


def strength(claim: Claim) -> Strength:
    subject, relation, expected = claim.subject, claim.relation, claim.expected
    if relation == "raises":
        if expected.strings or len(expected.parts) > 1:
            return Strength.VALUE
        return Strength.PRESENCE if expected.names <= _BROAD_ERRORS else Strength.PART
    asks_the_kind = _ASKS_THE_KIND.fullmatch(subject.name if subject.kind == "op" else subject.last_name)
    if asks_the_kind or relation in ("!=", "is not") or expected.last_name in _ANYTHING:
        return Strength.PRESENCE
    if relation in EXACT:
        partial = subject.last_name == "len" or claim.loose or any(map(_PARTIAL.fullmatch, expected.names))
        return Strength.PART if partial else Strength.VALUE
    if relation in ("true", "false"):
        of_a_result = subject.kind == "call" and subject[0].kind == "member" and subject[0][0].kind != "name"
        return Strength.PART if of_a_result or subject.is_op("or") else Strength.PRESENCE
    return Strength.PRESENCE if expected.value in (0, 1) and relation in (">", ">=") else Strength.PART


def core(subject: Code) -> Code:
    while subject.is_op("await") or (subject.kind == "block" and len(subject.parts) == 1):
        subject = subject[0]
    return subject


def spelling(code: Code) -> list[str]:
    """The same for a list and for a snapshot of it."""
    return sorted(WORD.findall(" ".join(map(str, code.literals))))


def symptoms(new: Iterable[str], old: Iterable[str]) -> list[str]:
    """Words in a new expected output that a fault, and not a person, would have put there."""
    gained = set(WORD.findall(" ".join(new))).difference(WORD.findall(" ".join(old)))
    return sorted(filter(_SYMPTOMS.fullmatch, gained))


def _polarity(claim: Claim) -> bool | None:
    """Whether it asks for a true value or a false one, if it is that plain."""
    if claim.relation in ("true", "false"):
        return claim.relation == "true"
    plain = claim.relation in EXACT and claim.expected.kind == "value"
    return bool(claim.expected.value) if plain else None


def shortfall(old: Claim, new: Claim) -> How | None:
    if is_vacuous(new) or (
        old.expected.constant and new.expected.holds(core(new.subject)) and not new.subject.constant
    ):
        return How.VACUOUS
    same_value = old.expected.shape == new.expected.shape
    if (same_value and _OPPOSITES.get(old.relation) == new.relation) or (old.relation == "raises") != (
        new.relation == "raises"
    ):
        return How.INVERTED
    if old.relation in ("true", "false") or isinstance(old.expected.value, bool):
        if _polarity(new) is not None:
            return How.INVERTED if _polarity(new) != _polarity(old) else None
        return How.WEAKENED if strength(new) is Strength.PRESENCE and _polarity(old) else None
    if same_value and new.relation == "near" and old.relation in EXACT:
        # Room for rounding error hides no wrong answer.
        least = _ROUNDING * max(abs(number(old.expected) or 1), 1)
        return How.TOLERANCE if old.tolerance is not None and (new.tolerance or 0) > least else None
    if old.relation[0] == new.relation[0] in "<>" and None not in (
        number(old.expected),
        number(new.expected),
    ):
        return How.TOLERANCE
    if old.relation == new.relation == "in":
        more_choice = set(old.expected.literals) < set(new.expected.literals) and old.subject.name != "each"
        return How.WEAKENED if more_choice else None
    if strength(new) < strength(old):
        return How.WEAKENED
    return How.REWRITTEN if not same_value and _is_another_value(old, new) else None


def _is_another_value(old: Claim, new: Claim) -> bool:
    """Not the old value in another form, nor one that is now worked out."""
    if not old.expected.literals:
        return old.relation == "raises" or old.expected.kind == "member"
    respelt = spelling(old.expected) == spelling(new.expected) and old.expected.kind != new.expected.kind
    return bool(new.expected.literals) and not respelt
