"""Tests and source as the rest of greenproof sees them, in any language."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from msgspec import Struct

from greenproof.syntax.claims import Claim
from greenproof.syntax.code import NOTHING, WORD, Code, words_in
from greenproof.syntax.following import Follower
from greenproof.syntax.keys import Key, Keys, variables_of
from greenproof.syntax.scopes import Definition, Piece, Scope, closure, defined, is_skip


class Module(NamedTuple):
    """A parsed file. `gaps` are the lines that its grammar could not read."""

    path: str
    code: Code
    gaps: Sequence[range] = ()


class Row(NamedTuple):
    """One row of a parametrisation. With no `target`, it stands for rows that are not written out."""

    target: Code
    values: Code
    written: Code
    marks: Code = NOTHING


class Setting(NamedTuple):
    """What the enclosing module, classes and groups, and its own marks, give to a test."""

    name: tuple[str, ...]
    scopes: tuple[Scope, ...]
    markers: tuple[Piece, ...] = ()  # whatever can keep it from running
    wrappers: tuple[Code, ...] = ()  # other decorators, options and base classes
    tables: tuple[tuple[Code, Callable[[], Sequence[Row]]], ...] = ()  # each as written, and its rows

    def within(self, name: str, *markers: Piece) -> "Setting":
        return self._replace(name=(*self.name, name), markers=self.markers + markers)

    def wrapped(self, *wrappers: Code) -> "Setting":
        return self._replace(wrappers=self.wrappers + wrappers)

    def tabled(self, written: Code, rows: Callable[[], Sequence[Row]]) -> "Setting":
        return self._replace(tables=(*self.tables, (written, rows)))


class TestCase:
    """One test. All but its name and place is worked out on first use, since most tests are as they were."""

    def __init__(self, path: str, function: Code, setting: Setting, *, in_source: bool = False) -> None:
        self.path = path
        self.function = function
        self.setting = setting
        self.name = setting.name
        self.line = function.line
        self.markers = frozenset(setting.markers)
        self.in_source = in_source
        self.helpers: Mapping[str, Code] = {}  # what other test files define, to be set before `claims`
        self._imports = setting.scopes[0].imports if setting.scopes else {}
        self._first: TestCase | None = None

    def anew(self) -> "TestCase":
        """A copy that can be given `helpers` of its own."""
        copy = TestCase(self.path, self.function, self.setting, in_source=self.in_source)
        copy._first = self
        return copy

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, TestCase)
            and (self.path, self.name) == (other.path, other.name)
            and self.same(other)
        )

    def __hash__(self) -> int:
        return hash((self.path, self.name))

    def same(self, other: "TestCase") -> bool:
        if self.markers != other.markers or bool(self.setting.tables) != bool(other.setting.tables):
            return False
        return self.whole_text == other.whole_text or (
            (self.steps, self.context, self.rows) == (other.steps, other.context, other.rows)
        )

    @property
    def title(self) -> str:
        return "::".join(self.name)

    def meaning_of(self, name: str) -> Code:
        """The definition that a name has in the test code, as far as it is known."""
        own = defined(self.setting.scopes, name)
        code = own.code if own and own.code.kind != "import" else self.helpers.get(name, NOTHING)
        return code[1] if code.kind == "assign" else code

    @cached_property
    def text(self) -> str:
        around = (*self.setting.wrappers, *(written for written, _ in self.setting.tables))
        return "\n".join(code.text for code in (*around, self.function))

    @cached_property
    def whole_text(self) -> str:
        """All the text in its file that may bear on the test."""
        if self._first:
            return self._first.whole_text
        words = set(WORD.findall(self.text))
        used = closure(self.setting.scopes, words, exact=False)
        names = self._imports.keys() & words.union(*(definition.words for definition in used))
        return "\n".join(
            [
                self.text,
                *sorted(definition.text for definition in used),
                *sorted(self._imports[name] for name in names),
            ]
        )

    @cached_property
    def words(self) -> set[str]:
        return self._first.words if self._first else words_in(self.whole_text)

    @cached_property
    def _rows(self) -> list[Row]:
        return [row for _, rows in self.setting.tables for row in rows()]

    @cached_property
    def _keys(self) -> Keys:
        supplied = {name for row in self._rows[:1] + self._rows[-1:] for name in row.target.targets}
        return Keys(
            self._imports, variables_of(self.function).difference(self.function.parameters) | supplied
        )

    def _piece(self, code: Code) -> Piece:
        return Piece(
            self._keys.of(code), code, skips=any(is_skip(inner, self._imports) for inner in code.walk())
        )

    def _steps(self, statements: Sequence[Code]) -> Iterator[Piece]:
        """Loops and blocks are opened up, so that an assertion can be added inside one."""
        for code in statements:
            if code.kind in ("loop", "with"):
                header = code.text.removesuffix(code[-1].text).strip()
                yield Piece(self._keys.of(code.rebuilt(code.parts[:-1])), code, text=header)
            yield from (
                self._steps(code.body) if code.kind in ("loop", "with", "block") else [self._piece(code)]
            )

    @cached_property
    def steps(self) -> tuple[Piece, ...]:
        return tuple(self._steps(self.function.body))

    @cached_property
    def _step_set(self) -> frozenset[Piece]:
        return frozenset(self.steps)

    def has_step(self, piece: Piece) -> bool:
        return piece in self._step_set

    @cached_property
    def rows(self) -> tuple[Piece, ...]:
        return tuple(
            self._piece(Code("list", "", (row.values, row.marks), row.written.at)) for row in self._rows
        )

    @cached_property
    def _own_context(self) -> list[Piece]:
        supplied = {name for row in self._rows for name in row.target.targets}
        parameters = self.function[0].parts if self.path.endswith(".py") else ()
        asked = [part for part in parameters if part.name not in (*supplied, "self")]
        self._keys.uses.update(part.name for part in asked)
        self._keys.mentions.update(part.name for part in asked)
        fixtures = [Piece(("fixture", part.name), part) for part in asked if part.kind == "name"]
        return [
            *fixtures,
            *map(self._piece, (*self.setting.wrappers, *(p for p in asked if p.kind != "name"))),
        ]

    @cached_property
    def _used(self) -> list[Definition]:
        _ = self.steps, self.rows, self._own_context  # making their keys gathers the names
        return closure(self.setting.scopes, self._keys.uses, exact=True)

    @cached_property
    def context(self) -> frozenset[Piece]:
        """The fixtures, helpers and set-up in its file that it uses."""
        return frozenset([*self._own_context, *(definition.piece for definition in self._used)])

    @cached_property
    def surroundings(self) -> frozenset[Piece]:
        """The part of the context of which the claims say nothing."""
        return self.context.difference(definition.piece for definition in self._followed[1])

    @cached_property
    def mentions(self) -> frozenset[str]:
        return frozenset().union(
            *(definition.keyed[1].mentions for definition in self._used), self._keys.mentions
        )

    @cached_property
    def _followed(self) -> tuple[list[Claim], set[Definition]]:
        claims: list[Claim] = []
        filled_in: set[Definition] = set()
        for row in self._rows if self.setting.tables else [Row(NOTHING, NOTHING, NOTHING)]:
            follower = Follower(self.setting.scopes, self.helpers, row.written)
            claims += follower.claims(self.function, row.target, row.values, row.marks)
            filled_in |= follower.filled_in
        return claims, filled_in

    @property
    def claims(self) -> list[Claim]:
        return self._followed[0]

    @property
    def assertions(self) -> int:
        return sum(piece.assertions for piece in (*self.steps, *self.context))

    @property
    def always_skips(self) -> bool:
        """It, or a row of it, on no condition."""
        marked = any(
            marker.skips and marker.key[0] not in ("skipif", "skipunless") for marker in self.markers
        )
        return marked or any(row.skips for row in self.rows)


class TestFile(NamedTuple):
    tests: Sequence[TestCase] = ()
    scopes: Sequence[Scope] = ()  # the module's first
    imports: Mapping[str, str] = {}  # each imported name, and where it comes from

    @property
    def definitions(self) -> list[Definition]:
        """Everything but the tests that the file defines or does."""
        return [definition for scope in self.scopes for definition in scope.definitions]

    @property
    def ambient(self) -> list[Definition]:
        """What acts, when the file is loaded, on tests that never mention it."""
        return self.scopes[0].ambient if self.scopes else []


class Mutant(Struct, frozen=True):
    """One small fault. Lines and columns count from 1, and the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    operator: str
    original: str
    replacement: str
    statement: int  # the first line of the statement that must run for the fault to act
    function: str  # the enclosing function, if any


class Constant(Struct, frozen=True):
    name: str
    readers: frozenset[int]  # the first lines of the statements in its file that mention it


EMPTY_FUNCTION = "empty-function"


class SourceFile(Protocol):
    def statement_lines(self, lines: Collection[int] | None, *, entries: bool = True) -> Collection[int]:
        """The first lines of the statements on `lines`; with `entries`, of their functions' bodies too."""

    @property
    def constants(self) -> Mapping[int, Constant]:
        """The top-level names that are assigned once, by the line of the assignment."""

    @property
    def bodies(self) -> Mapping[int, Key]:
        """The key of each function's body, by the line on which emptying it would start."""

    @property
    def tests(self) -> Sequence[TestCase]:
        """Tests written inside the source."""

    def mutants(self, lines: Collection[int] | None) -> list[Mutant]:
        """The faults on `lines`, or in the whole file."""

    def mutated(self, mutant: Mutant) -> bytes:
        """The file with the fault in it, and every line where it was."""

    def accepts(self, mutant: Mutant) -> bool:
        """Whether the mutant is valid code. This costs far more than making it."""

    def broken(self) -> bytes:
        """A version that fails as soon as it is loaded."""

    def with_tests_of(self, other: "SourceFile") -> bytes:
        """This file's code, with the other version's inner tests."""
