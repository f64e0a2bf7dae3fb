"""How the JavaScript packages of a repository depend on each other, under npm, pnpm, Yarn and Bun.

A package is known by its folder. A *workspace* lists packages as its members, as in
`"workspaces": ["packages/*"]`, and those siblings can use each other by name.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from greenproof.ecosystems.javascript.manifest import package_in
from greenproof.ecosystems.packages import (
    Graph,
    files_by_package,
    folders_with,
    matches,
    nearest,
    resolved,
    strings_in,
)
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree, ancestors, inside

PNPM_WORKSPACE = "pnpm-workspace.yaml"
# `cart` or `@shop/cart`.
_PACKAGE_NAME = re.compile(r"(@[\w-][\w.-]*/)?[\w-][\w.-]*")
# `file:../cart`, `workspace:../cart` or `../cart`. The group is the path.
_PATH_VERSION = re.compile(r"(?:file:|link:|portal:|workspace:(?=\.)|(?=\.))(.*)")
# `workspace:cart@*`. The group is the package's real name.
_ALIAS_VERSION = re.compile(r"workspace:(@?[^@]+)@.*")
_IMPORTED = re.compile(r"""\b(?:from|import|require)\s*\(?\s*['"]([^'"\s]+)['"]""")
_CODE_SUFFIXES = (".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".vue", ".svelte")
# At the top of a workspace, its members' own settings extend these.
_SHARED_SETTINGS = re.compile(r"tsconfig.*\.json|(babel|jest|vite|vitest)\..+|\.(babelrc|mocharc).*")


class Link(NamedTuple):
    """A dependency on another package of the repository."""

    name: str
    folder: str
    certain: bool  # False for a range of versions, which a published copy may satisfy


def members(tree: Tree) -> dict[str, str]:
    """The folder of each package that a workspace takes in, with the file that lists it."""
    folders = folders_with(tree, "package.json")
    found = {}
    for workspace in sorted(folders | folders_with(tree, PNPM_WORKSPACE)):
        listing, globs = _member_globs(tree, workspace)
        wanted = [resolved(workspace, glob) for glob in globs if not glob.startswith("!")]
        unwanted = [resolved(workspace, glob[1:]) for glob in globs if glob.startswith("!")]
        for folder in folders - {workspace}:
            if _matches_any(folder, wanted) and not _matches_any(folder, unwanted):
                found[folder] = listing
    return found


def _matches_any(folder: str, globs: list[str]) -> bool:
    return any(matches(folder, glob) for glob in globs)


def _member_globs(tree: Tree, folder: str) -> tuple[str, list[str]]:
    """The file that lists the members of a workspace in `folder`, and its globs."""
    listing = posixpath.join(folder, PNPM_WORKSPACE)
    if listing in tree:
        import yaml

        try:
            declared_members = yaml.load(text_in(tree, listing), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            declared_members = None
    else:
        listing = posixpath.join(folder, "package.json")
        declared_members = package_in(tree, folder).workspaces
    globs = declared_members.get("packages") if isinstance(declared_members, dict) else declared_members
    if not isinstance(globs, list):
        return listing, []
    return listing, [glob for glob in globs if isinstance(glob, str)]


class Packages:
    """Every package.json of one tree."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._packages = {folder: package_in(tree, folder) for folder in folders_with(tree, "package.json")}
        self._workspace_of = {folder: posixpath.dirname(listing) for folder, listing in members(tree).items()}
        for workspace in list(self._workspace_of.values()):
            self._workspace_of.setdefault(workspace, workspace)
        # The key is the folder of a workspace, and the name of a package in it.
        self._folder_by_name = {
            (self._workspace_of[folder], str(package.name)): folder
            for folder, package in self._packages.items()
            if folder in self._workspace_of
        }

    def links(self, folder: str) -> Iterator[Link]:
        """The dependencies within the repository that a package declares."""
        package = self._packages.get(folder)
        if package is None:
            return
        for name, version in package.requirements.items():
            target: str | None
            if by_path := _PATH_VERSION.fullmatch(version):
                target = resolved(folder, by_path[1])
            elif alias := _ALIAS_VERSION.fullmatch(version):
                target = self._sibling(folder, alias[1])
            else:
                target = self._sibling(folder, name)
            if target is None or target == folder:
                continue
            if target in self._packages and _PACKAGE_NAME.fullmatch(name):
                yield Link(name, target, certain=bool(by_path) or version.startswith("workspace:"))

    def declared(self) -> Graph:
        """For each package, the packages of the repository that its package.json asks for."""
        return {folder: {link.folder for link in self.links(folder)} for folder in self._packages}

    def graph(self) -> Graph:
        """What each package uses: the folders of other packages, and the paths of shared settings files.

        Imports count as well as what is declared, since npm and Yarn let any member import any other.
        """
        uses = self.declared()
        for folder, path in files_by_package(self._tree, uses, _CODE_SUFFIXES):
            if folder in self._workspace_of:
                uses[folder].update(self._packages_imported(folder, path))
        shared = (path for path in self._tree if _SHARED_SETTINGS.fullmatch(posixpath.basename(path)))
        for path in shared:
            for folder, workspace in self._workspace_of.items():
                if workspace == posixpath.dirname(path) and folder in uses:
                    uses[folder].add(path)
        return uses

    def is_unbuilt(self, folder: str) -> bool:
        """Whether other packages enter this one through a file that its `build` script has yet to write."""
        return "build" in self._packages[folder].scripts and bool(self.output_folders(folder))

    def output_folders(self, folder: str) -> list[str]:
        """For each entry point that is not committed, its outermost folder that is not: `a/dist`, say."""
        present = {folder}
        for path in self._tree:
            if inside(path, folder):
                present.update([path, posixpath.splitext(path)[0], *ancestors(path)])
        missing = set()
        for entry in self._entry_points(folder):
            if entry not in present and inside(entry, folder):
                absent = [place for place in (entry, *ancestors(entry)) if place not in present]
                outermost = absent[-1]
                missing.add(outermost)
        return sorted(missing)

    def _entry_points(self, folder: str) -> Iterator[str]:
        """A pattern such as `./dist/*.js` gives its folder."""
        package = self._packages[folder]
        for entry in filter(None, strings_in([package.main, package.module, package.types, package.exports])):
            path = resolved(folder, entry)
            yield posixpath.dirname(path.partition("*")[0]) if "*" in path else path

    def _packages_imported(self, folder: str, path: str) -> Iterator[str]:
        for specifier in _IMPORTED.findall(text_in(self._tree, path)):
            if specifier.startswith("."):
                target = nearest(resolved(posixpath.dirname(path), specifier), self._packages)
            else:
                name = _PACKAGE_NAME.match(specifier)
                target = self._sibling(folder, name[0]) if name else None
            if target is not None and target != folder:
                yield target

    def _sibling(self, folder: str, name: str) -> str | None:
        if folder not in self._workspace_of:
            return None
        return self._folder_by_name.get((self._workspace_of[folder], name))
