"""Tells from the text whether a test file may load the changed code. In doubt, it may."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from greenproof.ecosystems import language_of
from greenproof.edits.view import ChangeView
from greenproof.model.change import ancestors
from greenproof.model.record import Role, Side

# In the other languages a file can use its neighbours without naming them.
_FOLLOWED = ("python", "javascript", "go")
_PROSE = re.compile(r"\.(md|rst|adoc)$|(^|/)(LICEN[CS]E|AUTHORS|NOTICE|\.git\w+)[^/]*$|^\.github/")
# Any string may name a module too: for `import()`, `importlib` or a command line.
_NAMING = re.compile(
    r"^\s*(?:from \S+ )?import\s*(?:\([^)]*|(?:.*\\\n)*.*)|\"[^\"\n]*\"|'[^'\n]*'|`[^`]*`", re.M
)
_UNTOLD = re.compile(
    r"""["']\.\.?(/\.\.)*/?["']|\b(require|import|import_module|__import__)\(\s*[^\s"']"""
    r"|\b(subprocess|child_process|os/exec|pkgutil|entry_points|os\.system|meta\.glob)\b"
)
_PACKAGE_NAME = re.compile(r'^module .*|"name"\s*:\s*"[^"]*"', re.M)
_STANDS_FOR_ITS_FOLDER = ("__init__", "__main__", "index")
_WORD = re.compile(r"\w+")


class Imports:
    """Files are linked by name alone, so two modules of one name both count as imported."""

    def __init__(self, view: ChangeView) -> None:
        self._view = view
        self.reaches_change = cache(self._reaches_change)
        self.loaded_by = cache(self._loaded_by)
        self._named_in = cache(self._files_named_in)

    def _reaches_change(self, path: str) -> bool:
        language = language_of(path)
        if not self._changed:
            return False
        if language not in _FOLLOWED or any(language_of(changed) != language for changed in self._changed):
            return True
        loaded = self.loaded_by(path)
        return not loaded.isdisjoint(self._changed) or any(
            _UNTOLD.search(self._text(file)) for file in loaded
        )

    def _loaded_by(self, path: str) -> set[str]:
        """The test file, what its runner loads with it, and all that those name."""
        loaded, pending = set(), [path]
        while pending:
            file = pending.pop()
            if file not in loaded:
                loaded.add(file)
                pending += self._named_in(file)
        return loaded

    @cached_property
    def _changed(self) -> set[str]:
        paths = (path for path in self._view.change.edited_paths if not _PROSE.search(path))
        return {path for path in paths if self._view.roles.of(path) not in (Role.CI, Role.POLICY)}

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in {*self._view.change.head, *self._changed}:
            if language_of(path) in _FOLLOWED:
                for name in self._names_of(path):
                    files[name].append(path)
        return files

    def _names_of(self, path: str) -> Iterator[str]:
        folder, name = posixpath.split(path)
        stem = name.partition(".")[0]
        if path.endswith(".go"):
            yield f"{folder}/"
        if path.endswith(".go") or stem in _STANDS_FOR_ITS_FOLDER:
            stem = posixpath.basename(folder)
        if not path.endswith("_test.go"):
            yield from _WORD.findall(stem)[-1:]
        # A package can be imported by its published name, which its manifest maps to any of its files.
        manifest = {"go": "go.mod", "javascript": "package.json"}.get(language_of(path) or "")
        if manifest and self._view.roles.of(path) is Role.SOURCE:
            for home in [folder] if manifest == "go.mod" else ancestors(path):
                if published := _PACKAGE_NAME.search(self._text(posixpath.join(home, manifest))):
                    yield from _WORD.findall(published[0])[-1:]

    def _files_named_in(self, path: str) -> list[str]:
        names = set(_WORD.findall(" ".join(_NAMING.findall(self._text(path)))))
        if path.endswith(".go"):
            names.add(f"{posixpath.dirname(path)}/")
        files = [file for name in names for file in self._files_by_name.get(name, ())]
        if path.endswith(".py"):
            automatic = ("conftest.py", "__init__.py")
            above = (posixpath.join(folder, name) for folder in ancestors(path) for name in automatic)
            files += [file for file in above if file in self._view.change.head]
        return [file for file in files if language_of(file) == language_of(path)]

    def _text(self, path: str) -> str:
        return self._view.text(Side.HEAD, path)
