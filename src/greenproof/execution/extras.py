"""What tests need beside the tracked files: submodules, and build products that git ignores."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from greenproof.ecosystems import language_of
from greenproof.edits.view import ChangeView
from greenproof.execution.products import installed_links, is_build_product, is_output_folder
from greenproof.inputs.sources import disk
from greenproof.model.change import Blob, Change, Kind, Tree, ancestors, inside, lines_of
from greenproof.model.policy import Globs
from greenproof.model.policy_file import refuse_misspelt_carry
from greenproof.system.tool_files import is_tool_folder

MAX_CARRIED_BYTES = 256 * 2**20  # of one ignored file or folder
_GENERATED = re.compile(rb"generated", re.IGNORECASE)


def with_submodules(change: Change, tree: Tree, prefix: str = "") -> dict[str, Blob]:
    """The tree with each submodule's files in place of its commit id, where the clone has them."""
    files: dict[str, Blob] = {}
    for path, blob in tree.items():
        if blob.kind is Kind.SUBMODULE and blob.oid in change.submodules:
            files |= with_submodules(change, change.submodules[blob.oid], f"{prefix}{path}/")
        else:
            files[prefix + path] = blob
    return files


def build_products(view: ChangeView) -> tuple[dict[str, Blob], list[str]]:
    """The ignored files to copy in, and the ignored entries that were too large.

    Tests run in a copy of the tracked files, which lacks such things as a compiled extension. So the usual
    products of a build are "carried" into the copy, and so is whatever the policy names in `paths.carry`.
    An entry is a file or a folder that git ignores.
    """
    checkout, change = view.change.checkout, view.change
    if checkout is None:
        return {}, []
    root = checkout.root
    carry_patterns = view.policy.config.paths.carry
    named_by_policy = view.policy.globs(carry_patterns)
    carried: dict[str, Blob] = {}
    too_large = []
    ignored_files: list[str] = []
    for entry in checkout.ignored:
        if any(is_tool_folder(root / folder) for folder in (entry, *ancestors(entry)) if folder):
            continue
        carried |= installed_links(root, root / entry)
        may_hold_products = _may_hold_products(root, entry, change.head)
        if not (may_hold_products or carry_patterns):
            continue
        paths = _files_of(root, entry)
        ignored_files += paths
        untracked = [path for path in paths if path not in change.base and path not in change.head]
        # The policy may name a link, and then means the file behind it.
        carried |= _read_all({path: (root / path).resolve() for path in untracked if path in named_by_policy})
        if may_hold_products:
            products = {
                path: root / path
                for path in untracked
                if path not in named_by_policy and _is_product(view, path)
            }
            size = sum(file.stat().st_size for file in products.values() if file.is_file())
            if size > MAX_CARRIED_BYTES:
                too_large.append(entry)
            else:
                carried |= _read_all(products)
    refuse_misspelt_carry(view.policy, ignored_files)
    return carried, too_large


def _may_hold_products(root: Path, entry: str, tree: Tree) -> bool:
    if _has_dot_name(entry):
        return False
    return not ((root / entry).is_dir() and is_output_folder(entry, tree))


def _files_of(root: Path, entry: str) -> list[str]:
    if (root / entry).is_dir():
        return [f"{entry}/{path}" for path in disk.files_under(root / entry)]
    return [entry]


def unread_code(view: ChangeView, carried: Tree) -> Iterator[tuple[str, bool]]:
    """Carried code that does not look generated: the tests can run it, yet it is in no diff.

    Yields each path, and whether it is this change that added it to a `.gitignore`.
    """
    newly_ignored = list(_added_ignore_patterns(view.change))
    for path, blob in carried.items():
        if not (language_of(path) and blob.regular):
            continue
        heading = b"\n".join(lines_of(blob)[:5])
        if _GENERATED.search(heading):
            continue
        ignored_by_change = any(path in globs for globs in newly_ignored)
        if ignored_by_change or not is_build_product(path):
            yield path, ignored_by_change


def _added_ignore_patterns(change: Change) -> Iterator[Globs]:
    for edit in change.edits:
        folder, name = posixpath.split(edit.path)
        if name == ".gitignore":
            added = set(lines_of(edit.new)).difference(lines_of(edit.old))
            plain = [line for line in added if not line.startswith(b"!") and b"\\" not in line]
            yield Globs(map(os.fsdecode, plain), folder)


def _read_all(files: dict[str, Path]) -> dict[str, Blob]:
    blobs = {}
    for path, file in files.items():
        with suppress(PermissionError):  # the user's own test run could not read it either
            if file.is_file() and (blob := disk.read_file(file)):
                blobs[path] = blob
    return blobs


def _has_dot_name(path: str) -> bool:
    """Whether it is, or is inside, something like `.env` or `.venv`."""
    return any(part.startswith(".") for part in path.split("/"))


def _is_product(view: ChangeView, path: str) -> bool:
    # Tests that git does not know would not run in CI either.
    return not _has_dot_name(path) and is_build_product(path) and not view.roles.looks_like_test(path)


def missing_submodules(change: Change, project: str) -> list[str]:
    return [
        path
        for path, blob in change.head.items()
        if blob.kind is Kind.SUBMODULE and inside(path, project) and blob.oid not in change.submodules
    ]
