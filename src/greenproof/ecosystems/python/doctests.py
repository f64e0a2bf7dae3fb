"""Reads doctests, which are tests in the docstrings of source files, and moves them between versions.

Each example becomes `Code`, the tree that all languages share: `>>> total(2)` with the output `4` is read
as an assertion that the two are equal.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from greenproof.ecosystems.python.syntax import (
    DEFINITIONS,
    is_docstring,
    part,
    parts,
    text_of,
    undecorated,
)
from greenproof.ecosystems.python.vocabulary import VOCABULARY
from greenproof.syntax.assertions import asserted
from greenproof.syntax.code import WORD, Code, block, call, listed, named, op, value
from greenproof.syntax.patterns import pattern
from greenproof.syntax.tests import Setting, TestCase

_PROMPT = ">>>"
# A prompt with its continuations, and then the output up to a blank line or the next prompt.
EXAMPLE = pattern(r">>>(.*(?:\n[ \t]*\.\.\. .*)*)((?:\n(?![ \t]*(?:>>>|$)).+)*)", re.MULTILINE)


class _Documentable(NamedTuple):
    """A module, class or function."""

    name: tuple[str, ...]  # it is empty for the module
    first_statement: Node
    docstring: str  # with its quotes, or empty if the first statement is not one


class _ExamplePlace(NamedTuple):
    """Where an example is written. The grammar has no node for it, since it is inside a string."""

    start_point: tuple[int, int]
    end_point: tuple[int, int]
    text: bytes


def _documentables(owner: Node, name: tuple[str, ...] = ()) -> Iterator[_Documentable]:
    """The owner and the definitions in it. `doctest` does not look inside functions."""
    statements = parts(part(owner, "body") or owner)
    if statements:
        first = statements[0]
        yield _Documentable(name, first, text_of(first) if is_docstring(first) else "")
    if owner.type == "function_definition":
        return
    for statement in statements:
        definition, _ = undecorated(statement)
        if definition.type in DEFINITIONS:
            yield from _documentables(definition, (*name, text_of(part(definition, "name"))))


def read_doctests(path: str, root: Node) -> Iterator[TestCase]:
    """One test for each docstring that has examples."""
    for owner in _documentables(root):
        if _PROMPT in owner.docstring:
            function = Code("function", "", (listed(()), block(*_examples(owner))), owner.first_statement)
            setting = Setting((*owner.name, "doctest"), ())
            yield TestCase(path, function, setting, in_source=True, vocabulary=VOCABULARY)


def _examples(owner: _Documentable) -> Iterator[Code]:
    """A statement for each example. Its source is not parsed, and is known only by its words."""
    text = owner.docstring.rstrip("'\"")
    first_row = owner.first_statement.start_point[0]
    for match in EXAMPLE.finditer(text):
        source, wanted = " ".join(match[1].split()), " ".join(match[2].split())
        point = (first_row + text.count("\n", 0, match.start()), 0)
        at = _ExamplePlace(point, point, f"{_PROMPT} {source} {wanted}".encode())
        names = tuple(named(word) for word in (*owner.name, *WORD.findall(source)))
        run = Code("other", source, names, at)
        if "+SKIP" in source:  # read as `if <the example>: skip()`
            yield Code("if", "", (Code("arm", "", (run, block(call("skip")))),), at)
        elif wanted:
            yield asserted(op("==", run, value(wanted)), at)
        else:
            yield run


def swap_doctests(utf8: bytes, root: Node, other: Node) -> bytes:
    """The file, with the other version's docstring wherever either has examples. `root` is its tree."""
    their_docstrings = {owner.name: owner.docstring for owner in _documentables(other)}
    for owner in reversed(list(_documentables(root))):  # from the end, so that no edit moves a later one
        theirs = their_docstrings.get(owner.name, "")
        if _PROMPT not in theirs and _PROMPT not in owner.docstring:
            continue
        start, end = owner.first_statement.start_byte, owner.first_statement.end_byte
        if owner.docstring:
            utf8 = utf8[:start] + (theirs or '""').encode() + utf8[end:]
        else:
            utf8 = utf8[:start] + theirs.encode() + _separator_before(utf8, start) + utf8[start:]
    return utf8


def _separator_before(utf8: bytes, start: int) -> bytes:
    """What must stand between a new statement and the one that begins at `start`."""
    line_start = utf8.rfind(b"\n", 0, start) + 1
    before = utf8[line_start:start]
    shares_its_line = bool(before.strip())  # as in `def f(): return 1`
    return b"; " if shares_its_line else b"\n" + before
