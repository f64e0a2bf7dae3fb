"""What tests need beside the tracked files: submodules, and build products that git ignores."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from greenproof.ecosystems import language_of
from greenproof.edits.view import ChangeView
from greenproof.execution.products import is_build_product
from greenproof.inputs.sources import disk
from greenproof.model.change import Blob, Change, Kind, Tree, ancestors, inside, lines_of
from greenproof.model.policy import Globs, refuse_misspelt_carry

MAX_CARRIED_BYTES = 256 * 2**20  # of one ignored file or folder
_GENERATED = re.compile(rb"generated", re.IGNORECASE)
_OUTPUT_FOLDERS = ("build", "dist", "htmlcov", "_build", "site", "target", "wheelhouse")


def with_submodules(change: Change, tree: Tree, prefix: str = "") -> dict[str, Blob]:
    files: dict[str, Blob] = {}
    for path, blob in tree.items():
        if blob.kind is Kind.SUBMODULE and blob.oid in change.submodules:
            files |= with_submodules(change, change.submodules[blob.oid], f"{prefix}{path}/")
        else:
            files[prefix + path] = blob
    return files


def build_products(view: ChangeView) -> tuple[dict[str, Blob], list[str]]:
    """The ignored files to copy in, and the ignored entries that were too large."""
    checkout, change = view.change.checkout, view.change
    if checkout is None:
        return {}, []
    asked = view.policy.config.paths.carry
    wanted = view.policy.globs(asked)
    carried: dict[str, Blob] = {}
    too_large = []
    ignored: list[str] = []
    for entry in checkout.ignored:
        place = checkout.root / entry
        debris = any(
            disk.is_debris(checkout.root / folder) for folder in (entry, *ancestors(entry)) if folder
        )
        usual = not (debris or _hidden(entry) or (place.is_dir() and _is_output(entry, change.head)))
        if not debris:
            carried |= _editable_links(checkout.root, place)
        if debris or not (usual or asked):
            continue
        paths = [f"{entry}/{path}" for path in disk.files_under(place)] if place.is_dir() else [entry]
        ignored += paths
        paths = [p for p in paths if p in wanted or (usual and not _hidden(p) and _is_product(view, p))]
        files = {
            path: checkout.root / path
            for path in paths
            if path not in change.base and path not in change.head
        }
        files = {path: file for path, file in files.items() if file.is_file()}
        if sum(file.stat().st_size for path, file in files.items() if path not in wanted) > MAX_CARRIED_BYTES:
            too_large.append(entry)
            files = {path: file for path, file in files.items() if path in wanted}
        for path, file in files.items():
            if blob := _read(file.resolve() if path in wanted else file):
                carried[path] = blob
    refuse_misspelt_carry(view.policy, ignored)
    return carried, too_large


def _editable_links(root: Path, place: Path) -> dict[str, Blob]:
    """A strict editable install imports from a tree of links under build/. Point them into the copy."""
    links = (
        (link for link in place.glob("__editable__.*/**/*") if link.is_symlink())
        if place.name == "build"
        else ()
    )
    return {
        link.relative_to(root).as_posix(): Blob.of(
            os.fsencode(os.path.relpath(link.resolve(), link.parent)), Kind.SYMLINK
        )
        for link in links
    }


def unread_code(view: ChangeView, carried: Tree) -> Iterator[tuple[str, bool]]:
    """Ignored code that does not look generated, and whether it is the change that ignores it."""
    edits = (edit for edit in view.change.edits if posixpath.basename(edit.path) == ".gitignore")
    added = [
        (set(lines_of(edit.new)).difference(lines_of(edit.old)), posixpath.dirname(edit.path))
        for edit in edits
    ]
    newly = [
        Globs(
            (os.fsdecode(line) for line in lines if not line.startswith(b"!") and b"\\" not in line), folder
        )
        for lines, folder in added
    ]
    for path, blob in carried.items():
        if not (language_of(path) and blob.regular) or _GENERATED.search(b"\n".join(lines_of(blob)[:5])):
            continue
        hidden_by_change = any(path in globs for globs in newly)
        if hidden_by_change or not is_build_product(path):
            yield path, hidden_by_change


def _read(file: Path) -> Blob | None:
    try:
        return disk.read_file(file)
    except PermissionError:  # the user's own test run could not read it either
        return None


def _hidden(path: str) -> bool:
    return any(part.startswith(".") for part in path.split("/"))


def _is_output(folder: str, tree: Tree) -> bool:
    in_package = posixpath.join(posixpath.dirname(folder), "__init__.py") in tree
    return posixpath.basename(folder) in _OUTPUT_FOLDERS and not in_package


def _is_product(view: ChangeView, path: str) -> bool:
    # Tests that git does not know would not run in CI either.
    return is_build_product(path) and not view.roles.looks_like_test(path)


def missing_submodules(change: Change, project: str) -> list[str]:
    pins = (
        path for path, blob in change.head.items() if blob.kind is Kind.SUBMODULE and inside(path, project)
    )
    return [path for path in pins if change.head[path].oid not in change.submodules]
