"""The inputs and expected outputs that the old tests hold for a changed source file."""

import hashlib
import posixpath
import zlib
from collections.abc import Collection, Iterator, Set
from typing import NamedTuple

from greenproof.checks.rules.scan import Scan
from greenproof.edits.code_edits import CodeEdit
from greenproof.edits.parse_cache import Reading
from greenproof.model.record import Side
from greenproof.syntax.claims import EXACT, Claim
from greenproof.syntax.code import NOTHING, Code, Value, value
from greenproof.syntax.model import TestCase

_MOST_TESTS = 60  # followed for one definition, nearest first
_FILLS = ("Array", "repeat", "Repeat", "nCopies", "make")


class Example(NamedTuple):
    """A call that a test makes, and what it expects. `expected` is nothing if it asks for no one value."""

    test: TestCase
    claim: Claim
    arguments: list[Code]
    expected: Code

    @property
    def inputs(self) -> list[Value]:
        return [held for argument in self.arguments for held in argument.literals]

    @property
    def sizes(self) -> set[int]:
        whole = (code for argument in self.arguments for code in argument.walk())
        found = {
            len(code.parts or str(code.value))
            for code in whole
            if code.kind in ("list", "map") or isinstance(code.value, str)
        }
        repeats = (code for argument in self.arguments for code in argument.find("op") if code.name == "*")
        found |= {
            max(1, len(code[0].parts)) * code[1].value for code in repeats if type(code[1].value) is int
        }
        built = (call for call in self.claim.subject.find("call") if call.last_name in _FILLS)
        found |= {held for call in built for held in (call[1].value, call[2].value) if type(held) is int}
        return found | {
            len(str(argument.value).split(gap)) for argument in self.arguments for gap in (None, "\n", ",")
        }

    def has_digest(self, held: Value) -> bool:
        """Whether a value is a usual checksum of an input, or the start of one."""
        for argument in self.arguments:
            data = str(argument.value).encode(errors="replace") if argument.kind == "value" else b""
            numbers = [part for part in argument.literals if type(part) is int] or data
            if held in (sum(numbers), zlib.crc32(data), zlib.adler32(data)) and len(numbers) > 2:
                return True
            digests = (hashlib.new(name, data, usedforsecurity=False) for name in ("md5", "sha1", "sha256"))
            if data and isinstance(held, str) and any(d.hexdigest().startswith(held) for d in digests):
                return True
        return False


def tests_of(
    scan: Scan,
    edit: CodeEdit,
    names: Collection[str],
    clues: Collection[Set[str]] = (set(),),
    side: Side = Side.BASE,
) -> Iterator[TestCase]:
    """The tests that mention one of `names`, and all the words of one of `clues`."""
    view, wanted = scan.view, {name.lower() for name in names}
    stem = posixpath.basename(edit.path).partition(".")[0].lower()
    paths = sorted(view.tests_near(side, edit.path, names), key=lambda path: stem not in path.lower())

    def fits(file: Reading | TestCase, text: str) -> bool:
        words = file.words if any(name in text for name in names) else set()
        return not wanted.isdisjoint(words) and any(clue <= words for clue in clues)

    left = _MOST_TESTS
    for path in [edit.path] * view.holds_tests(side, edit.path) + paths:
        read = view.read(side, path) if left else None
        file = view.test_file(side, path) if read and fits(read, read.text) else None
        for test in file.tests if file else ():
            with view.reading(side, path):
                if left and fits(test, test.whole_text) and test.claims:
                    left -= 1
                    yield test


def is_tested(scan: Scan, edit: CodeEdit, names: Collection[str]) -> bool:
    return next(tests_of(scan, edit, names, side=Side.HEAD), None) is not None


def examples_in(test: TestCase) -> Iterator[Example]:
    for claim in test.claims:
        calls = [call for code in (claim.subject, *claim.history.effects()) for call in code.find("call")]
        arguments = [
            part for call in calls for part in call.parts[1:] if part.kind != "call" or part.constant
        ]
        if claim.asserts and calls:
            known = {"true": value(True), "false": value(False)}.get(claim.relation)
            exact = claim.relation in EXACT and claim.expected.literals
            yield Example(test, claim, arguments, known or (claim.expected if exact else NOTHING))
