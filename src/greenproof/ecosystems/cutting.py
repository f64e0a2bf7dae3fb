"""A test file that can be cut in two, so that some of its tests can be held back.

`greenproof holdout split` leaves one half in the repository, and keeps the other from the author of a change.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Protocol

Name = tuple[str, ...]  # such as ("TestCart", "test_total"), or ("test_total",) outside a class


class CuttableTests(Protocol):
    # How often the file refers to each name. Importing everything from a file `shop` counts as "shop.*".
    uses: Counter[str]

    @property
    def tests(self) -> list[Name]: ...

    def movable(self, used: Collection[str]) -> list[Name]:
        """The tests that nothing else depends on. `used` has every name that any test code refers to."""

    def without(self, names: Collection[Name], used: Mapping[str, int]) -> bytes:
        """The file without these tests, and without the helpers that only they use."""

    def keeping(self, names: Collection[Name], running: Collection[Name], used: Collection[str]) -> bytes:
        """The file with only these tests. `running` are all that it is known to run, inherited ones too."""
