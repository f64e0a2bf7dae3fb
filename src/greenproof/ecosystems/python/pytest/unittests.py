"""Runs a suite that was written for unittest or for Django's runner, in a project that has no pytest."""

import importlib.util
import posixpath
import shutil
from pathlib import Path

from greenproof.model.change import Tree, inside, text_lines_of
from greenproof.syntax.patterns import pattern

OLDEST = (3, 11)  # on which our own pytest needs nothing more than these
_PACKAGES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
_FOR_PYTEST = pattern(r"(?m)^((async )?def test|class Test\w*:|\s*(import|from) pytest\b)")
_SETTINGS = pattern(r"""DJANGO_SETTINGS_MODULE["'\]]*\s*[,=:]\s*["']?([A-Za-z_][\w.]*)""")
_NAME_THE_SETTINGS = ("runtests.py", "tests/runtests.py", "manage.py", "tests/manage.py", "tox.ini")


def _text(tree: Tree, path: str) -> str:
    return "\n".join(text_lines_of(tree.get(path)))


def is_unittest_suite(tree: Tree, root: str) -> bool:
    """Whether there are tests, and none owes anything to pytest."""
    names = {path: posixpath.basename(path) for path in tree if path.endswith(".py") and inside(path, root)}
    tests = [path for path, name in names.items() if name.startswith("test") or name.endswith("_test.py")]
    return (
        bool(tests)
        and "conftest.py" not in names.values()
        and not any(_FOR_PYTEST.search(_text(tree, path)) for path in tests)
    )


def django_settings(tree: Tree, root: str) -> str | None:
    found = (_SETTINGS.search(_text(tree, posixpath.join(root, name))) for name in _NAME_THE_SETTINGS)
    return next((match[1] for match in found if match), None)


def lend_pytest(tools: Path) -> None:
    """inside/sitecustomize.py puts the folder last on the path, so the project's own packages win."""
    folder = tools / "lent"
    if folder.exists():
        return
    folder.mkdir()
    for spec in filter(None, map(importlib.util.find_spec, _PACKAGES)):
        if spec.submodule_search_locations:
            shutil.copytree(spec.submodule_search_locations[0], folder / spec.name)
        elif spec.origin:
            shutil.copy(spec.origin, folder)
