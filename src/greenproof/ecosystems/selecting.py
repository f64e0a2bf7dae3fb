"""Runs only some of a project's test files, with a tool that builds everything and finds the tests itself.

Naming a test to such a tool, as in `mvn -Dtest=CartTest`, can run one that the project leaves out. So only
files whose tests were seen in a run of the whole suite are named. For any other job the whole suite runs.
"""

from collections import defaultdict
from collections.abc import Collection

from greenproof.ecosystems.runner import Job, Run, TestId, Tick
from greenproof.ecosystems.toolchain import Toolchain
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Change


class SelectingToolchain(Toolchain):
    selects = True
    builds_every_module = True

    def __init__(self, change: Change, arguments: Collection[str] = ()) -> None:
        super().__init__(change, arguments)
        self._seen: dict[str, set[TestId]] = defaultdict(set)  # by file, in runs of the whole suite
        self._can_name_tests = not arguments  # the user's own arguments may choose tests too

    def tests_to_name(self, job: Job) -> list[TestId]:
        """All those of the job's files. Empty if the whole suite must run."""
        if job.guests or not self._can_name_tests or not job.paths <= self._seen.keys():
            return []
        return sorted(test for path in job.paths for test in self._seen[path])

    def run(self, workspace: Workspace, job: Job, tick: Tick | None = None) -> Run:
        is_narrowed = bool(self.tests_to_name(job))
        run = super().run(workspace, job, tick)
        if job.whole:
            for test in run.results:
                if test.name:
                    self._seen[test.path].add(test)
        if is_narrowed and _lacks_a_file(run, job, workspace):  # such as a class that only a suite runs
            self._can_name_tests = False
            workspace.hold(workspace.tree)  # undoes what the first run wrote
            return super().run(workspace, job, tick)
        return run


def _lacks_a_file(run: Run, job: Job, workspace: Workspace) -> bool:
    """Whether a file that the job asked for has no results, and no failure of its folder explains that."""
    reported = {test.path for test in run.results}
    unreported = (path for path in job.paths - reported if path in workspace.tree)
    return any(not run.result(TestId(path)).outcome.red for path in unreported)
