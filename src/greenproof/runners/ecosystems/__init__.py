"""The test tools outside Python. A new ecosystem is one module here, and one line in the table."""

from importlib import import_module
from typing import TYPE_CHECKING

from greenproof.change import Tree

if TYPE_CHECKING:
    from greenproof.runners.ecosystems.toolchain import Toolchain

# Each language, and the modules here whose `TOOLCHAIN` runs its tests. The first that knows a folder has it.
MODULES = {"go": ("go",), "java": ("maven", "gradle"), "javascript": ("node",), "rust": ("cargo",)}


def toolchains_of(language: str) -> "list[type[Toolchain]]":
    return [import_module(f"{__name__}.{name}").TOOLCHAIN for name in MODULES[language]]


def root_of(language: str, tree: Tree, path: str) -> str | None:
    """The folder in which the tests that cover a path run."""
    roots = (tools.root_of(tree, path) for tools in toolchains_of(language))
    return next((root for root in roots if root is not None), None)


def toolchain_at(language: str, root: str, *trees: Tree) -> "type[Toolchain]":
    known, path = toolchains_of(language), f"{root}/x".lstrip("/")
    return next((tools for tree in trees for tools in known if tools.root_of(tree, path) == root), known[0])
