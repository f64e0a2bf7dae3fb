"""Matches the titles that a JavaScript test had when it ran to the test as it is written."""

import re
from collections import Counter
from contextlib import suppress

from greenproof import ecosystems
from greenproof.ecosystems.runner import TestId
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable

# What is filled in for each row: `%i`, `${price}` or `$price`.
_PLACEHOLDER = re.compile(r"%[a-z#$]|\$\{.*?\}|\$[\w.]+")
_NAME_OR_CALL = re.compile(r"[\w$.]+(\(.*\))?")
_QUOTED = re.compile(r"""(['"`])(.*?)\1""")


class Titles:
    """The tests of one file in one run. Without its `text`, each title stands for itself."""

    def __init__(self, path: str, text: Blob | None) -> None:
        self._path = path
        self._seen: Counter[tuple[str, ...]] = Counter()
        self._has_rows_by_name: dict[tuple[str, ...], bool] = {}  # each test, by its name as written
        with suppress(Unreadable, RecursionError):
            if text and ecosystems.language_of(path):
                tests = ecosystems.read_tests(ecosystems.read(path, text.read())).tests
                self._has_rows_by_name = {test.name: bool(test.setting.tables) for test in tests}

    def identify(self, titles: tuple[str, ...]) -> TestId:
        """`titles` are those of the enclosing blocks, and the test's own.

        A test that ran as "adds 2" and is written `it.each(...)("adds %i")` gets the written name, with
        "adds 2" as its parameters. A title that repeats gets a number: "adds (2)".
        """
        titles = tuple(title.encode(errors="replace").decode() for title in titles)
        self._seen[titles] += 1
        name = titles
        if self._seen[titles] > 1:
            name = (*titles[:-1], f"{titles[-1]} ({self._seen[titles]})")
        table = None if name in self._has_rows_by_name else self._table_giving(titles)
        if table is None:
            return TestId(self._path, name)
        filled_in = [ran for written, ran in zip(table, name, strict=True) if written != ran]
        return TestId(self._path, table, f" [{' > '.join(filled_in)}]")

    def _table_giving(self, titles: tuple[str, ...]) -> tuple[str, ...] | None:
        """The written name of a test with several rows, one of which could have these titles."""
        for written, has_rows in self._has_rows_by_name.items():
            if has_rows and len(written) == len(titles) and all(map(_could_give, written, titles)):
                return written
        return None


def _could_give(written: str, title: str) -> bool:
    """Whether a title holds, in order, all that is fixed in a format, a template or an expression."""
    is_expression = written.startswith("`") or " + " in written or _NAME_OR_CALL.fullmatch(written)
    texts = [text for _, text in _QUOTED.findall(written)] if is_expression else [written]
    position = 0
    for text in texts:
        for fixed in _PLACEHOLDER.split(text):
            position = title.find(fixed, position)
            if position < 0:
                return False
    return True
