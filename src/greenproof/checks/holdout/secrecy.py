"""Decides which files of a held-out suite to keep from the code under test.

Held-out tests are hidden from the change's author, but the author's code runs beside them and could read
its answers from them. A "withheld" file is blank on disk while that code runs. A "watched" one stays
readable, since a test may need it, and a read by the code is reported.
"""

import posixpath
import re
from collections.abc import Collection

from greenproof.ecosystems import language_of
from greenproof.ecosystems.holdout import holdout_support_of
from greenproof.ecosystems.runner import Secrets
from greenproof.ecosystems.toolchain import text_in
from greenproof.edits.view import ChangeView
from greenproof.model.change import Tree
from greenproof.model.record import Role


def secrets_of(suite: Tree, tests: Collection[str], view: ChangeView) -> Secrets:
    """`tests` are those of the suite's files that one project runs.

    A private file is withheld where that cannot break a test. The other private files are only watched.
    """
    private = {path for path, blob in suite.items() if blob.regular and not _is_public(view, path, suite)}
    code_texts = [text_in(suite, path) for path in suite if language_of(path)]
    withheld = {path for path in private if path in tests and _can_be_withheld(path, suite, code_texts)}
    for support in {holdout_support_of(path) for path in tests}:
        withheld.update(filter(support.is_loaded_with_tests, private))
    test_code = {path for path in view.change.base if view.roles.of(path) is not Role.SOURCE}
    return Secrets(
        tests=frozenset(withheld),
        data=frozenset(private - withheld),
        test_code=frozenset(test_code.union(suite)),
    )


def _is_public(view: ChangeView, path: str, suite: Tree) -> bool:
    """Whether the author has seen the file, or it stands in for one that the source has reason to read."""
    if path not in view.change.base:
        return False
    among_tests = view.roles.in_test_folder(path) or view.roles.of(path) in (Role.TEST, Role.SNAPSHOT)
    return view.change.base[path] == suite[path] or not (among_tests or language_of(path))


def _can_be_withheld(path: str, suite: Tree, code_texts: Collection[str]) -> bool:
    """A test may hand a test file to the code. Where a run cannot see that, the suite's text must show it."""
    support = holdout_support_of(path)
    if support.sees_files_handed_over:
        return True
    if not language_of(path) or support.needs_own_file(text_in(suite, path)):
        return False
    quoted_name = re.compile(re.escape(posixpath.basename(path)) + "[\"'`]")
    return not any(quoted_name.search(text) for text in code_texts)
