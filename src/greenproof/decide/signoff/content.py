"""What an approval binds to: the edits of a change, known by their content and not by their commits.

So a person's approval of a file's edit can outlast a rebase, but not a further edit to that file.
"""

import hashlib
import posixpath
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from greenproof.edits.protected.policy import APPROVALS_FOLDER
from greenproof.edits.view import ChangeView
from greenproof.model.change import FileEdit, lines_of
from greenproof.model.record import Role
from greenproof.model.text import PROSE_SUFFIXES


@dataclass(frozen=True)
class Seen:
    """A change as someone saw it: a digest of each file's edit, and the fingerprints of what a scan lists."""

    files: Mapping[str, str]
    fingerprints: frozenset[str]


def digests(view: ChangeView) -> dict[str, str]:
    return {edit.path: digest(edit) for edit in view.change.edits if not is_approval(edit)}


def is_approval(edit: FileEdit) -> bool:
    return (
        edit.old is None and posixpath.dirname(edit.path) == APPROVALS_FOLDER and edit.path.endswith(".json")
    )


def is_prose(view: ChangeView, path: str) -> bool:
    return path.endswith(PROSE_SUFFIXES) and view.roles.of(path) is Role.SOURCE


def digest(edit: FileEdit) -> str:
    """The same after a rebase that leaves the edited lines, and the line on each side of them, alone.

    Approvals store this value, so it must never change.
    """
    old, new = lines_of(edit.old), lines_of(edit.new)
    parts: list[object] = [edit.old_path.encode(errors="surrogateescape")]
    for blob, lines in ((edit.old, old), (edit.new, new)):
        # A file with no lines, such as a binary one, is known by the id of its content.
        parts.append(blob and (blob.kind.value, "" if lines else blob.oid))
    # Where the same surroundings occur twice, which of them was edited matters. So each hunk also says how
    # often its first two lines occur together above it.
    padded = [b"", *old, b""]
    counted = 0  # how far down `pairs` has been filled
    pairs: Counter[tuple[bytes, bytes]] = Counter()
    for before, after in edit.hunks:
        at = before.start - 1  # in `padded`, the line just above the hunk
        pairs.update(zip(padded[counted:at], padded[counted + 1 : at + 1], strict=True))
        counted = at
        occurrence = pairs[padded[at], padded[at + 1]]
        parts.append((occurrence, padded[at : before.stop + 1], new[after.start - 1 : after.stop - 1]))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
