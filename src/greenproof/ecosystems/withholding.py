"""Keeps the code under test from reading the answers of a held-out suite (tests its author never saw).

The suite's files are the "secrets". Its test files are blank on disk while that code runs. Where a runner
needs them there, and for data files, the run notes which of them the code opens.

Programs inside the sandbox, `greenproof_withholding.*`, do that work. Before a run, `describe` and `wrapper`
write their instructions. After it, `finish` reads their notes.
"""

import json
import os
import shlex
from pathlib import Path

from greenproof.ecosystems.runner import Job, Secrets
from greenproof.ecosystems.workspace import Workspace
from greenproof.system import scratch

_NOTES = "withholding-notes"  # lines of an event, a tab and a path, in the workspace's `out`
_MOST_NOTE_BYTES = 2**24


def description_file(workspace: Workspace) -> Path:
    return workspace.tools / "secrets.json"


def describe(workspace: Workspace, secrets: Secrets) -> None:
    """Tells the programs inside the sandbox which files are secret, and where to write their notes."""
    description = {
        "root": str(workspace.root),
        "notes": str(workspace.out / _NOTES),
        "tests": sorted(secrets.tests),
        "data": sorted(secrets.data),
        "test_code": sorted(secrets.test_code),
    }
    description_file(workspace).write_text(json.dumps(description), encoding="utf-8")


def wrapper(workspace: Workspace, secrets: Secrets, name: str, *program: str) -> Path:
    """Writes a script called `name` that runs `program` and its own arguments while the tests are blank."""
    file = workspace.tools / "withholding" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    listing = workspace.tools / "withheld-files"
    listing.write_bytes(b"".join(os.fsencode(f"./{path}\n") for path in sorted(secrets.tests)))
    script = [str(workspace.tools / "greenproof_withholding.sh"), str(workspace.root), str(listing), *program]
    file.write_text(f'#!/bin/sh\nexec sh {shlex.join(script)} "$@"\n', encoding="utf-8")
    file.chmod(0o755)
    return file


def finish(workspace: Workspace, job: Job) -> frozenset[str]:
    """Gives the secrets that the code under test opened, and puts back the files that only we touched."""
    if not job.secrets:
        return frozenset()
    notes = _notes(workspace)
    for path in job.secrets.tests.difference(notes["rewritten"]):
        if _is_blank_or_as_it_was(workspace, path):
            workspace.copy.put(path, workspace.tree[path])
    # A data file holds answers only if the tests read it too.
    holding_answers = notes["read by tests"] | job.secrets.tests
    return frozenset(notes["read by source"] & holding_answers)


def _is_blank_or_as_it_was(workspace: Workspace, path: str) -> bool:
    file = scratch.open_result(workspace.root / path)
    if file is None:
        return False
    with file:
        content = file.read(workspace.tree[path].size + 1)
    return not content.strip() or content == workspace.tree[path].read()


def _notes(workspace: Workspace) -> dict[str, set[str]]:
    notes: dict[str, set[str]] = {"rewritten": set(), "read by source": set(), "read by tests": set()}
    if file := scratch.open_result(workspace.out / _NOTES):
        with file:
            lines = file.read(_MOST_NOTE_BYTES).decode(errors="replace").split("\n")
        for event, _, path in (line.partition("\t") for line in lines):
            if event in notes:
                notes[event].add(path)
    return notes
