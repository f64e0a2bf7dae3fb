"""Doctests: tests that live in the docstrings of source files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from greenproof.ecosystems.python.syntax import (
    DEFINITIONS,
    is_docstring,
    line_of,
    part,
    parts,
    text_of,
    undecorated,
)
from greenproof.ecosystems.python.vocabulary import VOCABULARY
from greenproof.syntax.assertions import asserted
from greenproof.syntax.code import WORD, Code, block, call, listed, named, op, value
from greenproof.syntax.model import Setting, TestCase
from greenproof.syntax.patterns import pattern

_PROMPT = ">>>"
# A prompt, its continuations, and the output up to a blank line or the next prompt.
EXAMPLE = pattern(r">>>(.*(?:\n[ \t]*\.\.\. .*)*)((?:\n(?![ \t]*(?:>>>|$)).+)*)", re.MULTILINE)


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


class _Example(NamedTuple):
    start_point: tuple[int, int]
    end_point: tuple[int, int]
    text: bytes


def read_doctests(path: str, root: Node) -> Iterator[TestCase]:
    for name, _, docstring in docstrings(root):
        if docstring is not None and _PROMPT in text_of(docstring):
            function = Code("function", "", (listed(()), block(*_examples(docstring, name))), docstring)
            yield TestCase(
                path, function, Setting((*name, "doctest"), ()), in_source=True, vocabulary=VOCABULARY
            )


def _examples(docstring: Node, owner: tuple[str, ...]) -> Iterator[Code]:
    text = text_of(docstring).rstrip("'\"")
    for match in EXAMPLE.finditer(text):
        source, wanted = " ".join(match[1].split()), " ".join(match[2].split())
        point = (line_of(docstring) - 1 + text.count("\n", 0, match.start()), 0)
        at = _Example(point, point, f"{_PROMPT} {source} {wanted}".encode())
        run = Code("other", source, tuple(named(word) for word in (*owner, *WORD.findall(source))), at)
        said = asserted(op("==", run, value(wanted)), at) if wanted else run
        yield (
            Code("if", "", (Code("arm", "", (run, block(call("skip")))),), at) if "+SKIP" in source else said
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
