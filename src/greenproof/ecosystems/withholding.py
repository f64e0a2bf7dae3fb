"""Keeps a held-out suite's answers from the code under test.

Test files are blank on disk while that code runs. Where a runner needs them there, and for data files,
the run notes which of them the code opens. The files `greenproof_withholding.*` of inside/ do the work.
"""

import json
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from greenproof.ecosystems.runner import Job, Secrets
from greenproof.ecosystems.workspace import Workspace
from greenproof.system import scratch
from greenproof.system.sandbox import environment

_NOTES = "withholding-notes"  # lines of an event, a tab and a path, in the workspace's `out`
_MOST_NOTE_BYTES = 2**24
# Cargo takes a runner from a variable that is named after the machine.
_WITH_CARGO_RUNNER = """\
machine=$(rustc -vV | sed -n 's/^host: //p' | tr 'a-z.-' 'A-Z__')
export "CARGO_TARGET_${machine}_RUNNER=$0"
exec "$@"
"""

Variables = Mapping[str, str]


def pytest_options(workspace: Workspace, job: Job) -> list[str]:
    if not job.secrets:
        return []
    for path in job.secrets.tests:  # a pytest that crashed has left them blank
        workspace.copy.put(path, workspace.tree[path])
    _describe(workspace, job.secrets)
    return ["-p", "greenproof_withholding"]


def guarded(
    program: str, argv: Sequence[str], variables: Variables, workspace: Workspace, job: Job
) -> tuple[Sequence[str], Variables]:
    """The command line and variables of a toolchain's `program`, with the job's secrets kept."""
    if not (job.secrets and job.secrets.tests):
        return argv, variables
    description = _describe(workspace, job.secrets)
    if program == "node":
        theirs = environment(workspace.setting.config.sandbox).get("NODE_OPTIONS", "")
        hook = json.dumps(str(workspace.tools / "greenproof_withholding.cjs"), ensure_ascii=False)
        options = f"--require {hook} {variables.get('NODE_OPTIONS', theirs)}"
        return argv, {**variables, "NODE_OPTIONS": options.strip()}
    if program == "go":
        # One package at a time, or one's files could be blank while the compiler wants them.
        wrapper = _wrapper(workspace, job.secrets, "go-test")
        return [*argv[:2], "-p=1", f"-exec={shlex.quote(str(wrapper))}", *argv[2:]], variables
    if program == "cargo":
        wrapper = _wrapper(workspace, job.secrets, "cargo-test")
        return ["sh", "-c", _WITH_CARGO_RUNNER, str(wrapper), *argv], variables
    if program == "mvn":
        return [*argv, f"-Djvm={_java_wrapper(workspace, job.secrets, variables)}"], variables
    script = workspace.tools / "greenproof_withholding.gradle"
    return [*argv, "--init-script", str(script)], {**variables, "GREENPROOF_SECRETS": str(description)}


def _describe(workspace: Workspace, secrets: Secrets) -> Path:
    description = {
        "root": str(workspace.root),
        "notes": str(workspace.out / _NOTES),
        "tests": sorted(secrets.tests),
        "data": sorted(secrets.data),
        "test_code": sorted(secrets.test_code),
    }
    file = workspace.tools / "secrets.json"
    file.write_text(json.dumps(description), encoding="utf-8")
    return file


def _wrapper(workspace: Workspace, secrets: Secrets, name: str, *program: str) -> Path:
    """A script that starts compiled tests while their source is blank."""
    file = workspace.tools / "withholding" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    listing = workspace.tools / "withheld-files"
    listing.write_bytes(b"".join(os.fsencode(f"./{path}\n") for path in sorted(secrets.tests)))
    script = [str(workspace.tools / "greenproof_withholding.sh"), str(workspace.root), str(listing), *program]
    file.write_text(f'#!/bin/sh\nexec sh {shlex.join(script)} "$@"\n', encoding="utf-8")
    file.chmod(0o755)
    return file


def _java_wrapper(workspace: Workspace, secrets: Secrets, variables: Variables) -> Path:
    """Surefire takes only a `bin/java`, and reads the version of Java from the files around it."""
    home = variables.get("JAVA_HOME") or environment(workspace.setting.config.sandbox).get("JAVA_HOME")
    java = Path(home, "bin", "java") if home else Path(shutil.which("java") or "java").resolve()
    wrapper = _wrapper(workspace, secrets, "bin/java", str(java))
    for name in ("release", "lib"):
        (wrapper.parents[1] / name).symlink_to(java.parents[1] / name)
    return wrapper


def finish(workspace: Workspace, job: Job) -> frozenset[str]:
    """Gives the secrets that the code under test opened, and puts back the files that only we touched."""
    if not job.secrets:
        return frozenset()
    notes = _notes(workspace)
    for path in job.secrets.tests.difference(notes["rewritten"]):
        if file := scratch.open_result(workspace.root / path):
            with file:
                content = file.read(workspace.tree[path].size + 1)
            if not content.strip() or content == workspace.tree[path].read():
                workspace.copy.put(path, workspace.tree[path])
    # A data file holds answers only if the tests read it too.
    return frozenset(notes["read by source"] & (notes["read by tests"] | job.secrets.tests))


def _notes(workspace: Workspace) -> dict[str, set[str]]:
    notes: dict[str, set[str]] = {"rewritten": set(), "read by source": set(), "read by tests": set()}
    if file := scratch.open_result(workspace.out / _NOTES):
        with file:
            lines = file.read(_MOST_NOTE_BYTES).decode(errors="replace").split("\n")
        for event, _, path in (line.partition("\t") for line in lines):
            if event in notes:
                notes[event].add(path)
    return notes
