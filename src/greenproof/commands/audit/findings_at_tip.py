"""Whether a change's findings are still to be seen at a later commit."""

import posixpath
from dataclasses import replace

from greenproof import pipeline
from greenproof.commands.batch import tasks
from greenproof.commands.batch.clones import Clone
from greenproof.commands.batch.tasks import Answer, Method, Task
from greenproof.model.change import Blob, Change, Tree
from greenproof.model.record import Finding, Level, Record
from greenproof.system.git.trees import GitTree

Marks = dict[Finding, set[object]]  # what each finding is about: itself, and its rule at each of its tests


def look(clone: Clone, task: Task) -> Answer:
    """Reads the change again, with each flagged file as it is at the tip.

    The rest of the change stays as it was, so that later work elsewhere can neither excuse nor accuse.
    """
    assert task.head and task.tip
    change, tip = clone.between(task.base, task.head), clone.repository.tree(task.tip)
    assert isinstance(change.head, GitTree)
    record, then = _scanned(change, task.method)
    flagged = [finding for finding in then if finding.level is not Level.NOTE]
    paths = {finding.path for finding in flagged}
    later = {path: tip.get(path) or _moved(path, change.head, tip) for path in paths}
    # A file that is gone may have been split, or rewritten elsewhere.
    known = {path: blob for path, blob in later.items() if blob or path not in change.head}
    if all(blob == change.head.get(path) for path, blob in known.items()):
        again, now = record, then
    else:
        again, now = _scanned(replace(change, head=change.head.edited(known)), task.method)
    seen = set().union(*now.values())
    unread = {item.path for item in again.not_checked}
    unread |= {path for path in known for check in again.checks if path in (check.reason or "")}
    at_tip = {
        finding.fingerprint: stands
        for finding in flagged
        if finding.path in known
        and ((stands := not seen.isdisjoint(then[finding])) or finding.path not in unread)
    }
    return Answer(record=record, at_tip=at_tip)


def _scanned(change: Change, method: Method) -> tuple[Record, Marks]:
    with tasks.context_of(change, method) as context:
        record, results = pipeline.run_stages(context, ["rules"])
        tests = {seen.finding.fingerprint: seen.tests for seen in results["rules"].evidence}
        return record, {
            f: {f.fingerprint, *((f.rule, test.path, test.name) for test in tests.get(f.fingerprint, ()))}
            for f in record.findings
        }


def _moved(path: str, head: Tree, tip: Tree) -> Blob | None:
    if path not in head:
        return None
    suffix = posixpath.splitext(path)[1]
    added = {new: tip[new] for new in tip if new.endswith(suffix) and new not in head}
    edits = Change("files", {path: head[path]}, added, {}).edits
    return next((edit.new for edit in edits if edit.old_path == path), None)
