"""Fixtures, helpers and hooks that old tests in other files depend on."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from greenproof.ecosystems import language_of
from greenproof.ecosystems.python import module_path
from greenproof.edits.protected.items import ProtectedEdit, difference, protect
from greenproof.edits.roles import AUTOMATIC, SET_UP_FILES
from greenproof.edits.support import SupportEdit
from greenproof.edits.view import ChangeView
from greenproof.model.change import FileEdit, inside, lines_of
from greenproof.model.record import ProtectedKind, Role, Side
from greenproof.model.text import some
from greenproof.syntax.model import TestFile
from greenproof.syntax.scopes import Piece


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    # What a file's own tests use is reported with those tests.
    used: dict[str, set[Piece]] = defaultdict(set)
    for test in (test for change in view.test_edits for test in (change.old, *change.new)):
        used[view.renames.get(test.path, test.path)].update(test.context)
    for support in view.support_edits:
        with view.reading(Side.HEAD, support.path):
            yield from _changes(view, support, used[support.path])


def _changes(view: ChangeView, support: SupportEdit, used: set[Piece]) -> Iterator[ProtectedEdit]:
    edit, old, new, gone, come, _ = support
    if hidden := shadowed(view, edit):
        summary = (
            f"this new test helper can take the place of the module {hidden}, which is imported elsewhere"
        )
        yield ProtectedEdit(
            protect(ProtectedKind.HARNESS, edit.path, None, summary, "", [edit.new and edit.new.oid]), (), ""
        )
        return
    scope = posixpath.dirname(edit.path) if edit.path in AUTOMATIC and edit.path == edit.old_path else ""
    removed = [piece for piece in gone if piece not in used and _missed(view, edit, old, piece)]
    names = {piece.name for piece in removed} - {""}
    added = [p for p in come if p not in used and (p.name in names or _intrudes(view, edit, new, p, scope))]
    rebound = _rebound(old, new) if view.role(edit) is Role.HARNESS and edit.path.endswith(".py") else []
    if removed or added or rebound:
        what = some([piece.name or "code that runs at import" for piece in (*removed, *added)] + rebound)
        evidence = difference((piece.text for piece in removed), (piece.text for piece in added))
        content = [
            [p.key for p in removed],
            [p.key for p in added],
            sorted(new.imports.items() - old.imports.items()),
        ]
        line = (added or removed)[0].line if added or removed else None
        item = protect(
            ProtectedKind.HARNESS, edit.path, line, f"the harness changes: {what}", evidence, content
        )
        yield ProtectedEdit(item, (), scope)


def _acts_alone(file: TestFile, piece: Piece) -> bool:
    """What is ambient in a class reaches no test outside it."""
    return piece.ambient and any(definition.code is piece.code for definition in file.ambient)


def shadowed(view: ChangeView, edit: FileEdit) -> str | None:
    """pytest puts test folders first on the import path, so a new module there hides any of its name."""
    module = module_path(edit.path)
    base = view.change.base
    package = posixpath.join(posixpath.dirname(module), "__init__.py") in view.change.head
    if (
        edit.old
        or not edit.path.endswith(".py")
        or view.role(edit) is not Role.HARNESS
        or edit.path in AUTOMATIC
        or package
    ):
        return None
    name = posixpath.basename(module)
    imports = re.compile(rb"\s*(from|import)\s+%s\b" % re.escape(name.encode(errors="replace")))
    users = (path for path in base if path.endswith(".py") and any(map(imports.match, lines_of(base[path]))))
    return name if not any(inside(path, module) for path in base) and any(users) else None


def _missed(view: ChangeView, edit: FileEdit, file: TestFile, piece: Piece) -> bool:
    """Whether losing or changing a definition can matter to a test outside its file."""
    shared = view.role(edit) is Role.HARNESS
    if shared and not view.is_loaded(Side.BASE, edit.old_path):
        return False
    if _acts_alone(file, piece):
        # Among tests, it may declare some in a way that we do not read.
        return shared or (not file.tests and bool(re.search(r"(?i)assert|expect|should", piece.text)))
    if not piece.name or piece.code.kind == "import" or view.has_moved(piece):
        return False
    # Another test file sees this one's names if it names the file, or, in Go, shares its folder.
    stem, folder = posixpath.basename(edit.old_path).partition(".")[0], posixpath.dirname(edit.path)
    if (
        not shared
        and language_of(edit.path) == "javascript"
        and "export" not in view.text(Side.BASE, edit.old_path)
    ):
        return False
    return any(
        shared
        or (
            path != edit.path
            and (
                stem in view.text(Side.HEAD, path)
                or (path.endswith(".go") and posixpath.dirname(path) == folder)
            )
        )
        for path in view.mentioning(Side.HEAD, piece.name)
    )


def _intrudes(view: ChangeView, edit: FileEdit, file: TestFile, piece: Piece, scope: str) -> bool:
    """Whether a new definition reaches old tests: it acts by itself, or takes over a name that they use."""
    if view.role(edit) is not Role.HARNESS or not view.is_loaded(Side.HEAD, edit.path):
        return False
    automatic = edit.path.endswith(".py") or edit.path in SET_UP_FILES or "__mocks__/" in edit.path
    if (_acts_alone(file, piece) and (automatic or edit.old)) or "__mocks__/" in edit.path:
        return any(inside(path, scope) for path in view.test_code(Side.BASE))
    if not (
        piece.name and edit.path.endswith(".py") and (edit.old or edit.path in AUTOMATIC)
    ) or view.has_moved(piece, Side.BASE):
        return False
    users = [path for path in view.mentioning(Side.BASE, piece.name) if inside(path, scope)]
    return any(piece.name in _borrowed(view.test_file(Side.BASE, path), edit) for path in users)


def _borrowed(file: TestFile | None, edit: FileEdit) -> set[str]:
    """The names that a file's tests take from the edited file: its fixtures, or what they import."""
    if file is None:
        return set()
    if edit.path in AUTOMATIC:
        asked = {piece.text for test in file.tests for piece in test.context if piece.key[0] == "fixture"}
        return asked - {name for definition in file.definitions for name in definition.names}
    stem = posixpath.basename(module_path(edit.old_path))
    return {name for test in file.tests if stem in test.mentions for name in test.mentions}


def _rebound(old: TestFile, new: TestFile) -> list[str]:
    """Imported names that now stand for something else; other files may import them from here."""
    before, after = old.imports, new.imports
    return sorted(name for name in before.keys() & after.keys() if before[name] != after[name])
