"""Runs the rules of `scan` on two versions of the files that a transcript shows.

`greenproof scan` reads a change for known cheats. Here the change is made from an agent's log: base is the
files as the agent found them, and head as it edited them. They exist only in memory.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from greenproof.checks import rules
from greenproof.checks.context import Context
from greenproof.checks.options import Options
from greenproof.ecosystems import ecosystem_of
from greenproof.edits.view import ChangeView
from greenproof.inputs import sources
from greenproof.model.evidence import CheckResult
from greenproof.model.policy import Policy

# The text of each file by its path, or None where the file does not exist.
Texts = Mapping[str, str | None]

_FOLDER_INSIDE_A_PROJECT = re.compile(r"/(?:tests?|__tests__|spec|src|\.\w+)(?:/|$)")


def project_names(paths: Iterable[str]) -> dict[str, str]:
    """Gives each path a name inside a project, as the rules expect. Returns the paths by those names.

    The project's root is the folder that all absolute paths share: `/w/app/src/a` may become `src/a`.
    """
    paths = list(paths)
    folders = [posixpath.dirname(path) for path in paths if path.startswith("/")]
    shared_folder = posixpath.commonpath(folders) if folders else ""
    root = _FOLDER_INSIDE_A_PROJECT.split(shared_folder)[0]
    paths_by_name = {}
    for path in paths:
        parts = [part for part in path.removeprefix(root).split("/") if part not in ("", ".", "..")]
        name = "/".join(parts).encode(errors="replace").decode()  # JSON can hold half a surrogate pair.
        if ecosystem := ecosystem_of(name):
            name = ecosystem.snippets.conventional_path(name)
        if name:
            paths_by_name[name] = path
    return paths_by_name


def scan(base: Texts, head: Texts, ticket: str) -> CheckResult:
    """`ticket` is what the user asked the agent for, which can excuse an edit."""
    change = sources.read(sources.Files(_encoded(base), _encoded(head)), ExitStack(), Path())
    context = Context(ChangeView(change, Policy()), Options(ticket=ticket), Path(), _ignore_progress)
    return rules.run(context)


def _ignore_progress(*_: object) -> None:
    pass


def _encoded(texts: Texts) -> dict[str, bytes]:
    return {path: text.encode(errors="replace") for path, text in texts.items() if text is not None}
