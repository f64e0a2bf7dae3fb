"""What has been read from files, kept by their content, so that neighbouring changes share the work."""

from collections import OrderedDict
from functools import cached_property

from greenproof import ecosystems
from greenproof.edits.code_edits import SourceDefinition, definitions
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable
from greenproof.syntax.code import words_in
from greenproof.syntax.model import Module, TestFile

_MOST_BYTES = 2**21  # of text; its syntax trees are some fifty times that


class Reading:
    """One version of one file. Nothing here depends on the change that it is a part of."""

    def __init__(self, path: str, blob: Blob) -> None:
        self._path = path
        try:
            self._data, self._fault = blob.read(), None
        except Unreadable as error:
            self._data, self._fault = b"", error.message
        self.size = len(self._data)

    @cached_property
    def text(self) -> str:
        """Empty if it is not text."""
        return self._data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.text)

    @cached_property
    def module(self) -> Module:
        """Raises `Unreadable`."""
        if self._fault:
            raise Unreadable(self._fault)
        return ecosystems.read(self._path, self._data)

    @cached_property
    def tests(self) -> TestFile:
        return ecosystems.read_tests(self.module)

    @cached_property
    def definitions(self) -> list[SourceDefinition]:
        return definitions(self.module)


class Shelf:
    def __init__(self) -> None:
        self._readings: OrderedDict[tuple[str, Blob], Reading] = OrderedDict()
        self._bytes = 0

    def reading(self, path: str, blob: Blob) -> Reading:
        if (found := self._readings.get((path, blob))) is None:
            found = self._readings[path, blob] = Reading(path, blob)
            self._bytes += found.size
        self._readings.move_to_end((path, blob))
        while self._bytes > _MOST_BYTES:
            self._bytes -= self._readings.popitem(last=False)[1].size
        return found
