"""A piece of code together with what surrounds it, and the walk that finds such pieces.

A `Site` is a place where a deliberate fault might be put. Its `code` is a node of our language-neutral tree,
which has no links to parents, so `outer` supplies those. `node_of` gives the tree-sitter node that the code
was read from, and the `Dialect` names the node types of that language's grammar.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from greenproof.syntax.code import Code
from greenproof.syntax.faults.dialect import Dialect, is_written_as, node_of


class Site(NamedTuple):
    code: Code
    outer: "Site | None"
    dialect: Dialect

    def outward(self) -> "Iterator[tuple[Code, Code]]":
        """Each code around this one, innermost first, with its part that leads here."""
        site = self
        while site.outer:
            yield site.outer.code, site.code
            site = site.outer

    @property
    def is_in_block(self) -> bool:
        return self.outer is not None and self.outer.code.kind == "block"

    @property
    def statement(self) -> Node | None:
        """The statement that consists of this code, if it stands in a block that is written as one."""
        node = node_of(self.code)
        if node is None or not self.is_in_block:
            return None
        node = with_wrappers(node, self.dialect)
        return node if node.parent and node.parent.type in self.dialect.blocks else None

    @property
    def function(self) -> "Site | None":
        """The innermost function: this code itself, or one around it."""
        site: Site | None = self
        while site and not (site.code.kind == "function" and site.definition):
            site = site.outer
        return site

    @property
    def definition(self) -> Node | None:
        """Where a function is written. None if it has no body, or its language does not count it as one."""
        own = node_of(self.code)
        if own is None or own.type in self.dialect.functions:
            return own if self.code.block else None
        # The reader may give a function the place of the variable that holds it.
        body = node_of(self.code.block)
        found = function_around(body, self.dialect) if body else None
        return found if found and found.start_byte >= own.start_byte else None


def with_wrappers(node: Node, dialect: Dialect) -> Node:
    while (parent := node.parent) and parent.type in dialect.wrappers:
        node = parent
    return node


def function_around(node: Node, dialect: Dialect) -> Node | None:
    outer = node.parent
    while outer and outer.type not in dialect.functions:
        outer = outer.parent
    return outer


def walk(root: Code, dialect: Dialect, wanted: Callable[[Site], bool]) -> Iterator[Site]:
    """In the order of the text. Code that is not `wanted` is left out with all that is in it."""
    pending = [Site(root, None, dialect)]
    # The subject of a switch is a part of every arm, so nested switches would be walked many times over.
    seen: dict[int, Code] = {}
    while pending:
        site = pending.pop()
        code = site.code
        if not code or id(code) in seen or not wanted(site):
            continue
        seen[id(code)] = code
        yield site
        if not is_written_as(code, dialect.closed):
            pending += [Site(part, site, dialect) for part in reversed(code.parts)]
        # A decorator runs outside the function that it marks.
        pending += [Site(mark, site.outer, dialect) for mark in reversed(code.marks)]
