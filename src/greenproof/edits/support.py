"""What a change does to the fixtures, helpers and hooks of one file of test code."""

from typing import NamedTuple

from greenproof.model.change import FileEdit
from greenproof.syntax.model import TestFile
from greenproof.syntax.scopes import Piece


class SupportEdit(NamedTuple):
    edit: FileEdit
    old: TestFile
    new: TestFile
    removed: list[Piece]  # a changed definition is in both
    added: list[Piece]
    shared: bool  # the file is there for the tests of other files

    @property
    def path(self) -> str:
        return self.edit.path


def differing(ours: TestFile, theirs: TestFile) -> list[Piece]:
    """The definitions of one version of a file that the other lacks."""
    texts, own = ({definition.text for definition in file.definitions} for file in (theirs, ours))
    respelt = {definition.piece for definition in theirs.definitions if definition.text not in own}
    found = (definition.piece for definition in ours.definitions if definition.text not in texts)
    return [piece for piece in dict.fromkeys(found) if piece not in respelt]
