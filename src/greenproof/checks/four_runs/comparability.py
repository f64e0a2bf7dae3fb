"""Tells when base and head need different installations, so that their runs cannot be compared.

The code before a change (base) and after it (head) runs against the same installed packages and build
products. If the change edits `requirements.txt`, or the C source of an extension, a failure may come from
that installation and not from the change.
"""

import posixpath
from collections.abc import Collection, Set

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.ecosystems import ECOSYSTEMS, ecosystem_named
from greenproof.ecosystems.comparing import Comparing, language_of_project
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable
from greenproof.model.record import NotChecked, Role
from greenproof.model.text import some

SET_UP = "Set suite.setup in the policy to a command that builds and installs each side."
_SAME_INSTALLATION = "base and head ran against the same installed packages and builds"


def differences(context: Context, result: ResultDraft) -> dict[str, list[str]]:
    """By language, the files that call for a different installation on each side. `result` lists them too."""
    if context.config.suite.setup:
        return {}
    found = {}
    for language in dict.fromkeys(language_of_project(project.setting) for project in context.projects):
        comparing = ecosystem_named(language).comparing
        # The policy's own command is taken to build what it tests.
        unbuilt = [] if context.config.suite.command else _not_rebuilt(context, comparing, result)
        found[language] = unbuilt + _dependency_edits(context.view, comparing)
        for path in found[language]:
            result.not_checked.append(NotChecked(check="suite", path=path, reason=_SAME_INSTALLATION))
    return found


def _not_rebuilt(context: Context, comparing: Comparing, result: ResultDraft) -> list[str]:
    """Edited source that the runs know only through an old build of it."""
    view = context.view
    products, _ = context.products
    source = [edit for edit in view.change.edits if view.role(edit) is Role.SOURCE]
    native = [edit.path for edit in source if edit.path.endswith(comparing.native_sources)]
    if native and any(path.endswith(comparing.native_products) for path in products):
        result.doubts.append(
            f"{some(native)} changed, and the runs used one old build for both sides. {SET_UP}"
        )
    modified = [edit.path for edit in source if edit.old and comparing.may_be_built_beforehand(edit.path)]
    return list(dict.fromkeys([*native, *_with_namesakes(modified, products)]))


def _with_namesakes(paths: list[str], products: Collection[str]) -> list[str]:
    """Those that a build product is named after, as `fr.mo` is after `fr.po`."""
    stems = {posixpath.splitext(product)[0] for product in products}
    return [path for path in paths if posixpath.splitext(path)[0] in stems]


def _dependency_edits(view: ChangeView, comparing: Comparing) -> list[str]:
    return [
        edit.path
        for edit in view.change.edits
        if _requirements(comparing, edit.path, edit.old) != _requirements(comparing, edit.path, edit.new)
    ]


def only_adds(view: ChangeView, path: str) -> bool:
    """Whether the file only gains requirements. If one of those breaks a test, its error says so."""
    old, new = view.change.base.get(path), view.change.head.get(path)
    return any(
        _requirements(ecosystem.comparing, path, old) < _requirements(ecosystem.comparing, path, new)
        for ecosystem in ECOSYSTEMS
    )


def _requirements(comparing: Comparing, path: str, blob: Blob | None) -> Set[object]:
    """A list that cannot be read counts as one requirement, which differs whenever the file does."""
    try:
        return comparing.requirements(path, blob)
    except (Unreadable, ValueError, RecursionError):
        return {blob}
