"""The Python modules that a change deletes or renames, which an installed copy must not stand in for.

If `shop/tax.py` is deleted while an older `shop` is in site-packages, `import shop.tax` could still
succeed, and tests that ought to fail would pass.
"""

import posixpath
import re

from greenproof.ecosystems.python import module_path
from greenproof.model.change import Blob, Change, Tree, ancestors, inside, text_lines_of

_DECLARES_DEPENDENCIES = re.compile(
    r"(requirements[^/]*(/[^/]*)?\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile)$"
)


def removed_modules(change: Change, root: str) -> tuple[str, ...]:
    """Their import names. A vendored library that gives way to a declared one is not among them."""
    names: set[str] = set()
    for path in change.edited_paths:
        if path.endswith(".py") and path not in change.head:
            for folder in _import_folders(change.base, root, path):
                names.add(module_path(posixpath.relpath(path, folder or ".")).replace("/", "."))
    declared = _newly_declared(change)
    return tuple(sorted(name for name in names if name.partition(".")[0].lower() not in declared))


def _import_folders(tree: Tree, root: str, path: str) -> list[str]:
    """The folders from which a file may be imported: its project's, and the one above its package."""
    folders = []
    source = posixpath.join(root, "src")
    if inside(path, source):
        folders.append(source)
    elif inside(path, root):
        folders.append(root)
    for folder in ancestors(path):
        is_package = bool(folder) and posixpath.join(folder, "__init__.py") in tree
        if not is_package:
            if folder != posixpath.dirname(path):
                folders.append(folder)
            break
    return folders


def _newly_declared(change: Change) -> set[str]:
    """The words that the change adds to lists of dependencies."""
    added: set[str] = set()
    for edit in change.edits:
        if _DECLARES_DEPENDENCIES.search(edit.path):
            added |= _words(edit.new) - _words(edit.old)
    return added


def _words(file: Blob | None) -> set[str]:
    text = " ".join(text_lines_of(file))
    return set(re.findall(r"\w+", text.lower().replace("-", "_")))
