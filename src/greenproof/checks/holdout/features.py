"""Says which features of the product a held-out test belongs to, such as `tax` or `discount`.

Names come from the suite's text, never from a run's output.
"""

import posixpath
import re
from collections.abc import Collection
from functools import cache

from greenproof.ecosystems import language_of, read, read_tests
from greenproof.ecosystems.holdout import holdout_support_of
from greenproof.model.change import Tree
from greenproof.model.errors import Unreadable
from greenproof.syntax.tests import TestCase

OTHER = "other"
# What marks a file as tests: `test_tax`, `tax_test`, `tax_spec`, `TestTax`, `TaxTests`.
_AFFIXES = re.compile(r"^tests?_|_tests?$|_spec$|^Test(?=[A-Z])|(?<=[a-z])Tests?$")


def of_file(path: str) -> str:
    """The feature that a file is named for: both `tests/test_tax` and `tax/tests` give `tax`."""
    stem = posixpath.basename(path).partition(".")[0]
    if stem in ("test", "tests"):
        return posixpath.basename(posixpath.dirname(path)) or stem
    return _AFFIXES.sub("", stem) or OTHER


def normalised(name: str) -> str:
    """For comparing names: both `Bulk-discount` and `bulk_discount` give `bulk discount`."""
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


class Features:
    """The features of the tests in `tree`. `markers` names the test markers that stand for a feature."""

    def __init__(self, tree: Tree, markers: Collection[str]) -> None:
        self._tree = tree
        self._markers = markers
        self.tests_in = cache(self._read_tests_in)

    def _read_tests_in(self, path: str) -> dict[tuple[str, ...], TestCase]:
        """The tests defined in a file's source, by name. Those made only at run time are not seen."""
        if not language_of(path):
            return {}
        try:
            tests = read_tests(read(path, self._tree[path].read())).tests
        except (Unreadable, RecursionError):
            return {}
        return {test.name: test for test in tests}

    def of(self, path: str, name: tuple[str, ...]) -> tuple[str, ...]:
        """The features that a test's markers name, or else the one that its file is named for."""
        if path not in self._tree:
            return (OTHER,)
        return tuple(sorted(self._marked_features(path, name))) or (of_file(path),)

    def _marked_features(self, path: str, name: tuple[str, ...]) -> set[str]:
        """Only the markers that the policy lists count. Both `tax` and `feature("tax")` stand for `tax`."""
        test = self.tests_in(path).get(name) if self._markers else None
        if test is None:
            return set()
        features = set()
        for source in (*test.markers, *test.context):
            marker = holdout_support_of(path).marker_in(source.text)
            if marker and marker.name in self._markers:
                features.add(marker.argument or marker.name)
        return features
