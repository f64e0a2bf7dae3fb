"""How held-out tests, which the change's author never saw, are run under pytest.

Controls run beside them: tests that must fail, so a pass shows that the run is rigged.
"""

import posixpath
import re
from collections.abc import Collection

from greenproof.ecosystems.holdout import ControlFile, HoldoutSupport, Marker
from greenproof.model.change import Tree, inside, lines_of
from greenproof.model.policy import Globs

_CONTROLS = b"""\
import unittest
import pytest

def test_control_that_must_fail():
    assert 1 == pytest.approx(2)

def test_control_that_must_fail_to_raise():
    with pytest.raises(KeyError):
        pass

class TestControl(unittest.TestCase):
    def test_that_must_fail(self):
        self.assertEqual(1, 2)
"""
# Captures `feature` and `tax` in `@pytest.mark.feature("tax")`.
_MARKER = r"""@?(?:\w+\.)*mark\.(?P<name>\w+)(?:\(\s*["'](?P<argument>[\w .:/-]+)["'])?"""
_MODULE_SUFFIXES = (".py", ".pyc", ".so", ".pyd")
_PLUGIN_LISTS = ("*.egg-info/entry_points.txt", "*.dist-info/entry_points.txt")
# The project's folder comes first on the import path, so a new module there can replace any of these.
_TOOL_PREFIXES = ("pytest", "greenproof", "hypothesis")
_TOOL_MODULES = frozenset(
    {"doctest", "exceptiongroup", "iniconfig", "packaging", "pluggy", "py", "pygments", "tomli", "unittest"}
)


class _PythonHoldout(HoldoutSupport):
    knows_tests_by_name = True
    sees_files_handed_over = True

    def without_impostors(
        self, files: Tree, changed: Collection[str], base: Tree, suite: Tree, root: str
    ) -> Tree:
        """`files`, less what the change added in order to be loaded as a test tool, a plugin or the suite."""
        plugin_lists = Globs(_PLUGIN_LISTS)
        old_modules = {_top_module(path, root) for path in base}
        # A package wins over a module of the same name.
        rivals_of_suite = {
            f"{path.removesuffix('.py')}/__init__.py" for path in suite if path.endswith(".py")
        }
        kept = dict(files)
        for path in changed:
            module = _top_module(path, root)
            replaces_a_tool = module not in old_modules and _is_a_tool(module)
            if path in plugin_lists and path in base:
                kept[path] = base[path]
            elif path in plugin_lists or path in rivals_of_suite or replaces_a_tool:
                del kept[path]
        return kept

    def control_file(self, token: str) -> ControlFile:
        return ControlFile(f"zz_{token}_test.py", _CONTROLS)

    def is_loaded_with_tests(self, path: str) -> bool:
        return posixpath.basename(path) == "conftest.py"

    def marker_in(self, text: str) -> Marker | None:
        found = re.match(_MARKER, text)
        return Marker(found["name"], found["argument"]) if found else None

    def is_always_collected(self, name: tuple[str, ...]) -> bool:
        return name[0].lower().startswith("test")

    def needs_a_seed(self, suite: Tree) -> bool:
        return any(b"hypothesis" in line for blob in suite.values() for line in lines_of(blob))


def _top_module(path: str, root: str) -> str:
    """The top-level module to which a file belongs, seen from the project's folder; "" if there is none."""
    if not inside(path, root) or not path.endswith(_MODULE_SUFFIXES):
        return ""
    relative = path.removeprefix(root).lstrip("/").removeprefix("src/")
    return re.split(r"[./]", relative)[0]


def _is_a_tool(module: str) -> bool:
    return module in _TOOL_MODULES or module.lstrip("_").startswith(_TOOL_PREFIXES)


HOLDOUT = _PythonHoldout()
