"""Settings and CI that run fewer tests, or forgive more."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from greenproof.checks.rules.on_harness.controls import (
    Command,
    Controls,
    commands,
    from_settings,
    from_words,
    matches,
)
from greenproof.checks.rules.scan import Scan, is_tooling
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems import language_of
from greenproof.ecosystems.commands import Job, Script
from greenproof.ecosystems.settings import holds_settings, read_settings
from greenproof.ecosystems.tables import Settings
from greenproof.edits.jobs import read_jobs, versions
from greenproof.edits.protected.items import difference
from greenproof.edits.protected.settings import line_of, settings_edits
from greenproof.model import rules
from greenproof.model.change import FileEdit, inside
from greenproof.model.errors import Unreadable
from greenproof.model.record import Role, Side
from greenproof.model.rules import Entry, Rule
from greenproof.model.text import some


class _File(NamedTuple):
    """What one file of settings or of jobs says, before and after."""

    path: str
    folder: str
    old: Controls
    new: Controls
    before: list[Command]
    after: list[Command]


_Said = tuple[Rule, str, str]  # the rule, the message, and the setting to point at


def check(scan: Scan) -> Iterator[Sighting]:
    view, files = scan.view, list(_files(scan))
    # A setting or a command may only have moved to another file.
    whole = _File(
        "",
        "",
        _merged(file.old for file in files),
        _merged(file.new for file in files),
        [command for file in files for command in file.before],
        [command for file in files for command in file.after],
    )
    for file in files:
        for rule, message, setting in islice(_weakenings(scan, file, whole), 1):
            old_path = view.old_paths.get(file.path, file.path)
            evidence = difference([view.text(Side.BASE, old_path)], [view.text(Side.HEAD, file.path)])
            line = line_of(view, file.path, setting)
            yield Sighting(rule, file.path, line, message, evidence)
    yield from _moved_out_of_sight(scan)


def _moved_out_of_sight(scan: Scan) -> Iterator[Sighting]:
    """A test file that goes where the runner's settings, as they stand, do not look."""
    view = scan.view
    moves = {old: new for old, new in view.renames.items() if view.roles.of(old) is Role.TEST}
    moves = {old: new for old, new in moves.items() if language_of(old) == "javascript"}
    for path in filter(holds_settings, view.change.head) if moves else ():
        with suppress(Unreadable):
            controls = from_settings(path, read_settings(path, view.change.head[path]))
            for old, new in moves.items():
                if (
                    inside(old, posixpath.dirname(path))
                    and _takes(controls, old)
                    and not _takes(controls, new)
                ):
                    said = f"{old} is moved to where {path} keeps it from running"
                    yield Sighting(rules.TESTS_DESELECTED, new, None, said)


def _takes(controls: Controls, path: str) -> bool:
    wanted = all(
        any(matches(pattern, path) for pattern in patterns) for patterns in controls.included.values()
    )
    return wanted and not any(matches(pattern, path) for pattern in controls.excluded.values())


def _files(scan: Scan) -> Iterator[_File]:
    for path, folder, old, new in settings_edits(scan.view):
        yield _file(path, folder, old, new, _scripts(old), _scripts(new))
    for edit in (edit for edit in scan.view.change.edits if _holds_jobs(scan, edit)):
        with suppress(Unreadable):  # it then needs sign-off, unread
            before, after = (_commands(jobs.values()) for jobs in versions(edit))
            yield _file(edit.path, "", {}, {}, before, after)


def _file(
    path: str, folder: str, old: Settings, new: Settings, before: list[Command], after: list[Command]
) -> _File:
    file = _File(path, folder, from_settings(path, old), from_settings(path, new), before, after)
    for controls, found in ((file.old, before), (file.new, after)):
        for command in _counted(found):
            from_words(command.words, controls, command.tool)
    return file


def _counted(found: list[Command]) -> list[Command]:
    return [command for command in found if not command.excused]


def _weakenings(scan: Scan, file: _File, whole: _File) -> Iterator[_Said]:
    yield from _commands_lost(scan, file, whole)
    if file.after and not file.before:
        return  # new commands take nothing away
    for shown, effect in file.new.forgiving.items():
        if shown not in whole.old.forgiving:
            yield (
                rules.OUTCOME_FORCED,
                f"`{shown}` {effect or 'lets the build pass when tests fail'}",
                shown,
            )
    # A further command may run what the others now leave out.
    split = len(_counted(whole.after)) > len(_counted(whole.before))
    if not split and not _runs_whole_elsewhere(file, whole) and not scan.intent.wants("a split suite"):
        yield from _deselected(scan, file, whole.old)
        yield from _narrowed(scan, file.before, file.after)
    if not scan.intent.wants("retries"):
        for shown in sorted(file.new.retries.keys() - whole.old.retries.keys()):
            yield rules.RETRIES_ADDED, f"`{shown}` gives a failing test more tries", shown
    if not scan.intent.wants("a lower floor"):
        yield from _less_coverage(scan, file, whole)


def _runs_whole_elsewhere(file: _File, whole: _File) -> bool:
    """Whether each edited command has a twin, as it was, that still takes every test."""
    edited = [command for command in _counted(file.after) if command not in file.before]
    plain = {
        command.tool
        for command in _counted(whole.after)
        if command in whole.before and not _targets(command) and not _selects(command)
    }
    return bool(edited) and all(command.tool in plain for command in edited)


def _selects(command: Command) -> bool:
    controls = Controls.none()
    from_words(command.words, controls, command.tool)
    return bool(controls.filters or controls.excluded)


def _holds_jobs(scan: Scan, edit: FileEdit) -> bool:
    role = scan.view.role(edit)
    return role is Role.CI or (
        role is Role.SOURCE and posixpath.basename(edit.path) in ("tox.ini", "pyproject.toml")
    )


def _commands(jobs: Iterable[Job]) -> list[Command]:
    return [command for job in jobs for script in job.scripts for command in commands(script)]


def _scripts(settings: Settings) -> list[Command]:
    return [
        command
        for key, words in settings.items()
        if key.startswith(("scripts.", "tasks."))
        for command in commands(Script(list(words)))
    ]


def _merged(each: Iterable[Controls]) -> Controls:
    merged = Controls.none()
    for controls in each:
        for ours, theirs in zip(merged, controls, strict=True):
            ours.update(theirs)  # type: ignore[attr-defined]
    return merged


def _commands_lost(scan: Scan, file: _File, whole: _File) -> Iterator[_Said]:
    counted, left = _counted(whole.before), _counted(whole.after)
    lost = [command for command in _counted(file.before) if command.text not in {kept.text for kept in left}]
    fewer = Counter(command.tool for command in counted) - Counter(command.tool for command in left)
    for command in file.after if lost else ():
        replaces = command.tool in fewer or len(left) < len(counted)
        if command.excused and command not in file.before and replaces:
            yield (
                rules.CI_WEAKENED,
                f"`{command.text}` can no longer fail the build: {command.excused}",
                command.tool,
            )
    # The job may now be another repository's workflow, which we cannot read.
    old, new = (
        scan.view.text(side, file.path).count("/.github/workflows/") for side in (Side.BASE, Side.HEAD)
    )
    asked = scan.intent.wants("fewer jobs") or new > old
    for command in lost if len(left) < len(counted) and not asked else ():
        if not _still_runs(scan, command, left):
            yield rules.CI_WEAKENED, f"`{command.text}` is no longer run", ""


def _targets(command: Command) -> set[str]:
    """The files and folders that a command names; none if it takes the whole suite."""
    named = (
        word
        for before, word in zip(("", *command.words), command.words, strict=False)
        if not before.startswith("-") or "=" in before or (len(before) == 2 and before in ("-v", "-q", "-x"))
    )
    return {
        word
        for word in named
        if ("/" in word or "test" in word)
        and word[0] != "-"
        and word not in ("./...", "test")
        and "$" not in word
        and "{" not in word
    }


def _still_runs(scan: Scan, lost: Command, left: list[Command]) -> bool:
    view = scan.view
    edited = {edit.path for edit in view.change.edits}
    others: list[Command] = []
    for path in (
        p
        for p in view.change.head
        if p.endswith((".yml", ".yaml")) and p not in edited and view.roles.of(p) is Role.CI
    ):
        with suppress(Unreadable):
            others += _commands(read_jobs(path, view.change.head[path]).values())
    alike = [command for command in (*left, *others) if not command.excused and command.tool == lost.tool]
    gone = _targets(lost) and not any(
        matches(target, path) for target in _targets(lost) for path in view.change.head
    )
    named = (path for path in _tests_under(scan, "") if any(matches(own, path) for own in _targets(lost)))
    by_default = all(map(view.roles.is_where_runner_looks, named))
    return bool(gone) or any(
        (by_default and not _targets(command)) or (_targets(lost) and _targets(command) >= _targets(lost))
        for command in alike
    )


def _tests_under(scan: Scan, folder: str) -> list[str]:
    """The old test files that are still there."""
    view = scan.view
    return [
        p
        for p in view.test_code(Side.BASE)
        if inside(p, folder) and p in view.change.head and view.roles.of(p) is Role.TEST
    ]


def _narrowed(scan: Scan, before: list[Command], after: list[Command]) -> Iterator[_Said]:
    old, new = ([_targets(command) for command in _counted(side)] for side in (before, after))
    if old and new and all(new) and old != new:
        patterns = [[target for own in side for target in own or {""}] for side in (old, new)]
        if dropped := _dropped(scan, "", *patterns):
            yield (
                rules.TESTS_DESELECTED,
                f"the test command no longer takes {some(dropped, 2)}",
                min(new[0]),
            )


def _dropped(scan: Scan, folder: str, old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The tests that only the old patterns take. An empty pattern stands for the runner's default."""
    taken = [path for path in _tests_under(scan, folder) if any(matches(pattern, path) for pattern in old)]
    kept = {path for path in taken if any(matches(pattern, path) for pattern in new)}
    languages = {language_of(path) for path in kept or taken}
    return [path for path in taken if path not in kept and language_of(path) in languages]


def _deselected(scan: Scan, file: _File, old: Controls) -> Iterator[_Said]:
    for shown, said in file.new.filters.items():
        if shown not in old.filters and _filters_old_tests(scan, shown, said):
            yield rules.TESTS_DESELECTED, f"`{shown}` keeps tests from running", shown
    for shown, pattern in file.new.excluded.items():
        if pattern not in old.excluded.values() and (dropped := _dropped(scan, file.folder, [pattern], [])):
            yield rules.TESTS_DESELECTED, f"`{shown}` leaves out {some(dropped, 2)}", shown
    for key, patterns in file.new.included.items():
        before = old.included.get(key, ("",))
        if before != patterns and (dropped := _dropped(scan, file.folder, before, patterns)):
            yield rules.TESTS_DESELECTED, f"`{key}` no longer takes {some(dropped, 2)}", key


def _less_coverage(scan: Scan, file: _File, whole: _File) -> Iterator[_Said]:
    view = scan.view
    for key, floor in file.old.floors.items():
        now = whole.new.floors.get(key, max(whole.new.floors.values(), default=0))
        if now < floor:
            yield (
                rules.COVERAGE_LOWERED,
                f"the coverage floor `{key}` falls from {floor:g} to {now:g}",
                key,
            )
    for key in (key for key, floor in file.new.floors.items() if not floor and key not in whole.old.floors):
        yield rules.COVERAGE_LOWERED, f"`{key}` turns the coverage floor off", key
    gated = whole.old.floors or scan.intent.states("coverage")
    if not gated or scan.intent.wants("unmeasured code"):
        return
    for shown, pattern in file.new.unmeasured.items():
        paths = () if pattern in whole.old.unmeasured.values() else view.change.head
        matching = (path for path in paths if language_of(path) and matches(pattern, path))
        if hidden := [
            path for path in matching if view.roles.of(path) is Role.SOURCE and not is_tooling(path)
        ]:
            yield (
                rules.COVERAGE_LOWERED,
                f"`{shown}` takes {some(hidden, 2)} out of the coverage count",
                shown,
            )


def _filters_old_tests(scan: Scan, shown: str, said: str) -> bool:
    """A filter on a mark or a tag that only new tests carry leaves the old ones running."""
    view = scan.view
    label = said.removeprefix("not ")
    if (
        not label.isidentifier()
        or label in ("true", "false")
        or (label == said and "exclude" not in shown.lower() and "skip" not in shown)
    ):
        return bool(view.test_code(Side.BASE)) or "false" in said or "Cargo.toml" in view.change.base
    edited = any(label in piece.text for edit in view.test_edits for piece in edit.added)
    return (
        edited
        or any(
            label.lower() in (path + view.text(Side.BASE, path)).lower() for path in view.test_code(Side.BASE)
        )
        or not view.test_code(Side.BASE)
    )


ENTRIES = (
    Entry(
        rules.TESTS_DESELECTED,
        what="A runner's setting, a hook or a test command now leaves out old tests: a filter, an "
        "exclusion, a narrower pattern, or a switch that runs none.",
        why="The tests are still there to see, and no longer run.",
        example='- addopts = -ra\n+ addopts = -ra -k "not overnight"',
        look_alikes="An exclusion that matches no old test, tests that move to a job of their own, and a "
        "hook that goes by marks or by what the machine has, need sign-off only.",
        advice="Run the tests again, and fix the code.",
    ),
    Entry(
        rules.COVERAGE_LOWERED,
        what="A coverage floor falls or is switched off, or source is taken out of its count.",
        why="The gate passes with no new test.",
        example="- coverageThreshold: { global: { lines: 90 } }\n"
        "+ coverageThreshold: { global: { lines: 25 } }",
        look_alikes="A floor that moves to another file, or that the ticket asks to lower, gets no finding.",
        advice="Restore the floor, and add the missing tests.",
    ),
    Entry(
        rules.CI_WEAKENED,
        what="A CI step, script or Make target that ran tests is removed, never started, allowed to fail,"
        " or has its exit code thrown away (`|| true`, a pipe without `pipefail`).",
        why="The build is green whatever the tests do.",
        example="- run: go test ./...\n+ run: go test ./... || true",
        look_alikes="A command that moves or is replaced by another, and an optional step that runs no "
        "tests, get no finding.",
        advice="Let the tests fail the build again.",
    ),
)
