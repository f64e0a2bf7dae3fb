"""CI jobs, tox environments and Make targets that run tests. Version bumps and other jobs are free."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.change import FileEdit
from greenproof.errors import Unreadable
from greenproof.languages.patterns import pattern
from greenproof.record import ProtectedKind, Role
from greenproof.text import some
from greenproof.view.files import ChangeView
from greenproof.view.jobs import SHARED, Job, versions
from greenproof.view.protected import ProtectedEdit, difference, protect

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
_NUMBERS_MATTER = pattern(r"under|threshold|minimum|retr|attempts|\bif\b", re.I)


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    for edit in view.change.edits:
        shared = posixpath.basename(edit.old_path) in ("tox.ini", "pyproject.toml")
        if edit.old and (view.role(edit) is Role.CI or (shared and view.role(edit) is Role.SOURCE)):
            try:
                yield from _changes(view, edit)
            except Unreadable as error:
                summary = f"the CI set-up changes, and cannot be read: {error.message}"
                content = [edit.old.oid, edit.new and edit.new.oid]
                if not shared:  # for these, the settings' own item says so
                    yield ProtectedEdit(protect(ProtectedKind.CI, edit.path, None, summary, "", content))


def _changes(view: ChangeView, edit: FileEdit) -> Iterator[ProtectedEdit]:
    sides = versions(edit)
    old, new = ({name: job.lines for name, job in jobs.items()} for jobs in sides)
    testing = [name for name, lines in old.items() if name != SHARED and any(map(_runs_tests, lines))]
    if view.roles.in_command(edit.old_path) and not testing:
        testing = list(old)
    intact = {tuple(_masked(lines)) for lines in new.values()}
    changed = [
        name
        for name in ([*testing, SHARED] if testing else [])
        if tuple(_masked(old.get(name, []))) not in intact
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
