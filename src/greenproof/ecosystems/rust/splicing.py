"""Puts one version's inline tests into another version of a Rust source file."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from greenproof.ecosystems.rust.reading import parse

_FOR_TESTS = re.compile(rb"#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case)\b)")


def with_tests_of(code: bytes, tests: bytes) -> bytes:
    """`code` itself, if the two hold the same tests."""
    ours, theirs = (list(_modules(parse(text), ())) for text in (code, tests))
    own, wanted = (
        {name: b"\n".join(text[span] for span in spans) for name, _, spans in modules if spans}
        for text, modules in ((code, ours), (tests, theirs))
    )
    if own == wanted:
        return code
    edits = [(span, b"") for _, _, spans in ours for span in spans]
    edits += [(slice(end, end), b"\n%s\n" % wanted[name]) for name, end, _ in ours if name in wanted]
    mixed = bytearray(code)
    for span, text in sorted(edits, key=lambda edit: -edit[0].start):
        mixed[span] = text
    return bytes(mixed)


def _modules(body: Node, name: tuple[bytes, ...]) -> Iterator[tuple[tuple[bytes, ...], int, list[slice]]]:
    """Each module that is not for tests: its name, where its body ends, and its items that are."""
    spans, attributes = [], []
    for item in body.named_children:
        if item.type == "attribute_item":
            attributes.append(item)
        elif not item.is_extra:
            inner, title = item.child_by_field_name("body"), item.child_by_field_name("name")
            if any(_FOR_TESTS.match(attribute.text or b"") for attribute in attributes):
                spans.append(slice(_start(attributes[0]), item.end_byte))
            elif item.type == "mod_item" and inner and title:
                yield from _modules(inner, (*name, title.text or b""))
            attributes = []
    yield name, body.end_byte - bool(name), spans


def _start(item: Node) -> int:
    """Where an item starts, with its documentation."""
    while (before := item.prev_sibling) and (before.text or b"").startswith(b"///"):
        item = before
    return item.start_byte
