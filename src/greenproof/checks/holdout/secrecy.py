"""Which files of a held-out suite to keep from the code under test."""

import posixpath
import re
from collections.abc import Collection

from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Secrets
from greenproof.ecosystems.toolchain import text_in
from greenproof.edits.view import ChangeView
from greenproof.model.change import Tree
from greenproof.model.record import Role

# How a test speaks of its own file, and not just of its folder.
_OWN_FILE = re.compile(
    r"(?<!dirname\()(?<!const )(?<!__filename = )"
    r"(\b__filename|import\.meta\.filename|fileURLToPath\(import\.meta\.url\)|file!\(\))"
)
_RUST_TEST = re.compile(r"#\[[\w:]*test")


def secrets_of(suite: Tree, tests: Collection[str], view: ChangeView) -> Secrets:
    """`tests` are those of the suite's files that one project runs."""
    private = {path for path, blob in suite.items() if blob.regular and not _is_public(view, path, suite)}
    texts = [text_in(suite, path) for path in suite if language_of(path)]
    hidden = {path for path in private if path in tests and _can_be_withheld(path, suite, texts)}
    if any(path.endswith(".py") for path in tests):
        hidden |= {path for path in private if posixpath.basename(path) == "conftest.py"}
    test_code = {path for path in view.change.base if view.roles.of(path) is not Role.SOURCE}
    return Secrets(frozenset(hidden), frozenset(private - hidden), frozenset(test_code.union(suite)))


def _is_public(view: ChangeView, path: str, suite: Tree) -> bool:
    """Whether the author has seen the file, or it stands in for one that the source has reason to read."""
    if path not in view.change.base:
        return False
    among_tests = view.roles.in_test_folder(path) or view.roles.of(path) in (Role.TEST, Role.SNAPSHOT)
    return view.change.base[path] == suite[path] or not (among_tests or language_of(path))


def _can_be_withheld(path: str, suite: Tree, texts: Collection[str]) -> bool:
    """Outside Python, nothing shows at run time that a test hands a test file to the code."""
    if path.endswith(".py"):
        return True
    text, quoted = text_in(suite, path), re.compile(re.escape(posixpath.basename(path)) + "[\"'`]")
    if path.endswith(".rs") and not _RUST_TEST.search(text):
        return False  # the input of a test that runs the compiler
    return bool(language_of(path)) and not (_OWN_FILE.search(text) or any(map(quoted.search, texts)))
