"""What an edit does to a source file, definition by definition."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from greenproof.model.change import FileEdit
from greenproof.syntax.code import NOTHING, WORD, Code, block
from greenproof.syntax.keys import SELVES, Keys, variables_of
from greenproof.syntax.known_values import replaced
from greenproof.syntax.model import Module
from greenproof.syntax.patterns import pattern

DEPRECATION = pattern(r"(?i:deprecat)|FutureWarning|RemovedIn\w+Warning")
_MOST_VARIABLES = 4


class SourceDefinition(Struct, frozen=True, dict=True):
    """A function, a class without its members, or any other statement of a module or class."""

    name: str  # empty if it defines none
    code: Code
    owner: Code = NOTHING  # its class

    @cached_property
    def title(self) -> str:
        receiver = next(
            (mark[1].name for mark in self.code.marks if mark.name == "receiver"), self.owner.name
        )
        return f"{receiver}.{self.name}" if receiver else self.name

    @cached_property
    def text(self) -> str:
        body = self.code[0].parts if self.code.kind == "class" else [self.code]
        return " ".join([self.title, *(code.text for code in (*self.code.marks, *body))])

    @cached_property
    def words(self) -> set[str]:
        return set(WORD.findall(self.text))

    @cached_property
    def shape(self) -> int:
        code = (
            self.code.rebuilt([self.code[0]]) if self.code.kind == "class" else _without_variables(self.code)
        )
        return hash((self.title, Keys({}, variables_of(code) if code.kind == "function" else ()).of(code)))


def _without_variables(function: Code) -> Code:
    """A short function that only names some values and returns another, as one expression."""
    *steps, last = function.body if function.kind == "function" and function.body else [NOTHING]
    if (
        len(steps) > _MOST_VARIABLES
        or last.kind != "return"
        or any(step.name != ":=" or step[0].kind != "name" for step in steps)
    ):
        return function
    for step in reversed(steps):
        if step[0].name not in last.names:
            return function
        last = replaced(last, step[0], step[1])
    return function.rebuilt([function[0], block(last)])


def definitions(module: Module) -> list[SourceDefinition]:
    """All but the tests that stand in the file."""
    return list(_units(module.code, NOTHING, module.path.endswith(".rs")))


def _units(block: Code, owner: Code, has_tests: bool) -> Iterator[SourceDefinition]:
    for code in block.parts:
        if has_tests and code.marks:
            from greenproof.ecosystems.rust.tests import is_for_tests

            if (is_for_tests(code) and code.kind == "class") or any(
                mark.last_name == "test" for mark in code.marks
            ):
                continue
        name = code.name if code.kind in ("function", "class", "import") else ""
        if code.kind == "assign":
            name = next(iter(code[0].targets), "")
            if code[1].kind == "function" and code[0].root.name in ("exports", "module", "default"):
                yield SourceDefinition(
                    code[0].last_name, Code("function", code[0].last_name, code[1].parts, code.at), owner
                )
                continue
        yield SourceDefinition(name, code, owner)
        if code.kind == "class":
            yield from _units(code[1], code, has_tests)


class CodeEdit:
    """`removed` and `added` are the definitions that only one side has; a changed one is in both."""

    def __init__(
        self,
        edit: FileEdit,
        old: Module | None,
        new: Module | None,
        old_definitions: list[SourceDefinition],
        new_definitions: list[SourceDefinition],
    ) -> None:
        self.edit = edit
        self.path = edit.path
        self.old, self.new = old, new
        self.old_definitions, self.new_definitions = old_definitions, new_definitions
        self.removed, self.added = _apart(
            *_apart(self.old_definitions, self.new_definitions, "text"), "shape"
        )

    @property
    def changes_behaviour(self) -> bool:
        unread = (self.edit.old and not self.old) or (self.edit.new and not self.new)
        return bool(unread or self.removed or self.added) or self.edit.path != self.edit.old_path

    def before(self, unit: SourceDefinition) -> Code:
        return next((old.code for old in self.removed if unit.name and old.title == unit.title), NOTHING)

    @property
    def deprecations(self) -> tuple[Counter[str], Counter[str]]:
        """The lines about a deprecation that only the old file has, and those that only the new one has."""
        old, new = (
            Counter(
                line.strip() for unit in side for line in unit.text.split("\n") if DEPRECATION.search(line)
            )
            for side in (self.removed, self.added)
        )
        return old - new, new - old

    @property
    def removed_words(self) -> set[str]:
        """The names of options and modes that the file compared with, or kept in a table, and now lacks."""
        old = (code for unit in self.removed for code in unit.code.walk())
        known = (
            code[0] if code.kind == "pair" else code
            for code in old
            if code.kind == "pair" or code.is_op("==", "in")
        )
        kept = self.new.code.text if self.new else ""
        return {word for code in known for word in code.strings if len(word) > 2 and word not in kept}

    @cached_property
    def removed_names(self) -> set[str]:
        kept = {unit.title for unit in self.new_definitions}
        lost = {unit.name for unit in self.removed if unit.title not in kept}
        # A class's members and a function's parameters go with it, and say nothing more.
        names = {unit.name for unit in self.removed if unit.title not in kept and unit.owner.name not in lost}
        for unit in (unit for unit in self.added if unit.code.kind == "function"):
            names |= _interface(self.before(unit)) - _interface(unit.code)
        if self.old and (not self.edit.new or self.edit.path != self.edit.old_path):
            folder, file = posixpath.split(posixpath.splitext(self.edit.old_path)[0])
            names.add(posixpath.basename(folder) if file in ("__init__", "index", "mod") else file)
        return names - {""}


def _interface(function: Code) -> set[str]:
    fields = (
        code[0] for code in function.find("assign") if code[0].kind == "member" and code[0][0].name in SELVES
    )
    return {*function.parameters, *(field.name for field in fields)}


def _apart(
    old: list[SourceDefinition], new: list[SourceDefinition], measure: str
) -> tuple[list[SourceDefinition], list[SourceDefinition]]:
    marks = [[getattr(unit, measure) for unit in side] for side in (old, new)]
    counts = [Counter(side) for side in marks]
    return (
        [unit for unit, mark in zip(old, marks[0], strict=True) if counts[0][mark] > counts[1][mark]],
        [unit for unit, mark in zip(new, marks[1], strict=True) if counts[1][mark] > counts[0][mark]],
    )
