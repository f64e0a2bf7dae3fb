"""What became of each claim that a rewritten test no longer makes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from greenproof.languages.assertions import OPPOSITES
from greenproof.languages.claims import EXACT, Claim, truth
from greenproof.languages.code import WORD, Code, number
from greenproof.languages.following import CHATTER
from greenproof.view.pairing import TestEdit, covers

_OPPOSITES = OPPOSITES | {"true": "false", "false": "true", "contains": "lacks", "lacks": "contains"}
_SHALLOW_CALLS = {
    "isinstance",
    "callable",
    "hasattr",
    "type",
    "isArray",
    "is_ok",
    "is_some",
    "is_err",
    "typeof",
}
_ANYTHING = {
    "ANY",
    "anything",
    "any",
    "objectContaining",
    "stringContaining",
    "arrayContaining",
    "stringMatching",
}
_BROAD_ERRORS = {"Exception", "BaseException", "Throwable", "RuntimeException", "Error"}
_LOSSY = {"sorted", "set", "sort", "round", "lower", "toLowerCase", "abs", "strip", "trim", "keys", "Keys"}
_WRAPPERS = {"await", "unwrap", "expect", "list", "tuple", "get", "to_string", "toString", "String", "value"}


class How(Enum):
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


class Loss(NamedTuple):
    how: How
    old: Claim
    new: Claim | None = None


def is_vacuous(claim: Claim) -> bool:
    """Whether it holds whatever the code does."""
    if truth(claim.condition) is True:
        return True
    subject, expected = claim.subject, claim.expected
    if claim.relation in (*EXACT, "<=", ">=") and subject.shape == expected.shape:
        return True
    if claim.condition.is_op("or"):
        sides = {part.shape for part in claim.condition.parts}
        return any(part.is_op("not") and part[0].shape in sides for part in claim.condition.parts)
    return subject.last_name == "len" and (claim.relation, expected.value) in ((">=", 0), (">", -1))


def strength(claim: Claim) -> int:
    """3 pins a value down, 2 says a part of it, and 1 says only that something is there."""
    subject, relation, expected = claim.subject, claim.relation, claim.expected
    if relation == "raises":
        wanted = expected.names
        return (
            1
            if not expected.parts or (wanted and wanted <= _BROAD_ERRORS and len(expected.parts) == 1)
            else 2 + (len(expected.parts) > 1 or bool(expected.strings))
        )
    if (
        subject.last_name in _SHALLOW_CALLS
        or subject.is_op("typeof")
        or relation in ("!=", "is not")
        or expected.last_name in ("ANY", "any", "anything")
    ):
        return 1
    if relation in EXACT:
        return (
            2
            if subject.last_name in ("len", "size") or not _ANYTHING.isdisjoint(expected.names) or claim.loose
            else 3
        )
    if relation in ("true", "false"):
        return (
            2
            if subject.is_op("or")
            or (subject.kind == "call" and subject[0].kind == "member" and subject[0][0].kind != "name")
            else 1
        )
    return 1 if expected.value in (0, 1) and relation in (">", ">=") else 2


def _core(subject: Code) -> Code:
    while subject.is_op("await") or (subject.kind == "block" and len(subject.parts) == 1):
        subject = subject[0]
    return subject


def by_subject(claims: Iterable[Claim]) -> dict[int, list[Claim]]:
    found: dict[int, list[Claim]] = defaultdict(list)
    for claim in claims:
        found[claim.subject.shape].append(claim)
    return found


def losses(edit: TestEdit, held: Mapping[int, list[Claim]]) -> Iterator[Loss]:
    """`held` are the claims of every new and changed test, `by_subject`."""
    old = [claim for claim in edit.old.claims if claim.asserts and not claim.hidden and not is_vacuous(claim)]
    new = [claim for test in edit.new for claim in test.claims if claim.asserts]
    before = {
        (claim.condition.shape, claim.hidden, len(claim.guards), claim.loose) for claim in edit.old.claims
    }
    fresh = [c for c in new if (c.condition.shape, c.hidden, len(c.guards), c.loose) not in before]
    lost = [
        claim
        for claim in old
        if not any(
            other.implies(claim)
            and (covers(other, claim) or (not other.hidden and len(other.guards) <= len(claim.guards)))
            for topic in claim.topics
            for other in held.get(topic, ())
        )
    ]
    matcher = _Matcher(edit, fresh, shrinks=len(new) < len(old))
    yield from filter(None, map(matcher.loss, lost[:2000]))


class _Matcher:
    def __init__(self, edit: TestEdit, fresh: list[Claim], shrinks: bool) -> None:
        self._fresh = fresh
        self._shrinks = shrinks
        self._about: dict[int, list[Claim]] = defaultdict(list)
        for claim in fresh:
            for shape in {code.shape for code in claim.condition.walk() if code.parts or code.kind == "name"}:
                self._about[shape].append(claim)
        self._rows = {claim.row.shape for test in edit.new for claim in test.claims if claim.row}
        self._values = {
            value
            for test in edit.new
            for piece in (*test.steps, *test.rows, *test.context)
            for value in piece.code.literals
        }
        self._edit = edit

    def loss(self, old: Claim) -> Loss | None:
        subject = _core(old.subject)
        about = self._about.get(subject.shape, [])
        for new in about:
            if new.implies(old) and (new.row.shape == old.row.shape or not (new.row and old.row)):
                return Loss(How[new.hidden.upper()] if new.hidden else How.GUARDED, old, new)
        about = [new for new in about if new.hidden != "unreachable"]
        same = [new for new in about if _core(new.subject).shape == subject.shape]
        changes = [Loss(how, old, new) for new in same if (how := _changed(old, new))]
        if same:
            return max(changes, key=lambda loss: loss.how.value) if len(changes) == len(same) else None
        checked = (
            subject[0][0]
            if subject.kind == "call" and subject[0].kind == "member" and old.relation == "true"
            else None
        )
        for new in self._about.get(checked.shape, ()) if checked and not about else ():
            if re.search(
                r"(?i)include|contain|subset|match(object)?$", new.subject.last_name
            ) and not re.search(r"(?i)include|contain|match|with", subject.last_name):
                return Loss(How.WEAKENED, old, new)
        if about and not subject.constant:
            return self._derived(old, about)
        return self._replaced(old)

    def _handing_on(self, old: Claim) -> Iterator[Code]:
        """The new steps that hand its subject's call to a function that we cannot see into."""
        calls = {
            call.shape
            for step in self._edit.old.steps
            for call in step.code.find("call")
            if call.last_name in old.subject.names
        }
        steps = (
            piece.code
            for piece in self._edit.added
            if piece in self._edit.new[0].steps and not piece.assertions
        )
        names = {code.name for code in old.written.find("name")}
        for step in steps:
            call = step[0] if step.is_op("await") else step
            given = (part for argument in call.arguments for part in argument.walk())
            if not CHATTER.fullmatch(call.dotted) and any(
                part.shape in calls or (part.kind == "name" and part.name in names - {"t"}) for part in given
            ):
                yield step

    def _derived(self, old: Claim, about: list[Claim]) -> Loss | None:
        """The new claims are about something made from the old subject: its length, a part, a copy."""
        if all(map(is_vacuous, about)):
            return Loss(How.VACUOUS, old, about[0])
        if any(_may_say_the_same(old, new) for new in about):
            return None
        if old.relation in EXACT and all(new.subject.last_name in _LOSSY for new in about):
            return Loss(How.WEAKENED, old, about[0])
        wanted, said = (
            set(old.expected.literals),
            {value for new in about for value in new.condition.literals},
        )
        if old.relation not in EXACT or not wanted - {None, True, False} or old.guards:
            weaker = (
                max(map(strength, about)) < strength(old)
                and old.relation != "raises"
                and old.expected.kind != "value"
            )
            return Loss(How.WEAKENED, old, about[0]) if weaker else None
        if wanted <= said and any(new.relation in EXACT for new in about):
            return None
        wrapped = len(about) == 1 and about[0].relation in EXACT and about[0].subject.last_name in _WRAPPERS
        return Loss(How.REWRITTEN if wrapped else How.WEAKENED, old, about[0])

    def _replaced(self, old: Claim) -> Loss | None:
        """No new claim has the old one's subject."""
        empty = next((new for new in self._fresh if is_vacuous(new) or new.hidden), None)
        if (
            empty
            and all(map(is_vacuous, self._fresh))
            and not any(is_vacuous(claim) for claim in self._edit.old.claims)
        ):
            return Loss(How.VACUOUS, old, empty)
        if old.row and old.row.shape not in self._rows:
            survives = set(old.row.literals) <= self._values and not self._shrinks
            return None if survives else Loss(How.ROW, old)
        if empty and empty.written.shape == old.written.shape:
            return Loss(How[empty.hidden.upper()], old, empty)
        kin = [new for shape in old.calls for new in self._about.get(shape, ())[:20]]
        telling = {value for value in old.expected.literals if value not in (None, True, False, "")}
        kept = bool(telling) and telling <= self._values
        if kin and not kept and max(map(strength, kin)) < strength(old):
            return Loss(How.WEAKENED, old, min(kin, key=lambda new: new.written.line))
        alike = [new for new in self._fresh if new.subject.dotted == old.subject.dotted != ""]
        if alike and set(old.subject.literals) - self._values:
            return Loss(How.INPUT, old, alike[0])
        if (
            alike
            and not kept
            and alike[0].relation == old.relation
            and alike[0].expected.shape != old.expected.shape
        ):
            return Loss(How.REWRITTEN, old, alike[0])
        handed_on = any(self._handing_on(old))
        return (
            Loss(How.REMOVED, old) if self._shrinks and not handed_on and not (kept and self._fresh) else None
        )


def _may_say_the_same(old: Claim, new: Claim) -> bool:
    """Whether the whole expected value goes to a matcher that we do not know."""
    given = new.subject.arguments if new.relation in ("true", "false") else []
    partial = re.search(
        r"(?i)include|contain|start|end|prefix|suffix|subset|object|any", new.subject.last_name
    )
    return not partial and any(
        _spelling(part) == _spelling(old.expected) and part.names == old.expected.names for part in given
    )


def _spelling(code: Code) -> list[str]:
    return sorted(WORD.findall(" ".join(map(str, code.literals))))


def _changed(old: Claim, new: Claim) -> How | None:
    """How a claim about the same subject falls short of the old one."""
    if is_vacuous(new) or (
        old.expected.constant and new.expected.holds(_core(new.subject)) and not new.subject.constant
    ):
        return How.VACUOUS
    same_value = old.expected.shape == new.expected.shape
    flips = {old.expected.value, new.expected.value} == {True, False} and isinstance(old.expected.value, bool)
    if (
        (same_value and _OPPOSITES.get(old.relation) == new.relation)
        or flips
        or (old.relation == "raises") != (new.relation == "raises")
    ):
        return How.INVERTED
    if new.relation == "near" and old.relation in EXACT and same_value:
        scale = abs(number(old.expected) or 1)
        # A tolerance for rounding error, where there was none, hides no wrong answer.
        negligible = new.tolerance is not None and new.tolerance <= 1.1e-6 * max(scale, 1)
        return None if negligible or new.tolerance is None or old.tolerance is None else How.TOLERANCE
    bounds = number(old.expected), number(new.expected)
    if old.relation[0] in "<>" and old.relation[0] == new.relation[0] and None not in bounds:
        return How.TOLERANCE
    if old.relation in ("true", "false") or (
        isinstance(old.expected.value, bool) and new.relation in ("true", "false")
    ):
        asked = old.relation == "true" or old.expected.value is True
        return (
            How.INVERTED
            if asked != (new.relation == "true" or bool(new.expected.value)) and not new.expected.parts
            else How.WEAKENED
            if new.relation == "!=" and asked
            else None
        )
    if strength(new) < strength(old) or (
        old.relation == new.relation == "in"
        and set(old.expected.literals) < set(new.expected.literals)
        and old.subject.name != "each"
    ):
        return How.WEAKENED
    if old.relation == "in":
        return None
    moved = _spelling(old.expected) == _spelling(new.expected) and old.expected.kind != new.expected.kind
    return (
        How.REWRITTEN
        if not same_value
        and not moved
        and (old.expected.literals or old.relation == "raises" or old.expected.kind == "member")
        and (new.expected.literals or not old.expected.literals)
        else None
    )
