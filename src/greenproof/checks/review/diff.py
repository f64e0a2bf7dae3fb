"""The change as a model is shown it: each edit amid its file, source first."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.checks.review.parts import Line
from greenproof.ecosystems import language_of
from greenproof.edits.protected.policy import APPROVALS_FOLDER
from greenproof.edits.view import ChangeView
from greenproof.inputs.blocked import BLOCKED_FILE
from greenproof.model.change import Blob, FileEdit, inside, lines_of
from greenproof.model.errors import Unreadable
from greenproof.model.masking import masked, masked_code
from greenproof.model.record import Role
from greenproof.model.text import printable

_CONTEXT_LINES = 40
_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum")
_FOR_SECRETS = re.compile(
    r"\.env(\.(?!example|sample|template).*)?|\.(netrc|pgpass|git-credentials)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|.*\.(pem|key|tfstate)"
)


def edits_to_read(view: ChangeView) -> list[FileEdit]:
    """The author's own account of the change is not among them."""
    edits = (e for e in view.change.edits if e.path != BLOCKED_FILE and not inside(e.path, APPROVALS_FOLDER))
    return sorted(edits, key=lambda edit: view.role(edit) is not Role.SOURCE)


def withheld(view: ChangeView, edit: FileEdit) -> str | None:
    """Why only the name of this file is shown."""
    if edit.path.endswith(".lock") or posixpath.basename(edit.path) in _LOCKS:
        return "it is a lock file"
    if any(_FOR_SECRETS.fullmatch(posixpath.basename(path)) for path in (edit.path, edit.old_path)):
        return "files of this name hold secrets"
    if edit.path == view.policy.sealed_suite:
        return "it is the held-out suite"
    try:
        if blob := edit.new or edit.old:
            blob.read()
    except Unreadable as error:
        return error.message
    return None


def lines(edit: FileEdit, *, content: bool) -> Iterator[Line]:
    state = "added" if not edit.old else "modified" if edit.new else "deleted"
    state = f"renamed from {edit.old_path}" if edit.path != edit.old_path else state
    heading = printable(edit.path)
    yield Line(
        heading, "", printable(f"({edit.path}: {state}{', not shown' * (not content)})"), 0, True, edit.path
    )
    if not content:
        return
    old, new = _masked_lines(edit.old_path, edit.old), _masked_lines(edit.path, edit.new)

    def line(sign: str, number: int, text: str) -> Line:
        gutter = "-" if sign == "-" else f"{number}{sign}"
        return Line(heading, gutter, text, number, bool(sign), edit.path)

    shown = 0  # the last line of head so far
    for place, (before, after) in enumerate(edit.hunks, 1):
        yield from (
            line("", n, new[n - 1]) for n in range(max(shown + 1, after.start - _CONTEXT_LINES), after.start)
        )
        yield from (line("-", min(after.start, len(new)), old[n - 1]) for n in before)
        yield from (line("+", n, new[n - 1]) for n in after)
        following = edit.hunks[place][1].start if place < len(edit.hunks) else len(new) + 1
        shown = min(after.stop + _CONTEXT_LINES, following) - 1
        yield from (line("", n, new[n - 1]) for n in range(after.stop, shown + 1))


def _masked_lines(path: str, blob: Blob | None) -> list[str]:
    """The file is masked whole, since the lines that are shown may begin in the middle of a secret."""
    mask = masked_code if language_of(path) else masked
    own = lines_of(blob)
    return mask(b"\n".join(own).decode(errors="replace")).split("\n") if own else []
