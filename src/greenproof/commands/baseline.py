"""Brings the baseline file up to date, judging only the modules whose code or tests have changed.

That file holds each source file's mutation score: how many of the small faults (mutants) put into it the
tests catch. With the score goes a digest of the code and tests, which shows when it is out of date.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property

from greenproof.checks.context import Context
from greenproof.checks.mutation.lines import wanted_lines
from greenproof.checks.mutation.mutating import Mutating
from greenproof.checks.mutation.scores import module_scores
from greenproof.ecosystems import language_of
from greenproof.model.baseline import BASELINE_FILE, Entry, format_baseline, read_baseline
from greenproof.model.change import inside
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.record import Role, Side, fingerprint
from greenproof.model.text import count, some
from greenproof.system import scratch

_DIGEST_CHARACTERS = 12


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
            yield f"{now}, was {old.score:.0%}" if old else now
        same = len(self.after.keys() - changed)
        yield f"{self.path}: {count(len(changed), 'module')} updated, {same:,} as before."
        yield from (f"Not checked: {gap}" for gap in self.gaps)
        if self.unfinished:
            yield f"Not finished: {some(self.unfinished)}. Run it again, or raise --budget."


def update(context: Context) -> Update:
    """An entry keeps its source of faults, greenproof or an outside tool, until the user deletes it."""
    view, folder = context.view, context.view.policy.folder
    path = posixpath.join(folder, BASELINE_FILE)
    before = read_baseline(path, view.change.head.get(path))
    lines = {
        file: found for file, found in wanted_lines(context, trusting=True).items() if inside(file, folder)
    }
    digests = _Digests(context)
    stale = [file for file in lines if file not in before or before[file].inputs != digests.of(file)]
    mutating = Mutating(context, {file: lines[file] for file in stale}, before, for_a_baseline=True)
    mutating.run()
    verdicts, refusals = mutating.verdicts, mutating.refusals
    # A refusal says why no faults could be tried in some files.
    refused = {file for refusal in refusals for file in refusal.paths}
    after = {file: entry for file, entry in before.items() if file in view.change.head}
    nothing_could_be_judged = bool(refusals) and not verdicts.mutants and refused >= after.keys()
    if nothing_could_be_judged:
        raise UsageError(f"no baseline was written: {refusals[-1].reason}")

    result = Update(path, before, after, unfinished=sorted(refused & before.keys()))
    result.gaps = [*verdicts.gaps, *mutating.red_tests.values(), *(refusal.reason for refusal in refusals)]
    with_nothing_to_mutate = set(stale) - refused - {mutant.path for mutant in verdicts.mutants}
    for file in with_nothing_to_mutate:
        after.pop(file, None)
    for module in module_scores(verdicts.mutants, verdicts.judged, {}):
        if module.left_out:  # some of its mutants were not judged
            result.unfinished.append(module.path)
        elif module.total and module.path not in refused:
            fault_source = mutating.counted[module.path]
            after[module.path] = Entry(module.caught, module.total, digests.of(module.path), fault_source)
    if after != before or path not in view.change.head:
        _write(context, path, format_baseline(folder, after))
    return result


def _write(context: Context, path: str, text: str) -> None:
    checkout = context.view.change.checkout
    assert checkout is not None
    try:
        scratch.write_atomically(checkout.root / path, text)
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot write {path}: {error}") from None


class _Digests:
    """For each module, a digest of all that its score depends on. Entries store it, so it must not change."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._view = context.view
        self._head = context.view.change.head
        self._of_tests_in = cache(self._digest_of_tests_in)

    def of(self, path: str) -> str:
        """Where statements can be traced, only the tests that run a module count; elsewhere, all of them."""
        is_traced = path in self._context.whole_files and not self._context.config.mutation.command
        if is_traced:
            files = {path, *self._harness, *(self._test_files.get(path) or self._test_files[None])}
            digest = fingerprint(*(self._head[file].oid for file in sorted(files) if file in self._head))
        else:
            digest = fingerprint(self._head[path].oid, self._of_tests_in(language_of(path)))
        return digest[:_DIGEST_CHARACTERS]

    def _digest_of_tests_in(self, language: str | None) -> str:
        view = self._view
        tests = (
            path
            for path in self._head
            if view.holds_tests(Side.HEAD, path) or view.roles.of(path) is Role.SNAPSHOT
        )
        return fingerprint(
            *(self._head[path].oid for path in sorted(tests) if language_of(path) in (language, None))
        )

    @cached_property
    def _harness(self) -> set[str]:
        return {path for path in self._head if self._view.roles.of(path) in (Role.HARNESS, Role.SNAPSHOT)}

    @cached_property
    def _test_files(self) -> dict[str | None, set[str]]:
        """The files of the tests that run each module; under None, those of all tests."""
        files: dict[str | None, set[str]] = defaultdict(set)
        languages = set(map(language_of, self._context.whole_files))
        with suppress(CannotCheck):  # the modules then count as changed, and judging them reports it
            for project in self._context.projects:
                if not any(map(project.setting.runs_language, languages)):
                    continue
                files[None].update(test.path for test in project.run_head().results)
                reached = project.reach.tests if project.reach else {}
                for (path, _), tests in reached.items():
                    files[path].update(test.path for test in tests)
        return files
