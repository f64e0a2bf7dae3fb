"""The lazy view of a change that checks share. Each file is parsed at most once."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property

from greenproof.change import Blob, Change, FileEdit, Tree
from greenproof.config import Policy
from greenproof.errors import Unreadable
from greenproof.languages import language_of
from greenproof.languages.model import Piece, SourceFile, TestCase, TestFile
from greenproof.languages.python import module_path
from greenproof.record import Role, Side
from greenproof.runners.pytest.settings import SHARED_FILES, with_harness_of
from greenproof.view.pairing import TestEdit, pair
from greenproof.view.roles import AUTOMATIC, Roles

TEST_CODE = (Role.TEST, Role.HARNESS)


class ChangeView:
    def __init__(self, change: Change, policy: Policy) -> None:
        self.change = change
        self.policy = policy
        self.roles = Roles(change, policy)
        self.unreadable: dict[tuple[Side, str], str] = {}  # filled in as files are parsed
        self.test_file = cache(self._test_file)
        self.source_file = cache(self._source_file)
        self.overlay = cache(self._overlay)
        self._words = cache(self._words_of)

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
        """Edits that leave source in a language that we read."""
        edits = (edit for edit in self.change.edits if edit.new and language_of(edit.path))
        return [edit for edit in edits if self.roles.of(edit.path) is Role.SOURCE]

    @cached_property
    def source_files(self) -> list[str]:
        """All of head's source in a language that we read."""
        return sorted(
            path for path in self.change.head if language_of(path) and self.roles.of(path) is Role.SOURCE
        )

    def _test_file(self, side: Side, path: str) -> TestFile | None:
        """None if it cannot be read. A file that is absent holds no tests."""
        blob, language = self.tree(side).get(path), language_of(path)
        try:
            return (language.read_tests(path, blob.read()) if language else None) if blob else TestFile()
        except Unreadable as error:
            self.unreadable[side, path] = error.message
            return None

    def _source_file(self, side: Side, path: str) -> SourceFile | None:
        blob, language = self.tree(side).get(path), language_of(path)
        try:
            return language.read_source(path, blob.read()) if blob and language else None
        except Unreadable as error:
            self.unreadable[side, path] = error.message
            return None

    def _tests_in(self, side: Side, path: str) -> tuple[TestCase, ...] | None:
        if self.roles.of(path) in TEST_CODE:
            file = self.test_file(side, path)
            return file.tests if file else None
        source = self.source_file(side, path) if self.roles.runs_doctests(path) else None
        return tuple(source.tests) if source else ()

    @cached_property
    def _pairs(self) -> tuple[list[TestEdit], list[TestCase]]:
        old: list[TestCase] = []
        new: list[TestCase] = []
        support: set[Piece] = set()
        for edit in (
            edit for edit in self.change.edits if language_of(edit.old_path) or language_of(edit.path)
        ):
            before, after = self._tests_in(Side.BASE, edit.old_path), self._tests_in(Side.HEAD, edit.path)
            if before is not None and (after is not None or not language_of(edit.path)):
                old += before
                new += after or ()
            if self.roles.of(edit.path) in TEST_CODE and (file := self.test_file(Side.HEAD, edit.path)):
                support.update(file.support)
        edits, added = pair(old, new, self.renames, support)
        moves = [
            tuple(module_path(path).replace("/", ".") for path in move)
            for move in self.renames.items()
            if all(language_of(path) for path in move)
        ]
        followed = (
            edit for edit in edits if not edit.kept and any(edit.only_renames(*move) for move in moves[:50])
        )
        kept = {id(edit): TestEdit(edit.old, edit.new, kept=True) for edit in followed}
        return [kept.get(id(edit), edit) for edit in edits], added

    @property
    def test_edits(self) -> list[TestEdit]:
        return self._pairs[0]

    @property
    def new_tests(self) -> list[TestCase]:
        return self._pairs[1]

    @cached_property
    def removed_names(self) -> frozenset[str]:
        """Modules, functions, classes, parameters and variables that the source no longer has."""
        names: set[str] = set()
        for edit in self.change.edits:
            if edit.old and self.roles.of(edit.old_path) is Role.SOURCE:
                before, after = (
                    self.source_file(Side.BASE, edit.old_path),
                    self.source_file(Side.HEAD, edit.path),
                )
                gone = set(before.names if before else ()).difference(after.names if after else ())
                # A function's parameters go with it, and say nothing more.
                names.update(name.rpartition(".")[2] for name in gone if name.rpartition(".")[0] not in gone)
                if before and edit.old_path not in self.change.head:
                    names.add(posixpath.basename(module_path(edit.old_path)))
        return frozenset(names)

    def test_code(self, side: Side) -> Iterator[str]:
        """The paths of a side's tests and helpers, as far as their names tell."""
        for path in self.tree(side):
            named = path.endswith(".py") and "test" in path.lower()
            if (named or self.roles.looks_like_test(path)) and self.roles.of(path) in TEST_CODE:
                yield path

    def mentioning(self, side: Side, name: str) -> Iterator[str]:
        """The test code in which a word occurs."""
        tree = self.tree(side)
        return (path for path in self._test_code[side] if name in self._words(tree[path]))

    def others_mentioning(self, path: str, name: str) -> set[str]:
        """The other code at head in which a word occurs."""
        head = self.change.head
        return {
            other
            for other in head
            if other != path and language_of(other) and name in self._words(head[other])
        }

    def is_loaded(self, side: Side, path: str) -> bool:
        """Whether a helper module may be imported when the tests run; examples for a type checker are not."""
        stem = posixpath.basename(path).removesuffix(".py")
        if stem == "__init__" or path in AUTOMATIC or not self.roles.in_test_folder(path):
            return True
        options = " ".join(self.roles.options(path))
        return stem in options or any(user != path for user in self.mentioning(side, stem))

    @cached_property
    def _test_code(self) -> dict[Side, list[str]]:
        return {side: list(self.test_code(side)) for side in Side}

    def _words_of(self, blob: Blob) -> frozenset[str]:
        try:
            return frozenset(re.findall(r"\w+", blob.text()))
        except Unreadable:
            return frozenset()

    def _overlay(self, code: Side, tests: Side) -> tuple[tuple[str, Blob | None], ...]:
        """What each changed path holds when one side's code meets the other's tests and harness."""
        paths = sorted({path for edit in self.change.edits for path in (edit.path, edit.old_path)})
        return tuple((path, self._mixed(path, code, tests)) for path in paths)

    def _mixed(self, path: str, code: Side, tests: Side) -> Blob | None:
        own, other = self.tree(code).get(path), self.tree(tests).get(path)
        if code is tests or self.roles.of(path) is not Role.SOURCE:
            return other
        if posixpath.basename(path) in SHARED_FILES:
            return with_harness_of(path, own, other)
        if own and self.roles.runs_doctests(path) and (source := self.source_file(code, path)):
            twins = self.renames if code is Side.BASE else self.old_paths
            theirs = self.source_file(tests, twins.get(path, path))
            if theirs and list(theirs.tests) != list(source.tests):
                return Blob.of(source.with_tests_of(theirs), own.kind)
        return own
