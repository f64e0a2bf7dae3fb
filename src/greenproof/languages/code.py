"""Code in one form for every language. Rules read this, and never a grammar's own nodes.

| Kind | `name` | `parts` |
|---|---|---|
| `name`, `value` | the name; a literal's `repr` | |
| `text` | | the literal and computed pieces of a string |
| `member`, `index` | the member | the owner; and the key |
| `call`, `keyword` | ; the keyword | the callee and the arguments; the argument |
| `op` | the operator, in Python's spelling | the operands |
| `list`, `map`, `pair` | | the items; the pairs; the key and the value |
| `function`, `class` | its name | a list of parameters or bases, and a block |
| `if`, `arm` | | the arms; a condition (none for `else`) and a body. Switches and `?:` are `if`s too |
| `loop` | | the variable, what it ranges over (or the condition), and a block |
| `try`, `catch` | | a block, catches, and the blocks of `else` and `finally`; what is caught, and a block |
| `with` | | a list of what is entered, and a block |
| `assign` | `=`, `+=` and so on, or `:=` to declare | the target and the value |
| `return`, `raise`, `assert` | | the value, or the condition that must hold |
| `jump` | `break` or `continue` | |
| `import` | the local name | its origin, as a value |
| `block`, `other` | | statements; the children of any other construct |
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, Protocol, get_args

from greenproof.languages.patterns import pattern

Kind = Literal[
    "name", "value", "text", "member", "index", "call", "keyword", "op", "list", "map", "pair", "function",
    "class", "if", "arm", "loop", "try", "catch", "with", "assign", "return", "raise", "assert", "jump",
    "import", "block", "other", "nothing",
]  # fmt: skip
Value = str | int | float | bool | None
SUBTEST = "subtest"  # the name of a block that passes or fails by itself
COMPUTES = "computes"  # the name of a call that builds no data, whatever its callee is named
WORD = pattern(r"\w+")
_SEPARATOR = pattern(r"_(?<=\d_)(?=\d)")
_BUILDERS = pattern(
    r"[A-Z]\w*|of|ofEntries|entry|asList|from|new|valueOf|freeze|(frozen)?set|tuple|list|dict|to_vec"
    r"|date(time)?|time(delta)?|byte(s|array)|array"
)


class Place(Protocol):
    @property
    def start_point(self) -> tuple[int, int]: ...

    @property
    def end_point(self) -> tuple[int, int]: ...

    @property
    def text(self) -> bytes | None: ...


class Code:
    """`parts` may be given as a function, so that the bodies which no rule reads are never built."""

    __slots__ = ("_kinds", "_parts", "_shape", "at", "kind", "marks", "name", "value")

    def __init__(
        self,
        kind: Kind,
        name: str = "",
        parts: "tuple[Code, ...] | Callable[[], Iterable[Code]]" = (),
        at: Place | None = None,
        marks: "tuple[Code, ...]" = (),
    ) -> None:
        self.kind = kind
        self.name = name
        self.at = at
        self.marks = marks  # decorators, annotations, attributes and modifiers
        self.value: Value = None
        self._parts = parts
        self._shape: int | None = None
        self._kinds = 0

    @property
    def parts(self) -> "tuple[Code, ...]":
        if not isinstance(self._parts, tuple):
            self._parts = tuple(self._parts())
        return self._parts

    def __getitem__(self, position: int) -> "Code":
        parts = self.parts
        return parts[position] if -len(parts) <= position < len(parts) else NOTHING

    __iter__ = None  # `__getitem__` never runs out

    def __bool__(self) -> bool:
        return self.kind != "nothing"

    def __repr__(self) -> str:
        return f"({' '.join(filter(None, [self.kind, self.name, *map(repr, self.parts)]))})"

    @property
    def shape(self) -> int:
        """Equal, within one process, for code that differs only in how it is written."""
        if self._shape is None:
            self._shape = hash((self.kind, self.name, *[part.shape for part in (*self.marks, *self.parts)]))
        return self._shape

    @property
    def line(self) -> int:
        return self.at.start_point[0] + 1 if self.at else 0

    @property
    def last_line(self) -> int:
        return self.at.end_point[0] + 1 if self.at else 0

    @property
    def text(self) -> str:
        return (self.at.text or b"").decode(errors="replace") if self.at else self.name

    @property
    def dotted(self) -> str:
        """What it names or calls, such as `os.environ.get`. It starts with a dot if the owner is computed."""
        if self.kind == "call":
            return self[0].dotted
        if self.kind == "member":
            return f"{self[0].dotted}.{self.name}"
        return self.name if self.kind == "name" else ""

    @property
    def last_name(self) -> str:
        """The last part of `dotted`."""
        if self.kind == "call":
            return self[0].last_name
        return self.name if self.kind in ("name", "member") else ""

    @property
    def root(self) -> "Code":
        """What a chain of members, calls and indexes starts from."""
        code = self
        while code.kind in ("member", "call", "index"):
            code = code[0]
        return code

    @property
    def arguments(self) -> "list[Code]":
        """A call's positional arguments."""
        return [part for part in self.parts[1:] if part.kind != "keyword"] if self.kind == "call" else []

    @property
    def keywords(self) -> "dict[str, Code]":
        return {part.name: part[0] for part in self.parts if part.kind == "keyword"}

    @property
    def body(self) -> "tuple[Code, ...]":
        """The statements of a block, or of the block with which the construct ends."""
        return self.parts if self.kind == "block" else self[-1].parts

    @property
    def parameters(self) -> list[str]:
        return [name for part in self[0].parts for name in part.targets]

    @property
    def targets(self) -> list[str]:
        """The variables that this binds, as a parameter or on the left of an assignment."""
        if self.kind in ("name", "keyword"):
            return [self.name]
        if self.kind in ("member", "index", "value"):
            return []
        parts = self.parts[1:] if self.kind in ("pair", "call") else self.parts
        return [name for part in parts for name in part.targets]

    @property
    def constant(self) -> bool:
        """Whether it is data written out in full."""
        if self.kind == "call":
            built = len(self.parts) > 1 and self.name != COMPUTES and _BUILDERS.fullmatch(self.last_name)
            return bool(built) and all(part.constant for part in self.parts[1:])
        holds = self.kind in ("list", "map", "pair", "keyword", "text") or self.name == "*"
        return self.kind == "value" or (holds and all(part.constant for part in self.parts))

    def is_op(self, *names: str) -> bool:
        return self.kind == "op" and self.name in names

    def rebuilt(self, parts: "Iterable[Code]") -> "Code":
        return Code(self.kind, self.name, tuple(parts), self.at, self.marks)

    def walk(self, *, functions: bool = True) -> "Iterator[Code]":
        """This and all within it, in order; without `functions`, not what is inside inner definitions."""
        pending, seen = [self], set()
        while pending:
            code = pending.pop()
            yield code
            inner = code.marks + code.parts if functions or code is self or code.kind not in _SCOPES else ()
            # Filling in variables makes one value a part of many others.
            if inner and id(code) not in seen:
                seen.add(id(code))
                pending += inner[::-1]

    def _held(self) -> int:
        if not self._kinds:
            kinds = _BITS[self.kind]
            for part in self.marks + self.parts:
                kinds |= part._kinds or part._held()
            self._kinds = kinds
        return self._kinds

    def has(self, kind: Kind) -> bool:
        return bool(self._held() & _BITS[kind])

    def find(self, kind: Kind) -> "Iterator[Code]":
        bit, seen = _BITS[kind], set()
        pending = [self] * self.has(kind)
        while pending:
            code = pending.pop()
            if code.kind == kind:
                yield code
            if (code._parts or code.marks) and id(code) not in seen:
                seen.add(id(code))
                pending += [part for part in (code.marks + code.parts)[::-1] if part._kinds & bit]

    def holds(self, other: "Code") -> bool:
        return any(code.shape == other.shape for code in self.walk())

    @property
    def literals(self) -> list[Value]:
        return [code.value for code in self.find("value")]

    @property
    def strings(self) -> list[str]:
        return [value for value in self.literals if isinstance(value, str)]

    @property
    def names(self) -> set[str]:
        """The variables and members that it mentions."""
        return {code.name for code in self.walk() if code.kind in ("name", "member")}


_BITS = {kind: 1 << place for place, kind in enumerate(get_args(Kind))}
_SCOPES = ("function", "class")
NOTHING = Code("nothing")


def value(held: Value, at: Place | None = None) -> Code:
    # Python refuses to print an integer of thousands of digits.
    code = Code("value", hex(held) if isinstance(held, int) and abs(held) > 2**999 else repr(held), (), at)
    code.value = held
    return code


def words_in(text: str) -> set[str]:
    """In lower case, and with numbers as they are written without separators."""
    return set(WORD.findall(_SEPARATOR.sub("", text.lower())))


def op(name: str, *operands: Code, at: Place | None = None) -> Code:
    return Code("op", name, operands, at)


def call(name: str, *arguments: Code) -> Code:
    return Code("call", "", (named(name), *arguments))


def named(dotted: str, at: Place | None = None) -> Code:
    first, *members = dotted.split(".")
    code = Code("name", first, (), at)
    for member in members:
        code = Code("member", member, (code,), at)
    return code


def listed(items: Iterable[Code], at: Place | None = None) -> Code:
    return Code("list", "", tuple(items), at)


def block(*statements: Code, at: Place | None = None, name: str = "") -> Code:
    return Code("block", name, statements, at)


def number(code: Code) -> float | None:
    """The value of arithmetic on literals."""
    if code.kind == "value":
        fits = isinstance(code.value, int | float) and not isinstance(code.value, bool)
        return code.value if fits and abs(code.value) < 1e300 else None  # type: ignore[arg-type,return-value]
    known = [number(part) for part in code.parts] if code.is_op(*_ARITHMETIC) else []
    operands = [float(operand) for operand in known if operand is not None]
    try:
        result = _ARITHMETIC[code.name](*operands) if known and len(operands) == len(known) else None
    except (ArithmeticError, TypeError):
        return None
    return result if isinstance(result, float) else None


_ARITHMETIC: dict[str, Callable[..., object]] = {
    "+": lambda *terms: sum(terms),
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "max": lambda *terms: max(map(abs, terms)),
}
