"""Tells from the text whether a test file may load the changed code. In doubt, it may.

No import is resolved. A file is taken to load every file whose name is a word in its import statements or its
strings: `from shop import cart` links it to any `cart.py`. Such links are then followed from file to file.
`ImportRules` holds what differs between languages.
"""

import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property

from greenproof.ecosystems import language_of
from greenproof.ecosystems.commands import any_of
from greenproof.ecosystems.layout import ImportRules
from greenproof.ecosystems.path_sets import PathSet
from greenproof.edits.file_kinds import file_stem
from greenproof.edits.view import ChangeView
from greenproof.model.change import ancestors
from greenproof.model.record import Role, Side
from greenproof.syntax.code import WORD
from greenproof.syntax.patterns import pattern

_NEVER_LOADED = PathSet(
    r"(LICEN[CS]E|AUTHORS|NOTICE|\.git\w+)[^/]*$", endings=[".md", ".rst", ".adoc"], root_folders=[".github"]
)
_IMPORT_STATEMENT = r"^\s*(?:from \S+ )?import\s*(?:\([^)]*|(?:.*\\\n)*.*)"
_STRING = r"\"[^\"\n]*\"|'[^'\n]*'|`[^`]*`"
# Any string may name a module too, for a function that loads it or for a command line.
_TEXT_THAT_MAY_NAME_MODULES = pattern(f"{_IMPORT_STATEMENT}|{_STRING}", re.MULTILINE)
_PATH_OF_ONLY_DOTS = r"""["']\.\.?(/\.\.)*/?["']"""  # as in `require("../..")`


class Imports:
    """Files are linked by name alone, so two modules of one name both count as imported."""

    def __init__(self, view: ChangeView) -> None:
        self._view = view
        self.reaches_change = cache(self._reaches_change)
        self.loaded_by = cache(self._loaded_by)
        self._named_in = cache(self._files_named_in)

    def _reaches_change(self, path: str) -> bool:
        """Whether running the test file may load a changed file, directly or through others."""
        if not self._changed:
            return False
        rules = self._rules_for(path)
        if not rules or any(language_of(changed) != language_of(path) for changed in self._changed):
            return True
        loaded = self.loaded_by(path)
        if not loaded.isdisjoint(self._changed):
            return True
        return any(_loading_without_a_name(rules).search(self._text(file)) for file in loaded)

    def names_a_changed_file(self, path: str) -> bool:
        """Whether a file is changed itself, or may import a changed file by that file's own name."""
        if path in self._changed or not self._rules_for(path):
            return True
        names = self._names_in(path)
        for changed in self._changed:
            rules = self._rules_for(changed)
            changed_names = self._own_names(changed, rules) if rules else _last_word(file_stem(changed))
            if names.intersection(changed_names):
                return True
        return False

    def _loaded_by(self, path: str) -> set[str]:
        """The test file, what its runner loads with it, and all that those name."""
        loaded, pending = set(), [path]
        while pending:
            file = pending.pop()
            if file not in loaded:
                loaded.add(file)
                pending += self._named_in(file)
        return loaded

    def _files_named_in(self, path: str) -> list[str]:
        """The files of its own language that a file may load directly."""
        rules = self._rules_for(path)
        if not rules:
            return []
        files = [file for name in self._names_in(path) for file in self._files_by_name.get(name, ())]
        above = [
            posixpath.join(folder, name) for folder in ancestors(path) for name in rules.loaded_from_above
        ]
        files += [file for file in above if file in self._view.change.head]
        return [file for file in files if language_of(file) == language_of(path)]

    def _names_in(self, path: str) -> set[str]:
        names = set(WORD.findall(" ".join(_TEXT_THAT_MAY_NAME_MODULES.findall(self._text(path)))))
        if self._view.roles.layout_of(path).folder_shares_names:
            names.add(_name_for_neighbours(path))
        return names

    @cached_property
    def _changed(self) -> set[str]:
        """The changed paths that a test could load."""
        paths = (path for path in self._view.change.edited_paths if path not in _NEVER_LOADED)
        return {path for path in paths if self._view.roles.of(path) not in (Role.CI, Role.POLICY)}

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in {*self._view.change.head, *self._changed}:
            if rules := self._rules_for(path):
                for name in self._own_names(path, rules) + self._published_names(path, rules):
                    files[name].append(path)
        return files

    def _own_names(self, path: str, rules: ImportRules) -> list[str]:
        """The words by which others import a file: `cart` for `cart.py`, and for `cart/__init__.py`."""
        names = []
        module = file_stem(path)
        folder_is_one_module = self._view.roles.layout_of(path).folder_shares_names
        if folder_is_one_module:
            names.append(_name_for_neighbours(path))
        if folder_is_one_module or module in rules.imported_as_folder:
            module = posixpath.basename(posixpath.dirname(path))
        if not path.endswith(rules.never_imported):
            names += _last_word(module)
        return names

    def _published_names(self, path: str, rules: ImportRules) -> list[str]:
        """A package can be imported by its published name, which its manifest maps to any of its files."""
        if not rules.manifest or self._view.roles.of(path) is not Role.SOURCE:
            return []
        folder_is_one_module = self._view.roles.layout_of(path).folder_shares_names
        folders = [posixpath.dirname(path)] if folder_is_one_module else list(ancestors(path))
        names = []
        for folder in folders:
            manifest = self._text(posixpath.join(folder, rules.manifest))
            if published := re.search(rules.published_name, manifest):
                names += _last_word(published.group())
        return names

    def _rules_for(self, path: str) -> ImportRules | None:
        return self._view.roles.layout_of(path).imports

    def _text(self, path: str) -> str:
        return self._view.text(Side.HEAD, path)


def _name_for_neighbours(path: str) -> str:
    """A name that only the files of one folder have, since no word holds a slash."""
    return f"{posixpath.dirname(path)}/"


def _last_word(text: str) -> list[str]:
    """As a list, which is empty if the text has no word."""
    return WORD.findall(text)[-1:]


@cache
def _loading_without_a_name(rules: ImportRules) -> re.Pattern[str]:
    """Matches code that may load any file: by a relative path, by a computed name, or in another process."""
    ways = [_PATH_OF_ONLY_DOTS]
    if rules.loaders:
        ways.append(rf"""\b{any_of(rules.loaders)}\(\s*[^\s"']""")  # its argument is no plain string
    if rules.escapes:
        ways.append(rf"\b{any_of(rules.escapes)}\b")
    return re.compile("|".join(ways))
