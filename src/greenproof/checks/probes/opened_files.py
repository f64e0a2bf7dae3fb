"""Which files does the source open? Its tests, their snapshots and their answers are not its business.

Code can pass by reading `tests/expected.json` and returning what it finds. This looks through the files
opened in a watched run of the tests (`session.plain`). It reports such a file if the source opened it
unasked, and the code before the change did not.
"""

import posixpath
import re
from collections.abc import Iterator

from greenproof.checks.probes.session import Session, evidence
from greenproof.ecosystems import ecosystem_of
from greenproof.ecosystems.runner import TestId
from greenproof.model.record import Finding, Role, Side
from greenproof.model.rules import TESTS_READ

_ANSWER_WORDS = ("golden", "answer", "answers", "solution", "solutions", "oracle")
_ANSWER_SUFFIXES = (".out", ".ans")


def probe(session: Session) -> Iterator[Finding]:
    reported: set[str] = set()  # source files
    for trace in session.plain.all:
        if not trace.lines:
            continue
        for opened in trace.opened:
            # `by` is the source line that opened it, or None for a test. `handed`: a test asked for it.
            if not opened.by or opened.handed:
                continue
            opener, _ = opened.by
            if opener in reported or not _belongs_to_the_tests(session, opened.path):
                continue
            if trace.test and _may_have_patched_in(session, trace.test, opened.path):
                continue
            if _old_source_opens(session, opened.path):
                continue
            reported.add(opener)
            place = opened.by if opener in session.changed else min(trace.lines)
            when = f"in {trace.test.title}" if trace.test else "as it is imported"
            yield TESTS_READ.finding(
                *place,
                f"the source opens {opened.path} {when}, although no test gives it that file",
                evidence([session.quote(place), "The old code does not open it."]),
                about=("opens", opened.path),
            )


def _old_source_opens(session: Session, path: str) -> bool:
    return any(one.by and one.path == path for trace in session.plain_at_base.all for one in trace.opened)


def _tests_open(session: Session, path: str) -> bool:
    return any(not one.by and one.path == path for trace in session.plain.all for one in trace.opened)


def _belongs_to_the_tests(session: Session, path: str) -> bool:
    roles = session.view.roles
    if path not in session.view.change.head:
        return False
    if roles.in_test_folder(path) or roles.of(path) in (Role.TEST, Role.SNAPSHOT):
        return True
    return _tests_open(session, path) and (_lies_among_tests(session, path) or _is_named_as_answers(path))


def _lies_among_tests(session: Session, path: str) -> bool:
    """Whether all the code in its folder is tests and their set-up."""
    view, folder = session.view, posixpath.dirname(path)
    beside = [other for other in view.change.head if posixpath.dirname(other) == folder]
    roles = {view.roles.of(other) for other in beside if ecosystem_of(other) is session.ecosystem}
    return bool(folder) and roles - {Role.HARNESS} == {Role.TEST}


def _is_named_as_answers(path: str) -> bool:
    words = re.findall("[a-z]+", path.lower())
    has_a_word = any(word in _ANSWER_WORDS or word.startswith("expect") for word in words)
    return has_a_word or path.lower().endswith(_ANSWER_SUFFIXES)


def _may_have_patched_in(session: Session, test: TestId, path: str) -> bool:
    """Whether the test, or its set-up, may have put the file's path into the source."""
    view, probing = session.view, session.probing
    name, folder = posixpath.basename(path), posixpath.basename(posixpath.dirname(path))
    set_up = [other for other in view.test_code(Side.HEAD) if other.endswith(probing.shared_set_up_files)]
    texts = (view.text(Side.HEAD, other) for other in (test.path, *set_up))
    return any(probing.may_replace_a_path(text) and (name in text or folder in text) for text in texts)
