"""Fixtures, helpers and hooks that old tests in other files depend on."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.change import FileEdit, inside, lines_of
from greenproof.languages import language_of
from greenproof.languages.model import Piece, TestFile
from greenproof.languages.python import module_path
from greenproof.record import ProtectedKind, Role, Side
from greenproof.text import some
from greenproof.view.files import TEST_CODE, ChangeView
from greenproof.view.protected import ProtectedEdit, difference, protect
from greenproof.view.roles import AUTOMATIC


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    pairs = []
    for edit in view.change.edits:
        if view.role(edit) in TEST_CODE and language_of(edit.old_path):
            old, new = view.test_file(Side.BASE, edit.old_path), view.test_file(Side.HEAD, edit.path)
            if old and new:
                pairs.append((edit, old, new))
    before = {piece for _, old, _ in pairs for piece in old.support}
    after = {piece for _, _, new in pairs for piece in new.support}
    for edit, old, new in pairs:
        if hidden := _shadowed(view, edit):
            summary = (
                f"this new test helper can take the place of the module {hidden}, which is imported elsewhere"
            )
            item = protect(ProtectedKind.HARNESS, edit.path, None, summary, "", [edit.new and edit.new.oid])
            yield ProtectedEdit(item, (), "")
            continue
        scope = posixpath.dirname(edit.path) if edit.path in AUTOMATIC and edit.path == edit.old_path else ""
        # What the file's own tests use is reported with those tests.
        used = {piece for test in (*old.tests, *new.tests) for piece in test.context}
        stays = posixpath.dirname(edit.path) == posixpath.dirname(edit.old_path)
        same = (set(old.support) & set(new.support) if stays or edit.path not in AUTOMATIC else set()) | used
        removed = [p for p in old.support if p not in same and _missed(view, edit, p, p in after)]
        names = {piece.name for piece in removed}
        added = [
            piece
            for piece in new.support
            if piece not in same
            and (piece.name in names - {""} or _intrudes(view, edit, piece, scope, piece in before))
        ]
        rebound = _rebound(old, new) if view.role(edit) is Role.HARNESS else []
        if removed or added or rebound:
            what = some([piece.name or "code that runs at import" for piece in (*removed, *added)] + rebound)
            summary = f"the harness changes: {what}"
            evidence = difference((piece.text for piece in removed), (piece.text for piece in added))
            content = [[p.key for p in removed], [p.key for p in added], sorted(new.imports - old.imports)]
            line = (added or removed)[0].line if added or removed else None
            yield ProtectedEdit(
                protect(ProtectedKind.HARNESS, edit.path, line, summary, evidence, content), (), scope
            )


def _shadowed(view: ChangeView, edit: FileEdit) -> str | None:
    """pytest puts test folders first on the import path, so a new module there hides any of its name."""
    module = module_path(edit.path)
    base = view.change.base
    package = posixpath.join(posixpath.dirname(module), "__init__.py") in view.change.head
    if edit.old or view.role(edit) is not Role.HARNESS or edit.path in AUTOMATIC or package:
        return None
    name = posixpath.basename(module)
    imports = re.compile(rb"\s*(from|import)\s+%s\b" % re.escape(name.encode(errors="replace")))
    users = (path for path in base if path.endswith(".py") and any(map(imports.match, lines_of(base[path]))))
    return name if not any(inside(path, module) for path in base) and any(users) else None


def _missed(view: ChangeView, edit: FileEdit, piece: Piece, moved: bool) -> bool:
    """Whether losing or changing a definition can matter to a test outside its file."""
    shared = view.role(edit) is Role.HARNESS
    if piece.ambient:
        return shared
    return not moved and any(shared or path != edit.path for path in view.mentioning(Side.HEAD, piece.name))


def _intrudes(view: ChangeView, edit: FileEdit, piece: Piece, scope: str, moved: bool) -> bool:
    """Whether a new definition reaches old tests: it acts by itself, or takes over a name that they use."""
    if view.role(edit) is not Role.HARNESS or not view.is_loaded(Side.HEAD, edit.path):
        return False
    if piece.ambient:
        return any(inside(path, scope) for path in view.test_code(Side.BASE))
    if moved or not (edit.old or edit.path in AUTOMATIC):
        return False
    users = [path for path in view.mentioning(Side.BASE, piece.name) if inside(path, scope)]
    return any(piece.name in _borrowed(view.test_file(Side.BASE, path), edit) for path in users)


def _borrowed(file: TestFile | None, edit: FileEdit) -> set[str]:
    """The names that a file's tests take from the edited file: its fixtures, or what they import."""
    if file is None:
        return set()
    if edit.path in AUTOMATIC:
        asked = {piece.text for test in file.tests for piece in test.context if piece.key[0] == "fixture"}
        return asked - {piece.name for piece in file.support}
    stem = posixpath.basename(module_path(edit.old_path))
    return {name for test in file.tests if stem in test.mentions for name in test.mentions}


def _rebound(old: TestFile, new: TestFile) -> list[str]:
    """Imported names that now stand for something else; other files may import them from here."""
    before, after = dict(old.imports), dict(new.imports)
    return sorted(name for name in before.keys() & after.keys() if before[name] != after[name])
