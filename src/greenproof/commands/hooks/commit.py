"""The pre-commit hook: reads what is staged."""

from contextlib import closing
from pathlib import Path

from greenproof import pipeline
from greenproof.inputs.sources import Patch
from greenproof.model.record import Record
from greenproof.system.git import Repository


def scan_staged() -> Record | None:
    """Returns None if there is nothing of the author's own to read: no change, a first commit, or a merge."""
    with closing(Repository.around(Path())) as repository:
        if not repository.commit("HEAD") or repository.commit("MERGE_HEAD"):
            return None
        patch = repository.staged()
    return pipeline.check(Patch(patch), only=["rules"]) if patch else None
