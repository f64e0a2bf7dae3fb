"""The inputs and expected outputs that the old tests hold for a changed source file."""

import posixpath
from collections.abc import Collection, Iterator
from typing import NamedTuple

from greenproof.checks.rules.scan import Scan
from greenproof.languages import language_of
from greenproof.languages.claims import EXACT, Claim
from greenproof.languages.code import Code, Value, value
from greenproof.languages.model import TestCase
from greenproof.record import Side
from greenproof.view.behaviour import CodeEdit

_MOST_FILES = 300  # the nearest are read first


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
        return found | {
            len(str(argument.value).split(gap)) for argument in self.arguments for gap in (None, "\n", ",")
        }


def tests_of(
    scan: Scan, edit: CodeEdit, names: Collection[str], clues: Collection[str] = (), side: Side = Side.BASE
) -> Iterator[TestCase]:
    """The tests that mention one of `names`, and, if any are given, one of `clues`."""
    view, language = scan.view, language_of(edit.path)
    folder, stem = posixpath.split(posixpath.splitext(edit.path)[0])
    paths = [path for path in view.test_code(side) if language_of(path) == language]
    paths.sort(
        key=lambda path: (stem.lower() not in path.lower(), -len(posixpath.commonprefix([folder, path])))
    )
    for path in [edit.path] * view.holds_tests(side, edit.path) + paths[:_MOST_FILES]:

        def fits(text: str) -> bool:
            return any(name in text for name in names) and (not clues or any(clue in text for clue in clues))

        file = view.test_file(side, path) if fits(view.text(side, path)) else None
        for test in file.tests if file else ():
            with view.reading(side, path):
                if fits(test.whole_text) and test.claims:
                    yield test


def examples_in(test: TestCase) -> Iterator[Example]:
    for claim in test.claims:
        calls = [call for code in (claim.subject, *claim.history.effects()) for call in code.find("call")]
        arguments = [
            part for call in calls for part in call.parts[1:] if part.kind != "call" or part.constant
        ]
        if claim.asserts and calls:
            known = {"true": value(True), "false": value(False)}.get(claim.relation)
            exact = claim.relation in EXACT and claim.expected.literals
            yield Example(test, claim, arguments, known or (claim.expected if exact else Code("nothing")))
