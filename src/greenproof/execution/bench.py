"""One worker's means of running tests against a mutant, from the quickest to the surest."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from threading import Event

from greenproof.ecosystems.runner import Ending, Forking, Job, Run, Selection, Server, Trial
from greenproof.ecosystems.workspace import Workspace
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import Blob, Tree
from greenproof.model.record import Outcome

Fault = tuple[str, int, Blob]  # a path, the line that differs, and the file with the fault in it
_RESTARTS = 5


class Tier(Enum):
    WARM = auto()  # a fork after collection, with the function's code swapped
    EARLY = auto()  # a fork before the project is imported
    COLD = auto()  # a new process


@dataclass
class _Served:
    """A server, and what its workspace holds."""

    server: Server
    listing: list[set[str]] = field(default_factory=list)
    fault: Fault | None = None


class Bench:
    """Not for use by two threads. `files` are those that a warm server collects; empty for all."""

    def __init__(
        self, project: ProjectRuns, tree: Tree, baseline: Run, files: frozenset[str], cancel: Event
    ) -> None:
        self._project = project
        self._tree = tree
        self._baseline = baseline
        self._job = Job(files=files, without=frozenset(baseline.red), mutant=True)
        self._workspace = cache(lambda tier: project.new_workspace(cancel))
        self._served: dict[Tier, _Served] = {}
        self._restarts = 0

    def trial(self, tier: Tier, selection: Selection, fault: Fault | None) -> Trial:
        workspace = self._workspace(tier)
        if tier is Tier.COLD:
            return self._cold(workspace, selection, fault)
        served = self._serve(tier, workspace)
        if served.fault and not (fault and fault[0] == served.fault[0]):
            workspace.copy.put(served.fault[0], self._tree[served.fault[0]])
        if fault and fault != served.fault:
            workspace.copy.put(fault[0], fault[2])
        served.fault = fault
        trial = served.server.trial(selection, fault[:2] if fault else None)
        if workspace.tidy(served.listing):
            served.fault, served.listing = None, workspace.listing()
        return trial

    def _serve(self, tier: Tier, workspace: Workspace) -> _Served:
        if tier in self._served and self._served[tier].server.lost and self._restarts < _RESTARTS:
            self._restarts += 1
            self._served.pop(tier).server.close()
        if tier not in self._served:
            runner = self._project.runner
            assert isinstance(runner, Forking)
            workspace.reset(self._tree)
            server = runner.serve(workspace, self._job, self._baseline, warm=tier is Tier.WARM)
            self._served[tier] = served = _Served(server)  # before the wait, which may be cancelled
            server.wait()
            served.listing = workspace.listing()
            workspace.copy.disturbed |= self._baseline.wrote
        return self._served[tier]

    def _cold(self, workspace: Workspace, selection: Selection, fault: Fault | None) -> Trial:
        runner, baseline = self._project.runner, self._baseline
        usual = (
            max((r.seconds for r in baseline.results.values()), default=0)
            if runner.selects
            else baseline.seconds
        )
        # The limit also holds while the tests are imported, which may be slow.
        startup = max(0, baseline.seconds - sum(result.seconds for result in baseline.results.values()))
        job = Job(
            selection.files,
            frozenset(selection.tests),
            self._job.without,
            mutant=True,
            test_seconds=3 + 5 * usual + 2 * startup,
        )
        with workspace.prepared({**self._tree, fault[0]: fault[2]} if fault else self._tree):
            run = runner.run(workspace, job)
        for test in run.red:
            if test not in job.without:
                return Trial(
                    Ending.TIMEOUT if run.results[test].outcome is Outcome.TIMEOUT else Ending.FAILED, test
                )
        return Trial(Ending.FAILED if run.unfinished else Ending.PASSED)

    def close(self) -> None:
        while self._served:
            self._served.popitem()[1].server.close()
