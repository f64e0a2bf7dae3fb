"""Lists the edits to how tests are run, which need a person's sign-off.

These are edits to the CI jobs, tasks, Make targets and scripts that run tests, such as a new
filter, `-k fast`. A version bump, a wider matrix, and an edit to a job that runs no tests need none.
Each `Job` holds its definition as flat lines, and the job named `SHARED` holds the settings for all of them.
"""

import posixpath
from collections.abc import Iterator

from greenproof.ecosystems.commands import Job, known_commands
from greenproof.ecosystems.settings import holds_settings, read_settings
from greenproof.edits import command_lines
from greenproof.edits.ci_jobs import SHARED
from greenproof.edits.indirect_tests import IndirectTests
from greenproof.edits.jobs import read_jobs, versions
from greenproof.edits.protected.items import ProtectedEdit, difference, protect
from greenproof.edits.view import ChangeView
from greenproof.model.change import FileEdit
from greenproof.model.errors import Unreadable
from greenproof.model.record import ProtectedKind, Role
from greenproof.model.text import some
from greenproof.syntax.patterns import pattern

_NO_JOB = Job([], [])
_MATRIX_ENTRY = pattern(r"strategy\.matrix\.(?!exclude)")
_LIST_OF_MASKED_VERSIONS = pattern(r"#([, ]+#)+")  # `3.11, 3.12` has become `#, #`
# In a line about a coverage floor, a number of tries or a condition, a number is no version.
_NUMBERS_MATTER = pattern(r"(?i)under|threshold|minimum|retr|attempts|\bif\b")


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    indirect = IndirectTests(view)
    for edit in view.change.edits:
        if not edit.old or view.role(edit) not in (Role.CI, Role.SOURCE):
            continue
        indirect_jobs = indirect.jobs_in(edit.old_path)
        has_tasks = _defines_tasks_among_settings(edit.old_path)
        if not (indirect_jobs or has_tasks or view.role(edit) is Role.CI):
            continue
        try:
            yield from _changes(view, edit, _jobs_that_test(view, edit, indirect_jobs))
        except Unreadable as error:
            if not has_tasks:  # an unreadable file of settings is reported by `settings.py`
                summary = f"the CI set-up changes, and cannot be read: {error.message}"
                content = [edit.old.oid, edit.new and edit.new.oid]
                yield ProtectedEdit(protect(ProtectedKind.CI, edit.path, None, summary, "", content))


def _defines_tasks_among_settings(path: str) -> bool:
    """As `package.json` does, with its `scripts`."""
    return posixpath.basename(path) in known_commands().task_files


def _jobs_that_test(view: ChangeView, edit: FileEdit, indirect: list[str]) -> list[str]:
    """The names of the file's old jobs that run tests. `indirect` are those that reach a runner."""
    path = edit.old_path
    if _defines_tasks_among_settings(path) and holds_settings(path):
        # The tasks that are named for tests are among the file's settings, whose own item covers them.
        covered = read_settings(path, edit.old)
        return [name for name in indirect if name not in covered]
    jobs = read_jobs(path, edit.old)
    testing = [
        name
        for name, job in jobs.items()
        if name != SHARED and (name in indirect or any(map(command_lines.mentions_tests, job.lines)))
    ]
    if not testing and view.roles.in_command(path):  # the policy's own test command names this file
        return list(jobs)
    return testing


def _changes(view: ChangeView, edit: FileEdit, testing: list[str]) -> Iterator[ProtectedEdit]:
    """Raises `Unreadable`, even for a file that ran no tests."""
    old, new = versions(edit)
    if not testing:
        return
    new_contents = [_comparable(job.lines) for job in new.values()]  # a job may be renamed
    changed, before, after = [], [], []
    for name in (*testing, SHARED):
        old_job, new_job = old.get(name, _NO_JOB), new.get(name, _NO_JOB)
        is_kept = _comparable(old_job.lines) in new_contents
        if not is_kept and not _is_only_widened(old_job, new_job):
            changed.append(name)
            before += old_job.lines
            after += new_job.lines
    if changed:
        summary = f"how the tests are run changes: {some(changed)}"
        line = min(edit.added_lines, default=None)
        item = protect(ProtectedKind.CI, edit.path, line, summary, difference(before, after), [before, after])
        # The scope says which of the tests that we run it can affect: "" is all, and None is none.
        # Our runs go through the file only if the policy has a command of its own.
        yield ProtectedEdit(item, scope="" if view.policy.config.suite.command else None)


def _comparable(lines: list[str]) -> list[str]:
    """The lines without what may change freely: versions, and how packages are installed."""
    comparable = []
    for line in map(command_lines.without_launcher_options, lines):
        masked = line if _NUMBERS_MATTER.search(line) else command_lines.with_versions_masked(line)
        comparable.append(_LIST_OF_MASKED_VERSIONS.sub("#", masked))  # such a list may grow or shrink
    return list(dict.fromkeys(comparable))


def _is_only_widened(old: Job, new: Job) -> bool:
    """Whether the job differs only by more entries in its matrix, and by new steps after its tests."""
    count = _steps_until_tests_end(old)
    before, after = _lines_up_to_step(old, count), _lines_up_to_step(new, count)
    old_lines = set(before)
    if before != [line for line in after if line in old_lines or not _MATRIX_ENTRY.match(line)]:
        return False
    # `in` consumes an iterator, so the old steps must come in their old order.
    later_steps = map(_comparable, new.steps[count:])
    return all(_comparable(step) in later_steps for step in old.steps[count:])


def _steps_until_tests_end(job: Job) -> int:
    """How many steps there are, up to and with the last that may run tests."""
    for count in range(len(job.steps), 0, -1):
        lines = job.steps[count - 1]
        if any(
            command_lines.mentions_tests(line) or command_lines.runs_other_commands(line) for line in lines
        ):
            return count
    return len(job.steps)


def _lines_up_to_step(job: Job, count: int) -> list[str]:
    """The job's own settings and its first `count` steps, made comparable."""
    later_lines = sum(len(step) for step in job.steps[count:])
    return _comparable(job.lines[: len(job.lines) - later_lines])
