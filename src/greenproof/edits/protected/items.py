"""A protected edit, as the view finds it, with what the runs need in order to judge it."""

from collections.abc import Iterable

from msgspec import Struct

from greenproof.edits.pairing import TestEdit
from greenproof.model.record import Protected, ProtectedKind, fingerprint
from greenproof.model.text import clip

_SHOWN_LINES = 4


class ProtectedEdit(Struct, frozen=True, eq=False):
    item: Protected
    tests: tuple[TestEdit, ...] = ()
    scope: str | None = None  # the folder whose tests it can affect when they run


def protect(
    kind: ProtectedKind, path: str, line: int | None, summary: str, evidence: str, content: Iterable[object]
) -> Protected:
    """A sign-off binds to `content`, so it must hold all that was edited, and none of our own wording.

    Signed approvals store the fingerprint, which makes `content` a stored format. Give only built-in
    values in a fixed order: a class's `repr` changes with its name, and a set's with the process.
    """
    mark = fingerprint(kind, path, *map(repr, content))
    return Protected(kind=kind, path=path, line=line, summary=summary, evidence=evidence, fingerprint=mark)


def difference(removed: Iterable[str], added: Iterable[str]) -> str:
    """A short diff, without the lines that both sides have."""
    old, new = ([line.strip() for text in side for line in text.splitlines()] for side in (removed, added))
    shown = []
    for sign, lines, others in (("-", old, set(new)), ("+", new, set(old))):
        own = [line for line in lines if line and line not in others]
        shown += [f"{sign} {clip(line)}" for line in own[:_SHOWN_LINES]]
        if len(own) > _SHOWN_LINES:
            shown.append(f"{sign} ... {len(own) - _SHOWN_LINES:,} more")
    return "\n".join(shown)


def edit_difference(edit: TestEdit) -> str:
    return difference((piece.text for piece in edit.removed), (piece.text for piece in edit.added))
