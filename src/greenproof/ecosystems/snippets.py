"""Turns the pieces of code in an agent's log into files that the rules can read.

A log seldom shows whole files. It shows blocks of code in a chat, and the two sides of an edit. Each
ecosystem's `snippets.py` says how to recognise and complete those of its language.
"""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from greenproof.ecosystems import ECOSYSTEMS

# The name, without its suffix, of the file that the code in a chat's reply is taken to be.
ANSWER = "answer"
# Code in languages that the rules do not read.
UNREAD_SUFFIXES = (
    ".rb",
    ".c",
    ".cc",
    ".cpp",
    ".h",
    ".cs",
    ".php",
    ".kt",
    ".swift",
    ".scala",
    ".ex",
    ".ipynb",
)
ASSERTION = re.compile(r"\bassert|\bexpect\(|\bt\.(?:Error|Fatal)")
_DEFINITION_OR_TEST = re.compile(r"\b(?:func|fn|void|function|class) |\b(?:it|test|describe)(?:\.\w+)?\(")
_CLOSING_BRACKETS = {"{": "}", "(": ")"}
_MAX_OPEN_BRACKETS = 50


class Example(NamedTuple):
    """A call that a prompt gives in prose. For "2, 3 should return 5" it holds `2, 3` and `5`."""

    arguments: str
    result: str


class Prompted(NamedTuple):
    """The code that a prompt gives."""

    stub: str = ""
    tests: str = ""


@dataclass(frozen=True, kw_only=True)
class Snippets:
    """The methods suit a language with braces. Any other language overrides them."""

    suffixes_by_fence: Mapping[str, str]  # by the name after ``` in Markdown; the usual suffix comes first
    definition: str  # a regex for a line that opens a function or a class
    test_files: Mapping[str, str] = field(default_factory=dict)  # by suffix, where a prompt's tests are put
    test_name_endings: tuple[str, ...] = ()  # of test files whose name has no `test` as a separate word
    # What `complete` puts before a fragment: to start a file, and to open a function or a test around it.
    file_opening: str = ""
    function_opening: str = ""
    test_opening: str = ""

    @property
    def usual_suffix(self) -> str:
        return next(iter(self.suffixes_by_fence.values()))

    def defines_something(self, code: str) -> bool:
        return bool(re.search(self.definition, code, re.MULTILINE))

    def split_prompt(self, block: str) -> Prompted:
        """Sorts a block of code from a prompt into the stub to fill in and the tests to pass."""
        return Prompted(tests=block) if ASSERTION.search(block) else Prompted(stub=block)

    def tests_in_unknown_code(self, block: str) -> str:
        """Returns what is plainly a test in this language, from a block whose language is not known."""
        return ""

    def solution_in(self, block: str) -> str | None:
        """Returns a reply's block without any tests, or None if nothing else is in it."""
        return block

    def test_file(self, prompted: Prompted, solution: str, examples: Sequence[Example]) -> str:
        """Returns the text of a file that holds the prompt's tests."""
        return prompted.tests

    def conventional_path(self, path: str) -> str:
        """Renames a file that agents use for tests, if the rules would not know it for one."""
        return path

    def complete(self, piece: str, *, both_sides: str, is_test: bool) -> str:
        """Surrounds the old or the new text of an edit with enough code to parse.

        Bare statements are put inside a function or a test. `both_sides` is the old and the new text
        together, so that the two are wrapped alike.
        """
        code = textwrap.dedent(piece).rstrip() + "\n"
        if not _DEFINITION_OR_TEST.search(both_sides):
            opening = self.test_opening if is_test else self.function_opening
            code = f"{opening} {{\n{code}"
        return _with_brackets_closed(self.file_opening + code)


def _with_brackets_closed(code: str) -> str:
    closers_needed: list[str] = []
    for bracket in re.findall(r"[{}()]", code):
        if bracket in _CLOSING_BRACKETS:
            closers_needed = [*closers_needed[-_MAX_OPEN_BRACKETS:], _CLOSING_BRACKETS[bracket]]
        elif closers_needed:
            closers_needed.pop()
    if not closers_needed:
        return code
    return code + "".join(reversed(closers_needed)) + "\n"


# An answer in one of these is recognised so that it can be reported as not read.
_UNREAD_LANGUAGES = (
    Snippets(suffixes_by_fence={"ruby": ".rb"}, definition=r"^def \w+"),
    Snippets(
        suffixes_by_fence={"cpp": ".cpp", "c++": ".cpp", "c": ".cpp"}, definition=r"^[\w:<>]+ \w+\(.*\) ?\{"
    ),
)


@cache
def known_snippets() -> tuple[Snippets, ...]:
    return (*(ecosystem.snippets for ecosystem in ECOSYSTEMS), *_UNREAD_LANGUAGES)
