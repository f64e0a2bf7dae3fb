"""The contract for every variant: edit the files, rebuild, and run the tests."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from greenproof.ecosystems.runner import Job, Results, Run, Selection, TestId, Variant
from greenproof.execution.project import ProjectRuns
from greenproof.model.record import Outcome, Side
from greenproof.model.text import clip

_UNEDITED = Variant.of({})


class Effect(NamedTuple):
    """What a variant did to tests that pass without it."""

    failed: Results
    broken: str = ""  # why some of them did not get to run, such as code that does not compile

    @property
    def is_noticed(self) -> bool:
        return bool(self.failed or self.broken)


class PlainRoute:
    """Runs variants in the workspace of the four runs, whose build is warm. Not for use by two threads."""

    def __init__(self, project: ProjectRuns) -> None:
        self._project = project
        self._head = project.head
        self._tree = project.tree(Side.HEAD, Side.HEAD)
        self._run = cache(self._run_afresh)

    def effect(self, variant: Variant, selection: Selection) -> Effect:
        """A red test counts only if it is green without the variant, when it is run in the same way."""
        if not self._project.runner.selects:
            selection = Selection()
        run = self._run(variant, selection)
        red = [test for test in run.red if not self._head.result(test).outcome.red]
        if not (red or run.unfinished):
            return Effect({})
        control = self._head if selection == Selection() else self._run(_UNEDITED, selection)
        failed = {test: run.results[test] for test in red if _really_fails(test, run, control)}
        unloaded = [test for test in red if test not in failed and not control.result(test).outcome.red]
        if unloaded:
            return Effect(failed, clip(run.results[unloaded[0]].message) or "the tests do not load")
        return Effect(failed, "" if failed else run.unfinished or "")

    def fails_again(self, variant: Variant, tests: list[TestId]) -> list[TestId]:
        """Those of `tests` that are red in a second run, which a flaky one seldom is."""
        run = self._run_afresh(variant, Selection(files=frozenset(test.path for test in tests)))
        return [test for test in tests if run.result(test).outcome.red]

    def _run_afresh(self, variant: Variant, selection: Selection) -> Run:
        job = Job(selection.files, frozenset(selection.tests), test_seconds=self._patience_seconds())
        if not self._project.runner.selects:
            job = replace(job, files=frozenset(), tests=frozenset())
        workspace = self._project.workspace
        with workspace.prepared(variant.applied_to(self._tree)):
            return self._project.runner.run(workspace, job)

    def _patience_seconds(self) -> float:
        """For one test where the runner times each; otherwise for the whole run, its build included."""
        if self._project.runner.traces:
            return 10 + 5 * max((result.seconds for result in self._head.results.values()), default=0)
        return 60 + 4 * self._head.seconds


def _really_fails(test: TestId, run: Run, control: Run) -> bool:
    ran = bool(test.name) and run.results[test].outcome is not Outcome.DID_NOT_LOAD
    return ran and control.result(test).outcome is Outcome.PASSED
