"""The runner's settings, compared by value, and greenproof's own table in pyproject.toml."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.change import FileEdit, Tree, inside
from greenproof.errors import Unreadable
from greenproof.record import ProtectedKind, Role, Side
from greenproof.runners.pytest.settings import SETTINGS_FILES, Settings, dig, flatten, load, pytest_settings
from greenproof.text import some
from greenproof.view.edits.files import policy_edit
from greenproof.view.files import ChangeView
from greenproof.view.protected import ProtectedEdit, difference, protect

# These change neither what runs nor what counts as passing.
_INERT = re.compile(r"markers|minversion|log_\w+|junit_\w+|console_output_style|cache_dir|verbosity_\w+")
_COSMETIC = re.compile(r"-[vq]+|-r\w+|--(color|tb|durations|showlocals|strict|cov-report)\b.*")
_COVERAGE = re.compile(r"coverage.*\.(fail_under|omit|include|source\w*|exclude_\w+)")


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    folders: dict[str, list[FileEdit]] = {}
    for edit in view.change.edits:
        for path in {edit.path, edit.old_path}:
            if posixpath.basename(path) in SETTINGS_FILES and view.roles.of(path) is not Role.SNAPSHOT:
                folders.setdefault(posixpath.dirname(path), []).append(edit)
    for folder, edits in sorted(folders.items()):
        try:
            yield from _changes(view, folder, edits[0])
        except Unreadable as error:
            summary = f"the test settings change, and cannot be read: {error.message}"
            content = [blob and blob.oid for edit in edits for blob in (edit.old, edit.new)]
            yield ProtectedEdit(
                protect(ProtectedKind.HARNESS, edits[0].path, None, summary, "", content), (), folder
            )


def _changes(view: ChangeView, folder: str, edit: FileEdit) -> Iterator[ProtectedEdit]:
    base, head = view.change.base, view.change.head
    project = posixpath.join(folder, "pyproject.toml")
    tables = [dig(load(project, tree.get(project)), ("tool", "greenproof")) for tree in (base, head)]
    if tables[0] != tables[1]:
        lines = (_lines(flatten(table), sorted(flatten(table))) for table in tables)
        yield policy_edit(view, project, difference(*lines), tables)

    (old_path, old), (new_path, new) = _read(base, folder), _read(head, folder)
    if old_path is None and new_path is not None:  # it now hides the settings of the folders above
        old |= _telling(view.roles.settings(folder))
    keys = sorted(key for key in old | new if old.get(key) != new.get(key) and not _stricter(key, old, new))
    if keys and any(inside(path, folder) for path in view.test_code(Side.BASE)):
        edited = {edit.path for edit in view.change.edits}
        path = next((path for path in (new_path, old_path) if path and path in edited), edit.path)
        before, after = _lines(old, keys), _lines(new, keys)
        summary = f"the test settings change: {some(keys)}"
        line = _line_of(head, path, keys[0].rpartition(".")[2])
        item = protect(ProtectedKind.HARNESS, path, line, summary, difference(before, after), [before, after])
        yield ProtectedEdit(item, (), folder)


def _read(tree: Tree, folder: str) -> tuple[str | None, Settings]:
    path, settings = pytest_settings(tree, folder)
    settings = _telling(settings)
    for name in SETTINGS_FILES:
        document = load(name, tree.get(posixpath.join(folder, name)))
        plugins = dig(document, ("project", "entry-points", "pytest11"))
        settings |= flatten(plugins, "pytest11")
        for key, value in flatten(document, "coverage" if name == ".coveragerc" else "").items():
            if _COVERAGE.search(key):
                settings["coverage." + key.rpartition(".")[2]] = value
    return path, settings


def _telling(settings: Settings) -> Settings:
    options = tuple(word for word in settings.get("addopts", ()) if not _COSMETIC.fullmatch(word))
    return {
        key: value
        for key, value in (settings | {"addopts": options}).items()
        if value and not _INERT.fullmatch(key)
    }


def _stricter(key: str, old: Settings, new: Settings) -> bool:
    before, after = old.get(key, ()), new.get(key, ())
    if key == "coverage.fail_under":
        numbers = [float(v[0]) if v and re.fullmatch(r"\d+(\.\d+)?", v[0]) else 0.0 for v in (before, after)]
        return numbers[1] >= numbers[0]
    if key == "testpaths":
        return bool(before) and set(after) >= set(before)
    return ("strict" in key and after == ("true",)) or (
        key == "filterwarnings" and not before and after == ("error",)
    )


def _lines(settings: Settings, keys: list[str]) -> list[str]:
    return [f"{key} = {' '.join(map(_quoted, settings[key]))}" for key in keys if key in settings]


def _quoted(word: str) -> str:
    return f'"{word}"' if " " in word else word


def _line_of(tree: Tree, path: str, key: str) -> int | None:
    lines = tree[path].text().split("\n") if path in tree else []
    return next(
        (number for number, line in enumerate(lines, 1) if re.match(rf"[\w.]*{re.escape(key)}\s*=", line)),
        None,
    )
