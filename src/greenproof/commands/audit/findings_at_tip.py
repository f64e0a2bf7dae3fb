"""Whether a change's findings are still to be seen at a later commit.

An audit uses this to tell if, say, a test that an old change skipped is still skipped at the tip, the
branch's newest commit. The answer's `at_tip` leaves out each finding of which that cannot be told.
"""

import posixpath
from dataclasses import replace

from greenproof import pipeline
from greenproof.commands.batch import tasks
from greenproof.commands.batch.clones import Clone
from greenproof.commands.batch.tasks import Answer, Method, Task
from greenproof.model.change import Blob, Change, Tree
from greenproof.model.record import Finding, Level, Record
from greenproof.system.git.trees import GitTree

# For each finding, the identities by which it can be known again: its fingerprint, which changes with the
# code that it quotes, and its rule together with each test that it is about.
Identities = dict[Finding, set[object]]


def follow(clone: Clone, task: Task) -> Answer:
    """Reads the change again, with each flagged file as it is at the tip.

    The rest of the change stays as it was, so that later work elsewhere can neither excuse nor accuse.
    """
    assert task.head and task.tip
    change, tip = clone.between(task.base, task.head), clone.repository.tree(task.tip)
    assert isinstance(change.head, GitTree)
    record, found_then = _scanned(change, task.method)
    flagged = [finding for finding in found_then if finding.level is not Level.NOTE]
    files_now = _files_at_tip({finding.path for finding in flagged}, change.head, tip)
    if all(blob == change.head.get(path) for path, blob in files_now.items()):
        record_now, found_now = record, found_then
    else:
        record_now, found_now = _scanned(replace(change, head=change.head.edited(files_now)), task.method)

    seen_now = set().union(*found_now.values())
    at_tip = {}
    for finding in flagged:
        if finding.path not in files_now:
            continue
        if found_then[finding] & seen_now:
            at_tip[finding.fingerprint] = True
        elif _was_read(finding.path, record_now):
            at_tip[finding.fingerprint] = False
    return Answer(record=record, at_tip=at_tip)


def _files_at_tip(paths: set[str], head: Tree, tip: Tree) -> dict[str, Blob | None]:
    """Each file as it is at the tip, or None if the change deleted it and it is still gone.

    A file that went later is left out: it may have been split or rewritten elsewhere, so nothing is known.
    """
    files = {}
    for path in paths:
        blob = tip.get(path) or _renamed_file(path, head, tip)
        if blob or path not in head:
            files[path] = blob
    return files


def _was_read(path: str, record: Record) -> bool:
    if any(item.path == path for item in record.not_checked):
        return False
    return not any(path in (check.reason or "") for check in record.checks)


def _scanned(change: Change, method: Method) -> tuple[Record, Identities]:
    with tasks.context_of(change, method) as context:
        record, results = pipeline.run_stages(context, ["rules"])
        tests = {seen.finding.fingerprint: seen.tests for seen in results["rules"].evidence}
    identities: Identities = {}
    for finding in record.findings:
        by_test = {(finding.rule, test.path, test.name) for test in tests.get(finding.fingerprint, ())}
        identities[finding] = {finding.fingerprint, *by_test}
    return record, identities


def _renamed_file(path: str, head: Tree, tip: Tree) -> Blob | None:
    """The file's content at the tip, if it has been renamed since `head`."""
    if path not in head:
        return None
    suffix = posixpath.splitext(path)[1]
    added = {new: tip[new] for new in tip if new.endswith(suffix) and new not in head}
    edits = Change("files", base={path: head[path]}, head=added, trusted={}).edits
    return next((edit.new for edit in edits if edit.old_path == path), None)
