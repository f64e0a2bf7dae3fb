"""Finds the Python file behind a dotted class name, which is all that most JUnit reports give.

`tests.test_cart.TestTotal` is the class `TestTotal` in `tests/test_cart.py`, if the project has that file.
"""

from functools import cache

from greenproof.ecosystems.python import module_path
from greenproof.ecosystems.runner import TestId
from greenproof.model.change import Tree


class DottedNames:
    def __init__(self, tree: Tree, project: str) -> None:
        # A report may leave out leading folders, so a/b.py is known both as a.b and as b.
        self._files: dict[tuple[str, ...], str] = {}
        modules = [path for path in tree if path.endswith(".py") and path.startswith(project)]
        # Of several files with one ending, the shallowest is the likeliest.
        for path in sorted(modules, key=lambda path: path.count("/")):
            names = tuple(module_path(path).split("/"))
            for start in range(len(names)):
                self._files.setdefault(names[start:], path)
        self._split = cache(self._file_and_classes)

    def identify(self, classname: str, name: str) -> TestId:
        """A class name that matches no file stands in for the path."""
        # pytest and unittest each report a module that does not import as a test named after it.
        if not classname or classname.endswith("._FailedTest"):
            path, rest = self._split(name)
            if path and not rest:
                return TestId(path)
        path, classes = self._split(classname)
        function, bracket, parameters = name.partition("[")
        return TestId(path or classname, (*classes, function), bracket + parameters)

    def _file_and_classes(self, dotted: str) -> tuple[str, tuple[str, ...]]:
        words = tuple(dotted.split("."))
        for end in range(len(words), 0, -1):
            if words[:end] in self._files:
                return self._files[words[:end]], words[end:]
        return "", ()
