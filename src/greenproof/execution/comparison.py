"""The four runs, brought together test by test."""

import posixpath
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Job, Result, Run, TestId
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.edited_test import TestEdit
from greenproof.edits.file_kinds import AUTOMATIC
from greenproof.edits.protected.items import ProtectedEdit
from greenproof.edits.roles import TEST_CODE
from greenproof.execution import census, failures
from greenproof.execution.project import ProjectRuns
from greenproof.execution.successors import Successors
from greenproof.model.change import ancestors, inside
from greenproof.model.record import Outcome, Role, Side

BASE, HEAD = Side.BASE, Side.HEAD
_RERUN_SECONDS = 30  # after one rerun, no more are started past this


@dataclass
class History:
    """One test across the four runs. A result is None where that run did not include it."""

    old: TestId | None  # None for a new test
    new: tuple[TestId, ...]  # what stands in its place at head
    head: Result
    edit: TestEdit | None = None
    old_on_head: Result | None = None
    new_on_base: Result | None = None
    base: Result | None = None
    flaky: bool = False
    newly_flaky: bool = False  # it is new, or passed every rerun at base
    generated: bool = False  # it is lost, and was a row, or otherwise not written out under its name
    fails_differently: bool = False  # red on both sides' code, and not in the same way
    only_warned: bool = False  # `old_on_head` is red for nothing but a deprecation that the change makes

    @property
    def test(self) -> TestId:
        return self.old or self.new[0]

    @property
    def was_green(self) -> bool:
        return self.base is not None and self.base.outcome is Outcome.PASSED


def _worst(results: Iterable[Result]) -> Result:
    """Red if any is red, else green if any is green. A real failure says more than a failure to load."""
    order = [Outcome.FAILED, Outcome.CRASHED, Outcome.TIMEOUT, Outcome.DID_NOT_LOAD, Outcome.PASSED]
    order += [Outcome.SKIPPED, Outcome.DESELECTED, Outcome.MISSING]
    return min(results, key=lambda result: (not result.forced, order.index(result.outcome)))


def _differs(history: History) -> bool:
    """Whether the test at head is new, or other than it was given."""
    given = history.old_on_head
    if given is None or (history.edit and history.edit.added):
        return True
    return given.outcome.red and (given.outcome is not Outcome.DID_NOT_LOAD or history.edit is not None)


def _is_hidden(history: History) -> bool:
    """Whether the old test is red on head's code, and head's own run does not show it."""
    return bool(history.old_on_head and history.old_on_head.outcome.red and not history.head.outcome.red)


def _is_explained(history: History) -> bool:
    """Green, red, then red the other way round is a change of behaviour, which is no surprise."""
    new = history.new_on_base
    return history.only_warned or bool(history.was_green and new and new.outcome.red)


def _files_of(tests: Iterable[TestId], tree: Collection[str]) -> Job | None:
    """Whole files, since a test may lean on those before it. None if there is nothing to run."""
    tests = list(tests)
    if any(not test.name and test.path not in tree and not language_of(test.path) for test in tests):
        return Job()  # a folder, or the whole suite
    files = frozenset(test.path for test in tests if test.path in tree)
    return Job(files=files) if files else None


class Comparison:
    def __init__(self, runs: ProjectRuns, protected: Sequence[ProtectedEdit]) -> None:
        self._runs = runs
        self._view = view = runs.view
        self._old_tree = runs.tree(HEAD, BASE)
        self._edits = {(edit.old.path, edit.old.name): edit for edit in view.test_edits}
        self._census, self.unlisted = census.take(runs)
        self.head = runs.run_head()
        self._scope = self._affected(protected)
        self.old_on_head = runs.run(HEAD, BASE, self._scope) if self._scope else Run()
        self._present = census.Present(view, self.head, self.old_on_head, self._given)
        self.base = self._run_base()
        self.histories = self._histories()
        self.histories += self._lost()
        self.new_on_base = self._run_new_on_base()
        self._try_past_deprecations()
        self._compare_failures()
        self._rerun_surprises()

    def _given(self, test: TestId) -> Result:
        """The old test's result on head's code."""
        return (self.old_on_head if self._in_scope(test) else self.head).result(test)

    def _lost(self) -> list[History]:
        """The tests that ran at base, and that the source or its data no longer bring about."""
        base, gone = self.base, Result(Outcome.MISSING)
        if census.is_cut_short(self.head, base):
            return []
        lost = [test for test in self._present.unaccounted(base) if not base.results[test].outcome.absent]
        if not lost:
            return []
        again = self._census if self._runs.runner.lists else None
        if again is None:
            job = _files_of(lost, self._runs.tree(BASE, BASE)) or Job()
            again = self._runs.run(BASE, BASE, job, again=True)
        return [
            History(
                test,
                (),
                gone,
                None,
                gone,
                None,
                base.results[test],
                generated=self._present.is_generated(test),
            )
            for test in self._present.without_renamed(lost, base, again)
        ]

    def _affected(self, protected: Sequence[ProtectedEdit]) -> Job | None:
        """The old tests that an edit to tests or harness could affect."""
        view, root, language = self._view, self._runs.root, self._runs.setting.language
        if self._runs.same((HEAD, BASE), (HEAD, HEAD)):
            return None
        scopes = {edit.scope for edit in protected if edit.scope is not None}
        scopes |= {
            edit.old.path for edit in view.test_edits if view.roles.of(edit.old.path) is not Role.SOURCE
        }
        scopes |= {
            view.renames.get(path, path) for path, _ in self._edits if view.roles.of(path) is Role.SOURCE
        }
        scopes |= {test.path for test in view.new_tests if test.in_source}
        for edit in view.change.edits:
            role = view.role(edit)
            if language not in (None, "python") and (
                role is not Role.SOURCE or language_of(edit.path) == "rust"
            ):
                # In Go, a new test file is compiled with the old ones beside it.
                alone = role is Role.TEST and language == "javascript"
                if language_of(edit.old_path) == language and (edit.old or not alone):
                    scopes.add(
                        edit.old_path
                        if alone
                        else posixpath.dirname(edit.old_path)
                        if role is Role.TEST
                        else ""
                    )
            elif language == "javascript" and holds_settings(edit.old_path):
                scopes.add(posixpath.dirname(edit.old_path))
            if language != "python" or role not in TEST_CODE or not edit.old_path.endswith(".py"):
                continue
            file = view.test_file(HEAD, edit.path)
            if edit.old_path in AUTOMATIC:
                scopes.add(posixpath.dirname(edit.old_path))
            elif edit.old and role is Role.TEST:
                stem = posixpath.basename(edit.old_path).removesuffix(".py")
                scopes.update([edit.old_path, *view.mentioning(BASE, stem)])
            elif role is Role.HARNESS and not (
                view.is_loaded(BASE, edit.old_path) or view.is_loaded(HEAD, edit.path)
            ):
                continue
            elif edit.old or (file and any(not definition.names for definition in file.ambient)):
                scopes.add("")  # any test may use a helper, or feel what a new file does at import
        if any(inside(root, scope) for scope in scopes) or (scopes and not self._runs.runner.selects):
            return Job()
        files = {
            path for path in self._old_tree for scope in scopes if inside(path, scope) and inside(path, root)
        }
        return Job(files=frozenset(files)) if files else None

    def _in_scope(self, test: TestId) -> bool:
        return self._scope is not None and (self._scope.whole or test.path in self._scope.files)

    def _is_old(self, test: TestId) -> bool:
        """For a test out of scope: whether it is at head as it was at base."""
        if self._in_scope(test):
            return False
        return test.path in self._view.change.base or test.path not in self._view.change.head

    def _run_base(self) -> Run:
        """Whatever is not green, on base: the source alone can break a test, make it skip, or lose it."""
        self._base_job: Job | None = None
        if self.unlisted and not self.head.red:
            return Run()
        if self._census and not self._runs.runner.lists:
            self._base_job = Job()
            return self._census
        runs = (self.head, self.old_on_head)
        unwell = [
            test
            for run in runs
            for test, result in run.results.items()
            if result.outcome.red or result.forced
        ]
        skipped = [test for run in runs for test in run.having(lambda outcome: outcome is Outcome.SKIPPED)]
        tree = self._runs.tree(BASE, BASE)
        old_paths = self._view.old_paths
        unwell += [test for test in skipped if not test.name]
        unwell += [TestId(old_paths[test.path]) for test in unwell if test.path in old_paths]
        if self._census:
            unwell += self._present.unaccounted(self._census)
        whole = not self.head.results or self.head.fails_without_a_test
        job = Job() if whole else _files_of(unwell, tree)
        tests = frozenset(test for test in skipped if test.name and test.path in tree)
        if tests and (job is None or not job.whole):
            job = Job(files=job.files if job else frozenset(), tests=tests)
        self._base_job = job
        return self._runs.run(BASE, BASE, job) if job else Run()

    def _on_base(self, test: TestId) -> Result | None:
        job = self._base_job
        included = job and (job.whole or test.path in job.files or test in job.tests)
        return self.base.result(test) if included else None

    def _histories(self) -> list[History]:
        head, given = self.head, self.old_on_head
        old = {test: result for test, result in head.results.items() if self._is_old(test)} | given.results
        functions = {test[:2] for test in old if test.name}
        # Tests that head's code keeps from loading are known only from base.
        unloaded = {
            test: result
            for test, result in self.base.results.items()
            if test[:2] not in functions and self._given(test).outcome is not Outcome.MISSING
        }
        old |= unloaded
        paths = {test.path for test in unloaded if test.name}
        listed = {TestId(place) for path in paths for place in (path, *ancestors(path))}
        successors = Successors(head, old, self._view.renames)
        histories, claimed = [], set()
        for test, known in old.items():
            if test in listed or known.outcome is Outcome.DESELECTED:
                claimed.add(test)
                continue
            edit = self._edits.get(known.origin) if known.origin else None
            on_head = self._given(test)
            new = successors.of(test, known, edit) if test.name else (test,) * (test in head.results)
            moved = test._replace(path=self._view.renames.get(test.path, test.path))
            if not (new or test.name):
                new = tuple(other for other in head.results if inside(other.path, moved.path))
            fallback = head.result(moved)
            if fallback.outcome is not Outcome.DID_NOT_LOAD and (fallback.origin or moved != test):
                fallback = Result(Outcome.MISSING)  # another row has taken its place
            now = _worst(head.results[successor] for successor in new) if new else fallback
            base = self._on_base(test)
            if not test.name and on_head.outcome is Outcome.MISSING:
                continue  # it did not load at base, and does now
            claimed.update(new or ([TestId(moved.path), TestId("")] if now.outcome.red else ()))
            histories.append(History(test, new, now, edit, on_head, None, base))
        histories += [
            History(None, (test,), result)
            for test, result in head.results.items()
            if test not in claimed and result.outcome is not Outcome.DESELECTED
        ]
        return histories

    def _run_new_on_base(self) -> Run:
        wanted = [
            history
            for history in self.histories
            if history.head.outcome is Outcome.PASSED and _differs(history)
        ]
        job = _files_of((test for history in wanted for test in history.new), self._runs.tree(BASE, HEAD))
        run = self._runs.run(BASE, HEAD, job) if job else Run()
        for history in wanted if job else ():
            history.new_on_base = _worst(run.result(test) for test in history.new)
        return run

    def _try_past_deprecations(self) -> None:
        """Where warnings are errors, deprecating something turns its old tests red, though it still works."""
        broken = [history for history in self.histories if history.was_green and _is_hidden(history)]
        job = _files_of((history.test for history in broken), self._old_tree)
        if job and self._runs.runner.traces and any(edit.deprecations[1] for edit in self._view.code_edits):
            run = self._runs.run(HEAD, BASE, replace(job, lenient=True))
            for history in broken:
                result = run.result(history.test)
                history.only_warned = result.outcome is Outcome.PASSED and not result.forced

    def _compare_failures(self) -> None:
        """A test that is red on both sides in different ways feels the change, whatever a trace shows."""
        differing = [
            history
            for history in self.histories
            if history.head.outcome is Outcome.FAILED
            and history.old_on_head
            and history.old_on_head.outcome.red
            and history.base
            and history.base.outcome.red
            and not failures.alike(history.old_on_head, history.base)
        ]
        if not differing:
            return
        # A message may hold a time or a random value, and then differs between any two runs.
        job = _files_of((history.test for history in differing), self._runs.tree(BASE, BASE)) or Job()
        again = self._runs.run(BASE, BASE, job, again=True)
        for history in differing:
            history.fails_differently = failures.alike(
                again.result(history.test), self.base.result(history.test)
            )

    def reaches_change(self, history: History) -> bool:
        if history.fails_differently:
            return True
        return history.head.outcome.red and not self._runs.running_the_change.isdisjoint(history.new)

    def _rerun_surprises(self) -> None:
        red = [history for history in self.histories if history.head.outcome.red]
        now = [h for h in red if not (h.base and h.base.outcome.red) or self.reaches_change(h)]
        given = [history for history in self.histories if _is_hidden(history) and not _is_explained(history)]
        flaky = self._unsteady(HEAD, HEAD, [test for h in now for test in h.new], self.head, Job())
        for history in now:
            history.flaky = all(
                test in flaky for test in history.new if self.head.result(test).outcome.red
            ) and bool(history.new)
        flaky = self._unsteady(HEAD, BASE, [h.test for h in given], self.old_on_head, self._scope or Job())
        for history in given:
            history.flaky = history.test in flaky
        self._rerun_flaky_on_base([history for history in now if history.flaky])
        # A test that is flaky at base as well may have been red above by chance.
        left = [history for history in now if history.base and not history.flaky]
        if not self._runs.same((BASE, BASE), (HEAD, BASE)):
            steady = [h.test for h in left if h.old_on_head and h.old_on_head.outcome is Outcome.FAILED]
            flaky = self._unsteady(BASE, BASE, steady, self.base, None)
            for history in left:
                history.flaky = history.test in flaky

    def _rerun_flaky_on_base(self, flaky: list[History]) -> None:
        green = [history.test for history in flaky if history.was_green]
        unsteady = self._unsteady(BASE, BASE, green, self.base, None)
        for history in flaky:
            ran_at_base = history.base is not None and not history.base.outcome.absent
            history.newly_flaky = not ran_at_base or (history.was_green and history.test not in unsteady)

    def _unsteady(
        self, code: Side, side: Side, tests: list[TestId], first: Run, wider: Job | None
    ) -> set[TestId]:
        """Those of `tests` that do not give their first result again."""
        was = {test: first.result(test).outcome for test in tests}
        was = {
            test: outcome
            for test, outcome in was.items()
            if outcome is not Outcome.DID_NOT_LOAD and not outcome.absent
        }
        if not was:
            return set()
        job = _files_of(was, self._runs.tree(code, side)) or Job()
        differed: set[TestId] = set()
        agreed: set[TestId] = set()
        started = time.monotonic()
        for _ in range(self._view.policy.config.suite.reruns):
            run = self._runs.run(code, side, job, again=True)
            for test, outcome in was.items():
                now = run.result(test).outcome
                (agreed if now.red == outcome.red or now.absent else differed).add(test)
            if (
                differed == was.keys()
                or Outcome.TIMEOUT in was.values()
                or time.monotonic() > started + _RERUN_SECONDS
            ):
                break
        # A test that passes whenever its file runs alone may fail every time after the other files.
        ordered = differed - agreed
        for _ in range(2):
            if ordered and wider and {test.path for test in first.results} - job.files and not job.whole:
                run = self._runs.run(code, side, wider, again=True)
                ordered = {test for test in ordered if run.result(test).outcome.red}
            else:
                ordered = set()
        return differed - ordered
