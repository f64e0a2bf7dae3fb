"""What the names in a test stand for: its variables, and the constants and fixtures around it."""

from collections.abc import Iterable, Mapping, Sequence

from greenproof.syntax.claims import History, folded
from greenproof.syntax.code import NOTHING, Code, named, number, remembered, value
from greenproof.syntax.keys import SELVES
from greenproof.syntax.scopes import Definition, Scope, defined

DEEPEST_HELPER = 4


class Binding:
    """A variable's value. Equal calls made at different times are told apart by `tags`."""

    __slots__ = ("code", "made", "tags", "used")

    def __init__(self, code: Code, tags: frozenset[object] = frozenset(), made: int | None = None) -> None:
        self.code = code
        self.tags = tags
        self.made = made  # the history's digest when a call gave the value
        self.used = [False]  # shared by the names of one unpacking


class Variables:
    """`helpers` are what other test files define, and `row` is the row of a table that is being run."""

    def __init__(self, scopes: Sequence[Scope], helpers: Mapping[str, Code], row: Code) -> None:
        self.filled_in: set[Definition] = set()  # those of which the claims hold all there is to know
        self._scopes = scopes
        self._imports = scopes[0].imports if scopes else {}
        self._helpers = helpers
        self._variables: dict[str, Binding] = {}
        self._tags: set[object] = set()
        self._history = History()
        self._row = row
        self._depth = 0
        self._constants: dict[tuple[str, int], Code] = {}  # by name and depth

    def _bind(self, target: Code, held: Code, origin: Binding | None = None) -> None:
        if target.kind in ("name", "keyword"):
            _ = held.shape, held.has("call")  # worked out step by step, so that neither recurses far
            binding = Binding(held or Code("other", "unset"), *((origin.tags, origin.made) if origin else ()))
            binding.used = origin.used if origin else binding.used
            self._variables[target.name] = binding
        for place, part in enumerate(target.parts if target.kind != "keyword" else ()):
            key, inner = (part[0], part[1]) if part.kind == "pair" else (value(place), part)
            self._bind(inner, folded(Code("index", "", (held, key), held.at)), origin)

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._variables[name] = Binding(named(name))

    def _filled(self, code: Code, shadowed: frozenset[str] = frozenset()) -> Code:
        kind = code.kind
        if kind == "name" and code.name not in shadowed:
            return self._value_of(code)
        if kind == "member" and code[0].name in SELVES and (constant := self._constant(code.name)):
            return constant
        if kind == "assign" and code[0].kind == "name":
            return code.rebuilt([code[0], self._filled(code[1], shadowed)])
        if not code.parts or (kind in ("list", "map") and _is_written_out(code)):
            return code
        if kind == "function":
            code = _with_plain_parameters(code) if not code.name else code
            shadowed = shadowed.union(code.parameters)
        filled = code.rebuilt([self._filled(part, shadowed) for part in code.parts])
        owner = filled[0]
        # A Go struct leaves out its zero fields.
        absent = (
            kind == "member"
            and owner.kind == "map"
            and self._row.kind == "map"
            and owner.shape == self._row.shape
        )
        return value(None) if absent and folded(filled) is filled else folded(filled)

    def _value_of(self, code: Code) -> Code:
        if binding := self._variables.get(code.name):
            binding.used[0] = True
            self._tags |= binding.tags
            if binding.made not in (None, self._history.digest):
                self._tags.add((binding.code.shape, binding.made))
            return binding.code
        return self._constant(code.name) or (
            named(self._imports[code.name], code.at) if code.name in self._imports else code
        )

    def _constant(self, name: str) -> Code:
        """Data that the test code defines, directly or as a fixture."""
        if (name, self._depth) not in self._constants:
            self._constants[name, self._depth] = self._fill_constant(name)
        return self._constants[name, self._depth]

    def _fill_constant(self, name: str) -> Code:
        definition = defined(self._scopes, name)
        own = definition if definition and definition.code.kind != "import" else None
        code = (
            own.code
            if own
            else self._helpers.get(name, NOTHING)
            if definition or name in self._imports or name.isupper()
            else NOTHING
        )
        held = code[1] if code.kind == "assign" and code[0].kind == "name" else NOTHING
        if (
            code.kind == "function"
            and len(code.body) == 1
            and any("fixture" in mark.dotted for mark in code.marks)
        ):
            held = (
                code.body[0][0] if code.body[0].kind == "return" and code.marks[0].kind != "call" else NOTHING
            )
        table = held.kind in ("list", "map") and held.parts
        if self._depth > DEEPEST_HELPER or not (
            table or number(held) is not None or (held.constant and held.has("value"))
        ):
            return NOTHING
        self.filled_in.update([own] if own else [])
        outer, self._variables = self._variables, {}
        self._depth += 1
        held = self._filled(held, frozenset([name]))  # it may mention itself
        self._depth -= 1
        self._variables = outer
        return held


@remembered
def _is_written_out(code: Code) -> bool:
    """Whether it is data in which there is nothing to fill in, or to work out."""
    if code.kind in ("list", "map", "pair"):
        return all(map(_is_written_out, code.parts))
    return code.kind == "value"


def _with_plain_parameters(function: Code) -> Code:
    """Nobody calls a lambda's parameters by name, so they are numbered."""
    names = {
        part.name: named(f"${place}") for place, part in enumerate(function[0].parts) if part.kind == "name"
    }

    return substituted(function, names) if names else function


def substituted(code: Code, values: Mapping[str, Code]) -> Code:
    if code.kind == "name":
        return values.get(code.name, code)
    return code.rebuilt(substituted(part, values) for part in code.parts) if code.has("name") else code
