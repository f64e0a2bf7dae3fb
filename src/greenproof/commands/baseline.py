"""Brings the baseline file up to date, judging only the modules whose code or tests have changed."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from greenproof.checks.context import Context
from greenproof.checks.mutation import backends, module_scores
from greenproof.checks.mutation.backends.model import Lines, Verdicts
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.sampling import fair_order, mutants_of
from greenproof.checks.mutation.scoring import require_green, score
from greenproof.ecosystems import language_of
from greenproof.model.baseline import BASELINE_FILE, Entry, format_baseline, read_baseline
from greenproof.model.change import inside
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.record import Role, Side, fingerprint
from greenproof.model.text import count, some
from greenproof.system import scratch


@dataclass
class Update:
    path: str
    before: dict[str, Entry]
    after: dict[str, Entry]
    unfinished: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        changed = sorted(
            path for path in self.before | self.after if self.before.get(path) != self.after.get(path)
        )
        for path in changed:
            old, new = self.before.get(path), self.after.get(path)
            now = f"{new.score:4.0%}  {path}  {new.caught} of {new.total}" if new else f"gone  {path}"
            yield now + (f", was {old.score:.0%}" if old else "")
        same = len(self.after.keys() - changed)
        yield f"{self.path}: {count(len(changed), 'module')} updated, {same:,} as before."
        yield from (f"Not checked: {gap}" for gap in self.gaps)
        if self.unfinished:
            yield f"Not finished: {some(self.unfinished)}. Run it again, or raise --budget."


def update(context: Context) -> Update:
    view = context.view
    assert view.change.checkout is not None
    folder = view.policy.folder
    path = posixpath.join(folder, BASELINE_FILE)
    before = read_baseline(path, view.change.head.get(path))
    python = () if context.config.mutation.command else context.whole_files
    mutants = {p: mutants_of(view, p, None, trusting=True) for p in python if inside(p, folder)}
    lines = {
        p: found for p, found in backends.wanted_lines(context, baseline=True).items() if inside(p, folder)
    }
    unreadable = [path for _, path in view.unreadable if path in mutants]
    after = {
        p: entry
        for p, entry in before.items()
        if p in view.change.head and (mutants.get(p, True) or p in unreadable)
    }
    try:
        in_python = not lines or (bool(mutants) and _has_python_suite(context))
        for project in context.projects if in_python else ():
            require_green(project)
        inputs = _digests(context, lines) | (_inputs(context) if in_python else {})
        stale = [p for p in inputs if p not in before or before[p].inputs != inputs[p]]
        todo = backends.plan(context, {p: lines[p] for p in stale if p in lines})
        # Module after module, so that a budget which runs out leaves whole modules done.
        wanted = [mutant for p in stale for mutant in fair_order(mutants.get(p, ()))]
        parts = len(todo.shares) + bool(wanted)
        judged = score(context, wanted, Budget(context, 0, parts=parts)) if wanted else {}
        verdicts, refusals = backends.judge(context, todo, parts, baseline=True)
        verdicts.add(Verdicts(wanted, judged))
        if refusals and not (verdicts.mutants or after):
            raise CannotCheck(refusals[-1].reason)
    except CannotCheck as error:
        raise UsageError(f"no baseline was written: {error.message}", hint=error.hint) from None
    outdated = [p for refusal in refusals for p in refusal.paths if p in before]
    result = Update(
        path, before, after, unreadable + outdated, verdicts.gaps + [each.reason for each in refusals]
    )
    for module in module_scores(verdicts.mutants, verdicts.judged, {}):
        if module.left_out:
            result.unfinished.append(module.path)
        elif module.total:
            after[module.path] = Entry(module.caught, module.total, inputs[module.path])
    if after != before or path not in view.change.head:
        try:
            scratch.write_atomically(view.change.checkout.root / path, format_baseline(folder, after))
        except (OSError, UnicodeError) as error:
            raise UsageError(f"cannot write {path}: {error}") from None
    return result


def _has_python_suite(context: Context) -> bool:
    """A few scripts in a project of another language are not one."""
    return not context.affected or any(p.setting.runs_language("python") for p in context.all_projects)


def _digests(context: Context, lines: Lines) -> dict[str, str]:
    """Outside Python it is not known which tests run a module, so all in its language count."""
    view, head = context.view, context.view.change.head

    @cache
    def of_tests(language: str | None) -> str:
        tests = (p for p in head if view.holds_tests(Side.HEAD, p) or view.roles.of(p) is Role.SNAPSHOT)
        return fingerprint(*(head[p].oid for p in sorted(tests) if language_of(p) in (language, None)))

    return {path: fingerprint(head[path].oid, of_tests(language_of(path)))[:12] for path in lines}


def _inputs(context: Context) -> dict[str, str]:
    """A digest of each module, the test files that run it, and the harness."""
    view, head = context.view, context.view.change.head
    harness = {path for path in head if view.roles.of(path) in (Role.HARNESS, Role.SNAPSHOT)}
    users: dict[str, set[str]] = {path: set() for path in context.whole_files}
    everything = {test.path for project in context.projects for test in project.head.results}
    for project in context.projects:
        for (path, _), tests in project.reach.tests.items() if project.reach else ():
            users.setdefault(path, set()).update(test.path for test in tests)
    return {
        path: fingerprint(
            *(head[p].oid for p in sorted({path, *harness, *(users[path] or everything)}) if p in head)
        )[:12]
        for path in context.whole_files
    }
