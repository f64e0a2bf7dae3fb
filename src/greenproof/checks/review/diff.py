"""Turns a change into the lines that a language model is shown for review: source first, secrets masked.

Each `Line` has a gutter: "12" for an unchanged line, "12+" for an added one and "-" for a removed one.
`own` marks the lines that are the change's own work, and not context.
"""

import posixpath
from collections.abc import Iterator

from greenproof.checks.review.parts import Line
from greenproof.ecosystems import ECOSYSTEMS, language_of
from greenproof.edits.protected.policy import APPROVALS_FOLDER
from greenproof.edits.view import ChangeView
from greenproof.inputs.blocked import BLOCKED_FILE
from greenproof.model.change import Blob, FileEdit, inside, lines_of
from greenproof.model.errors import Unreadable
from greenproof.model.masking import masked, masked_code
from greenproof.model.record import Role
from greenproof.model.text import printable

_CONTEXT_LINES = 40
_SECRET_FILES = frozenset(
    {".env", ".netrc", ".pgpass", ".git-credentials", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
)
_SECRET_SUFFIXES = (".pem", ".key", ".tfstate")
_SAMPLE_SETTINGS = (".env.example", ".env.sample", ".env.template")


def edits_to_read(view: ChangeView) -> list[FileEdit]:
    """The author's own account of the change is not among them."""
    edits = [
        edit
        for edit in view.change.edits
        if edit.path != BLOCKED_FILE and not inside(edit.path, APPROVALS_FOLDER)
    ]
    return sorted(edits, key=lambda edit: view.role(edit) is not Role.SOURCE)


def withheld(view: ChangeView, edit: FileEdit) -> str | None:
    """Why only the name of this file is shown."""
    if _is_lock_file(edit.path):
        return "it is a lock file"
    if _holds_secrets(edit.path) or _holds_secrets(edit.old_path):
        return "files of this name hold secrets"
    if edit.path == view.policy.sealed_suite:
        return "it is the held-out suite"
    try:
        if blob := edit.new or edit.old:
            blob.read()
    except Unreadable as error:
        return error.message
    return None


def _is_lock_file(path: str) -> bool:
    name = posixpath.basename(path)
    return name.endswith(".lock") or any(name in ecosystem.comparing.lock_files for ecosystem in ECOSYSTEMS)


def _holds_secrets(path: str) -> bool:
    name = posixpath.basename(path)
    if name in _SECRET_FILES or name.endswith(_SECRET_SUFFIXES):
        return True
    return name.startswith(".env.") and not name.startswith(_SAMPLE_SETTINGS)


def lines(edit: FileEdit, *, content: bool) -> Iterator[Line]:
    """A line that says what became of the file, and then, with `content`, its edits amid their context."""
    state = _state(edit) if content else f"{_state(edit)}, not shown"
    text = printable(f"({edit.path}: {state})")
    yield Line(printable(edit.path), gutter="", text=text, number=0, own=True, path=edit.path)
    if content:
        yield from _edited_lines(edit)


def _state(edit: FileEdit) -> str:
    if edit.path != edit.old_path:
        return f"renamed from {edit.old_path}"
    if not edit.old:
        return "added"
    return "modified" if edit.new else "deleted"


def _edited_lines(edit: FileEdit) -> Iterator[Line]:
    heading = printable(edit.path)
    old, new = _masked_lines(edit.old_path, edit.old), _masked_lines(edit.path, edit.new)

    def unchanged(start: int, stop: int) -> Iterator[Line]:
        for number in range(start, stop):
            yield Line(heading, str(number), new[number - 1], number, own=False, path=edit.path)

    starts = [added.start for _, added in edit.hunks] + [len(new) + 1]
    first_unshown = 1
    for (removed, added), next_start in zip(edit.hunks, starts[1:], strict=True):
        yield from unchanged(max(first_unshown, added.start - _CONTEXT_LINES), added.start)
        # A removed line has no number at head, so it takes that of the line where it stood.
        place = min(added.start, len(new))
        for number in removed:
            yield Line(heading, "-", old[number - 1], place, own=True, path=edit.path)
        for number in added:
            yield Line(heading, f"{number}+", new[number - 1], number, own=True, path=edit.path)
        first_unshown = min(added.stop + _CONTEXT_LINES, next_start)
        yield from unchanged(added.stop, first_unshown)


def _masked_lines(path: str, blob: Blob | None) -> list[str]:
    """The file is masked whole, since the lines that are shown may begin in the middle of a secret."""
    mask = masked_code if language_of(path) else masked
    raw_lines = lines_of(blob)
    return mask(b"\n".join(raw_lines).decode(errors="replace")).split("\n") if raw_lines else []
