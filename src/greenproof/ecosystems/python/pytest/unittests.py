"""Runs a suite that was written for unittest or for Django's runner, in a project that has no pytest.

pytest can run such tests as they are, so the project is lent a copy of ours.
"""

import importlib.util
import posixpath
import shutil
from pathlib import Path

from greenproof.model.change import Tree, inside, text_lines_of
from greenproof.syntax.patterns import pattern

OLDEST_PYTHON = (3, 11)  # on an older one, our pytest needs more packages than those below
_LENT_PACKAGES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
# A test function outside any class, a test class with no base, or an import of pytest.
_WRITTEN_FOR_PYTEST = pattern(r"(?m)^((async )?def test|class Test\w*:|\s*(import|from) pytest\b)")
_DJANGO_SETTINGS = pattern(r"""DJANGO_SETTINGS_MODULE["'\]]*\s*[,=:]\s*["']?([A-Za-z_][\w.]*)""")
_FILES_NAMING_SETTINGS = ("runtests.py", "tests/runtests.py", "manage.py", "tests/manage.py", "tox.ini")


def is_unittest_suite(tree: Tree, root: str) -> bool:
    """Whether the project has tests, and none of them needs pytest."""
    has_tests = False
    for path in tree:
        if not (path.endswith(".py") and inside(path, root)):
            continue
        name = posixpath.basename(path)
        if name == "conftest.py":
            return False
        if name.startswith("test") or name.endswith("_test.py"):
            if _WRITTEN_FOR_PYTEST.search(_text(tree, path)):
                return False
            has_tests = True
    return has_tests


def django_settings(tree: Tree, root: str) -> str | None:
    """The settings module with which the project's own scripts run Django, if they name one."""
    for name in _FILES_NAMING_SETTINGS:
        setting = _DJANGO_SETTINGS.search(_text(tree, posixpath.join(root, name)))
        if setting:
            return setting[1]
    return None


def _text(tree: Tree, path: str) -> str:
    return "\n".join(text_lines_of(tree.get(path)))


def lend_pytest(tools: Path) -> None:
    """Copies pytest and what it needs into the run's tools.

    inside/sitecustomize.py puts the copies last on the path, so the project's own packages win.
    """
    folder = tools / "lent"
    if folder.exists():
        return
    folder.mkdir()
    for name in _LENT_PACKAGES:
        spec = importlib.util.find_spec(name)
        if spec is None:
            continue
        if spec.submodule_search_locations:
            shutil.copytree(spec.submodule_search_locations[0], folder / name)
        elif spec.origin:
            shutil.copy(spec.origin, folder)
