"""Tells which ignored files are build products, which runs get without being asked."""

import fnmatch
import posixpath
import re
from pathlib import Path

from greenproof.ecosystems import ECOSYSTEMS
from greenproof.ecosystems.products import BuildProducts
from greenproof.model.change import Blob, Tree

_COMPILED_LIBRARIES = ("*.so", "*.so.[0-9]*", "*.dylib", "*.dll", "*.wasm", "*.a")
_COMPILED_TRANSLATIONS = ("*.mo", "*.qm")
_IN_ANY_LANGUAGE = BuildProducts(
    file_globs=(*_COMPILED_LIBRARIES, *_COMPILED_TRANSLATIONS), output_folders=("build", "dist")
)
_KINDS = (_IN_ANY_LANGUAGE, *(ecosystem.products for ecosystem in ECOSYSTEMS))
_FILE_NAME = re.compile("|".join(fnmatch.translate(glob) for kind in _KINDS for glob in kind.file_globs))
_METADATA_FOLDER_ENDINGS = tuple(ending for kind in _KINDS for ending in kind.metadata_folder_endings)


def is_build_product(path: str) -> bool:
    folder, name = posixpath.split(path)
    return folder.endswith(_METADATA_FOLDER_ENDINGS) or _FILE_NAME.match(name) is not None


def is_output_folder(folder: str, tree: Tree) -> bool:
    """Whether it holds a finished build, such as `dist`, rather than files that the source needs."""
    parent, name = posixpath.split(folder)
    if any(posixpath.join(parent, marker) in tree for kind in _KINDS for marker in kind.package_markers):
        return False
    return any(name in kind.output_folders for kind in _KINDS)


def installed_links(checkout: Path, ignored: Path) -> dict[str, Blob]:
    links: dict[str, Blob] = {}
    for kind in _KINDS:
        links |= kind.installed_links(checkout, ignored)
    return links
