"""The test tools outside Python. A new ecosystem is one module here, and one line in the table."""

import posixpath
from importlib import import_module
from typing import TYPE_CHECKING

from greenproof.model.change import Tree, ancestors

if TYPE_CHECKING:
    from greenproof.ecosystems.toolchain import Toolchain

# Each language, and the modules here whose `TOOLCHAIN` runs its tests. The first that knows a folder has it.
MODULES = {"go": ("runner",), "java": ("maven", "gradle"), "javascript": ("runner",), "rust": ("cargo",)}


def toolchains_of(language: str) -> "list[type[Toolchain]]":
    return [import_module(f"{__package__}.{language}.{name}").TOOLCHAIN for name in MODULES[language]]


def root_of(language: str, tree: Tree, path: str) -> str | None:
    """The folder in which the tests that cover a path run."""
    roots = (tools.root_of(tree, path) for tools in toolchains_of(language))
    return next((root for root in roots if root is not None), None)


def toolchain_at(language: str, root: str, *trees: Tree) -> "type[Toolchain]":
    known, path = toolchains_of(language), f"{root}/x".lstrip("/")
    return next((tools for tree in trees for tools in known if tools.root_of(tree, path) == root), known[0])


def package_of(language: str, tree: Tree, path: str) -> str | None:
    """The nearest folder above a path that has a manifest."""
    names = [tools.manifests[0] for tools in toolchains_of(language)]
    marked = (f for f in ancestors(path) if any(posixpath.join(f, name) in tree for name in names))
    return next(marked, None)


def members(language: str, tree: Tree) -> dict[str, str]:
    """The folder of each package that a workspace takes in, with the file that lists it."""
    return {folder: path for tools in toolchains_of(language) for folder, path in tools.members(tree).items()}
