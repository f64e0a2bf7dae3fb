"""Parses Rust, and the arguments of its macros."""

from functools import cache

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Range

from greenproof.syntax import parsing

# Added to a file that is to be read, so that `parse_macro_arguments` has a semicolon to end a statement with.
ENDING = b"\n;"


@cache
def _grammar() -> Language:
    return Language(tree_sitter_rust.language())


def parse(text: bytes) -> Node:
    return parsing.parse(_grammar(), text)


def parse_macro_arguments(text: bytes, tokens: Node) -> Node | None:
    """The arguments as a tuple or an array, or None if they are not expressions. `text` ends with `ENDING`.

    The grammar leaves a macro's arguments as bare tokens. So they are parsed again, where they stand, as if
    the file held nothing but them and its last semicolon.
    """
    semicolon = Range(tokens.end_point, tokens.end_point, len(text) - 1, len(text))
    root = Parser(_grammar(), included_ranges=[tokens.range, semicolon]).parse(text).root_node
    if root.has_error:
        return None
    arguments = root.named_children[0] if root.named_children else root
    if arguments.type == "expression_statement":
        arguments = arguments.named_children[0]
    return None if arguments.type == "block" else arguments
