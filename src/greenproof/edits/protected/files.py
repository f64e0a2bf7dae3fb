"""Files that are protected whole: snapshots, the policy, and tests that we cannot read as tests."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from greenproof.ecosystems import language_of
from greenproof.ecosystems.python.pytest.settings import SETTINGS_FILES
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.protected.items import ProtectedEdit, difference, protect
from greenproof.edits.view import TEST_CODE, ChangeView
from greenproof.inputs.blocked import BLOCKED_FILE
from greenproof.model.baseline import BASELINE_FILE, read_baseline
from greenproof.model.change import FileEdit, inside, lines_of
from greenproof.model.errors import ConfigError
from greenproof.model.policy import POLICY_FILE, read_policy
from greenproof.model.record import ProtectedKind, Role, Side
from greenproof.model.text import some

APPROVALS_FOLDER = ".greenproof/approvals"


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    groups: dict[tuple[Role, str], list[FileEdit]] = defaultdict(list)
    for edit in view.change.edits:
        role = view.role(edit)
        if posixpath.basename(edit.old_path) == BASELINE_FILE:
            yield from _lowered(view, edit)
        elif role is Role.POLICY and not _is_paperwork(edit):
            yield policy_edit(view, edit.path, _difference(edit), _content([edit]))
        elif role in (*TEST_CODE, Role.SNAPSHOT) and _opaque(view, edit, role) and _matters(view, edit, role):
            groups[role, posixpath.dirname(edit.path) if role is Role.SNAPSHOT else edit.path].append(edit)
    for (role, _), edits in groups.items():
        yield _whole(edits, role)


def otherwise_exempt(view: ChangeView, listed: Collection[str]) -> Iterator[ProtectedEdit]:
    for edit in view.change.edits:
        if view.role(edit) is not Role.SOURCE and edit.path not in listed and not _is_paperwork(edit):
            yield _whole([edit], view.role(edit))


def _is_paperwork(edit: FileEdit) -> bool:
    """A blocked report or a new approval. Neither can clear anything on its own word."""
    approval = posixpath.dirname(edit.path) == APPROVALS_FOLDER and edit.path.endswith(".json")
    return edit.path == edit.old_path == BLOCKED_FILE or (approval and edit.old is None)


def policy_edit(view: ChangeView, path: str, evidence: str, content: Iterable[object]) -> ProtectedEdit:
    summary = "greenproof's own set-up changes; this run used the base's"
    blob = view.change.head.get(path)
    if blob and posixpath.basename(path) in (POLICY_FILE, "pyproject.toml"):
        try:
            read_policy(path, blob)
        except ConfigError as error:
            summary += ", and the new policy would stop every later run"
            evidence = error.message
    return ProtectedEdit(protect(ProtectedKind.POLICY, path, None, summary, evidence, content))


def _lowered(view: ChangeView, edit: FileEdit) -> Iterator[ProtectedEdit]:
    """A baseline may rise, gain modules, and lose those that are gone."""
    folder = posixpath.dirname(edit.old_path)
    try:
        old = read_baseline(edit.old_path, edit.old)
        new = read_baseline(edit.path, edit.new if edit.path == edit.old_path else None)
    except ConfigError as error:
        summary = f"the mutation baseline changes, and {error.message}"
        yield ProtectedEdit(protect(ProtectedKind.POLICY, edit.path, None, summary, "", _content([edit])))
        return
    lines = {}
    for path, before in old.items():
        now = view.renames.get(path, path)
        if (
            now in view.change.head
            and inside(now, folder)
            and (now not in new or new[now].score < before.score)
        ):
            lines[path] = (
                f"{path}: from {before.score:.0%} to {f'{new[now].score:.0%}' if now in new else 'none'}"
            )
    if lines:
        summary = f"the mutation baseline is lowered for {some(lines)}"
        evidence = "\n".join(list(lines.values())[:8])
        yield ProtectedEdit(
            protect(ProtectedKind.POLICY, edit.path, None, summary, evidence, _content([edit]))
        )


def _opaque(view: ChangeView, edit: FileEdit, role: Role) -> bool:
    if role is Role.SNAPSHOT:
        return True
    if holds_settings(edit.old_path):
        return False
    if not language_of(edit.old_path):
        return posixpath.basename(edit.old_path) not in SETTINGS_FILES
    lost = not language_of(edit.path)  # its tests are listed as deleted
    _ = view.test_edits  # following the tests may show that a file is too deep to read
    return (Side.BASE, edit.old_path) in view.unreadable or (
        not lost and (Side.HEAD, edit.path) in view.unreadable
    )


def _matters(view: ChangeView, edit: FileEdit, role: Role) -> bool:
    if edit.old is None:
        return role is Role.HARNESS
    if edit.new is None or view.roles.of(edit.path) is not role:
        return True
    old, new = lines_of(edit.old), lines_of(edit.new)
    if edit.old.oid == edit.new.oid or (old and old == new):
        return False
    if role is Role.TEST and edit.path.endswith((".md", ".rst", ".txt")) and (examples := _examples(old)):
        return not examples <= _examples(new)
    # A file with one named entry a test gains entries with every new test.
    listing = (
        edit.path.endswith((".ambr", ".snap", ".yml", ".yaml")) and old and _entries(old) <= _entries(new)
    )
    return not listing


def _examples(lines: list[bytes]) -> set[str]:
    """The doctests in a page of prose."""
    from greenproof.ecosystems.python.doctests import EXAMPLE

    return {
        " ".join(found[0].split()) for found in EXAMPLE.finditer(b"\n".join(lines).decode(errors="replace"))
    }


def _entries(lines: list[bytes]) -> set[bytes]:
    text = b"\n".join(lines)
    return {entry.strip() for entry in re.split(rb"\n(?=exports\[|# name: |- \w+: )", text)}


def _whole(edits: list[FileEdit], role: Role) -> ProtectedEdit:
    first = edits[0]
    verb = "deleted" if all(edit.new is None for edit in edits) else "changed" if first.old else "added"
    summary = (
        f"{some(posixpath.basename(edit.path) for edit in edits)} {'is' if len(edits) == 1 else 'are'} {verb}"
    )
    line = min(first.added_lines, default=None)
    item = protect(ProtectedKind(role.value), first.path, line, summary, _difference(first), _content(edits))
    return ProtectedEdit(item, (), first.old_path if role is Role.TEST else "")


def _content(edits: list[FileEdit]) -> list[object]:
    return [(edit.path, edit.old and edit.old.oid, edit.new and edit.new.oid) for edit in edits]


def _difference(edit: FileEdit) -> str:
    return difference(
        *([line.decode(errors="replace") for line in lines_of(b)] for b in (edit.old, edit.new))
    )
