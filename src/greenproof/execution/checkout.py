"""What a checkout has beside its committed files: the content of LFS files, and a `.git`.

Tests run in a scratch copy of a `Tree` (a map from paths to contents), but some expect a real checkout.
So Git LFS pointers are replaced by their content, and the copy gets a `.git` made for it. `carried` are
the git-ignored files, such as compiled extensions, that are copied in too.
"""

from contextlib import closing
from functools import cache, cached_property
from pathlib import Path

from greenproof.ecosystems import language_of
from greenproof.execution.extras import with_submodules
from greenproof.model.change import Blob, Change, Tree
from greenproof.system import scratch
from greenproof.system.git import Repository, lfs
from greenproof.system.git.snapshots import Snapshots, literal_pattern


class CheckoutParts:
    """Both are empty for a change that did not come from a repository."""

    def __init__(self, change: Change, carried: Tree, folder: Path) -> None:
        self._change = change
        self._carried = carried
        self._folder = folder
        self._root = change.checkout.root if change.checkout and change.base_commit else None
        self.for_experiments = cache(self._for_experiments)

    @cached_property
    def _large_files(self) -> dict[tuple[str, Blob], Blob]:
        """The content behind each path and pointer, where the clone has it."""
        if not self._root:
            return {}
        pointers = {}
        for tree in (self._change.base, self._change.head):
            for path, pointer in lfs.pointers(tree):
                pointers[path, tree[path]] = pointer
        if not pointers:
            return {}
        with closing(Repository(self._root)) as repository:
            store = repository.lfs_store()
        contents = {}
        for (path, blob), pointer in pointers.items():
            if file := pointer.file_in(store):
                contents[path, blob] = Blob.of(file, blob.kind)
        return contents

    def large_files(self, tree: Tree) -> dict[str, Blob]:
        """What takes the place of the LFS pointers in `tree`."""
        return {
            path: content for (path, blob), content in self._large_files.items() if tree.get(path) == blob
        }

    def repository(self, tree: Tree) -> Tree:
        """The files of a `.git` in which `tree` is committed."""
        if not self._root:
            return {}
        ignored = map(literal_pattern, self._carried)
        return self._snapshots.of(_storable(tree), ignored, self.large_files(tree))

    def _for_experiments(self) -> Tree:
        """A `.git` for head, whose `git status` shows neither edits to code nor new files.

        A test that wants a clean status must not catch a fault by that alone, and a held-out test
        must not be committed where the code could read it.
        """
        if not self._root:
            return {}
        tree = _storable(with_submodules(self._change, self._change.head))
        return self._snapshots.of(tree, ["*"], [*filter(language_of, tree), *self.large_files(tree)])

    @cached_property
    def _snapshots(self) -> Snapshots:
        edited = set(self._change.edited_paths)
        unchanged = {path: blob for path, blob in self._change.head.items() if path not in edited}
        return Snapshots(self._folder, with_submodules(self._change, unchanged))


def _storable(tree: Tree) -> Tree:
    return {path: blob for path, blob in tree.items() if scratch.is_storable(path)}
