"""The files of a change's two sides, as text and as code. Each is parsed at most once.

The sides are base, before the change, and head, after it. One file can be had as `text`, as a syntax tree
(`module`), as the tests that it holds (`test_file`), or as the statements that a run traces (`source_file`).
A "gap" in a module is a range of lines that could not be parsed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property

from greenproof import ecosystems
from greenproof.ecosystems import is_traced, language_of
from greenproof.edits.code_edits import SourceDefinition
from greenproof.edits.parse_cache import ParseCache, ParsedFile
from greenproof.model.change import Change, FileEdit, Tree
from greenproof.model.errors import Unreadable
from greenproof.model.record import Side
from greenproof.syntax.module import Module
from greenproof.syntax.source_file import SourceFile
from greenproof.syntax.tests import TestFile


class ChangeFiles:
    """A file that cannot be read raises nothing here. It is noted in `unreadable`, with the reason."""

    def __init__(self, change: Change, parse_cache: ParseCache) -> None:
        self.change = change
        self.unreadable: dict[tuple[Side, str], str] = {}
        self._parse_cache = parse_cache
        self.read = cache(self._read)
        self.module = cache(self._module)
        self.test_file = cache(self._test_file)
        self.source_file = cache(self._source_file)

    def tree(self, side: Side) -> Tree:
        return self.change.base if side is Side.BASE else self.change.head

    @cached_property
    def renames(self) -> dict[str, str]:
        """The new path of each file that was moved, by its old path."""
        return {edit.old_path: edit.path for edit in self.change.edits if edit.path != edit.old_path}

    @cached_property
    def old_paths(self) -> dict[str, str]:
        """The old path of each file that was moved, by its new path."""
        return {new: old for old, new in self.renames.items()}

    @contextmanager
    def reading(self, side: Side, path: str) -> Iterator[None]:
        """Ends the block and notes the file, if it turns out that the file cannot be read.

        Code is built as it is asked for, so that can happen at any use of a file.
        """
        try:
            yield
        except Unreadable as error:
            self.unreadable[side, path] = error.message
        except RecursionError:
            self.unreadable[side, path] = "it is nested too deeply"

    def text(self, side: Side, path: str) -> str:
        """Empty for a file that is absent, or is not text."""
        file = self.read(side, path)
        return file.text if file else ""

    def definitions(self, side: Side, path: str) -> list[SourceDefinition]:
        """Empty for a file that is absent, or cannot be read."""
        file = self.read(side, path)
        return file.definitions if file and self.module(side, path) else []

    def new_gap(self, path: str) -> int | None:
        """The first line at head that the grammar could not read, if the change is to blame for it."""
        module, edit = self.module(Side.HEAD, path), self._edits_by_path.get(path)
        if not module or not module.gaps or not edit:
            return None
        before = self.module(Side.BASE, edit.old_path)
        if not before or not before.gaps:
            return module.gaps[0].start
        return next((gap.start for gap in module.gaps if not edit.touched_lines.isdisjoint(gap)), None)

    @cached_property
    def _edits_by_path(self) -> dict[str, FileEdit]:
        return {edit.path: edit for edit in self.change.edits}

    def _read(self, side: Side, path: str) -> ParsedFile | None:
        blob = self.tree(side).get(path)
        return self._parse_cache.get(path, blob) if blob else None

    def _module(self, side: Side, path: str) -> Module | None:
        """None for a file that is absent, cannot be read, or is in no language that we read."""
        if language_of(path) and (file := self.read(side, path)):
            with self.reading(side, path):
                return file.module
        return None

    def _test_file(self, side: Side, path: str) -> TestFile | None:
        """None if it cannot be read. A file that is absent holds no tests."""
        file = self.read(side, path)
        if file is None:
            return TestFile()
        if not self.module(side, path):
            return None
        with self.reading(side, path):
            if side is Side.HEAD and (line := self.new_gap(path)):
                raise Unreadable(f"line {line} cannot be parsed")
            if path not in self._edits_by_path and path not in self.renames:
                return file.tests
            # These tests will be given this change's helpers, so they must be copies of the cached ones.
            return file.tests._replace(tests=[test.anew() for test in file.tests.tests])
        return None

    def _source_file(self, side: Side, path: str) -> SourceFile | None:
        """A file by its statements. None if it is absent or unreadable, or if no run can trace it."""
        blob = self.tree(side).get(path)
        if blob and is_traced(path):
            with self.reading(side, path):
                return ecosystems.read_source(path, blob.read())
        return None
