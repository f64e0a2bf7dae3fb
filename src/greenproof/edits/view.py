"""The lazy view of a change that checks share. Each file is parsed at most once."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache, cached_property

from greenproof import ecosystems
from greenproof.ecosystems import can_mutate, dotted_module, language_of
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.edits.pairing import TestEdit, pair
from greenproof.edits.parse_cache import Reading, Shelf
from greenproof.edits.roles import AUTOMATIC, Roles
from greenproof.edits.support import SupportEdit, differing
from greenproof.model.change import Change, FileEdit, Tree
from greenproof.model.errors import Unreadable
from greenproof.model.policy import Policy
from greenproof.model.record import Role, Side
from greenproof.syntax.code import Code
from greenproof.syntax.model import Module, SourceFile, TestCase, TestFile
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Definition, Piece

TEST_CODE = (Role.TEST, Role.HARNESS)
_TEST_PATH = pattern(r"[Tt]est|spec|e2e/|IT\.java")
_CODE = pattern(f"({'|'.join(map(re.escape, ecosystems.LANGUAGES))})$")
_FEW_TESTS = 300


class ChangeView:
    def __init__(self, change: Change, policy: Policy, shelf: Shelf | None = None) -> None:
        self.change = change
        self.policy = policy
        self.roles = Roles(change, policy)
        self.unreadable: dict[tuple[Side, str], str] = {}  # filled in as files are parsed
        self._shelf = shelf or Shelf()
        self.read = cache(self._read)
        self.module = cache(self._module)
        self.test_file = cache(self._test_file)
        self.source_file = cache(self._source_file)
        self.shared = cache(self._shared)
        self._named_for_tests = cache(self._test_paths)
        self._tests_by_word = cache(self._index_tests)
        self._definitions = cache(self._defined)
        self.test_code: Callable[[Side], list[str]] = cache(self._test_code)

    def tree(self, side: Side) -> Tree:
        return self.change.base if side is Side.BASE else self.change.head

    def role(self, edit: FileEdit) -> Role:
        """A file that was protected at base stays so under any new name."""
        old = self.roles.of(edit.old_path)
        return self.roles.of(edit.path) if old is Role.SOURCE else old

    @cached_property
    def renames(self) -> dict[str, str]:
        return {edit.old_path: edit.path for edit in self.change.edits if edit.path != edit.old_path}

    @cached_property
    def old_paths(self) -> dict[str, str]:
        return {new: old for old, new in self.renames.items()}

    @cached_property
    def source_edits(self) -> list[FileEdit]:
        """Edits that leave source in a language that we mutate."""
        edits = (edit for edit in self.change.edits if edit.new and can_mutate(edit.path))
        return [edit for edit in edits if self.roles.of(edit.path) is Role.SOURCE]

    @cached_property
    def source_files(self) -> list[str]:
        """All of head's source in a language that we mutate."""
        return sorted(
            path for path in self.change.head if can_mutate(path) and self.roles.of(path) is Role.SOURCE
        )

    @contextmanager
    def reading(self, side: Side, path: str) -> Iterator[None]:
        """Code is built as it is asked for, so any use of a file may show that it cannot be read."""
        try:
            yield
        except Unreadable as error:
            self.unreadable[side, path] = error.message
        except RecursionError:
            self.unreadable[side, path] = "it is nested too deeply"

    def _read(self, side: Side, path: str) -> Reading | None:
        blob = self.tree(side).get(path)
        return self._shelf.reading(path, blob) if blob else None

    def _module(self, side: Side, path: str) -> Module | None:
        with self.reading(side, path):
            return read.module if language_of(path) and (read := self.read(side, path)) else None
        return None

    def definitions(self, side: Side, path: str) -> list[SourceDefinition]:
        return read.definitions if self.module(side, path) and (read := self.read(side, path)) else []

    @cached_property
    def _edited(self) -> set[str]:
        return set(self.change.edited_paths)

    def _test_file(self, side: Side, path: str) -> TestFile | None:
        """None if it cannot be read. A file that is absent holds no tests."""
        if (read := self.read(side, path)) is None:
            return TestFile()
        module = self.module(side, path)
        with self.reading(side, path):
            if module and side is Side.HEAD and (line := self.new_gap(path)):
                raise Unreadable(f"line {line} cannot be parsed")
            if module and path in self._edited:  # what its tests claim depends on the other edits
                return read.tests._replace(tests=[test.anew() for test in read.tests.tests])
            return read.tests if module else None
        return None

    def new_gap(self, path: str) -> int | None:
        """The first changed line at head that the grammar could not read."""
        module = self.module(Side.HEAD, path)
        edit = (
            next((edit for edit in self.change.edits if edit.path == path), None)
            if module and module.gaps
            else None
        )
        if not module or not edit:
            return None
        before = self.module(Side.BASE, edit.old_path)
        touched = [gap.start for gap in module.gaps if not edit.touched_lines.isdisjoint(gap)]
        return next(iter(touched), None) if before and before.gaps else module.gaps[0].start

    def _source_file(self, side: Side, path: str) -> SourceFile | None:
        blob = self.tree(side).get(path)
        with self.reading(side, path):
            return ecosystems.read_source(path, blob.read()) if blob and can_mutate(path) else None
        return None

    def text(self, side: Side, path: str) -> str:
        """Empty for a file that is absent, or not text."""
        return read.text if (read := self.read(side, path)) else ""

    def changed_code(self) -> Iterator[str]:
        """The path and the text at head of each changed file in a language that we read."""
        for edit in self.change.edits:
            if edit.new and language_of(edit.path):
                yield f"{edit.path} {self.text(Side.HEAD, edit.path)}"

    def holds_tests(self, side: Side, path: str) -> bool:
        inline = path.endswith(".rs") and "test" in self.text(side, path)
        return inline or self.roles.of(path) in TEST_CODE

    def _tests_in(self, side: Side, path: str) -> list[TestCase] | None:
        if self.holds_tests(side, path):
            file = self.test_file(side, path)
            return [test for test in file.tests if not self._is_orphan(side, test)] if file else None
        source = self.source_file(side, path) if self.roles.runs_doctests(path) else None
        return list(source.tests) if source else []

    def _is_orphan(self, side: Side, test: TestCase) -> bool:
        """Whether it stands in a Python mixin that no class takes in."""
        owner = test.name[0]
        if "Mixin" not in owner or owner.startswith("Test") or not test.path.endswith(".py"):
            return False
        if self.text(side, test.path).count(owner) > 1 or f"class {owner}(" in self.text(side, test.path):
            return False
        return all(path == test.path for path in self.mentioning(side, owner))

    def is_discovered(self, path: str) -> bool:
        """Whether a runner takes a test file by its name and place, or a changed Rust file takes it in."""
        declared = f"mod {posixpath.basename(path.removesuffix('/mod.rs')).removesuffix('.rs')};"
        texts = (self.text(Side.HEAD, edit.path) for edit in self.change.edits if path.endswith(".rs"))
        by_itself = self.roles.named_as_test(path) and self.roles.in_runners_sight(path)
        return by_itself or any(declared in text for text in texts)

    def _is_hidden(self, edit: FileEdit, test: TestCase) -> bool:
        """Whether a test at head stands in a file that its runner no longer takes."""
        moved_away = edit.path != edit.old_path and self.is_discovered(edit.old_path)
        if moved_away and (self.roles.named_as_test(edit.path) or edit.path.endswith(".rs")):
            return not self.is_discovered(edit.path)
        lost = self.roles.named_as_test(edit.old_path) or (
            not edit.old and self.roles.of(edit.path) is Role.HARNESS
        )
        inherited = test.path.endswith((".py", ".java")) and len(test.name) > 1 and edit.path == edit.old_path
        return lost and not (self.roles.named_as_test(edit.path) or inherited or edit.path.endswith(".rs"))

    @cached_property
    def _pairs(self) -> tuple[list[TestEdit], list[TestCase]]:
        old: list[TestCase] = []
        new: list[TestCase] = []
        for edit in (e for e in self.change.edits if language_of(e.old_path) or language_of(e.path)):
            before, after = self._tests_in(Side.BASE, edit.old_path), self._tests_in(Side.HEAD, edit.path)
            if before is None or (after is None and language_of(edit.path)):
                continue
            after = [test for test in after or () if not self._is_hidden(edit, test)]
            for side, tests in ((Side.BASE, before), (Side.HEAD, after)):
                for test in tests:
                    test.helpers = self.shared(side)
            with self.reading(Side.HEAD, edit.path):
                _follow_the_changed(before, after)
                old += before
                new += after
        edits, added = pair(old, new, self.renames, self._is_explained)
        modules = (move for move in self.renames.items() if language_of(move[0]) in ("python", "javascript"))
        moves = [tuple(map(dotted_module, move)) for move in modules]
        followed = (
            edit for edit in edits if not edit.kept and any(edit.only_renames(*move) for move in moves[:50])
        )
        kept = {id(edit): TestEdit(edit.old, edit.new, kept=True) for edit in followed}
        return [kept.get(id(edit), edit) for edit in edits], added

    def _changed_test_files(self, side: Side) -> Iterator[tuple[str, TestFile]]:
        for edit in self.change.edits:
            path = edit.old_path if side is Side.BASE else edit.path
            if language_of(path) and self.holds_tests(side, path) and (file := self.test_file(side, path)):
                yield path, file

    def _shared(self, side: Side) -> dict[str, Code]:
        """The functions of the changed test code, and all else that its helper modules define."""
        files = list(self._changed_test_files(side))
        classes = (
            found.code for _, file in files for found in file.definitions if found.code.kind == "class"
        )
        methods = {part.name: part for code in classes for part in code.body if part.kind == "function"}
        return methods | {
            name: definition.code
            for path, file in files
            for definition in file.definitions
            for name in definition.names
            if definition.code.kind == "function"
            or (self.roles.of(path) is Role.HARNESS and definition.code.kind != "import")
        }

    def has_moved(self, piece: Piece, side: Side = Side.HEAD) -> bool:
        """Whether a changed test file holds this very definition."""
        return any(found.piece == piece for found in self._definitions(side).get(piece.name, ()))

    def _defined(self, side: Side) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = defaultdict(list)
        for definition in (
            definition for _, file in self._changed_test_files(side) for definition in file.definitions
        ):
            for name in definition.names:
                found[name].append(definition)
        return found

    def _is_explained(self, piece: Piece) -> bool:
        """Whether a test may lose this definition and still mention its name: it is now found elsewhere."""
        if piece.code.kind != "import":
            return self.has_moved(piece)
        return piece.name in self.removed_names or piece.code[0].name in self.removed_names

    @property
    def test_edits(self) -> list[TestEdit]:
        return self._pairs[0]

    @property
    def new_tests(self) -> list[TestCase]:
        return self._pairs[1]

    @cached_property
    def support_edits(self) -> list[SupportEdit]:
        found = []
        for edit in self.change.edits:
            if (
                self.role(edit) not in TEST_CODE
                or not language_of(edit.old_path)
                or holds_settings(edit.old_path)
            ):
                continue
            old, new = self.test_file(Side.BASE, edit.old_path), self.test_file(Side.HEAD, edit.path)
            # A conftest.py in another folder serves other tests, so nothing in it is as it was.
            moves = edit.path in AUTOMATIC and posixpath.dirname(edit.path) != posixpath.dirname(
                edit.old_path
            )
            with self.reading(Side.HEAD, edit.path):
                if old and new:
                    gone, come = (
                        differing(old, TestFile() if moves else new),
                        differing(new, TestFile() if moves else old),
                    )
                    found.append(SupportEdit(edit, old, new, gone, come, self.role(edit) is Role.HARNESS))
        return found

    @cached_property
    def code_edits(self) -> list[CodeEdit]:
        """The edits to source in any language that we read."""
        found = []
        for edit in self.change.edits:
            if language_of(edit.path) and self.role(edit) is Role.SOURCE and not holds_settings(edit.path):
                with self.reading(Side.HEAD, edit.path):
                    old, new = (Side.BASE, edit.old_path), (Side.HEAD, edit.path)
                    modules = self.module(*old), self.module(*new)
                    found.append(CodeEdit(edit, *modules, self.definitions(*old), self.definitions(*new)))
        return found

    @cached_property
    def removed_names(self) -> frozenset[str]:
        """Modules, functions, classes, parameters and variables that the source no longer has."""
        return frozenset(name for edit in self.code_edits for name in edit.removed_names)

    def _test_code(self, side: Side) -> list[str]:
        """The paths of a side's tests and helpers, as far as their names tell."""
        return [path for path in self._named_for_tests(side) if self.roles.of(path) in TEST_CODE]

    def _test_paths(self, side: Side) -> list[str]:
        patterns = self.roles.settings("").get("python_files") or self.policy.config.paths.tests
        paths = self.tree(side) if patterns else filter(_TEST_PATH.search, self.tree(side))
        return list(filter(_CODE.search, paths))

    def tests_near(self, side: Side, path: str, names: Collection[str]) -> list[str]:
        """The test code that holds one of `names`; where there is much, only what is named after `path`."""
        paths, language = self._named_for_tests(side), language_of(path)
        if len(paths) > _FEW_TESTS:
            folder, name = posixpath.split(posixpath.splitext(path)[0])
            stem = posixpath.basename(folder) if name in ("__init__", "index", "mod") else name
            index = self._tests_by_word(side)
            paths = [*index.get(_plain(stem), ())[:_FEW_TESTS], *index.get(folder + "/", ())[:_FEW_TESTS]]
        endings = tuple(ending for ending, own in ecosystems.LANGUAGES.items() if own == language)
        texts = ((other, self.text(side, other)) for other in dict.fromkeys(paths) if other.endswith(endings))
        holders = (other for other, text in texts if any(name in text for name in names))
        return [other for other in holders if self.roles.of(other) in TEST_CODE]

    def _index_tests(self, side: Side) -> dict[str, list[str]]:
        index: dict[str, list[str]] = defaultdict(list)
        for path in self._named_for_tests(side):
            folder, _, name = path.rpartition("/")
            index[_plain(name.partition(".")[0])].append(path)
            index[folder + "/"].append(path)
        return index

    def _mentions(self, side: Side, path: str, name: str) -> bool:
        text = self.text(side, path)
        return name in text and bool(re.search(rf"\b{re.escape(name)}\b", text))

    def mentioning(self, side: Side, name: str) -> Iterator[str]:
        """The test code in which a word occurs."""
        return (path for path in self.test_code(side) if self._mentions(side, path, name))

    def others_mentioning(self, path: str, name: str) -> set[str]:
        """The other code at head in which a word occurs."""
        others = (other for other in self.change.head if other != path and can_mutate(other))
        return {other for other in others if self._mentions(Side.HEAD, other, name)}

    def is_loaded(self, side: Side, path: str) -> bool:
        """Whether a helper module may be imported when the tests run; examples for a type checker are not."""
        stem = posixpath.basename(path).removesuffix(".py")
        if (
            stem == "__init__"
            or not path.endswith(".py")
            or path in AUTOMATIC
            or not self.roles.in_test_folder(path)
        ):
            return True
        options = " ".join(self.roles.options(path))
        return stem in options or any(user != path for user in self.mentioning(side, stem))


def _plain(stem: str) -> str:
    """The same for `money`, `test_money` and `MoneyTest`."""
    return (
        stem.lower()
        .removeprefix("test")
        .removesuffix("s")
        .removesuffix("test")
        .removesuffix("spec")
        .strip("_-")
        .removesuffix("s")
    )


def _follow_the_changed(before: list[TestCase], after: list[TestCase]) -> None:
    """Do now all the work that may fail on deep nesting, while it is known which file is being read."""
    olds, news = ({test.name: test for test in tests} for tests in (before, after))
    for name in olds.keys() | news.keys():
        if name not in olds or name not in news or not olds[name].same(news[name]):
            for test in (tests[name] for tests in (olds, news) if name in tests):
                _ = test.mentions, [claim.condition.shape for claim in test.claims]
