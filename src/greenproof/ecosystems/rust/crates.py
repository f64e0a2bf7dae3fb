"""How the crates of a repository depend on each other, and which of them a workspace takes in."""

import posixpath
import tomllib
from collections.abc import Iterator
from typing import Any

from greenproof.ecosystems.packages import Graph, folders_with, matches, reached, resolved, strings_in
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree, ancestors, inside

Table = dict[str, Any]
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


def workspace_of(tree: Tree, crate: str) -> str | None:
    """The nearest workspace at or above a crate that does not exclude it, or whose tests it is data for."""
    for folder in (crate, *ancestors(crate)):
        manifest = _manifest(tree, folder)
        if "workspace" in manifest:
            excluded = any(inside(crate, place) for place in _listed(manifest, folder, "exclude"))
            is_data = "/tests/" in f"/{crate.removeprefix(folder)}"
            if not excluded or is_data or crate in _listed(manifest, folder, "members"):
                return folder
    return None


def graph(tree: Tree) -> Graph:
    return {crate: set(_path_dependencies(tree, crate)) for crate in folders_with(tree, "Cargo.toml")}


def members(tree: Tree) -> dict[str, str]:
    """A crate is a member if it is listed, or if a member within the workspace depends on it by path."""
    uses, found = graph(tree), {}
    workspaces = {crate: workspace_of(tree, crate) for crate in uses}
    for crate, workspace in workspaces.items():
        if workspace is None:
            continue
        globs = _listed(_manifest(tree, workspace), workspace, "members")
        if crate == workspace or any(matches(crate, glob) for glob in globs):
            for member in (crate, *reached(uses, crate)):
                if member != workspace and workspaces.get(member) == workspace:
                    found[member] = posixpath.join(workspace, "Cargo.toml")
    return found


def _path_dependencies(tree: Tree, crate: str) -> Iterator[str]:
    manifest, workspace = _manifest(tree, crate), workspace_of(tree, crate)
    top = crate if workspace is None else workspace
    top_manifest = _manifest(tree, top)
    inherited = _table(_table(top_manifest, "workspace"), "dependencies")
    for section in (manifest, *_table(manifest, "target").values()):
        for kind in _DEPENDENCIES:
            for name, entry in _table(section, kind).items():
                if isinstance(entry, dict) and entry.get("workspace"):
                    yield from _path_in(inherited.get(name), top)
                else:
                    yield from _path_in(entry, crate)
    patches = _table(top_manifest, "patch")
    for registry in patches:
        for entry in _table(patches, registry).values():
            yield from _path_in(entry, top)


def _path_in(entry: object, folder: str) -> Iterator[str]:
    if isinstance(entry, dict) and isinstance(entry.get("path"), str):
        yield resolved(folder, entry["path"])


def _listed(manifest: Table, folder: str, key: str) -> list[str]:
    return [resolved(folder, place) for place in strings_in(_table(manifest, "workspace").get(key))]


def _table(holder: object, key: str) -> Table:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}


def _manifest(tree: Tree, folder: str) -> Table:
    text = text_in(tree, posixpath.join(folder, "Cargo.toml"))
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):  # Cargo reads a newer TOML than Python does
        return {"workspace": {"members": ["**"]}} if "[workspace" in text else {}
