"""How the crates of a repository depend on each other, and which of them a workspace takes in."""

import posixpath
import tomllib
from collections.abc import Iterator
from typing import Any

from greenproof.ecosystems.packages import Graph, folders_with, matches, reached, resolved, strings_in
from greenproof.ecosystems.tables import table
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree, ancestors, inside

Table = dict[str, Any]
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


def workspace_of(tree: Tree, crate: str) -> str | None:
    """The folder of the nearest workspace, at or above a crate, that takes the crate in."""
    for folder in (crate, *ancestors(crate)):
        manifest = _manifest(tree, folder)
        if "workspace" in manifest and _takes_in(manifest, folder, crate):
            return folder
    return None


def _takes_in(manifest: Table, workspace: str, crate: str) -> bool:
    """An excluded crate still counts if it is listed as a member, or is data for the workspace's tests."""
    is_excluded = any(inside(crate, folder) for folder in _listed(manifest, workspace, "exclude"))
    is_test_data = "/tests/" in f"/{crate.removeprefix(workspace)}"
    return not is_excluded or is_test_data or crate in _listed(manifest, workspace, "members")


def graph(tree: Tree) -> Graph:
    return {crate: set(_path_dependencies(tree, crate)) for crate in folders_with(tree, "Cargo.toml")}


def members(tree: Tree) -> dict[str, str]:
    """The folder of each crate that is a member of a workspace, and the path of that workspace's manifest.

    A crate is a member if it is listed, or if a member within the workspace depends on it by path.
    """
    uses = graph(tree)
    manifests = {}
    workspaces = {crate: workspace_of(tree, crate) for crate in uses}
    for crate, workspace in workspaces.items():
        if workspace is None:
            continue
        globs = _listed(_manifest(tree, workspace), workspace, "members")
        if crate == workspace or any(matches(crate, glob) for glob in globs):
            for member in (crate, *reached(uses, crate)):
                if member != workspace and workspaces.get(member) == workspace:
                    manifests[member] = posixpath.join(workspace, "Cargo.toml")
    return manifests


def _path_dependencies(tree: Tree, crate: str) -> Iterator[str]:
    """The folders of the crates that it takes from the repository, and not from a registry."""
    workspace = workspace_of(tree, crate)
    top = crate if workspace is None else workspace
    top_manifest = _manifest(tree, top)
    inherited = table(top_manifest, "workspace", "dependencies")
    for name, entry in _dependencies(_manifest(tree, crate)):
        if isinstance(entry, dict) and entry.get("workspace"):
            yield from _path_in(inherited.get(name), top)
        else:
            yield from _path_in(entry, crate)
    patches = table(top_manifest, "patch")
    for registry in patches:
        for entry in table(patches, registry).values():
            yield from _path_in(entry, top)


def _dependencies(manifest: Table) -> Iterator[tuple[str, object]]:
    """The name and entry of each dependency, those for only some platforms included."""
    for section in (manifest, *table(manifest, "target").values()):
        for kind in _DEPENDENCIES:
            yield from table(section, kind).items()


def _path_in(entry: object, folder: str) -> Iterator[str]:
    """The folder that an entry such as `{ path = "../core" }` names, if it names one."""
    if isinstance(entry, dict) and isinstance(entry.get("path"), str):
        yield resolved(folder, entry["path"])


def _listed(manifest: Table, folder: str, key: str) -> list[str]:
    """The folders or globs under a key of `[workspace]`, from the repository's root."""
    return [resolved(folder, place) for place in strings_in(table(manifest, "workspace").get(key))]


def _manifest(tree: Tree, folder: str) -> Table:
    text = text_in(tree, posixpath.join(folder, "Cargo.toml"))
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        # Cargo reads a newer TOML than Python does. Assume that a workspace holds all that is below it.
        return {"workspace": {"members": ["**"]}} if "[workspace" in text else {}
