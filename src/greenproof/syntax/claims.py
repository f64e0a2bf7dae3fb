"""A claim is one thing that a test holds to be true, with its variables filled in."""

import operator
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from greenproof.syntax.assertions import LOOSE, OPPOSITES, negated, within_places
from greenproof.syntax.code import NOTHING, Code, call, number, op, remembered, value

Hidden = Literal["", "swallowed", "unreachable"]

# A few lines can double a value again and again. Past these sizes it is left as it is written.
_LONGEST_JOINED_TEXT = 100_000
_LARGEST_DATA = 100_000

EXACT = ("==", "is", "near")
_MIRRORED = {
    "==": "==",
    "!=": "!=",
    "is": "is",
    "is not": "is not",
    "<": ">",
    ">": "<",
    "<=": ">=",
    ">=": "<=",
}
_EQUALS = ("equals", "DeepEqual", "Equal", "isEqual", "array_equal", "assert_array_equal", "assert_equal")
_FRAMES = ("assert_series_equal", "assert_frame_equal")
_CLOSE = ("isclose", "allclose", "assert_allclose")
_COMPARISONS: dict[str, Callable[[Any, Any], object]] = {
    "==": operator.eq,
    "is": operator.eq,
    "!=": operator.ne,
    "is not": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda item, whole: item in whole,
    "not in": lambda item, whole: item not in whole,
}


class History(NamedTuple):
    """What a test has done so far, latest first."""

    earlier: "History | None" = None
    effect: Code = NOTHING
    digest: int = 0

    def then(self, effect: Code) -> "History":
        return History(self, effect, hash((self.digest, effect.shape)))

    def effects(self) -> Iterator[Code]:
        history = self
        while history.earlier is not None:
            yield history.effect
            history = history.earlier


class Claim:
    """`condition` is the statement itself where the test claims only that it runs."""

    def __init__(
        self,
        condition: Code,
        written: Code,
        history: History,
        guards: tuple[Code, ...],
        hidden: Hidden,
        row: Code,
    ) -> None:
        self.condition = condition
        self.written = written
        self.history = history
        self.guards = guards  # the conditions under which it is reached
        self.hidden = hidden
        self.row = row  # of the table that it was filled in from
        self.asserts = True
        self.setting = 0  # a digest of all that leads up to it

    @cached_property
    def _terms(self) -> tuple[Code, str, Code]:
        condition = self.condition
        if condition.is_op("in", "not in") and not condition[1].constant:
            return condition[1], "contains" if condition.name == "in" else "lacks", condition[0]
        if condition.is_op("not") and condition[0].is_op("raises"):
            return condition[0][0], "returns", NOTHING
        if condition.is_op(*OPPOSITES, "near", "raises"):
            return condition[0], condition.name, condition[1]
        return (condition[0], "false", NOTHING) if condition.is_op("not") else (condition, "true", NOTHING)

    @property
    def subject(self) -> Code:
        return self._terms[0]

    @property
    def relation(self) -> str:
        return self._terms[1]

    @property
    def expected(self) -> Code:
        return self._terms[2]

    @property
    def tolerance(self) -> float | None:
        return number(self.condition[2]) if self.relation == "near" else 0 if self.relation in EXACT else None

    @cached_property
    def calls(self) -> frozenset[int]:
        """The shapes of the calls from which its subject comes."""
        return frozenset(call.shape for call in self.subject.find("call"))

    @property
    def topics(self) -> list[int]:
        """The shapes of what another claim must be about, if it is to imply this one."""
        return [
            code.shape
            for code in (self.subject, self.expected, *self.subject.parts)
            if code is self.subject or code.parts
        ]

    @property
    def loose(self) -> bool:
        return self.written.name == LOOSE

    def implies(self, other: "Claim") -> bool:
        """Whether `other` must hold if this does."""
        if self.loose and not other.loose:
            return False
        if self.condition.shape == other.condition.shape:
            return True
        if self.subject.shape == other.subject.shape and self.relation == other.relation == "raises":
            given, wanted = self.expected.parts, other.expected.parts
            return len(given) >= len(wanted) and all(map(_is_kind_of, given, wanted))
        if {self.subject.shape, self.expected.shape} == {other.subject.shape, other.expected.shape}:
            ours, theirs = self.tolerance, other.tolerance
            if ours is not None and theirs is not None and (other.relation != "is" or self.relation == "is"):
                return ours <= theirs
        if self.subject.shape == other.subject.shape and self.relation == other.relation in ("in", "not in"):
            few, many = (self, other) if self.relation == "in" else (other, self)
            return _is_part_of(few.expected, many.expected)
        bound = number(self.expected)
        if (
            self.subject.shape == other.subject.shape
            and self.relation[0] == other.relation[0] in "<>"
            and bound is not None
        ):
            return truth(op(other.relation, self.expected, other.expected)) is True
        if self.relation in ("==", "is") and self.expected.constant and other.relation != "is":
            return truth(replaced(other.condition, self.subject, self.expected)) is True
        return False


def _is_part_of(few: Code, many: Code) -> bool:
    alike = few.kind == many.kind == "list" and few.name == many.name
    return alike and {part.shape for part in few.parts} <= {part.shape for part in many.parts}


def _is_kind_of(error: Code, wanted: Code) -> bool:
    any_error = wanted.kind == "name" and wanted.name in ("Exception", "Error")
    return error.shape == wanted.shape or (any_error and error.last_name.endswith("Error"))


def replaced(code: Code, old: Code, new: Code) -> Code:
    done: dict[Code, Code] = {}  # one value can be a part of many others

    def replace(inner: Code) -> Code:
        if inner.shape == old.shape:
            return new
        if inner not in done:
            done[inner] = folded(inner.rebuilt(map(replace, inner.parts))) if inner.parts else inner
        return done[inner]

    return replace(code)


def folded(code: Code) -> Code:
    """With a look-up in written-out data, or its length, worked out."""
    if (
        code.kind == "call"
        and code[0].name == "len"
        and (code[1].kind == "list" or isinstance(code[1].value, str))
    ):
        spread = any(part.kind == "other" for part in code[1].parts)
        return code if spread else value(len(code[1].parts or str(code[1].value or "")), code.at)
    if (
        code.kind == "call"
        and len(code.parts) == 1
        and code[0].kind == "member"
        and code.last_name in ("size", "len", "length")
    ):
        return folded(call("len", code[0][0]))
    if code.is_op("+") and any(isinstance(part.value, str) for part in code.parts):
        return _joined(code)
    owner = code[0] if code.kind in ("member", "index") else NOTHING
    key = code[1].value if code.kind == "index" else code.name
    if owner.kind == "map" and key is not None:
        return next(
            (pair[1] for pair in reversed(owner.parts) if pair.kind == "pair" and pair[0].value == key), code
        )
    if owner.kind == "list" and not owner.name and (isinstance(key, int) or str(key).isdigit()):
        return owner[int(key or 0)] or code
    return code


def unpacked(target: Code, held: Code) -> Iterator[tuple[Code, Code]]:
    """Each place that an assignment writes, with its value."""
    if target.kind not in ("list", "map"):
        yield target, held
    for place, part in enumerate(target.parts if target.kind in ("list", "map") else ()):
        key, inner = (part[0], part[1]) if part.kind == "pair" else (value(place), part)
        yield from unpacked(inner, folded(Code("index", "", (held, key), held.at)))


def _joined(code: Code) -> Code:
    if sum(len(part.name) for part in code.parts) > _LONGEST_JOINED_TEXT:
        return code
    parts: list[Code] = []
    for part in code.parts:
        adjoins = parts and isinstance(parts[-1].value, str) and type(part.value) in (str, int)
        parts.append(value(f"{parts.pop().value}{part.value}", code.at) if adjoins else part)
    return code.rebuilt(parts) if len(parts) > 1 else parts[0]


@remembered
def _data_size(code: Code) -> int:
    return 1 + sum(map(_data_size, code.parts)) if code.kind in ("list", "map", "pair") else 1


def _plain(code: Code) -> Any:
    """Raises `ValueError` for anything but written-out data."""
    if code.kind == "value":
        return code.value
    if code.kind in ("list", "map") and _data_size(code) > _LARGEST_DATA:
        raise ValueError
    if code.kind == "list":
        return [_plain(part) for part in code.parts]
    if code.kind == "map":
        return {_plain(pair[0]): _plain(pair[1]) for pair in code.parts}
    if (known := number(code)) is not None:
        return known
    raise ValueError


def data_key(code: Code) -> Hashable:
    """The same for any two pieces of data that `truth` takes to be equal."""
    try:
        return _frozen(_plain(code))
    except (ValueError, TypeError):
        return code.shape


def _frozen(data: Any) -> Hashable:
    if isinstance(data, dict):
        return frozenset((key, _frozen(held)) for key, held in data.items())
    return tuple(map(_frozen, data)) if isinstance(data, list) else data


@remembered
def truth(condition: Code) -> bool | None:
    """None if it depends on anything."""
    if condition.is_op("not"):
        inner = truth(condition[0])
        return None if inner is None else not inner
    if condition.is_op("and", "or"):
        truths, decisive = set(map(truth, condition.parts)), condition.name == "or"
        return decisive if decisive in truths else None if None in truths else not decisive
    try:
        if condition.is_op(*_COMPARISONS):
            return bool(_COMPARISONS[condition.name](*map(_plain, condition.parts)))
        return bool(_plain(condition))
    except (ValueError, TypeError):
        return None


def conditions(said: Code) -> tuple[Code, ...]:
    """The separate things that a condition says, each in one usual form, with its data on the right."""
    if said.is_op("not") and (opposite := negated(_usual(said.operand))).name != "not":
        said = opposite
    return _conjuncts(said) if said.is_op("and") else (_usual(said),)


@remembered
def _conjuncts(said: Code) -> tuple[Code, ...]:
    found: dict[int, Code] = {}
    for part in said.parts:
        for condition in conditions(part):
            found.setdefault(condition.shape, condition)
    return tuple(found.values())


def _usual(said: Code) -> Code:
    name, given = said.last_name, said.arguments
    if (
        said.kind == "call"
        and (name in _EQUALS or (name in _FRAMES and not said.keywords))
        and given
        and not (name == "Equal" and given[2:])
    ):
        said = op("==", *(given[:2] if len(given) > 1 else [said[0][0], given[0]]))
    elif (
        said.kind == "call"
        and name in ("contains", "includes")
        and len(given) == 1
        and said[0].kind == "member"
    ):
        return op("in", given[0], said[0][0])
    elif said.kind == "call" and name.replace("_", "").lower() in ("isempty", "empty") and not given:
        return op("==", call("len", said[0][0]), value(0))
    elif said.kind == "call" and name in _CLOSE and len(given) > 1:
        return _near(given[0], given[1], said.keywords, 1e-9 if name == "isclose" else 1e-7)
    elif (
        said.kind == "call"
        and name in ("assert_almost_equal", "assert_array_almost_equal")
        and len(given) > 1
    ):
        return op("near", *given[:2], within_places(said.keywords.get("decimal") or said[3] or value(7)))
    if said.is_op("near") and said[0].constant and not said[1].constant:
        return op("near", said[1], said[0], said[2], at=said.at)
    if not said.is_op(*_MIRRORED) or len(said.parts) != 2:
        return said
    sign, (left, right) = said.name, said.parts
    if sign == "==" and right.value is True and left.last_name in ("includes", "contains"):
        return _usual(left)
    if (
        (left.constant and not right.constant)
        or left.last_name == "approx"
        or right.last_name.lower() == "abs"
    ):
        sign, left, right = _MIRRORED[sign], right, left
    if sign == "==" and right.last_name == "approx":
        return _near(
            left,
            right[1],
            {"rel": right[2], **right.keywords} if len(right.arguments) > 1 else right.keywords,
            1e-6,
        )
    if sign == "==" and left.last_name == "Diff" and right.value == "" and not left[3]:  # options loosen it
        return _usual(op("==", left[1], left[2]))
    gap = (
        (left[1] or left[0][0])
        if left.kind == "call" and left.last_name.lower() in ("abs", "fabs")
        else NOTHING
    )
    if sign in ("<", "<=") and gap.is_op("-") and len(gap.parts) == 2:
        return op("near", *sorted(gap.parts, key=lambda part: part.constant), right)
    if right.kind == "value" and right.value is None:
        sign = {"is": "==", "is not": "!="}.get(sign, sign)
    return op(sign, left, right, at=said.at)


def _near(actual: Code, expected: Code, options: dict[str, Code], usual: float) -> Code:
    absolute = [bound for name, bound in options.items() if name.startswith(("abs", "atol"))]
    relative = [bound for name, bound in options.items() if name.startswith(("rel", "rtol"))]
    scale = expected if number(expected) is not None else value(1)
    bounds = [op("*", bound, scale) for bound in relative or ([] if absolute else [value(usual)])]
    return op("near", actual, expected, op("max", *absolute, *bounds))
