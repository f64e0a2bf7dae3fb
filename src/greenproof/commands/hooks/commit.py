"""The pre-commit hook: reads what is staged."""

from contextlib import closing
from pathlib import Path

from greenproof import pipeline
from greenproof.inputs.sources import Patch
from greenproof.model.record import Record
from greenproof.system.git import Repository


def scan_staged() -> Record | None:
    """None if there is nothing of the author's own to read: no change, a first commit, or a merge."""
    with closing(Repository.around(Path())) as repository:
        own = repository.commit("HEAD") and not repository.commit("MERGE_HEAD")
        patch = repository.staged() if own else b""
    return pipeline.check(Patch(patch), only=["rules"]) if patch else None
