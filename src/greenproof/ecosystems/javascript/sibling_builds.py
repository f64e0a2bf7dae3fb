"""Supplies the build output, such as `dist/`, of the workspace's packages that a project's tests import.

Each package's output comes from the first of these that can give it:

1. The user's own build, if the change leaves the package's inputs alone and that build is up to date.
2. An earlier build of the same inputs in this check, for any project or version of the code.
3. The package's `build` script, run in the scratch copy, where the tests run.

In the code, a `Workspace` is that scratch copy, and the two *sides* are the code before and after the change.
"""

import hashlib
import os
import posixpath
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from greenproof.ecosystems.javascript import node_modules
from greenproof.ecosystems.javascript.manifest import package_in
from greenproof.ecosystems.javascript.packages import Packages
from greenproof.ecosystems.packages import Graph, nearest, reached
from greenproof.ecosystems.runner import Run
from greenproof.ecosystems.toolchain import Command, first_error
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Blob, Change, Tree, inside
from greenproof.model.errors import CannotCheck
from greenproof.model.text import PROSE_SUFFIXES
from greenproof.system import scratch


class _Failure(NamedTuple):
    folder: str
    error: str
    command: Command


class SiblingBuilds:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._failures: dict[Path, list[_Failure]] = {}  # of the last run in each workspace
        self._fails_on_both_sides: dict[str, bool] = {}  # by package

    def provide(self, workspace: Workspace, build: Command, *, remember: bool) -> None:
        """A build that fails does not stop the run: the tests may read the package's source instead."""
        packages = Packages(workspace.tree)
        failures = []
        for folder in reached(packages.declared(), workspace.setting.project):
            if packages.is_unbuilt(folder):
                error = self._provide_one(workspace, packages, folder, build, remember=remember)
                if error:
                    failures.append(_Failure(folder, error, build))
        self._failures[workspace.folder] = failures

    def refuse_if_to_blame(self, workspace: Workspace, run: Run) -> None:
        """Raises `CannotCheck` if tests are red for want of a package that builds on neither side."""
        failure_messages = "\n".join(run.results[test].message for test in run.red)
        for failure in self._failures.pop(workspace.folder, ()):
            name = str(package_in(workspace.tree, failure.folder).name)
            is_named = failure.folder in failure_messages or (name != "" and name in failure_messages)
            if is_named and self._builds_on_neither_side(workspace, failure):
                raise CannotCheck(
                    f"the tests need {failure.folder}, which builds here on neither side: {failure.error}",
                    hint="Build it in your checkout first, or give the build as suite.setup in the policy.",
                )

    def _builds_on_neither_side(self, workspace: Workspace, failure: _Failure) -> bool:
        if failure.folder not in self._fails_on_both_sides:
            tree_to_restore = workspace.tree
            sides = (self._change.base, self._change.head)
            self._fails_on_both_sides[failure.folder] = not any(
                self._builds(workspace, tree, failure) for tree in sides
            )
            workspace.hold(tree_to_restore)
        return self._fails_on_both_sides[failure.folder]

    def _builds(self, workspace: Workspace, tree: Tree, failure: _Failure) -> bool:
        if posixpath.join(failure.folder, "package.json") not in tree:
            return False
        workspace.hold(tree)
        node_modules.link_packages(workspace)
        self.provide(workspace, failure.command, remember=False)
        return all(other.folder != failure.folder for other in self._failures.pop(workspace.folder))

    def _provide_one(
        self, workspace: Workspace, packages: Packages, folder: str, build: Command, *, remember: bool
    ) -> str | None:
        """Returns the error of a build that failed."""
        inputs = self._inputs(workspace.tree, folder, packages.declared())
        original, store = workspace.setting.original, workspace.setting.build_store
        outputs = packages.output_folders(folder)
        if original and self._can_reuse(workspace, original, folder, inputs, outputs):
            for output in outputs:
                _copy_files(original, list(_files_under(original, output)), workspace.root)
            return None
        stored = store / _digest(folder, inputs) if store else None
        if stored and stored.is_dir():
            _copy_files(stored, list(_files_under(stored, "")), workspace.root)
            return None
        before = set(_files_under(workspace.root, folder))
        error = _run_build(workspace, folder, build)
        if stored and remember and not error:
            written = [path for path in _files_under(workspace.root, folder) if path not in before]
            _store(workspace.root, written, stored)
        return error

    @cached_property
    def _uses_at_head(self) -> Graph:
        """With what packages import and do not declare. It reads all their code, so it is made once."""
        return Packages(self._change.head).graph()

    def _inputs(self, tree: Tree, folder: str, declared: Graph) -> dict[str, Blob]:
        """The files of a package and of those that it uses, and the shared ones outside all packages."""
        uses = {package: declared[package] | self._uses_at_head.get(package, set()) for package in declared}
        used = {folder, *reached(uses, folder)}
        inputs = {}
        for path, blob in tree.items():
            owner = nearest(path, declared)
            is_shared = owner is None or inside(folder, owner)
            if owner in used or (is_shared and not path.endswith(PROSE_SUFFIXES)):
                inputs[path] = blob
        return inputs

    def _can_reuse(
        self, workspace: Workspace, original: Path, folder: str, inputs: Tree, outputs: list[str]
    ) -> bool:
        """As for Make, a build is up to date if it is no older than any of its inputs."""
        base, head = self._change.base, self._change.head
        declared = {package: set[str]() for package in self._uses_at_head}
        if self._inputs(base, folder, declared) != self._inputs(head, folder, declared):
            return False
        if any(secret.is_relative_to(original / folder) for secret in workspace.setting.secrets):
            return False  # the build may hold a copy of it
        built = [[original / path for path in _files_under(original, output)] for output in outputs]
        if not built or not all(built):  # an output folder is missing or empty
            return False
        built_at = min(max(file.stat().st_mtime for file in files) for files in built)
        return all(_was_there_at(built_at, original / path, blob) for path, blob in inputs.items())


def _was_there_at(moment: float, file: Path, blob: Blob) -> bool:
    """Whether the user's file has this content, and had it already at some moment."""
    if not blob.regular:
        return True
    try:
        status = file.stat()
        if status.st_mtime > moment or status.st_size != blob.size:
            return False
        return file.read_bytes() == b"".join(blob.chunks())
    except OSError:
        return False


def _run_build(workspace: Workspace, folder: str, build: Command) -> str | None:
    limit = workspace.setting.config.limits.suite_seconds
    deadline = time.monotonic() + limit
    argv = ["sh", "-c", 'cd "$0" && exec "$@"', str(workspace.root / folder), *build.argv]
    with workspace.start(argv, build.env, name="build") as child:
        code = workspace.watch(child, lambda: time.monotonic() > deadline)
        output = child.output()
    if code is None:
        return f"no result after {limit:g} s"
    if code != 0:
        return first_error(output) or f"exit code {code}"
    return None


def _digest(folder: str, inputs: Tree) -> str:
    listing = [folder, *(f"{path} {blob.kind.value} {blob.oid}" for path, blob in sorted(inputs.items()))]
    return hashlib.sha256(os.fsencode("\0".join(listing))).hexdigest()


def _files_under(top: Path, place: str) -> Iterator[str]:
    """The regular files at or below a place, from `top`. Links and node_modules are left out."""
    start = top / place
    if start.resolve() != start:
        return
    if start.is_file():
        yield place
    for folder, subfolders, names in os.walk(start):
        subfolders[:] = [name for name in subfolders if name != "node_modules"]
        for file in (Path(folder, name) for name in names):
            if file.is_file() and not file.is_symlink():
                yield file.relative_to(top).as_posix()


def _copy_files(source: Path, paths: list[str], target: Path) -> None:
    for path in paths:
        file = target / path
        # The change, or a build before this one, may have put a link in the way.
        if file.resolve() == file and not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / path, file)


def _store(source: Path, paths: list[str], stored: Path) -> None:
    """An entry appears whole or not at all, since base and head may be built at the same time."""
    stored.parent.mkdir(exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=stored.parent))
    _copy_files(source, paths, draft)
    try:
        draft.rename(stored)
    except OSError:  # the other was first
        scratch.remove(draft)
