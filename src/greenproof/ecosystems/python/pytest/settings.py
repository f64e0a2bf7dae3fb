"""Where pytest and its companions keep their settings, and what those say."""

import copy
import io
import posixpath

from greenproof.ecosystems.tables import Settings, dig, flatten, load
from greenproof.model.change import Blob, Tree
from greenproof.model.errors import Unreadable

OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
# The tables and sections that belong to the harness, in files that also say other things.
SHARED_FILES: dict[str, tuple[tuple[str, ...], ...]] = {
    "pyproject.toml": (
        ("tool", "pytest"),
        ("tool", "coverage"),
        ("tool", "tox"),
        ("project", "entry-points", "pytest11"),
    ),
    "tox.ini": (("pytest",), ("coverage:run",), ("coverage:report",)),
    "setup.cfg": (("tool:pytest",), ("coverage:run",), ("coverage:report",)),
}
SETTINGS_FILES = (*OWN_FILES, *SHARED_FILES, ".coveragerc")
_PYTEST_PLACES = {"pyproject.toml": ("tool", "pytest"), "setup.cfg": ("tool:pytest",)}


def with_harness_of(path: str, code: Blob | None, tests: Blob | None) -> Blob | None:
    """A shared settings file: the harness's tables from `tests`, and the rest from `code`."""
    regions = SHARED_FILES[posixpath.basename(path)]
    try:
        document, other = load(path, code), load(path, tests)
    except Unreadable:
        return tests
    if all(dig(document, keys) == dig(other, keys) for keys in regions):
        return code
    document = copy.deepcopy(document)
    for *outer, last in regions:
        wanted = dig(other, (*outer, last))
        table = document
        for key in outer if wanted is not None or dig(document, (*outer, last)) is not None else ():
            table[key] = table[key] if isinstance(table.get(key), dict) else {}
            table = table[key]
        table.pop(last, None)
        if wanted is not None:
            table[last] = wanted
    if path.endswith(".toml"):
        import tomli_w

        return Blob.of(tomli_w.dumps(document).encode())
    import configparser

    parser, text = configparser.RawConfigParser(allow_no_value=True), io.StringIO()
    parser.read_dict(document)
    parser.write(text)
    return Blob.of(text.getvalue().encode())


def pytest_settings(tree: Tree, folder: str) -> tuple[str | None, Settings]:
    """The file in `folder` that pytest would read, and its settings. Raises `Unreadable`."""
    for name in (*OWN_FILES, *SHARED_FILES):
        path = posixpath.join(folder, name)
        table = dig(load(path, tree.get(path)), _PYTEST_PLACES.get(name, ("pytest",)))
        if isinstance(table, dict) or (name in OWN_FILES and path in tree):
            table = table if isinstance(table, dict) else {}
            return path, flatten(table.get("ini_options", table))
    return None, {}
