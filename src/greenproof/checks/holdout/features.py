"""Says which features a test belongs to. Names come from the suite's text, never from a run's output."""

import posixpath
import re
from collections.abc import Collection
from functools import cache

from greenproof.ecosystems import language_of, read, read_tests
from greenproof.model.change import Tree
from greenproof.model.errors import Unreadable
from greenproof.syntax.model import TestCase

OTHER = "other"
_AFFIXES = re.compile(r"^tests?_|_tests?$|_spec$|^Test(?=[A-Z])|(?<=[a-z])Tests?$")
_MARK = re.compile(r"""@?(?:\w+\.)*mark\.(\w+)(?:\(\s*["']([\w .:/-]+)["'])?""")


def of_file(path: str) -> str:
    """`tests/test_tax.py` is `tax`, and so is `tax/tests.py`."""
    stem = posixpath.basename(path).partition(".")[0]
    folder = posixpath.basename(posixpath.dirname(path))
    return (folder or stem if stem in ("test", "tests") else _AFFIXES.sub("", stem)) or OTHER


def spelling(name: str) -> str:
    """The same for `Bulk-discount`, `bulk_discount` and `bulk discount`."""
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


class Features:
    def __init__(self, tree: Tree, markers: Collection[str]) -> None:
        self._tree = tree
        self._markers = markers
        self.written = cache(self._written)

    def _written(self, path: str) -> dict[tuple[str, ...], TestCase]:
        """The tests that a file spells out, by name."""
        try:
            tests = read_tests(read(path, self._tree[path].read())).tests if language_of(path) else ()
        except (Unreadable, RecursionError):
            return {}
        return {test.name: test for test in tests}

    def of(self, path: str, name: tuple[str, ...]) -> tuple[str, ...]:
        """The listed markers on a test, else its file. `@pytest.mark.feature("tax")` stands for `tax`."""
        if path not in self._tree:
            return (OTHER,)
        test = self.written(path).get(name) if self._markers else None
        marks = (_MARK.match(piece.text) for piece in (*test.markers, *test.context)) if test else ()
        named = {mark[2] or mark[1] for mark in marks if mark and mark[1] in self._markers}
        return tuple(sorted(named)) or (of_file(path),)
