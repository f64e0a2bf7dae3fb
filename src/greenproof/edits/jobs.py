"""Reads CI files, task files, Make targets and scripts as jobs, with the commands that they run.

A `Job` is anything that can be started by its name. The job named `SHARED` holds what belongs to no one job,
such as a Makefile's variables.
"""

import posixpath
import re

from greenproof.ecosystems.commands import Job, Script, known_commands
from greenproof.ecosystems.tables import read_yaml
from greenproof.edits.ci_jobs import SHARED, jobs_in_yaml
from greenproof.model.change import Blob, FileEdit
from greenproof.syntax.patterns import pattern

YAML_ENDINGS = (".yml", ".yaml")
_MAKE_TARGET = r"([\w%/-][^=:]*):(?!=)"  # `test: build`, but not `FLAGS := -q`
# These special targets decide whether a failing command stops Make.
_MAKE_FAILURE_SETTINGS = (".IGNORE", ".ONESHELL", ".SHELLFLAGS")
_SHELL_STOPS_AT_FAILURE = pattern(r"(?m)^\s*set -\w*e|^#!.* -\w*e")  # `set -eu`, or `#!/bin/sh -e`
_NUMBER_ASSIGNMENT = pattern(r"(?:export )?(?P<name>\w+) *[:?]?= *(?P<number>\d+(?:\.\d+)?)")  # `MIN=80`
_VARIABLE_USE = pattern(r"\$[({]?(?P<name>\w+)[)}]?")  # `$MIN`, `$(MIN)` or `${MIN}`


def versions(edit: FileEdit) -> tuple[dict[str, Job], dict[str, Job]]:
    """The file's jobs at base and at head. Raises `Unreadable`.

    A moved file has no jobs at head, since nothing runs it, unless it is a workflow in the same folder.
    """
    stays_in_folder = posixpath.dirname(edit.path) == posixpath.dirname(edit.old_path)
    still_runs = edit.path == edit.old_path or (stays_in_folder and edit.path.endswith(YAML_ENDINGS))
    return read_jobs(edit.old_path, edit.old), read_jobs(edit.path, edit.new if still_runs else None)


def read_jobs(path: str, blob: Blob | None) -> dict[str, Job]:
    """The jobs by name. A file of no known format is one script. Raises `Unreadable`."""
    if blob is None:
        return {}
    if path.endswith(YAML_ENDINGS):
        return jobs_in_yaml(read_yaml(blob.text()), is_gitlab="gitlab" in path)
    for read_tasks in known_commands().task_readers:
        if (tasks := read_tasks(path, blob)) is not None:
            return tasks
    if has_targets(path):
        return _targets(blob.text())
    return {posixpath.basename(path): _whole_script(path, blob.text())}


def has_targets(path: str) -> bool:
    """Whether the file lists targets, as a Makefile does."""
    return posixpath.basename(path) in known_commands().target_files or path.endswith(".mk")


def _whole_script(path: str, text: str) -> Job:
    """The job's first line is its path, so that moving the script changes the job."""
    lines = _lines_of_code(text)
    is_shell_script = path.endswith("sh")
    stops_at_failure = not is_shell_script or bool(_SHELL_STOPS_AT_FAILURE.search(text))
    return Job([path, *lines], [Script(lines, stops_at_failure=stops_at_failure)])


def _targets(text: str) -> dict[str, Job]:
    """Each line at the margin starts a target or a setting, and the indented lines belong to that."""
    targets: dict[str, list[str]] = {}
    current: str | None = SHARED
    for line in _lines_of_code(text):
        if not line[0].isspace():
            current = _target_started_by(line)
        if current:
            targets.setdefault(current, []).append(line.strip())
    pipefail = "pipefail" in text
    return {name: Job(lines, [Script(lines[1:], pipefail=pipefail)]) for name, lines in targets.items()}


def _target_started_by(line: str) -> str | None:
    """It is `SHARED` for a setting, and None for a line such as `.PHONY` that bears on no command."""
    for header in (*known_commands().target_headers, _MAKE_TARGET):
        if found := re.match(header, line):
            return found.group(1)
    if line.startswith((".", "@")) and not line.startswith(_MAKE_FAILURE_SETTINGS):
        return None
    return SHARED


def _lines_of_code(text: str) -> list[str]:
    """Without comments and blank lines. After `MIN=80`, `--fail-under=$MIN` becomes `--fail-under=80`."""
    lines = [
        line.rstrip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")
    ]
    numbers = {}
    for line in lines:
        if assignment := _NUMBER_ASSIGNMENT.fullmatch(line):
            numbers[assignment["name"]] = assignment["number"]

    def filled_in(use: re.Match[str]) -> str:
        return numbers.get(use["name"], use.group())

    return [_VARIABLE_USE.sub(filled_in, line) for line in lines]
