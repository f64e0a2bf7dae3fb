"""Matches the titles that a JavaScript test had when it ran to the test as it is written."""

import re
from collections import Counter
from contextlib import suppress

from greenproof import ecosystems
from greenproof.ecosystems.runner import TestId
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable

_PLACEHOLDER = re.compile(r"%[a-z#$]|\$\{.*?\}|\$[\w.]+")
_QUOTED = re.compile(r"""(['"`])(.*?)\1""")


class Titles:
    """The tests of one file in one run. Without its `text`, each title stands for itself."""

    def __init__(self, path: str, text: Blob | None) -> None:
        self._path = path
        self._seen: Counter[tuple[str, ...]] = Counter()
        self._written: dict[tuple[str, ...], bool] = {}  # and whether each makes several tests
        with suppress(Unreadable, RecursionError):
            if text and ecosystems.language_of(path):
                tests = ecosystems.read_tests(ecosystems.read(path, text.read())).tests
                self._written = {test.name: bool(test.setting.tables) for test in tests}

    def identify(self, titles: tuple[str, ...]) -> TestId:
        titles = tuple(title.encode(errors="replace").decode() for title in titles)
        self._seen[titles] += 1
        name = titles if self._seen[titles] == 1 else (*titles[:-1], f"{titles[-1]} ({self._seen[titles]})")
        if name not in self._written:
            tables = (
                written for written, tabled in self._written.items() if tabled and len(written) == len(name)
            )
            if found := next((written for written in tables if all(map(_could_give, written, titles))), None):
                return TestId(
                    self._path,
                    found,
                    f" [{' > '.join(b for a, b in zip(found, name, strict=True) if a != b)}]",
                )
        return TestId(self._path, name)


def _could_give(written: str, title: str) -> bool:
    """Whether a title holds, in order, all that is fixed in a format, a template or an expression."""
    is_expression = written.startswith("`") or " + " in written or re.fullmatch(r"[\w$.]+(\(.*\))?", written)
    texts = [text for _, text in _QUOTED.findall(written)] if is_expression else [written]
    place = 0
    for piece in (piece for text in texts for piece in _PLACEHOLDER.split(text)):
        if (place := title.find(piece, place)) < 0:
            return False
    return True
