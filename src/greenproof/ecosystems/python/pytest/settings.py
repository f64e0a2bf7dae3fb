"""Where pytest and its companions keep their settings, and what those say."""

import copy
import io
import posixpath
from typing import Any

from greenproof.ecosystems.tables import Settings, dig, flatten, load
from greenproof.model.change import Blob, Tree
from greenproof.model.errors import Unreadable

Keys = tuple[str, ...]  # the way to a table, from the outside in

# These hold nothing but pytest's settings. They are in the order in which pytest looks for them.
OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
PLUGINS_TABLE = ("project", "entry-points", "pytest11")
# Files that also say other things, with the tables in them that belong to the harness.
SHARED_FILES: dict[str, tuple[Keys, ...]] = {
    "pyproject.toml": (("tool", "pytest"), ("tool", "coverage"), ("tool", "tox"), PLUGINS_TABLE),
    "tox.ini": (("pytest",), ("coverage:run",), ("coverage:report",)),
    "setup.cfg": (("tool:pytest",), ("coverage:run",), ("coverage:report",)),
}
SETTINGS_FILES = (*OWN_FILES, *SHARED_FILES, ".coveragerc")
# In every other file the table is `[pytest]`.
_PYTEST_TABLES: dict[str, Keys] = {"pyproject.toml": ("tool", "pytest"), "setup.cfg": ("tool:pytest",)}


def pytest_settings(tree: Tree, folder: str) -> tuple[str | None, Settings]:
    """The file in `folder` that pytest would read, and its settings. Raises `Unreadable`."""
    for name in (*OWN_FILES, *SHARED_FILES):
        path = posixpath.join(folder, name)
        table = dig(load(path, tree.get(path)), _PYTEST_TABLES.get(name, ("pytest",)))
        if isinstance(table, dict):
            return path, flatten(table.get("ini_options", table))
        if name in OWN_FILES and path in tree:  # it counts even when it is empty
            return path, {}
    return None, {}


def settings_in_force(tree: Tree, folder: str) -> Settings:
    """The settings for the files in `folder`: its own, or else those of the nearest folder above it."""
    own = own_settings(tree, folder)
    return settings_in_force(tree, posixpath.dirname(folder)) if own is None else own


def own_settings(tree: Tree, folder: str) -> Settings | None:
    """None if the folder has no settings of its own, so that those of the folder above it apply."""
    try:
        path, settings = pytest_settings(tree, folder)
    except Unreadable:  # pytest will say so itself
        return {}
    return settings if path or not folder else None


def with_harness_of(path: str, code: Blob | None, tests: Blob | None) -> Blob | None:
    """One of `SHARED_FILES`, mixed from two versions of it.

    The tables that configure testing come from the version `tests`, and the rest from the version `code`.
    """
    tables = SHARED_FILES[posixpath.basename(path)]
    try:
        document, harness = load(path, code), load(path, tests)
    except Unreadable:
        return tests
    if all(dig(document, keys) == dig(harness, keys) for keys in tables):
        return code
    document = copy.deepcopy(document)
    for keys in tables:
        _replace_table(document, keys, dig(harness, keys))
    return Blob.of(_written_out(path, document).encode())


def _replace_table(document: dict[str, Any], keys: Keys, table: Any) -> None:
    """Puts `table` where the keys lead. With None, it takes out what is there."""
    if table is None and dig(document, keys) is None:
        return
    *outer_keys, name = keys
    parent = document
    for key in outer_keys:
        if not isinstance(parent.get(key), dict):
            parent[key] = {}
        parent = parent[key]
    parent.pop(name, None)
    if table is not None:
        parent[name] = table


def _written_out(path: str, document: dict[str, Any]) -> str:
    if path.endswith(".toml"):
        import tomli_w

        return tomli_w.dumps(document)
    import configparser

    parser = configparser.RawConfigParser(allow_no_value=True)
    parser.read_dict(document)
    text = io.StringIO()
    parser.write(text)
    return text.getvalue()
