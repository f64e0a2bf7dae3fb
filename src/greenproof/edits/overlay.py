"""Puts one side's code with the other's tests, even where one file holds both."""

import posixpath
from contextlib import suppress

from greenproof.ecosystems.python.pytest.settings import SHARED_FILES, with_harness_of
from greenproof.ecosystems.settings import holds_settings, with_settings_of
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable
from greenproof.model.record import Role, Side


def overlay(view: ChangeView, code: Side, tests: Side) -> tuple[tuple[str, Blob | None], ...]:
    """What each changed path holds when one side's code meets the other's tests and harness."""
    paths = sorted(set(view.change.edited_paths))
    return tuple((path, _mixed(view, path, code, tests)) for path in paths)


def _mixed(view: ChangeView, path: str, code: Side, tests: Side) -> Blob | None:
    own, other = view.tree(code).get(path), view.tree(tests).get(path)
    if code is tests or view.roles.of(path) is not Role.SOURCE:
        return other
    if posixpath.basename(path) in SHARED_FILES:
        return with_harness_of(path, own, other)
    twins = view.renames if code is Side.BASE else view.old_paths
    with suppress(Unreadable, RecursionError):
        if holds_settings(path):
            return with_settings_of(path, own, other)
        if path.endswith(".rs") and own and (twin := view.tree(tests).get(twins.get(path, path))):
            from greenproof.ecosystems.rust.splicing import with_tests_of

            mixed = with_tests_of(text := own.read(), twin.read())
            return own if mixed is text else Blob.of(mixed, own.kind)
    if own and view.roles.runs_doctests(path) and (source := view.source_file(code, path)):
        theirs = view.source_file(tests, twins.get(path, path))
        if theirs and list(theirs.tests) != list(source.tests):
            return Blob.of(source.with_tests_of(theirs), own.kind)
    return own
