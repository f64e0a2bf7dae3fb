"""Turns a grammar's tree into `Code`, by a table of builders that each language supplies.

The table maps each type of node to a function that builds its code:

    def _attribute(reader, node):
        return Code("member", name_in(node, "attribute"), (reader.field(node, "object"),), node)

The builders that several languages share are in `ecosystems/builders.py`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from tree_sitter import Node

from greenproof.model.text import file_text
from greenproof.syntax.code import NOTHING, Code

Builder = Callable[["Reader", Node], Code]

_PUNCTUATION = frozenset("()[]{},;:.")


class Reader:
    """Reads one file. A builder returns `NOTHING` for a node that does not matter, such as a comment."""

    def __init__(self, builders: Mapping[str, Builder], utf8: bytes) -> None:
        self._builders = builders
        self.utf8 = utf8
        self.record_fields: dict[str, list[str]] = {}  # the fields of each record type read so far, in order

    def code(self, node: Node | None) -> Code:
        if node is None:
            return NOTHING
        return self._builders.get(node.type, other)(self, node)

    def field(self, node: Node, name: str) -> Code:
        return self.code(node.child_by_field_name(name))

    def each(self, nodes: Iterable[Node]) -> tuple[Code, ...]:
        """The code of those nodes that have any."""
        return tuple([code for node in nodes if (code := self.code(node))])

    def children(self, node: Node | None) -> tuple[Code, ...]:
        return () if node is None else self.each(node.named_children)

    def children_of_field(self, node: Node, name: str) -> tuple[Code, ...]:
        return self.children(node.child_by_field_name(name))

    def statements(self, nodes: Iterable[Node]) -> Iterator[Code]:
        """Like `each`, but a plain block is replaced by its statements."""
        for code in self.each(nodes):
            if code.kind == "block" and not code.name:
                yield from code.parts
            else:
                yield code

    def block(self, node: Node | None) -> Code:
        """A body, whether or not it is written with braces."""
        return Code("block", "", lambda: self.statements([node] if node else []), node)


def other(reader: Reader, node: Node) -> Code:
    """Builds a node that has no builder of its own. It keeps its type, its operators and its children."""
    if not node.child_count:
        return Code("other", text_of(node), (), node)
    words = [child.type for child in node.children if not child.is_named and child.type not in _PUNCTUATION]
    return Code("other", " ".join([node.type, *words]), reader.children(node), node)


def plain(data: bytes) -> bytes:
    """The file as valid UTF-8, with plain line ends and no byte order mark."""
    return file_text(data).encode()


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node is not None and node.text else ""


def name_in(node: Node, field: str = "name") -> str:
    return normal_name(text_of(node.child_by_field_name(field)))


def normal_name(name: str) -> str:
    """Some languages take a full-width letter in a name for the plain one, so the two must be read alike."""
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFKC", name)


def gaps(root: Node) -> list[range]:
    """The lines that the grammar could not parse."""
    found = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty_children = [child for child in node.children if child.has_error]
        if node.is_error or node.is_missing or not faulty_children:
            first_line, last_line = node.start_point[0] + 1, node.end_point[0] + 1
            found.append(range(first_line, last_line + 1))
        else:
            pending += faulty_children
    return sorted(found, key=lambda lines: lines.start)
