"""Tells when base and head need different installations, so that their runs cannot be compared."""

import posixpath
import re

from greenproof.change import Blob, FileEdit, lines_of
from greenproof.config import Globs
from greenproof.errors import Unreadable
from greenproof.record import Role
from greenproof.runners.pytest.settings import dig, load
from greenproof.view.files import ChangeView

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


def dependency_edits(view: ChangeView) -> list[str]:
    return [
        edit.path
        for edit in view.change.edits
        if _requirements(edit, edit.old) != _requirements(edit, edit.new)
    ]


def _requirements(edit: FileEdit, blob: Blob | None) -> object:
    name = posixpath.basename(edit.path)
    if edit.path in _LISTS:
        return {line.partition(b"#")[0].strip() for line in lines_of(blob)} - {b""}
    try:
        if name in ("pyproject.toml", "setup.cfg"):
            return [dig(load(name, blob), keys) or None for keys in _TABLES]
        if name == "setup.py" and blob:
            return re.findall(r"install_requires\s*=\s*\[[^\]]*", blob.text())
    except Unreadable:
        return blob
    return None
