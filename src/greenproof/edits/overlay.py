"""Puts one side's code with the other's tests, even where one file holds both.

To run the old tests on the new code, `code` is `Side.HEAD` and `tests` is `Side.BASE`. Source files then come
from head, and all other files from base. A Rust file with a test module, a Python file with doctests, or a
`pyproject.toml` with test settings is put together from both. None stands for a file that is absent.
"""

from greenproof.ecosystems.settings import folder_settings_of, holds_settings, with_settings_of
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable
from greenproof.model.record import Role, Side


def overlay(view: ChangeView, code: Side, tests: Side) -> tuple[tuple[str, Blob | None], ...]:
    """What each changed path holds when one side's code meets the other's tests and harness."""
    paths = sorted(set(view.change.edited_paths))
    return tuple((path, _content(view, path, code, tests)) for path in paths)


def _content(view: ChangeView, path: str, code: Side, tests: Side) -> Blob | None:
    with_code, with_tests = view.tree(code).get(path), view.tree(tests).get(path)
    if code is tests or view.roles.of(path) is not Role.SOURCE:
        return with_tests
    try:
        if holds_settings(path) or folder_settings_of(path):
            return with_settings_of(path, with_code, with_tests)
        return _source_with_other_tests(view, path, code, tests)
    except (Unreadable, RecursionError):
        return with_code


def _source_with_other_tests(view: ChangeView, path: str, code: Side, tests: Side) -> Blob | None:
    """A source file of the side `code`, with any tests in it taken from the side `tests`."""
    other_paths = view.renames if code is Side.BASE else view.old_paths
    other_path = other_paths.get(path, path)
    blob, other_blob = view.tree(code).get(path), view.tree(tests).get(other_path)
    if not blob or not other_blob:
        return blob
    layout = view.roles.layout_of(path)
    if layout.tests_stand_in_source:
        data = blob.read()
        mixed = layout.with_tests_of(data, other_blob.read())
        return blob if mixed == data else Blob.of(mixed, blob.kind)
    if layout.runs_doctests(path):
        source, other = view.source_file(code, path), view.source_file(tests, other_path)
        if source and other and list(source.tests) != list(other.tests):
            return Blob.of(source.with_tests_of(other), blob.kind)
    return blob
