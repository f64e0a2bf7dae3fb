"""What stands around a test: the definitions of its module, class or group."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from greenproof.syntax.code import NOTHING, WORD, Code
from greenproof.syntax.keys import Key, Keys, variables_of
from greenproof.syntax.patterns import pattern

_SKIPS = pattern(
    r"((pytest|unittest)(\.\w+)*\.|(self|this|t|tb|b|ctx|context|test|\w+\.T|(org\.[\w.]+)?Assum\w+)\.)?"
    r"(skip(if|If|Unless|Test)?|xfail|importorskip|expectedFailure|Skip(f|Now|Test)?|assume[A-Z]\w+|abort"
    r"|pending)|test\.(fixme|fail)|t\.todo"
)
_FRAMEWORK = pattern(r"expect|it|test|describe|assert((Not)?(Equals|Null|Same)|True|False|That|Throws)?")


def full_name(code: Code, imports: Mapping[str, str]) -> str:
    first, dot, rest = code.dotted.partition(".")
    return imports.get(first, first) + dot + rest


def is_skip(code: Code, imports: Mapping[str, str]) -> bool:
    name = full_name(code[0] if code.kind == "raise" else code, imports)
    return code.kind in ("call", "raise", "member") and bool(_SKIPS.fullmatch(name))


class Piece:
    """A statement, marker, row or definition. Two pieces with one key do the same."""

    __slots__ = ("ambient", "code", "key", "name", "skips", "text")

    def __init__(
        self,
        key: Key,
        code: Code,
        *,
        skips: bool = False,
        name: str = "",
        ambient: bool = False,
        text: str = "",
    ) -> None:
        self.key = key
        self.code = code
        self.text = text or code.text
        self.skips = skips
        self.name = name  # what it defines, if anything
        self.ambient = ambient  # acts on tests that never mention it

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Piece) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def line(self) -> int:
        return self.code.line

    @property
    def assertions(self) -> int:
        return self.key.count("(assert")


def marker(kind: str, code: Code, *conditions: Code, skips: bool = True, text: str = "") -> Piece:
    """`kind` is `skip` only if there is no condition. A skip's reason is no part of it."""
    keys = Keys({})
    key = (kind, *(token for condition in conditions for token in keys.of(condition)))
    return Piece(key, Code("other", kind, conditions, code.at), skips=skips, text=text)


class Definition:
    """A statement that is not a test. Its key is made only when it is asked for."""

    def __init__(
        self,
        code: Code,
        names: Sequence[str],
        ambient: bool,
        guards: Sequence[Code],
        imports: Mapping[str, str],
    ) -> None:
        self.code = code
        self.names = names
        self.ambient = ambient
        self.guards = guards
        self._imports = imports

    @cached_property
    def text(self) -> str:
        return " ".join(code.text for code in (*self.guards, *self.code.marks, self.code))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    @cached_property
    def keyed(self) -> tuple[Piece, Keys]:
        code = self.code
        keys = Keys(self._imports, variables_of(code) if code.kind == "function" else ())
        key = tuple(token for part in (*self.guards, code) for token in keys.of(part))
        skips = any(is_skip(inner, self._imports) for inner in code.walk())
        name = self.names[0] if self.names else ""
        return Piece(key, code, skips=skips, name=name, ambient=self.ambient), keys

    @property
    def piece(self) -> Piece:
        return self.keyed[0]


class Scope:
    """A module, a class or a group of tests. `imports` gives the full name of each imported one."""

    def __init__(self, imports: Mapping[str, str]) -> None:
        self.imports = imports
        self.named: dict[str, list[Definition]] = defaultdict(list)
        self.ambient: list[Definition] = []
        self.definitions: list[Definition] = []

    def add(
        self, code: Code, *, ambient: bool = False, guards: Sequence[Code] = (), aliases: Iterable[str] = ()
    ) -> None:
        """Whatever defines no name acts by itself."""
        defines = code.kind in ("function", "class", "import")
        own = [code.name] if defines else code[0].targets if code.kind == "assign" else []
        # A test's key does not show which of these it calls.
        ambient |= code.kind != "import" and any(map(_FRAMEWORK.fullmatch, own))
        definition = Definition(code, [*aliases, *own], ambient or not own, guards, self.imports)
        self.definitions.append(definition)
        for name in definition.names:
            self.named[name].append(definition)
        if definition.ambient:
            self.ambient.append(definition)


def defined(scopes: Sequence[Scope], name: str) -> Definition | None:
    """The innermost definition of a name, if it is the only one there."""
    found = next((scope.named[name] for scope in reversed(scopes) if name in scope.named), [])
    return found[0] if len(found) == 1 and not found[0].guards else None


def assigned(scopes: Sequence[Scope], code: Code) -> Code:
    """What a name was assigned, if just once; else the code itself."""
    found = defined(scopes, code.name) if code.kind == "name" else None
    plain = found and found.code.kind == "assign" and found.code[0].kind == "name"
    return (found.code[1] if found and plain else NOTHING) or code


def closure(scopes: Sequence[Scope], names: Iterable[str], *, exact: bool) -> list[Definition]:
    """What acts on a test that uses `names`. Going by words is far quicker than `exact`, and finds more."""

    def uses(definition: Definition) -> Iterable[str]:
        return definition.keyed[1].uses if exact else definition.words

    found = [definition for scope in scopes for definition in scope.ambient]
    known = {name for scope in scopes for name in scope.named}
    pending = known.intersection(set(names).union(*map(uses, found)))
    while pending:
        known.remove(name := pending.pop())
        for definition in (d for scope in scopes for d in scope.named.get(name, ())):
            found.append(definition)
            pending |= known.intersection(uses(definition))
    return found


def opened(
    statements: Iterable[Code], guards: tuple[Code, ...] = ()
) -> Iterator[tuple[Code, tuple[Code, ...]]]:
    """Statements with `if` and `try` opened up, each with the conditions that it stands under."""
    for statement in statements:
        if statement.kind not in ("if", "try"):
            yield statement, guards
            continue
        conditions = guards
        for clause in statement.parts:
            if clause.kind != "block":
                conditions += (clause[0] or Code("other", clause.kind),)
            yield from opened(clause.body, conditions)
