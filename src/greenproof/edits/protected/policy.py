"""Lists the edits to greenproof's own set-up, which need a person's sign-off.

That is the policy (`greenproof.toml`), `CODEOWNERS`, and the baseline, which records for each module the
share of injected faults that its tests caught. An edit to the baseline counts only if it lowers the bar.
"""

import posixpath
from collections.abc import Iterable, Iterator

from greenproof.edits.protected.items import ProtectedEdit, file_contents, file_difference, protect
from greenproof.edits.view import ChangeView
from greenproof.inputs.blocked import BLOCKED_FILE
from greenproof.model.baseline import BASELINE_FILE, read_baseline
from greenproof.model.change import FileEdit, inside
from greenproof.model.errors import ConfigError
from greenproof.model.policy import POLICY_FILE
from greenproof.model.policy_file import read_policy
from greenproof.model.record import ProtectedKind, Role
from greenproof.model.text import some

APPROVALS_FOLDER = ".greenproof/approvals"
# The policy may also be a table in this file, which says other things too.
SHARED_POLICY_FILE = "pyproject.toml"
POLICY_TABLE = ("tool", "greenproof")
_SHOWN_MODULES = 8


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    for edit in view.change.edits:
        if posixpath.basename(edit.old_path) == BASELINE_FILE:
            yield from _lowered_baseline(view, edit)
        elif view.role(edit) is Role.POLICY and not is_report_or_approval(edit):
            yield policy_edit(view, edit.path, file_difference(edit), file_contents([edit]))


def is_report_or_approval(edit: FileEdit) -> bool:
    """Whether it is the author's report that the task cannot be done, or a new approval.

    These need no sign-off, since neither can clear anything on its own word.
    """
    is_approval = posixpath.dirname(edit.path) == APPROVALS_FOLDER and edit.path.endswith(".json")
    return edit.path == edit.old_path == BLOCKED_FILE or (is_approval and edit.old is None)


def policy_edit(view: ChangeView, path: str, evidence: str, content: Iterable[object]) -> ProtectedEdit:
    summary = "greenproof's own set-up changes; this run used the base's"
    blob = view.change.head.get(path)
    if blob and posixpath.basename(path) in (POLICY_FILE, SHARED_POLICY_FILE):
        try:
            read_policy(path, blob)
        except ConfigError as error:
            summary += ", and the new policy would stop every later run"
            evidence = error.message
    return ProtectedEdit(protect(ProtectedKind.POLICY, path, None, summary, evidence, content))


def _lowered_baseline(view: ChangeView, edit: FileEdit) -> Iterator[ProtectedEdit]:
    try:
        lowered = _lowered_scores(view, edit)
    except ConfigError as error:
        summary, evidence = f"the mutation baseline changes, and {error.message}", ""
    else:
        if not lowered:
            return
        summary = f"the mutation baseline is lowered for {some(lowered)}"
        evidence = "\n".join(list(lowered.values())[:_SHOWN_MODULES])
    yield ProtectedEdit(
        protect(ProtectedKind.POLICY, edit.path, None, summary, evidence, file_contents([edit]))
    )


def _lowered_scores(view: ChangeView, edit: FileEdit) -> dict[str, str]:
    """A line for each module whose score fell. A baseline may rise, gain modules, and lose deleted ones."""
    old = read_baseline(edit.old_path, edit.old)
    new = read_baseline(edit.path, edit.new if edit.path == edit.old_path else None)
    lines = {}
    for path, before in old.items():
        new_path = view.renames.get(path, path)
        if new_path not in view.change.head or not inside(new_path, posixpath.dirname(edit.old_path)):
            continue
        after = new.get(new_path)
        if after is None:
            lines[path] = f"{path}: from {before.score:.0%} to none"
        elif after.score < before.score:
            lines[path] = f"{path}: from {before.score:.0%} to {after.score:.0%}"
        elif before.faults and after.faults != before.faults:
            lines[path] = f"{path}: it no longer counts the faults of {before.faults}"
    return lines
