"""How the Go modules of a repository depend on each other, through go.work and `replace`."""

import posixpath
import re

from greenproof.ecosystems.packages import Graph, files_by_package, folders_with, nearest, resolved
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_USE = re.compile(r"^[ \t]*use\b[ \t]*(?:\(([^)]*)\)|(.+))", re.MULTILINE)
_LOCAL_REPLACEMENT = re.compile(r'=>\s*["`]?(\.[^\s"`)]*)')
_QUOTED = re.compile(r'["`]([^\s"`]+)["`]')


def module_name(tree: Tree, folder: str) -> str:
    named = _MODULE.search(_settings(tree, posixpath.join(folder, "go.mod")))
    return named[1] if named else ""


def members(tree: Tree) -> dict[str, str]:
    found = {}
    for folder in sorted(folders_with(tree, "go.work")):
        listing = posixpath.join(folder, "go.work")
        for block, line in _USE.findall(_settings(tree, listing)):
            for word in (block or line).split():
                found[resolved(folder, word.strip('"`'))] = listing
    return found


def graph(tree: Tree) -> Graph:
    uses = {
        folder: _replacements(tree, posixpath.join(folder, "go.mod"))
        for folder in folders_with(tree, "go.mod")
    }
    listings = {folder: listing for folder, listing in members(tree).items() if folder in uses}
    for folder, listing in listings.items():
        uses[folder] |= {listing, *_replacements(tree, listing)}
    # Within a workspace, a module needs no `require` to import another.
    named = {module_name(tree, folder): folder for folder in listings}
    for folder, path in files_by_package(tree, uses, (".go",)):
        if folder in listings:
            heading = text_in(tree, path).partition("\nfunc ")[0]
            modules = (nearest(imported, named) for imported in _QUOTED.findall(heading))
            uses[folder] |= {named[module] for module in modules if module}
    return uses


def _replacements(tree: Tree, path: str) -> set[str]:
    targets = _LOCAL_REPLACEMENT.findall(_settings(tree, path))
    return {resolved(posixpath.dirname(path), target) for target in targets}


def _settings(tree: Tree, path: str) -> str:
    return re.sub("//.*", "", text_in(tree, path))
