"""The `rules` check: what the change did to tests, snapshots, harness and CI. It runs no code."""

import posixpath
from collections.abc import Iterator

from greenproof.change import Blob, Kind
from greenproof.checks.context import CheckResult, Context
from greenproof.checks.rules import acceptance_edited
from greenproof.record import NotChecked, Side
from greenproof.view.files import ChangeView

RULES = (acceptance_edited.check,)


def run(context: Context) -> CheckResult:
    view = context.view
    result = CheckResult(
        findings=[finding for rule in RULES for finding in rule(view)],
        protected=[edit.item for edit in context.protected],
    )
    for edit in view.source_edits:
        view.source_file(Side.HEAD, edit.path)
    for path, reason, decisive in _unread(view):
        if decisive:
            result.doubts.append(f"{path} cannot be read: {reason}")
        else:
            result.not_checked.append(NotChecked(check="rules", path=path, reason=reason))
    return result


def _unread(view: ChangeView) -> Iterator[tuple[str, str, bool]]:
    """Each changed file that was not understood, why, and whether that leaves the verdict open."""
    for edit in view.change.edits:
        reason = view.unreadable.get((Side.HEAD, edit.path))
        if edit.new and edit.new.kind is Kind.SYMLINK and _leads_out(edit.path, edit.new):
            yield edit.path, "it is a link out of the repository, and was left out of every run", bool(reason)
        elif reason:
            # A template that never parsed is no news.
            view.source_file(Side.BASE, edit.old_path)
            news = (Side.BASE, edit.old_path) not in view.unreadable and bool(edit.new and edit.new.regular)
            yield edit.path, reason, news
        elif edit.new and edit.new.kind is Kind.SUBMODULE:
            yield edit.path, "the changes inside a submodule are not read", False


def _leads_out(path: str, link: Blob) -> bool:
    target = b"".join(link.chunks()).decode(errors="replace")
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target)).split("/")[0] in ("", "..")
