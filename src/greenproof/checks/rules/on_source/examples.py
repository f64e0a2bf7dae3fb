"""Finds the tests of a changed source file, and the inputs and expected outputs that they hold.

`assert price("A7", 3) == 120` gives one `Example`, with the inputs "A7" and 3, which expects 120. It is
read from a `Claim`: one assertion, with the test's variables filled in. Its `subject` is `price("A7", 3)`,
and its `history` holds the calls that the test made before.
"""

import hashlib
import posixpath
import zlib
from collections.abc import Collection, Iterator, Set
from typing import NamedTuple

from greenproof.checks.rules.scan import Scan
from greenproof.edits.code_edits import CodeEdit
from greenproof.edits.parse_cache import ParsedFile
from greenproof.model.record import Side
from greenproof.syntax.claims import EXACT, Claim
from greenproof.syntax.code import NOTHING, Code, Value, value
from greenproof.syntax.tests import TestCase

_MOST_TESTS = 60  # followed for one definition, nearest first
_FILLING_CALLS = ("Array", "repeat", "Repeat", "nCopies", "make")  # given a size, as `"a".repeat(40)` is
_HASHES = ("md5", "sha1", "sha256")


class Example(NamedTuple):
    """A call that a test makes, and what it expects. `expected` is nothing if it asks for no one value."""

    test: TestCase
    claim: Claim
    arguments: list[Code]
    expected: Code

    @property
    def inputs(self) -> list[Value]:
        return [literal for argument in self.arguments for literal in argument.literals]

    @property
    def sizes(self) -> set[int]:
        """Every length that the inputs have, counted in items, characters, words, lines or fields."""
        sizes: set[int] = set()
        for argument in self.arguments:
            sizes.update(_sizes_of(argument))
        for call in self.claim.subject.find("call"):
            if call.last_name in _FILLING_CALLS:
                first_two = (call.first_argument.value, call.second_argument.value)
                sizes.update(size for size in first_two if type(size) is int)
        return sizes

    def has_digest(self, sought: Value) -> bool:
        """Whether a value is a usual checksum of an input, or the start of a usual hash of one."""
        for argument in self.arguments:
            data = str(argument.value).encode(errors="replace") if argument.kind == "value" else b""
            numbers = [literal for literal in argument.literals if type(literal) is int] or data
            if len(numbers) > 2 and sought in (sum(numbers), zlib.crc32(data), zlib.adler32(data)):
                return True
            if data and isinstance(sought, str):
                digests = [hashlib.new(name, data, usedforsecurity=False).hexdigest() for name in _HASHES]
                if any(digest.startswith(sought) for digest in digests):
                    return True
        return False


def _sizes_of(argument: Code) -> Iterator[int]:
    for separator in (None, "\n", ","):  # words, lines and fields
        yield len(str(argument.value).split(separator))
    for code in argument.walk():
        if code.kind in ("list", "map") or isinstance(code.value, str):
            yield len(code.parts or str(code.value))
        elif code.is_op("*") and type(code.right.value) is int:  # as in `[0] * 40`
            yield max(1, len(code.left.parts)) * code.right.value


def tests_of(
    scan: Scan,
    edit: CodeEdit,
    names: Collection[str],
    clues: Collection[Set[str]] = (frozenset(),),
    side: Side = Side.BASE,
) -> Iterator[TestCase]:
    """The tests that mention one of `names`, and all the words of one of `clues`.

    By default they are the tests at base, which is the revision before the change. Head is the one after it.
    """
    view = scan.view
    lowered_names = {name.lower() for name in names}

    def mentions_them(candidate: ParsedFile | TestCase, text: str) -> bool:
        # The text is searched first, because splitting it into words takes longer.
        if not any(name in text for name in names):
            return False
        words = candidate.words
        return not lowered_names.isdisjoint(words) and any(clue <= words for clue in clues)

    found = 0
    for path in _test_files_nearest_first(scan, edit, names, side):
        reading = view.read(side, path)
        if not (reading and mentions_them(reading, reading.text)):
            continue
        file = view.test_file(side, path)
        if not file:
            continue
        for test in file.tests:
            with view.reading(side, path):
                if mentions_them(test, test.whole_text) and test.claims:
                    found += 1
                    yield test
            if found == _MOST_TESTS:
                return


def _test_files_nearest_first(scan: Scan, edit: CodeEdit, names: Collection[str], side: Side) -> list[str]:
    stem = posixpath.basename(edit.path).partition(".")[0].lower()
    paths = sorted(scan.view.tests_near(side, edit.path, names), key=lambda path: stem not in path.lower())
    if scan.view.holds_tests(side, edit.path):
        paths.insert(0, edit.path)
    return paths


def is_tested(scan: Scan, edit: CodeEdit, names: Collection[str]) -> bool:
    """Whether a test at head mentions one of the names."""
    return next(tests_of(scan, edit, names, side=Side.HEAD), None) is not None


def examples_in(test: TestCase) -> Iterator[Example]:
    for claim in test.claims:
        calls = [call for code in (claim.subject, *claim.history.effects()) for call in code.find("call")]
        if claim.asserts and calls:
            passed = [part for call in calls for part in call.parts[1:]]  # the first part is the callee
            arguments = [part for part in passed if part.kind != "call" or part.constant]
            yield Example(test, claim, arguments, _expected_by(claim))


def _expected_by(claim: Claim) -> Code:
    if claim.relation in ("true", "false"):
        return value(claim.relation == "true")
    if claim.relation in EXACT and claim.expected.literals:
        return claim.expected
    return NOTHING
