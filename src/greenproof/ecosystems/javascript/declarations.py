"""Reads a call that declares a JavaScript test or a group of tests, such as `it.skip("adds", () => ...)`.

Jest, Vitest, Mocha, Bun, Deno, Playwright and Node's own runner all spell these in much the same way.
"""

from collections.abc import Iterator
from typing import NamedTuple

from greenproof.syntax.assertions import negated
from greenproof.syntax.code import NOTHING, WORD, Code, block, listed, value
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece, first_line, marker
from greenproof.syntax.tests import Row

_TEST_FUNCTIONS = ("it", "test", "specify")
_GROUP_FUNCTIONS = ("describe", "context", "suite")
_PREFIX_MODIFIERS = {"x": "skip", "f": "only"}  # `xit` is `it.skip`

_SKIPS = frozenset(("skip", "todo", "fixme", "ignore", "failing", "fails"))
_SKIPS_IF = ("skipIf", "todoIf", "failingIf")
_RUNS_IF = ("runIf", "if")
_TABLES = frozenset(("each", "for"))
_SCHEDULING = ("concurrent", "concurrentIf", "sequential", "serial", "serialIf")
_MODIFIERS = frozenset(("only", *_SKIPS, *_SKIPS_IF, *_RUNS_IF, *_TABLES, *_SCHEDULING))

_TABLE_BORDER = pattern(r"[\s|]+")


class Declarer(NamedTuple):
    """The function that is called, such as `it` or `describe.skip.each`."""

    makes_a_group: bool
    modifiers: frozenset[str]


def declarer_named(dotted: str) -> Declarer | None:
    if dotted.startswith("test.describe"):
        dotted = dotted.removeprefix("test.")
    function, *modifiers = dotted.removeprefix("Deno.").split(".")
    if function[:1] in _PREFIX_MODIFIERS:
        modifiers.append(_PREFIX_MODIFIERS[function[0]])
        function = function[1:]
    if function not in (*_TEST_FUNCTIONS, *_GROUP_FUNCTIONS) or not _MODIFIERS.issuperset(modifiers):
        return None
    return Declarer(function in _GROUP_FUNCTIONS, frozenset(modifiers))


class ChosenDeclarer(NamedTuple):
    declarer: Declarer
    skip_condition: Code


def chosen_declarer(code: Code) -> ChosenDeclarer | None:
    """Reads `windows ? it.skip : it`, either way round."""
    if code.kind != "if" or len(code.arms) != 2:
        return None
    if_true, if_false = (declarer_named(arm.consequence.dotted) for arm in code.arms)
    if if_true is None or if_false is None:
        return None
    condition = code.first_arm.condition
    if not if_true.modifiers.isdisjoint(("skip", "skipIf")):
        return ChosenDeclarer(if_false, condition)
    if not if_false.modifiers.isdisjoint(("skip", "skipIf")):
        return ChosenDeclarer(if_true, negated(condition))
    return None


class Declaration:
    """One call of a declarer. Its title, body and options may also be given as `{name, fn, skip}`."""

    def __init__(self, call: Code, declarer: Declarer) -> None:
        self.call = call
        self.makes_a_group = declarer.makes_a_group
        self._modifiers = declarer.modifiers
        self._options: dict[str, Code] = {}  # each option's pair, by its name
        for argument in call.arguments:
            if argument.kind == "map":
                self._options |= {str(pair.first.value): pair for pair in argument.parts}

    def _option(self, name: str) -> Code:
        return self._options.get(name, NOTHING).assigned

    @property
    def title(self) -> str:
        title = self._option("name") if "name" in self._options else self.call.first_argument
        return str(title.value) if title.kind == "value" else title.text

    @property
    def function(self) -> Code:
        """Its body as a function, or `NOTHING` if it has none, as in `it.todo("adds")`."""
        for argument in self.call.arguments:
            if argument.kind == "function":
                return argument
        if self.call.second_argument.kind in ("name", "call"):  # the body is written elsewhere
            return Code("function", "", (listed(()), block(self.call.second_argument)))
        return self._option("fn")

    @property
    def is_focused(self) -> bool:
        if "only" in self._options and self._option("only").value is not False:
            return True
        return "only" in self._modifiers

    @property
    def repeat_options(self) -> list[Code]:
        """The options that run it more than once: `retry`, `retries`, `repeats` and their like."""
        return [pair for name, pair in self._options.items() if name.startswith(("retr", "repeat"))]

    @property
    def has_table(self) -> bool:
        return not self._modifiers.isdisjoint(_TABLES)

    @property
    def table(self) -> Code:
        """The `table` of `it.each(table)("title", ...)`."""
        return self.call.callee.first_argument

    def parameters_filled_by(self, table: Code) -> Code:
        """`each` spreads a row that is an array over the parameters. Any other row goes to the first."""
        signature = self.function.signature
        return signature if "each" in self._modifiers and table.first.kind == "list" else signature.first

    def markers(self) -> Iterator[Piece]:
        """Whatever can keep it from running: `.skip`, `.skipIf(windows)`, `{skip: true}` and their like."""
        if not self._modifiers.isdisjoint(_SKIPS):
            yield self._marker("skip")
        for link in self.call.callee.find("call"):
            if link.last_name in (*_SKIPS_IF, *_RUNS_IF):
                condition = link.first_argument
                yield self._marker("skipif", condition if link.last_name in _SKIPS_IF else negated(condition))
                break
        for name in _SKIPS.intersection(self._options):
            option = self._option(name)
            if option.kind != "value":
                yield self._marker("skipif", option)
            elif option.value:
                yield self._marker("skip")

    def _marker(self, kind: str, *conditions: Code) -> Piece:
        return marker(kind, self.call, *conditions, text=first_line(self.call))


def rows_of(parameters: Code, table: Code) -> list[Row]:
    """The rows of `it.each(table)`. A table that is not written out is one row, which fills no parameter."""
    if table.kind == "list":
        return [Row(parameters, row, row) for row in table.parts]
    rows = _template_rows(table) if table.kind == "text" else None
    if rows is None:
        return [Row(NOTHING, table, table)]
    return [Row(parameters, row, row) for row in rows]


def _template_rows(table: Code) -> list[Code] | None:
    """Reads a table that is written as a template, as a map for each row. It is None if it is not a table.

    a    | b
    ${1} | ${2}
    """
    heading = str(table.first.value).strip().partition("\n")[0]
    columns = WORD.findall(heading)
    cells = [part for part in table.parts if not _is_border(part)][1:]  # the first is the heading
    if not columns or len(cells) % len(columns):
        return None
    rows = []
    for start in range(0, len(cells), len(columns)):
        line = cells[start : start + len(columns)]
        pairs = (Code("pair", "", (value(name), cell)) for name, cell in zip(columns, line, strict=True))
        rows.append(Code("map", "", tuple(pairs), line[0].at))
    return rows


def _is_border(part: Code) -> bool:
    return part.kind == "value" and _TABLE_BORDER.fullmatch(str(part.value)) is not None
