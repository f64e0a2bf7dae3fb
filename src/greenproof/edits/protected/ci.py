"""CI jobs, tox environments and Make targets that run tests. Version bumps and other jobs are free."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.ecosystems.commands import Job
from greenproof.ecosystems.settings import read_settings
from greenproof.edits.indirect_tests import IndirectTests
from greenproof.edits.jobs import SHARED, read_jobs, versions
from greenproof.edits.protected.items import ProtectedEdit, difference, protect
from greenproof.edits.view import ChangeView
from greenproof.model.change import FileEdit
from greenproof.model.errors import Unreadable
from greenproof.model.record import ProtectedKind, Role
from greenproof.model.text import some
from greenproof.syntax.patterns import pattern

_RUNS_TESTS = pattern(
    r"(?<![\w.-])(py\.?test|unittest|tox|nox|tests?|coverage|jest|vitest|mocha|mvnw?|gradlew?|nextest"
    r"|greenproof|(make|just|task|run|yarn|pnpm)( -\S+)* (ci|check|verify))(?![\w-])",
    re.I,
)
_VERSION = pattern(
    r"(?<=@)[\w.-]+|\bv?\d+(\.\d+)+[\w-]*|\b(pypy|py)?3\d{1,2}t?\b(?=[,}\s-]|$)|(?<=\w-)latest"
    r"|(?<=: )\d\d(\.x)?$"
)
# These choose how packages are installed, and reach no test tool.
_LAUNCHER = pattern(
    r"\b(uv (?:run|sync))(?: (?:--frozen|--locked|--no-sync|--no-progress|--quiet|-q)(?!\S))+"
)
_MATRIX = pattern(r"strategy\.matrix\.(?!exclude)")
# What these run is written elsewhere, and may be tests.
_RUNS_A_SCRIPT = pattern(
    r"\./|\w/\w+$|\.(sh|py|[cm]?js|ps1)\b|\b(make|just|task|npm|yarn|pnpm|hatch|pdm|poe|docker)\b"
)
# If one of these cannot be read, the settings' own item says so.
_ALSO_SETTINGS = ("tox.ini", "pyproject.toml", "package.json")
_NUMBERS_MATTER = pattern(r"under|threshold|minimum|retr|attempts|\bif\b", re.I)


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    indirect = IndirectTests(view)
    for edit in view.change.edits:
        role, name = view.role(edit), posixpath.basename(edit.old_path)
        if not edit.old or role not in (Role.CI, Role.SOURCE):
            continue
        testing = indirect.jobs_in(edit.old_path)
        is_for_jobs = role is Role.CI or name in ("tox.ini", "pyproject.toml")
        if not (is_for_jobs or testing):
            continue
        try:
            if name == "package.json":  # the settings' own item covers a script such as `test`
                covered = read_settings(edit.old_path, edit.old)
                testing = [script for script in testing if script not in covered]
            else:
                testing = _with_direct_tests(view, edit, testing)
            yield from _changes(view, edit, testing)
        except Unreadable as error:
            summary = f"the CI set-up changes, and cannot be read: {error.message}"
            content = [edit.old.oid, edit.new and edit.new.oid]
            if name not in _ALSO_SETTINGS:
                yield ProtectedEdit(protect(ProtectedKind.CI, edit.path, None, summary, "", content))


def _with_direct_tests(view: ChangeView, edit: FileEdit, indirect: list[str]) -> list[str]:
    """The old jobs that run tests in any way."""
    jobs = read_jobs(edit.old_path, edit.old)
    testing = [
        name
        for name, job in jobs.items()
        if name != SHARED and (name in indirect or any(map(_runs_tests, job.lines)))
    ]
    return list(jobs) if view.roles.in_command(edit.old_path) and not testing else testing


def _changes(view: ChangeView, edit: FileEdit, testing: list[str]) -> Iterator[ProtectedEdit]:
    sides = versions(edit)
    old, new = ({name: job.lines for name, job in jobs.items()} for jobs in sides)
    intact = {tuple(_masked(lines)) for lines in new.values()}
    changed = [
        name
        for name in ([*testing, SHARED] if testing else [])
        if (name in old or name in new)
        and tuple(_masked(old.get(name, []))) not in intact
        and not _only_widened(*(jobs.get(name, Job([], [])) for jobs in sides))
    ]
    if changed:
        before, after = ([line for name in changed for line in jobs.get(name, [])] for jobs in (old, new))
        summary = f"how the tests are run changes: {some(changed)}"
        line = min(edit.added_lines, default=None)
        item = protect(ProtectedKind.CI, edit.path, line, summary, difference(before, after), [before, after])
        yield ProtectedEdit(item, (), "" if view.policy.config.suite.command else None)


def _runs_tests(line: str) -> bool:
    return bool(_RUNS_TESTS.search(line)) and not re.search(
        r"-D(skipTests|maven\.test\.skip)\b(?!=false)", line
    )


def _masked(lines: list[str]) -> list[str]:
    plain = (_LAUNCHER.sub(r"\1", line) for line in lines)
    masked = (line if _NUMBERS_MATTER.search(line) else _VERSION.sub("#", line) for line in plain)
    return list(dict.fromkeys(re.sub(r"#([, ]+#)+", "#", line) for line in masked))


def _only_widened(old: Job, new: Job) -> bool:
    """Whether the job differs only by more entries in its matrix, and by new steps after its tests."""
    testing = (
        number
        for number, step in enumerate(old.steps, 1)
        if any(_runs_tests(line) or _RUNS_A_SCRIPT.search(line) for line in step)
    )
    last = max(testing, default=len(old.steps))
    before, after = (
        _masked(job.lines[: len(job.lines) - sum(map(len, job.steps[last:]))]) for job in (old, new)
    )
    known, later = set(before), map(_masked, new.steps[last:])
    return before == [line for line in after if line in known or not _MATRIX.match(line)] and all(
        _masked(step) in later for step in old.steps[last:]
    )
