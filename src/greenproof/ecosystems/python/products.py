"""What Python's build tools write into a checkout."""

import os
from pathlib import Path

from greenproof.ecosystems.products import BuildProducts
from greenproof.model.change import Blob, Kind

_VERSION_MODULES = (
    "_version.py",
    "_version.pyi",
    "version.py",
    "__version__.py",
    "_version_meson.py",
    "_scm_version.py",
    "_static_version.py",
)
_PROTOBUF_MODULES = ("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*_pb2_grpc.pyi")
_PLY_TABLES = ("parsetab.py", "lextab.py")
_QT_MODULES = ("*_rc.py", "ui_*.py")


def _editable_links(checkout: Path, ignored: Path) -> dict[str, Blob]:
    """A strict editable install imports from a tree of links under build/. These point into the copy."""
    if ignored.name != "build":
        return {}
    links = {}
    for link in ignored.glob("__editable__.*/**/*"):
        if link.is_symlink():
            target = os.path.relpath(link.resolve(), link.parent)
            links[link.relative_to(checkout).as_posix()] = Blob.of(os.fsencode(target), Kind.SYMLINK)
    return links


PRODUCTS = BuildProducts(
    file_globs=("*.pyd", *_VERSION_MODULES, *_PROTOBUF_MODULES, *_PLY_TABLES, *_QT_MODULES),
    metadata_folder_endings=(".egg-info", ".dist-info"),
    output_folders=("htmlcov", "_build", "site", "wheelhouse"),
    package_markers=("__init__.py",),
    installed_links=_editable_links,
)
