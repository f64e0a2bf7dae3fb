"""Runs surprising results again, so that a flaky test accuses nobody.

Base is the revision before the change, and head the one after. A pair such as `(HEAD, BASE)` names a run
by its code and its tests: here the old tests, "as given", on the new code. A `History` holds one test's
results in all such runs. A test is "unsteady" if it turns from red to green, or back, when it is run
again. Its outcome is "absent" if it was skipped, deselected or missing.
"""

import time
from collections.abc import Iterable, Sequence

from greenproof.ecosystems.runner import Job, Run, TestId
from greenproof.execution.history import History, job_for
from greenproof.execution.project import ProjectRuns
from greenproof.model.record import Outcome, Side

BASE, HEAD = Side.BASE, Side.HEAD
_RERUN_SECONDS = 30  # after one rerun, no more are started past this
_RERUNS_IN_CONTEXT = 2  # with the other files of the first run


class Reruns:
    """Sets `flaky` and `newly_flaky` on histories. It is given the first run of each mix of sides."""

    def __init__(self, project: ProjectRuns, head: Run, old_on_head: Run, base: Run, old_job: Job) -> None:
        self._project = project
        self._first = {(HEAD, HEAD): head, (HEAD, BASE): old_on_head, (BASE, BASE): base}
        self._first_jobs = {(HEAD, HEAD): Job(), (HEAD, BASE): old_job}

    def mark_flaky(self, histories: Sequence[History]) -> None:
        red = [history for history in histories if _is_red_by_surprise(history)]
        self._rerun_at_head(red)
        self._rerun_as_given([history for history in histories if _hides_a_failure_by_surprise(history)])
        self._rerun_flaky_at_base([history for history in red if history.flaky])
        self._rerun_steady_at_base([history for history in red if history.base and not history.flaky])

    def _rerun_at_head(self, histories: Sequence[History]) -> None:
        head = self._first[HEAD, HEAD]
        unsteady = self._unsteady(HEAD, HEAD, [test for history in histories for test in history.new])
        for history in histories:
            red = [test for test in history.new if head.result(test).outcome.red]
            history.flaky = bool(history.new) and unsteady.issuperset(red)

    def _rerun_as_given(self, histories: Sequence[History]) -> None:
        unsteady = self._unsteady(HEAD, BASE, [history.test for history in histories])
        for history in histories:
            history.flaky = history.test in unsteady

    def _rerun_flaky_at_base(self, histories: Sequence[History]) -> None:
        """Tells a test that the change made flaky from one that always was."""
        unsteady = self._unsteady(BASE, BASE, [history.test for history in histories if history.was_green])
        for history in histories:
            ran_at_base = history.base is not None and not history.base.outcome.absent
            history.newly_flaky = not ran_at_base or (history.was_green and history.test not in unsteady)

    def _rerun_steady_at_base(self, histories: Sequence[History]) -> None:
        """A test that is flaky at base may have been red in every run at head by chance."""
        if self._project.same((BASE, BASE), (HEAD, BASE)):
            return
        failed = [
            history.test
            for history in histories
            if history.old_on_head and history.old_on_head.outcome is Outcome.FAILED
        ]
        unsteady = self._unsteady(BASE, BASE, failed)
        for history in histories:
            history.flaky = history.test in unsteady

    def _unsteady(self, code: Side, side: Side, tests: Iterable[TestId]) -> set[TestId]:
        """Those of the tests that do not give their first result again. `side` is that of the tests."""
        first_outcomes = {}
        for test in tests:
            outcome = self._first[code, side].result(test).outcome
            if outcome is not Outcome.DID_NOT_LOAD and not outcome.absent:
                first_outcomes[test] = outcome
        if not first_outcomes:
            return set()

        job = job_for(first_outcomes, self._project.tree(code, side)) or Job()
        any_hung = Outcome.TIMEOUT in first_outcomes.values()
        deadline = time.monotonic() + _RERUN_SECONDS
        differed: set[TestId] = set()
        agreed: set[TestId] = set()
        for _ in range(self._project.setting.config.suite.reruns):
            run = self._project.run(code, side, job, again=True)
            for test, first in first_outcomes.items():
                now = run.result(test).outcome
                if now.red == first.red or now.absent:
                    agreed.add(test)
                else:
                    differed.add(test)
            if differed == first_outcomes.keys() or any_hung or time.monotonic() > deadline:
                break
        return differed - self._red_after_other_files(code, side, differed - agreed, job)

    def _red_after_other_files(self, code: Side, side: Side, tests: set[TestId], rerun: Job) -> set[TestId]:
        """A test that passes whenever its file runs alone may still fail every time after the other files."""
        first_job = self._first_jobs.get((code, side))
        other_files = {test.path for test in self._first[code, side].results} - rerun.files
        if first_job is None or rerun.whole or not other_files:
            return set()
        for _ in range(_RERUNS_IN_CONTEXT):
            if tests:
                run = self._project.run(code, side, first_job, again=True)
                tests = {test for test in tests if run.result(test).outcome.red}
        return tests


def _is_red_by_surprise(history: History) -> bool:
    """A test that was red before surprises only if it runs a changed statement, or now fails differently."""
    return history.head.outcome.red and (not history.was_red or history.reaches_change)


def _hides_a_failure_by_surprise(history: History) -> bool:
    """Whether the old test is red on head's code, while head's own run does not show it, for no known reason.

    One reason is a deprecation that the change makes (`only_warned`). Another is changed behaviour: each
    version of the test passes on its own code, and fails on the other's.
    """
    new_fails_on_base = history.new_on_base is not None and history.new_on_base.outcome.red
    explained = history.only_warned or (history.was_green and new_fails_on_base)
    return history.hides_a_failure and not explained
