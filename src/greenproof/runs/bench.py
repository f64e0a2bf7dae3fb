"""One worker's means of running tests against a mutant, from the quickest to the surest."""

from enum import Enum, auto
from threading import Event

from greenproof.change import Blob, Tree
from greenproof.record import Outcome
from greenproof.runners.model import Ending, Forking, Job, Run, Selection, Server, Trial
from greenproof.runners.workspace import Workspace
from greenproof.runs.project import ProjectRuns

Fault = tuple[str, int, Blob]  # a path, the line that differs, and the file with the fault in it
_RESTARTS = 5


class Tier(Enum):
    WARM = auto()  # a fork after collection, with the function's code swapped
    EARLY = auto()  # a fork before the project is imported
    COLD = auto()  # a new process


class Bench:
    """Not for use by two threads. `files` are those that a warm server collects; empty for all."""

    def __init__(
        self, project: ProjectRuns, tree: Tree, baseline: Run, files: frozenset[str], cancel: Event
    ) -> None:
        self._project = project
        self._tree = tree
        self._baseline = baseline
        self._cancel = cancel
        self._job = Job(files=files, without=frozenset(baseline.red), mutant=True)
        self._workspaces: dict[Tier, Workspace] = {}
        self._servers: dict[Tier, Server] = {}
        self._faulty: dict[Tier, Fault | None] = {}
        self._listings: dict[Tier, list[set[str]]] = {}
        self._restarts = 0

    def trial(self, tier: Tier, selection: Selection, fault: Fault | None) -> Trial:
        if tier not in self._workspaces:
            self._workspaces[tier] = self._project.new_workspace(self._cancel)
        workspace = self._workspaces[tier]
        if tier is Tier.COLD:
            return self._cold(workspace, selection, fault)
        server = self._server(tier, workspace)
        earlier = self._faulty[tier]
        if earlier and not (fault and fault[0] == earlier[0]):
            workspace.copy.put(earlier[0], self._tree[earlier[0]])
        if fault and fault != earlier:
            workspace.copy.put(fault[0], fault[2])
        self._faulty[tier] = fault
        trial = server.trial(selection, fault[:2] if fault else None)
        if workspace.tidy(self._listings[tier]):
            self._faulty[tier], self._listings[tier] = None, workspace.listing()
        return trial

    def _server(self, tier: Tier, workspace: Workspace) -> Server:
        if tier in self._servers and self._servers[tier].lost and self._restarts < _RESTARTS:
            self._restarts += 1
            self._servers.pop(tier).close()
        if tier not in self._servers:
            runner = self._project.runner
            assert isinstance(runner, Forking)
            workspace.reset(self._tree)
            self._faulty[tier] = None
            self._servers[tier] = runner.serve(workspace, self._job, self._baseline, warm=tier is Tier.WARM)
            self._servers[tier].wait()
            self._listings[tier] = workspace.listing()
            workspace.copy.disturbed |= self._baseline.wrote
        return self._servers[tier]

    def _cold(self, workspace: Workspace, selection: Selection, fault: Fault | None) -> Trial:
        runner, baseline = self._project.runner, self._baseline
        usual = (
            max((r.seconds for r in baseline.results.values()), default=0)
            if runner.selects
            else baseline.seconds
        )
        job = Job(
            selection.files,
            frozenset(selection.tests),
            self._job.without,
            mutant=True,
            test_seconds=3 + 5 * usual,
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
        while self._servers:
            self._servers.popitem()[1].close()
