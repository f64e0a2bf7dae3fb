"""Parses a file with tree-sitter, without letting it crash the process.

tree-sitter crashes when memory runs out. So under a memory limit, a cautious first parse counts the nodes,
and the real one is made only if there is room for them.
"""

import mmap
import sys

from tree_sitter import Language, Node, Parser

from greenproof.model.errors import Unreadable

_PIECE_BYTES = 2**13
_SPARE_BYTES = 32 * 2**20  # far more than the tree of one piece takes
_BYTES_FOR_A_NODE = 400  # in the tree, and in the `Code` that is made from it
_TOO_LARGE = "it is too large to parse within this process's memory limit"


def parse(grammar: Language, text: bytes) -> Node:
    """The root of the syntax tree. Raises `Unreadable` if there is no room for it."""
    if _memory_is_limited():
        nodes = _count_nodes(grammar, text)
        if not _has_room(nodes * _BYTES_FOR_A_NODE):
            raise Unreadable(_TOO_LARGE)
    return Parser(grammar).parse(text).root_node


def _memory_is_limited() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(limit != resource.RLIM_INFINITY for limit in limits)


def _count_nodes(grammar: Language, text: bytes) -> int:
    """Hands the parser a piece at a time, and ends the text early if memory runs low."""
    ran_low = False

    def piece(offset: int, point: object) -> bytes:
        nonlocal ran_low
        ran_low = ran_low or not _has_room(0)
        return b"" if ran_low else text[offset : offset + _PIECE_BYTES]

    nodes = Parser(grammar).parse(piece).root_node.descendant_count
    if ran_low:
        raise Unreadable(_TOO_LARGE)
    return nodes


def _has_room(size_bytes: int) -> bool:
    """The memory is only reserved, and never touched."""
    try:
        mmap.mmap(-1, size_bytes + _SPARE_BYTES, flags=mmap.MAP_PRIVATE).close()
    except (OSError, MemoryError):
        return False
    return True
