"""The runner's settings, compared by value, and greenproof's own table in pyproject.toml."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from greenproof.ecosystems.python.pytest.settings import SETTINGS_FILES, pytest_settings
from greenproof.ecosystems.settings import FLOOR, holds_settings, read_settings
from greenproof.ecosystems.tables import Settings, dig, flatten, load
from greenproof.edits.protected.files import policy_edit
from greenproof.edits.protected.items import ProtectedEdit, difference, protect
from greenproof.edits.roles import SNAPSHOTS
from greenproof.edits.view import ChangeView
from greenproof.model.change import FileEdit, Tree, inside
from greenproof.model.errors import Unreadable
from greenproof.model.record import ProtectedKind, Role, Side
from greenproof.model.text import some
from greenproof.syntax.patterns import pattern

# These change neither what runs nor what counts as passing.
_INERT = pattern(r"markers|minversion|log_\w+|junit_\w+|console_output_style|cache_dir|verbosity_\w+")
_INERT_ELSEWHERE = pattern(
    r"(?i)(^|\.)(\w*reporters?|reportsDirectory|coverageDirectory|verbose|silent|colors?|testLogging"
    r"|events|name"
    r"|exceptionFormat|show\w+|max(Workers|HeapSize|ParallelForks)|forkCount|trimStackTrace|comment"
    r"|phase)(\.|$)"
)
_COSMETIC = pattern(r"-[vq]+|-r\w+|--(color|tb|durations|showlocals|strict|cov-report)\b.*")
_COVERAGE = pattern(r"coverage.*\.(fail_under|omit|include|source\w*|exclude_\w+)")


class SettingsEdit(NamedTuple):
    """The settings for the tests under `folder`, before and after."""

    path: str
    folder: str
    old: Settings
    new: Settings


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    for folder, edits in _groups(view):
        try:
            yield from _own_table(view, folder, edits[0])
            yield from _changes(view, _compared(view, folder, edits))
        except Unreadable as error:
            summary = f"the test settings change, and cannot be read: {error.message}"
            content = [blob and blob.oid for edit in edits for blob in (edit.old, edit.new)]
            yield ProtectedEdit(
                protect(ProtectedKind.HARNESS, edits[0].path, None, summary, "", content), (), folder
            )


def settings_edits(view: ChangeView) -> Iterator[SettingsEdit]:
    """Those that can be read; the others need sign-off as they are."""
    for folder, edits in _groups(view):
        with suppress(Unreadable):
            yield _compared(view, folder, edits)


def _groups(view: ChangeView) -> list[tuple[str, list[FileEdit]]]:
    """pytest reads one file of several, so those of a folder are compared together."""
    groups: dict[tuple[str, str], list[FileEdit]] = {}
    for edit in view.change.edits:
        for path in {edit.path, edit.old_path}:
            name = posixpath.basename(path)
            if (
                (name in SETTINGS_FILES or holds_settings(path))
                and path not in SNAPSHOTS
                and (view.roles.of(path) is not Role.SNAPSHOT)
            ):
                groups.setdefault(
                    (posixpath.dirname(path), "" if name in SETTINGS_FILES else edit.path), []
                ).append(edit)
    return [(folder, edits) for (folder, _), edits in sorted(groups.items())]


def _own_table(view: ChangeView, folder: str, edit: FileEdit) -> Iterator[ProtectedEdit]:
    project = posixpath.join(folder, "pyproject.toml")
    trees = () if holds_settings(edit.path) else (view.change.base, view.change.head)
    tables = [dig(load(project, tree.get(project)), ("tool", "greenproof")) for tree in trees]
    if tables and tables[0] != tables[1]:
        lines = (_lines(flatten(table), sorted(flatten(table))) for table in tables)
        yield policy_edit(view, project, difference(*lines), tables)


def _compared(view: ChangeView, folder: str, edits: list[FileEdit]) -> SettingsEdit:
    edit = edits[0]
    if holds_settings(edit.path) or holds_settings(edit.old_path):
        after = read_settings(edit.path, edit.new) if holds_settings(edit.path) else {}
        within = posixpath.dirname(folder) if posixpath.basename(folder).startswith(".") else folder
        return SettingsEdit(edit.path, within, read_settings(edit.old_path, edit.old), after)
    (old_path, old), (new_path, new) = _read(view.change.base, folder), _read(view.change.head, folder)
    if old_path is None and new_path is not None:  # it now hides the settings of the folders above
        old |= _telling(view.roles.settings(folder))
    edited = {edit.path for edit in edits}
    return SettingsEdit(
        next((p for p in (new_path, old_path) if p and p in edited), edit.path), folder, old, new
    )


def _changes(view: ChangeView, edit: SettingsEdit) -> Iterator[ProtectedEdit]:
    path, folder, old, new = edit
    differing = (key for key in old | new if old.get(key) != new.get(key) and not _stricter(key, old, new))
    keys = sorted(key for key in differing if not _INERT_ELSEWHERE.search(key))
    if keys and (
        path.endswith(("Cargo.toml", "config.toml"))
        or any(inside(test, folder) for test in view.test_code(Side.BASE))
    ):
        before, after = _lines(old, keys), _lines(new, keys)
        summary = f"the test settings change: {some(keys)}"
        line = line_of(view, path, keys[0])
        item = protect(ProtectedKind.HARNESS, path, line, summary, difference(before, after), [before, after])
        yield ProtectedEdit(item, (), folder)


def _read(tree: Tree, folder: str) -> tuple[str | None, Settings]:
    path, settings = pytest_settings(tree, folder)
    settings = _telling(settings)
    for name in SETTINGS_FILES:
        document = load(name, tree.get(posixpath.join(folder, name)))
        plugins = dig(document, ("project", "entry-points", "pytest11"))
        settings |= flatten(plugins, "pytest11")
        measuring = dig(document, ("tool", "coverage")) if name == "pyproject.toml" else document
        for key, value in flatten(
            measuring, "coverage" if name in ("pyproject.toml", ".coveragerc") else ""
        ).items():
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
    if FLOOR.search(key):
        numbers = [float(v[0]) if v and re.fullmatch(r"\d+(\.\d+)?", v[0]) else 0.0 for v in (before, after)]
        return numbers[1] >= numbers[0]
    if key not in old and key.startswith("scripts.") and not key.startswith("scripts.pre"):
        return True  # a new script runs only where CI calls it
    if key == "testpaths":
        return bool(before) and set(after) >= set(before)
    if key == "filterwarnings":
        return _ignores_less(before, after)
    return "strict" in key and after == ("true",)


def _ignores_less(before: tuple[str, ...], after: tuple[str, ...]) -> bool:
    old, new = (
        set(re.split(r" (?=(?:error|ignore|default|always|once|module)\b)", " ".join(words))) - {""}
        for words in (before, after)
    )
    return all(rule.startswith("error") for rule in new - old) and not any(
        rule.startswith("error") for rule in old - new
    )


def _lines(settings: Settings, keys: list[str]) -> list[str]:
    return [f"{key} = {' '.join(map(_quoted, settings[key]))}" for key in keys if key in settings]


def _quoted(word: str) -> str:
    return f'"{word}"' if " " in word else word


def line_of(view: ChangeView, path: str, key: str) -> int | None:
    named = re.compile(rf"\b{re.escape(key.partition(' ')[0].rpartition('.')[2])}\b")
    changed = next((edit.added_lines for edit in view.change.edits if edit.path == path), frozenset())
    lines = [
        number for number, line in enumerate(view.text(Side.HEAD, path).split("\n"), 1) if named.search(line)
    ]
    return next((number for number in lines if number in changed), min(changed, default=None))
