"""Finds the test code, changed or not, that bears on a name or a source file. It reads few files.

Test code is the tests and their helpers. `side` says whether to search before the change or after it.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache

from greenproof import ecosystems
from greenproof.ecosystems import language_of
from greenproof.ecosystems.commands import any_of
from greenproof.edits.file_kinds import LAYOUTS, file_stem
from greenproof.edits.files import ChangeFiles
from greenproof.edits.roles import TEST_CODE, Roles
from greenproof.model.policy import Policy
from greenproof.model.record import Side
from greenproof.syntax.patterns import pattern

_HINTS_OF_LANGUAGES = [hint for layout in LAYOUTS for hint in layout.test_path_hints]
_MAY_BE_TEST_PATH = pattern(any_of(["test", "Test", "spec", "e2e/", *_HINTS_OF_LANGUAGES]))
# In a suite with more files than this, reading them all for each changed source file is too slow.
_MOST_FILES_READ = 300


class SuiteSearch:
    def __init__(self, files: ChangeFiles, roles: Roles, policy: Policy) -> None:
        self._files = files
        self._roles = roles
        self._policy_names_tests = bool(policy.config.paths.tests)
        self._candidates = cache(self._find_candidates)
        self._candidates_by_subject = cache(self._index_candidates)
        self.test_code: Callable[[Side], list[str]] = cache(self._test_code)

    def _find_candidates(self, side: Side) -> list[str]:
        """The files of code whose paths suggest tests. Asking every file's role would read a whole tree."""
        endings = tuple(ecosystems.LANGUAGES)
        code = [path for path in self._files.tree(side) if path.endswith(endings)]
        if self._policy_names_tests or any(layout.has_own_test_names() for layout in self._roles.layouts):
            return code
        return [path for path in code if _MAY_BE_TEST_PATH.search(path)]

    def _test_code(self, side: Side) -> list[str]:
        """The paths of a side's tests and helpers, as far as their names tell."""
        return [path for path in self._candidates(side) if self._roles.of(path) in TEST_CODE]

    def holds_tests(self, side: Side, path: str) -> bool:
        """Whether a file is test code, or is source in which tests may stand."""
        if self._roles.layout_of(path).tests_stand_in_source and "test" in self._files.text(side, path):
            return True
        return self._roles.of(path) in TEST_CODE

    def tests_near(self, side: Side, path: str, names: Collection[str]) -> list[str]:
        """The test code in the language of `path` that holds one of `names`.

        In a large suite, only the files that are named after `path` or lie beside it are searched.
        """
        candidates = self._candidates(side)
        if len(candidates) > _MOST_FILES_READ:
            index = self._candidates_by_subject(side)
            namesakes = index.get(_subject(self._roles.layout_of(path).module_name(path)), [])
            neighbours = index.get(_folder_key(path), [])
            candidates = list(dict.fromkeys(namesakes[:_MOST_FILES_READ] + neighbours[:_MOST_FILES_READ]))
        language = language_of(path)
        found = []
        for candidate in candidates:
            if language_of(candidate) != language:
                continue
            text = self._files.text(side, candidate)
            if any(name in text for name in names) and self._roles.of(candidate) in TEST_CODE:
                found.append(candidate)
        return found

    def _index_candidates(self, side: Side) -> dict[str, list[str]]:
        """Lists each file twice: under what its name says that it tests, and under its folder."""
        index: dict[str, list[str]] = defaultdict(list)
        for path in self._candidates(side):
            index[_subject(file_stem(path))].append(path)
            index[_folder_key(path)].append(path)
        return index

    def mentions(self, side: Side, path: str, word: str) -> bool:
        text = self._files.text(side, path)
        return word in text and bool(re.search(rf"\b{re.escape(word)}\b", text))

    def mentioning(self, side: Side, word: str) -> Iterator[str]:
        """The test code in which a word occurs."""
        return (path for path in self.test_code(side) if self.mentions(side, path, word))

    def is_loaded(self, side: Side, path: str) -> bool:
        """Whether a helper module may be imported when the tests run. Examples for a type checker are not."""
        layout = self._roles.layout_of(path)
        if not self._roles.in_test_folder(path) or layout.is_loaded_unasked(path):
            return True
        return any(user != path for user in self.mentioning(side, layout.module_name(path)))

    def is_discovered(self, path: str) -> bool:
        """Whether a runner takes a test file by name and place, or a changed file declares it: `mod x;`."""
        if self._roles.named_as_test(path) and self._roles.is_where_runner_looks(path):
            return True
        declaration = self._roles.layout_of(path).declaration_of(path)
        if declaration is None:
            return False
        return any(declaration in self._files.text(Side.HEAD, edit.path) for edit in self._files.change.edits)


def _folder_key(path: str) -> str:
    return posixpath.dirname(path) + "/"


def _subject(stem: str) -> str:
    """The same for `money`, `test_money`, `MoneyTests` and `moneys_spec`."""
    name = stem.lower().removeprefix("test")
    for ending in ("s", "test", "spec"):
        name = name.removesuffix(ending)
    return name.strip("_-").removesuffix("s")
