"""Puts together the files for a run that mixes the revisions before the change (base) and after it (head).

`tree(code=HEAD, tests=BASE)` is the new source with the old tests, test helpers and test settings. It is
made from head's files and an "overlay": the files that differ from head's in that mix.
"""

from collections.abc import Hashable
from functools import cache, partial
from pathlib import Path

from greenproof.edits.overlay import overlay
from greenproof.edits.view import ChangeView
from greenproof.execution.checkout import CheckoutParts
from greenproof.execution.extras import with_submodules
from greenproof.model.change import Blob, Tree, ancestors
from greenproof.model.record import Side


class Mixes:
    def __init__(self, view: ChangeView, carried: Tree, folder: Path) -> None:
        """`carried` are the files that git ignores and every run gets. `folder` is for scratch files."""
        self.checkout = CheckoutParts(view.change, carried, folder)
        self._change = view.change
        self._carried = carried
        self._overlay = cache(partial(overlay, view))
        self._repositories: dict[Hashable, Tree] = {}

    def key(self, code: Side, tests: Side) -> Hashable:
        """Two mixes have the same key if they are the same files."""
        return self._overlay(code, tests)

    def tree(self, code: Side, tests: Side) -> dict[str, Blob]:
        committed = self._committed(code, tests)
        return _without_folders({**self._carried, **committed, **self.checkout.large_files(committed)})

    def repository(self, code: Side, tests: Side) -> Tree:
        """The files of a `.git` folder in which this mix is committed."""
        key = self.key(code, tests)
        if key not in self._repositories:
            self._repositories[key] = self.checkout.repository(_without_folders(self._committed(code, tests)))
        return self._repositories[key]

    def _committed(self, code: Side, tests: Side) -> dict[str, Blob]:
        mixed = {**self._change.head, **dict(self._overlay(code, tests))}
        present = {path: blob for path, blob in mixed.items() if blob}
        return with_submodules(self._change, present)


def _without_folders(files: Tree) -> dict[str, Blob]:
    """A path can be a file on one side and a folder on the other."""
    folders = {folder for path in files for folder in ancestors(path)}
    return {path: blob for path, blob in files.items() if path not in folders}
