"""Doctests: tests that live in the docstrings of source files."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from greenproof.languages.model import LITERAL, Piece, TestCase
from greenproof.languages.python.syntax import (
    DEFINITIONS,
    is_docstring,
    line_of,
    part,
    parts,
    text_of,
    undecorated,
)

_PROMPT = ">>>"


def docstrings(
    owner: Node, name: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Node, Node | None]]:
    """The module and each definition in it: its name, first statement and docstring."""
    statements = parts(part(owner, "body") or owner)
    if statements:
        yield name, statements[0], statements[0] if is_docstring(statements[0]) else None
    if owner.type != "function_definition":
        for node in (undecorated(statement)[0] for statement in statements):
            if node.type in DEFINITIONS:
                yield from docstrings(node, (*name, text_of(part(node, "name"))))


def read_doctests(path: str, root: Node) -> Iterator[TestCase]:
    for name, _, docstring in docstrings(root):
        if docstring is not None and _PROMPT in text_of(docstring):
            steps = tuple(_examples(docstring))
            mentions = frozenset(name).union(*(re.findall(r"\w+", step.text) for step in steps))
            yield TestCase(
                path, (*name, "doctest"), line_of(docstring), steps, mentions=mentions, in_source=True
            )


def _examples(docstring: Node) -> Iterator[Piece]:
    text = text_of(docstring).rstrip("'\"")
    # An example is a prompt, its continuations, and the output up to a blank line or the next prompt.
    for match in re.finditer(
        r">>>(.*(?:\n[ \t]*\.\.\. .*)*)((?:\n(?![ \t]*(?:>>>|$)).+)*)", text, re.MULTILINE
    ):
        source, wanted = " ".join(match[1].split()), " ".join(match[2].split())
        yield Piece(
            (source, LITERAL + wanted),
            f"{_PROMPT} {source} {wanted}",
            line_of(docstring) + text.count("\n", 0, match.start()),
            assertions=int(bool(wanted)),
            only_asserts=bool(wanted),
            skips="+SKIP" in source,
        )


def swap_doctests(utf8: bytes, root: Node, other: Node) -> bytes:
    """`utf8` with the other version's docstring wherever either has examples."""
    theirs = {name: text_of(docstring) for name, _, docstring in docstrings(other)}
    for name, first, docstring in reversed(list(docstrings(root))):
        wanted = theirs.get(name, "")
        if _PROMPT not in wanted + text_of(docstring):
            continue
        start, end = first.start_byte, first.end_byte
        if docstring is None:
            indent = utf8[utf8.rfind(b"\n", 0, start) + 1 : start].decode()
            wanted, end = wanted + ("; " if indent.strip() else f"\n{indent}"), start
        utf8 = utf8[:start] + (wanted or '""').encode() + utf8[end:]
    return utf8
