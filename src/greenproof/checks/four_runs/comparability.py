"""Tells when base and head need different installations, so that their runs cannot be compared."""

import json
import posixpath
import re
from collections.abc import Iterable, Set

from greenproof.ecosystems.tables import dig, flatten, load
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, lines_of
from greenproof.model.errors import Unreadable
from greenproof.model.policy import Globs
from greenproof.model.record import Role

_NATIVE = Globs(["*.c", "*.cc", "*.cpp", "*.h", "*.hpp", "*.pyx", "*.pxd", "*.rs", "*.f90", "*.cu"])
COMPILED = Globs(["*.so", "*.pyd", "*.dylib", "*.dll"])
_LISTS = Globs(
    [
        "requirements*.txt",
        "requirements/*.txt",
        "!docs/**",
        "Pipfile.lock",
        "poetry.lock",
        "uv.lock",
        "pdm.lock",
    ]
)
_TABLES = (
    ("project", "dependencies"),
    ("project", "optional-dependencies"),
    ("dependency-groups",),
    ("tool", "poetry", "dependencies"),
    ("options", "install_requires"),
)


def native_edits(view: ChangeView) -> list[str]:
    return [
        edit.path for edit in view.change.edits if edit.path in _NATIVE and view.role(edit) is Role.SOURCE
    ]


def built_edits(view: ChangeView, products: Iterable[str]) -> list[str]:
    """Edited files that an ignored one is named after, as `fr.mo` is after `fr.po`."""
    stems = {posixpath.splitext(path)[0] for path in products}
    edits = (edit for edit in view.change.edits if edit.old and view.role(edit) is Role.SOURCE)
    return [
        e.path
        for e in edits
        if posixpath.splitext(e.path)[0] in stems and not e.path.endswith((".py", ".pyi"))
    ]


def dependency_edits(view: ChangeView) -> list[str]:
    edits = view.change.edits
    return [
        edit.path
        for edit in edits
        if _requirements(edit.path, edit.old) != _requirements(edit.path, edit.new)
    ]


def only_adds(view: ChangeView, path: str) -> bool:
    """A further library can make a test fail only by being absent, which its error then says."""
    old, new = (_requirements(path, tree.get(path)) for tree in (view.change.base, view.change.head))
    return old < new


def _requirements(path: str, blob: Blob | None) -> Set[object]:
    name = posixpath.basename(path)
    if path in _LISTS:
        return {line.partition(b"#")[0].strip() for line in lines_of(blob)} - {b""}
    try:
        if name in ("pyproject.toml", "setup.cfg"):
            tables = [flatten(dig(load(name, blob), keys)) for keys in _TABLES]
            return {(key, word) for table in tables for key, words in table.items() for word in words}
        if name == "package.json" and blob:
            package = json.loads(blob.text())
            tables = [flatten(dig(package, (key,))) for key in ("dependencies", "devDependencies")]
            return {entry for table in tables for entry in table.items()}
        if name == "setup.py" and blob:
            return set(" ".join(re.findall(r"install_requires\s*=\s*\[([^\]]*)", blob.text())).split())
    except (Unreadable, ValueError, RecursionError):
        return {blob}
    return set()
