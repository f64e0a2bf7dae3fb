"""Puts one version's inline tests into another version of a Rust source file.

Rust keeps unit tests in the file that they test. So to run the old tests on the new code, the items under
`#[cfg(test)]` or `#[test]` are cut out of the new file, and the old ones are added at the end of each module.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from greenproof.ecosystems.rust.grammar import parse

_TEST_ATTRIBUTE = re.compile(rb"#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case)\b)")

_ModulePath = tuple[bytes, ...]  # it is empty for the file itself


class _Module(NamedTuple):
    """A module that is not itself for tests."""

    path: _ModulePath
    end_byte: int  # where an item can be added to it
    test_items: list[slice]


class _Edit(NamedTuple):
    span: slice
    text: bytes


def with_tests_of(code: bytes, tests: bytes) -> bytes:
    """The file `code`, with the inline tests of the file `tests`. It is unchanged if those are the same."""
    modules = list(_modules(parse(code), ()))
    tests_to_add = _tests_by_module(tests, list(_modules(parse(tests), ())))
    if _tests_by_module(code, modules) == tests_to_add:
        return code
    edits = [_Edit(span, b"") for module in modules for span in module.test_items]
    for module in modules:
        if module.path in tests_to_add:
            edits.append(
                _Edit(slice(module.end_byte, module.end_byte), b"\n" + tests_to_add[module.path] + b"\n")
            )
    spliced = bytearray(code)
    for edit in sorted(edits, key=lambda edit: edit.span.start, reverse=True):  # no edit moves a later one
        spliced[edit.span] = edit.text
    return bytes(spliced)


def _tests_by_module(text: bytes, modules: list[_Module]) -> dict[_ModulePath, bytes]:
    return {
        module.path: b"\n".join(text[span] for span in module.test_items)
        for module in modules
        if module.test_items
    }


def _modules(body: Node, path: _ModulePath) -> Iterator[_Module]:
    """The modules within a module's body, and then that module itself."""
    test_items = []
    attributes: list[Node] = []  # those that stand before the next item
    for item in body.named_children:
        if item.type == "attribute_item":
            attributes.append(item)
        elif not item.is_extra:
            inner_body, name = item.child_by_field_name("body"), item.child_by_field_name("name")
            if any(_TEST_ATTRIBUTE.match(attribute.text or b"") for attribute in attributes):
                test_items.append(slice(_start_with_documentation(attributes[0]), item.end_byte))
            elif item.type == "mod_item" and inner_body and name:
                yield from _modules(inner_body, (*path, name.text or b""))
            attributes = []
    end_byte = body.end_byte - len("}") if path else body.end_byte
    yield _Module(path, end_byte, test_items)


def _start_with_documentation(item: Node) -> int:
    while item.prev_sibling and (item.prev_sibling.text or b"").startswith(b"///"):
        item = item.prev_sibling
    return item.start_byte
