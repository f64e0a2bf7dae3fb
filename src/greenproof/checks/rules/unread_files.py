"""The changed files that the rules could not understand. None of them is passed over in silence."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from greenproof.ecosystems import language_of
from greenproof.ecosystems.testing import testing_of
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, FileEdit, Kind
from greenproof.model.record import Role, Side


class UnreadFile(NamedTuple):
    path: str
    reason: str
    leaves_verdict_open: bool  # otherwise it is only listed as not checked


def unread_files(view: ChangeView) -> Iterator[UnreadFile]:
    for edit in view.change.edits:
        path, blob = edit.path, edit.new
        error = view.unreadable.get((Side.HEAD, path))
        if blob and blob.kind is Kind.SYMLINK and _leads_out_of_the_repository(path, blob):
            reason = "it is a link out of the repository, and was left out of every run"
            yield UnreadFile(path, reason, leaves_verdict_open=bool(error))
        elif error:
            yield UnreadFile(path, error, leaves_verdict_open=_has_become_unreadable(view, edit))
        elif language_of(path) and (line := view.new_gap(path)):
            # The line may use syntax that is newer than our parser.
            is_source = view.role(edit) is Role.SOURCE
            may_be_valid = is_source and path.endswith(testing_of(path).newer_than_grammar)
            yield UnreadFile(path, f"line {line} cannot be parsed", leaves_verdict_open=not may_be_valid)
        elif blob and blob.kind is Kind.SUBMODULE:
            yield UnreadFile(path, "the changes inside a submodule are not read", leaves_verdict_open=False)


def _has_become_unreadable(view: ChangeView, edit: FileEdit) -> bool:
    """False for a file that never parsed, such as a template with the suffix of a language."""
    view.module(Side.BASE, edit.old_path)  # parsing the old version records whether that can be read
    was_unreadable = (Side.BASE, edit.old_path) in view.unreadable
    return not was_unreadable and edit.new is not None and edit.new.regular


def _leads_out_of_the_repository(path: str, link: Blob) -> bool:
    target = b"".join(link.chunks()).decode(errors="replace")
    resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return resolved == ".." or resolved.startswith(("/", "../"))
