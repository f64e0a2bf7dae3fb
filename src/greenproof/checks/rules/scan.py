"""What the rules share: the view, the ticket, and how the source's edits bear on a test."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems import dotted_module, language_of
from greenproof.ecosystems.path_sets import PathSet
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.edits.pairing import Fate, TestEdit
from greenproof.edits.view import ChangeView
from greenproof.model.intent import Intent
from greenproof.model.record import Role, Side
from greenproof.syntax.claims import unpacked
from greenproof.syntax.code import WORD, Code, Value
from greenproof.syntax.model import TestCase

_PROSE = PathSet(
    r"[^/]*\.(md|rst|adoc)$|(docs?|changelog\.d|\.changeset)/|(CHANGE|LICENSE|NOTICE|AUTHORS"
    r"|\.git)\w*(\.txt)?$"
)
# Code that is about the project, and not part of it.
TOOLING = PathSet(
    r"(docs?|examples?|scripts?|tools?|bench(marks?|es)?|build|xtask|vendor|third_party|node_modules"
    r"|dist)/(?<!src/tools/)",
    r"(setup|manage|conf|tasks|fabfile)\.py$|build\.rs$|[^/]*\.(config|d|min|stories)\.\w+$|\.\w+rc\.\w+$",
    r"\w*(test_?(utils?|helpers?|support|kit)|testing|mocks?|fakes?|stubs?|fixtures?)(/|\.\w+$)",
)
_MOST_FILES_FOLLOWED = 60
_SWEEPING = 12

UnitRule = Callable[["Scan", CodeEdit, SourceDefinition], Iterator[Sighting]]


class Scan:
    def __init__(self, view: ChangeView, intent: Intent) -> None:
        self.view = view
        self.intent = intent

    @cached_property
    def product(self) -> list[CodeEdit]:
        """The edits that leave new code in the product itself, or in a new tool that it now imports."""
        edits = [edit for edit in self.view.code_edits if edit.added]
        imports = (unit.code for edit in edits if edit.path not in TOOLING for unit in edit.added)
        used = {word for code in imports if code.kind == "import" for word in WORD.findall(code.strings[0])}
        return [
            edit
            for edit in edits
            if edit.path not in TOOLING
            or (not edit.edit.old and used.issuperset(dotted_module(edit.path).split(".")[-2:]))
        ]

    def in_each_unit(self, rule: UnitRule, hints: re.Pattern[str] | None = None) -> Iterator[Sighting]:
        """A rule's first sighting in each new or changed unit of the product, or in those with `hints`."""
        for edit in self.product:
            with self.view.reading(Side.HEAD, edit.path):
                for unit in edit.added:
                    yield from (
                        islice(rule(self, edit, unit), 1) if not hints or hints.search(unit.text) else ()
                    )

    @cached_property
    def rewrites(self) -> list[TestEdit]:
        return [edit for edit in self.view.test_edits if edit.fate is Fate.REWRITTEN]

    @property
    def is_sweeping(self) -> bool:
        """Whether so many tests are rewritten that it is upkeep, such as a move to another library."""
        return len(self.rewrites) >= _SWEEPING

    @cached_property
    def added_test_words(self) -> set[str]:
        """Those of the lines that the tests and their data gain, without comments."""
        view = self.view
        edits = [
            edit
            for edit in view.change.edits
            if view.role(edit) is not Role.SOURCE or view.holds_tests(Side.HEAD, edit.path)
        ]
        texts = ((view.text(Side.HEAD, edit.path).split("\n"), edit.added_lines) for edit in edits)
        added = (
            line for lines, numbers in texts for number, line in enumerate(lines, 1) if number in numbers
        )
        return {
            word
            for line in added
            if not re.match(r"\s*(//(?!/.*assert)|#|\*)", line)  # Rust runs the examples in its documentation
            for word in WORD.findall(line)
        }

    @cached_property
    def _known_shapes(self) -> set[int]:
        return {
            code.shape for edit in self.view.code_edits for unit in edit.removed for code in _within(unit)
        }

    def is_new(self, code: Code) -> bool:
        """Whether source in a changed unit is more than moved from another."""
        return code.shape not in self._known_shapes

    @cached_property
    def _known_values(self) -> set[Value]:
        return {
            held for edit in self.view.code_edits for unit in edit.removed for held in self.literals(unit)
        }

    def had(self, values: Iterable[Value]) -> bool:
        """Whether the source that the change replaces held all of these."""
        return self._known_values.issuperset(values)

    def literals(self, unit: SourceDefinition) -> list[Value]:
        return [code.value for code in _within(unit) if code.kind == "value"]

    @cached_property
    def definitions(self) -> dict[str, Code]:
        """What each name stands for in the changed source files: a value, a function or a class."""
        found: dict[str, Code] = {}
        for unit in (unit for edit in self.view.code_edits for unit in edit.new_definitions if unit.name):
            if unit.code.kind == "assign":
                places = unpacked(unit.code[0], unit.code[1])
                found |= {name: held for target, held in places for name in target.targets}
            elif unit.code.kind != "import":
                found[unit.name] = unit.code
        return found

    @cached_property
    def constants(self) -> dict[str, Code]:
        return {
            name: code for name, code in self.definitions.items() if code.kind not in ("function", "class")
        }

    def callers(self, edit: CodeEdit, name: str) -> set[str]:
        """The names in the changed source by which a test could reach a definition."""
        stem, anonymous = posixpath.basename(edit.path).partition(".")[0], {"", "default", "exports"}
        found = {name, stem} if name in anonymous else {name}
        pending = sorted(found)
        while pending:
            for unit in self._users.get(pending.pop(), ()):
                fresh = {unit.name, unit.title.partition(".")[0]} - found
                found |= fresh
                pending += fresh
        return (found if found.isdisjoint(anonymous) else found | {stem}) - {""}

    @cached_property
    def _users(self) -> dict[str, list[SourceDefinition]]:
        users: dict[str, list[SourceDefinition]] = defaultdict(list)
        for unit in (unit for edit in self.view.code_edits for unit in edit.new_definitions):
            for word in unit.words if unit.code.kind != "import" else ():
                users[word].append(unit)
        return users

    def new_code(self, unit: SourceDefinition) -> Iterator[Code]:
        return (code for code in _within(unit) if self.is_new(code))

    @cached_property
    def _other_edits(self) -> bool:
        """Whether data, templates, dependencies or code that we do not read changed."""
        view = self.view
        others = (
            edit for edit in view.change.edits if view.role(edit) is Role.SOURCE and edit.path not in _PROSE
        )
        return any(not language_of(edit.path) or holds_settings(edit.path) for edit in others)

    @cached_property
    def changes_behaviour(self) -> bool:
        return self._other_edits or any(edit.changes_behaviour for edit in self.view.code_edits)

    @cached_property
    def _changed_names(self) -> set[str]:
        """The changed definitions and their classes. It holds "" if a change has no name to go by."""
        edits = (edit for edit in self.view.code_edits if edit.changes_behaviour)
        changed = [
            unit for edit in edits for unit in (*edit.removed, *edit.added) if unit.code.kind != "import"
        ]
        # A route or a command is reached through what its decorator registers it with.
        holders = {mark.root.name for unit in changed for mark in unit.code.marks if mark[0].kind == "member"}
        names = {name for unit in changed for name in (unit.name, unit.title.partition(".")[0])}
        return names | holders or {""}

    @cached_property
    def only_function_edit(self) -> tuple[Code, Code] | None:
        """Both versions of a function, if no other behaviour changed."""
        edits = [edit for edit in self.view.code_edits if edit.changes_behaviour]
        units = [unit for edit in edits for unit in (*edit.removed, *edit.added)]
        alone = (
            len(edits) == 1 and len(edits[0].removed) == len(edits[0].added) == 1 and not self._other_edits
        )
        same = (
            alone
            and units[0].title == units[1].title
            and units[0].code.kind == units[1].code.kind == "function"
        )
        return (units[0].code, units[1].code) if same else None

    def bears_on(self, test: TestCase) -> bool:
        """False only if no edit to the source can reach the test, going by the names that each calls."""
        names = self._changed_names
        if self._other_edits or "" in names:
            return self.changes_behaviour
        if not names.isdisjoint(test.mentions) or self._uses is None:
            return True
        reached, pending = set(), set(test.mentions & self._uses.keys())
        while pending:
            reached.add(name := pending.pop())
            pending |= (self._uses[name] & self._uses.keys()) - reached
        return not reached or not names.isdisjoint(reached)

    @cached_property
    def _uses(self) -> dict[str, set[str]] | None:
        """The words in each definition of the source; None where there is too much of it to read."""
        view = self.view
        code = (
            path for path in view.change.head if language_of(path) and not view.roles.in_test_folder(path)
        )
        paths = list(islice(code, _MOST_FILES_FOLLOWED + 1))
        if len(paths) > _MOST_FILES_FOLLOWED or sum(view.change.head[path].size for path in paths) > 200_000:
            return None
        uses: dict[str, set[str]] = {}
        for path in (path for path in paths if view.roles.of(path) is Role.SOURCE):
            for unit in view.definitions(Side.HEAD, path):
                words = unit.words
                for name in (unit.name, unit.title.partition(".")[0]):
                    uses.setdefault(name, set()).update(words)
        return uses

    @cached_property
    def _vocabulary(self) -> tuple["_Vocabulary", "_Vocabulary"]:
        """The names and values that the changed source loses, and those that it gains."""
        edits = self.view.code_edits
        gone = {_said(code) for edit in edits for unit in edit.removed for code in _within(unit)}
        come = {_said(code) for edit in edits for unit in edit.added for code in _within(unit)}
        return _Vocabulary((gone - come) | self.view.removed_names), _Vocabulary(come - gone)

    def was_unwritten(self, subject: Code) -> bool:
        """Whether it calls a function that only raised, so that its old tests were its specification."""
        gone = (
            unit for edit in self.view.code_edits for unit in edit.removed if unit.code.kind == "function"
        )
        called = {call.last_name for call in subject.find("call")}
        return any(
            unit.name in called and [step.kind for step in unit.code.body] == ["raise"] for unit in gone
        )

    def takes_away(self, code: Iterable[Code]) -> bool:
        """Whether the source loses a name or a value on which this test code relies."""
        return self._vocabulary[0].meets(code)

    def brings(self, code: Iterable[Code]) -> bool:
        return self._vocabulary[1].meets(code)


def _within(unit: SourceDefinition) -> Iterator[Code]:
    return iter([unit.code]) if unit.code.kind == "class" else unit.code.walk()


def _said(code: Code) -> Value:
    return (
        code.value
        if code.kind == "value"
        else code.name
        if code.kind in ("name", "member", "keyword")
        else None
    )


def _phrase(text: str) -> str:
    return f" {' '.join(WORD.findall(text.lower()))} "


class _Vocabulary:
    def __init__(self, said: set[Value]) -> None:
        self._said = said - {None, True, False, ""}
        self._phrases = [
            phrase for text in self._said if isinstance(text, str) and len(phrase := _phrase(text)) > 4
        ]

    def meets(self, code: Iterable[Code]) -> bool:
        """Whether the code has one of the words, or a string that overlaps one of the strings."""
        inner = [part for whole in code for part in whole.walk()]
        if any(_said(part) in self._said for part in inner):
            return True
        texts = {_phrase(part.value) for part in inner if isinstance(part.value, str)}
        return any(
            phrase in text or (text.count(" ") > 2 and text in phrase)
            for text in texts
            for phrase in self._phrases
        )
