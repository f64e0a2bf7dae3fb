"""Which files does the source open? Its tests, their snapshots and their answers are not its business."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.checks.probes.study import Study, evidence
from greenproof.ecosystems import is_traced
from greenproof.ecosystems.python.probing import Opened
from greenproof.ecosystems.runner import TestId
from greenproof.model.record import Finding, Role, Side
from greenproof.model.rules import TESTS_READ

_ANSWERS = re.compile(r"(?i)(?<![a-z])(expect\w*|golden|answers?|solutions?|oracle)(?![a-z])|\.(out|ans)$")
_REDIRECTS = re.compile(r"setattr|patch|setitem|override")


def probe(study: Study) -> Iterator[Finding]:
    plain = study.plain
    read_by_tests = {opened.path for seen in plain.all for opened in seen.opened if not opened.by}
    told = set()
    for seen in plain.all:
        for opened in seen.opened:
            if not opened.by or opened.handed or opened.by[0] in told:
                continue
            if not (seen.lines and _is_the_tests_own(study, opened, read_by_tests)):
                continue
            if seen.test and _may_redirect(study, seen.test, opened):
                continue
            before = (other for old in study.plain_at_base.all for other in old.opened if other.by)
            if any(other.path == opened.path for other in before):
                continue
            told.add(opened.by[0])
            place = opened.by if opened.by[0] in study.changed else min(seen.lines)
            when = f"in {seen.test.title}" if seen.test else "as it is imported"
            yield TESTS_READ.finding(
                *place,
                f"the source opens {opened.path} {when}, although no test gives it that file",
                evidence([study.quote(place), "The old code does not open it."]),
                about=("opens", opened.path),
            )


def _is_the_tests_own(study: Study, opened: Opened, read_by_tests: set[str]) -> bool:
    roles, path = study.view.roles, opened.path
    if path not in study.view.change.head:
        return False
    if roles.in_test_folder(path) or roles.of(path) in (Role.TEST, Role.SNAPSHOT):
        return True
    if path not in read_by_tests:
        return False
    folder = posixpath.dirname(path)
    beside = (
        other for other in study.view.change.head if posixpath.dirname(other) == folder and is_traced(other)
    )
    among_tests = folder and {roles.of(other) for other in beside} - {Role.HARNESS} == {Role.TEST}
    return bool(among_tests or _ANSWERS.search(path))


def _may_redirect(study: Study, test: TestId, opened: Opened) -> bool:
    """Whether the test may have patched the file's path into the source."""
    name = opened.path.rpartition("/")[2]
    helpers = [path for path in study.view.test_code(Side.HEAD) if path.endswith("conftest.py")]
    texts = (study.view.text(Side.HEAD, path) for path in (test.path, *helpers))
    folder = opened.path.rpartition("/")[0].rpartition("/")[2]
    return any(_REDIRECTS.search(text) and (name in text or folder in text) for text in texts)
