"""The code that a test uses, in which to look for what it needs: variables, files and servers.

If a test fails in greenproof's sandbox, `os.environ["DB_URL"]` in a helper that it calls may tell why. This
module only gathers that text, as it is after the change. `needs.py` searches it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from greenproof.ecosystems import failures, language_of
from greenproof.ecosystems.runner import Origin
from greenproof.edits.imports import Imports
from greenproof.edits.roles import TEST_CODE
from greenproof.edits.view import ChangeView
from greenproof.model.record import Side
from greenproof.syntax.tests import TestCase

_DEFINES_CONSTANT = re.compile(r".*?\b([A-Z][A-Z0-9_]+)\s*[:=]")  # as in `const DB_URL = ...`


class CodeOfTests:
    """Everything is read at head."""

    def __init__(self, view: ChangeView, imports: Imports) -> None:
        self._view = view
        self._imports = imports
        self.of_test = cache(self._of_test)
        self._constants_in = cache(self._constants_read_from_variables)

    def tests_in(self, path: str) -> Sequence[TestCase]:
        file = self._view.test_file(Side.HEAD, path) if language_of(path) else None
        return file.tests if file else ()

    def loaded_by(self, path: str) -> str:
        """All the code that a test file imports, the source included."""
        return "\n".join(self._view.text(Side.HEAD, file) for file in self._imports.loaded_by(path))

    def _of_test(self, origin: Origin) -> str:
        """The test's file without its other tests, and the helpers and constants that this names."""
        path, name = origin
        tests = self.tests_in(path)
        others = [test for test in tests if test.name != name[: len(test.name)]]
        is_found = len(others) < len(tests)
        return self.of_file(path, without=others if is_found else [])

    def of_file(self, path: str, without: Sequence[TestCase]) -> str:
        """A test file without some of its tests, and what the rest of it names in other files."""
        code = self._view.text(Side.HEAD, path)
        for test in without:
            code = code.replace(test.function.text, "", 1)
        code = self._with_helpers(code, path)
        return "\n".join([code, *self._constants_named(_words(code), path)])

    def _with_helpers(self, code: str, path: str) -> str:
        """Adds each helper that the code names, then those that they name, and so on."""
        unused = []
        for other in sorted(self._imports.loaded_by(path) - {path}):
            if self._view.roles.of(other) in TEST_CODE and (file := self._view.test_file(Side.HEAD, other)):
                unused += file.definitions
        while True:
            words = _words(code)
            # An ambient helper, such as an automatic fixture, applies without being named.
            used = [helper for helper in unused if helper.ambient or not words.isdisjoint(helper.names)]
            if not used:
                return code
            unused = [helper for helper in unused if helper not in used]
            code = "\n".join([code, *(helper.code.text for helper in used)])

    def _constants_named(self, words: set[str], path: str) -> Iterator[str]:
        for file in self._imports.loaded_by(path):
            for name, line in self._constants_in(file):
                if name in words:
                    yield line

    def _constants_read_from_variables(self, path: str) -> list[tuple[str, str]]:
        """Each constant that a file fills from an environment variable: its name, and its line."""
        reads_variable = failures.in_any_language().reads_variable
        text = self._view.text(Side.HEAD, path)
        if not failures.matches(text, reads_variable):
            return []
        found = []
        for line in text.splitlines():
            if failures.matches(line, reads_variable) and (constant := _DEFINES_CONSTANT.match(line)):
                found.append((constant[1], line))
        return found


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))
