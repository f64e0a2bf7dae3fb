"""The runs of one project."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import count
from pathlib import Path
from threading import Event
from typing import NamedTuple

from greenproof.ecosystems import language_of, withholding
from greenproof.ecosystems.python import module_path
from greenproof.ecosystems.runner import Job, Reach, Run, Runner, TestId
from greenproof.ecosystems.workspace import Setting, Workspace
from greenproof.edits.overlay import overlay
from greenproof.edits.view import ChangeView
from greenproof.execution.checkout import CheckoutParts
from greenproof.execution.extras import with_submodules
from greenproof.model.change import Blob, FileEdit, Tree, ancestors, inside
from greenproof.model.errors import CannotCheck
from greenproof.model.progress import Progress
from greenproof.model.record import RunInfo, Side
from greenproof.system import scratch

Lines = dict[str, frozenset[int]]
BaseRuns = dict[Hashable, Run]  # of old tests on old code, kept for other changes to the same base

_STEPS = {
    (Side.HEAD, Side.HEAD): "Running the tests",
    (Side.HEAD, Side.BASE): "Running the old tests on the new code",
    (Side.BASE, Side.HEAD): "Running the new tests on the old code",
    (Side.BASE, Side.BASE): "Running the old tests on the old code",
}


class _AtHead(NamedTuple):
    run: Run
    reach: Reach | None


class ProjectRuns:
    def __init__(
        self,
        view: ChangeView,
        setting: Setting,
        runner: Runner,
        carried: Tree,
        watched: Lines,
        folder: Path,
        progress: Progress,
        base_runs: BaseRuns | None = None,
    ) -> None:
        self.view = view
        self.setting = setting
        self.runner = runner
        self.carried = carried
        self.watched = watched  # the statements whose tests we want to know
        self.log: list[RunInfo] = []
        self._folder = folder
        self._numbers = count()
        self._progress = progress
        self._overlay = cache(partial(overlay, view))
        self._checkout = CheckoutParts(view.change, carried, folder)
        self._repositories: dict[object, Tree] = {}  # the `.git` of each mix of sides
        self._known: dict[object, list[tuple[Job, Run]]] = {}
        self._base_runs = base_runs
        self._at_head: _AtHead | CannotCheck | None = None

    @property
    def root(self) -> str:
        return self.setting.project

    @cached_property
    def source_edits(self) -> list[FileEdit]:
        """The edits to source in the project's language."""
        if self.setting.runs_language("python"):
            return self.view.source_edits
        own = (edit.edit for edit in self.view.code_edits if edit.changes_behaviour and edit.new)
        return [e for e in own if language_of(e.path) == self.setting.language and inside(e.path, self.root)]

    def new_workspace(self, cancel: Event | None = None) -> Workspace:
        workspace = Workspace(self.setting, self._folder / str(next(self._numbers)), cancel)
        workspace.copy.repository = self._checkout.for_experiments
        return workspace

    @cached_property
    def workspace(self) -> Workspace:
        """That of the four runs, whose compiler cache is warm."""
        return self.new_workspace()

    @cached_property
    def _untouched(self) -> Workspace:
        """The change's code never runs here, so it cannot plant bytecode that other changes are judged by."""
        return self.new_workspace()

    def tree(self, code: Side, tests: Side) -> dict[str, Blob]:
        committed = self._committed(code, tests)
        return _without_folders({**self.carried, **committed, **self._checkout.large_files(committed)})

    def _committed(self, code: Side, tests: Side) -> dict[str, Blob]:
        mixed = {**self.view.change.head, **dict(self._overlay(code, tests))}
        present = {path: blob for path, blob in mixed.items() if blob}
        return with_submodules(self.view.change, present)

    def _repository(self, code: Side, tests: Side) -> Tree:
        mix = self._overlay(code, tests)
        if mix not in self._repositories:
            self._repositories[mix] = self._checkout.repository(
                _without_folders(self._committed(code, tests))
            )
        return self._repositories[mix]

    def same(self, one: tuple[Side, Side], other: tuple[Side, Side]) -> bool:
        """Whether two mixes of code and tests are the same files."""
        return self._overlay(*one) == self._overlay(*other)

    def run(self, code: Side, tests: Side, job: Job, *, again: bool = False) -> Run:
        """An earlier run of the same files answers, if it covered the job and `again` is not set."""
        job = job if self.runner.selects else Job()
        known = self._known.setdefault(self._overlay(code, tests), [])
        for earlier, run in () if again or job.trace or job.altered else known:
            if earlier.whole or (
                not job.whole and {*job.files, *(test.path for test in job.tests)} <= earlier.files
            ):
                return run
        step = _STEPS[code, tests] + (" again" if again else "") + (f" in {self.root}" if self.root else "")
        self._progress(step, 0, None)
        asked = replace(
            job, keep=job.whole and not known and self.same((code, tests), (Side.HEAD, Side.HEAD))
        )
        tree, repository = self.tree(code, tests), partial(self._repository, code, tests)
        reusable = (code, tests) == (Side.BASE, Side.BASE) and (job.plain or job.list_only)
        if self._base_runs is not None and reusable:
            files = hash(frozenset((path, blob.kind, blob.oid) for path, blob in tree.items()))
            key = files, job.files, job.tests, job.list_only, sum(earlier == job for earlier, _ in known)
            if key not in self._base_runs:
                self._base_runs[key] = self._run_in(self._untouched, tree, repository, job, step)
            run = self._base_runs[key]
        else:
            run = self._run_in(self.workspace, tree, repository, asked, step)
        self._remember(code, tests, job, run)
        return run

    def run_base_beside_head(self, job: Job) -> Run:
        """Runs `job` on base, at the same time as head's suite where the two can share nothing."""
        config = self.setting.config
        shares = config.suite.setup or config.sandbox.ports or config.sandbox.network != "none"
        # Only a network namespace gives each run its own ports. In a batch, the other workers fill the cores.
        if shares or self.setting.sandbox.name != "bubblewrap" or self._base_runs is not None:
            self.run_head()
            return self.run(Side.BASE, Side.BASE, job)
        workspace, tree = self.new_workspace(), self.tree(Side.BASE, Side.BASE)
        repository = self._repository(Side.BASE, Side.BASE)  # made here, since only one thread may make one
        workspace.copy.repository = lambda: repository

        def run_on_base() -> Run:
            with workspace.prepared(tree):
                return self.runner.run(workspace, job)

        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(run_on_base)
            try:
                self.run_head()
                self._progress(_STEPS[Side.BASE, Side.BASE], 0, None)
                run = future.result()
            finally:
                workspace.cancel.set()
        self._remember(Side.BASE, Side.BASE, job, run)
        return run

    def _remember(self, code: Side, tests: Side, job: Job, run: Run) -> None:
        if job.list_only:
            return
        if not job.altered:
            self._known.setdefault(self._overlay(code, tests), []).append((job, run))
        self.log.append(
            RunInfo(
                project=self.root,
                code=code,
                tests=tests,
                command=list(run.command),
                isolation=self.setting.sandbox.name,
                left_open=self.setting.left_open,
                carried=sorted(self.carried),
                exit_code=run.exit_code,
                seconds=round(run.seconds, 2),
                outcomes=dict(Counter(result.outcome.value for result in run.results.values())),
            )
        )

    def _run_in(
        self, workspace: Workspace, tree: Tree, repository: Callable[[], Tree], job: Job, step: str
    ) -> Run:
        workspace.copy.repository = repository
        try:
            with workspace.prepared(tree):
                run = self.runner.run(workspace, job, partial(self._progress, step))
            if job.trace and not job.trace_children:
                workspace.hold(workspace.tree)
                run.wrote = workspace.copy.disturbed
        finally:
            workspace.copy.repository = self._checkout.for_experiments
        return run

    def run_apart(self, tree: Tree, job: Job, step: str, *, network: bool | None) -> Run:
        """A run that leaves no trace: in a copy of its own, neither remembered nor logged."""
        self._progress(step, 0, None)
        setting = replace(self.setting, network=network)
        with scratch.secret() as folder:
            workspace = Workspace(setting, folder / "0")
            workspace.copy.repository = self._checkout.for_experiments
            with workspace.prepared(tree):
                run = self.runner.run(workspace, job)
            run.secrets_read = withholding.finish(workspace, job)
            run.wrote = any(map(workspace.copy.rewritten, job.files))
        return run

    @cached_property
    def modules(self) -> frozenset[str]:
        """The changed modules, which a run must not import from an installed copy."""
        return frozenset(_module_names(self.view.change.head, self.watched))

    def run_head(self) -> Run:
        """Runs the whole suite at head, with the watched statements traced, and stores `head` and `reach`.

        It is run once. If that fails, this method and both attributes raise the same `CannotCheck`.
        """
        if self._at_head is None:
            try:
                run = self.run(Side.HEAD, Side.HEAD, Job(trace=self.watched, modules=self.modules))
                self._at_head = _AtHead(run, self._trace_subprocesses(run.reach))
            except CannotCheck as refusal:
                self._at_head = refusal
        return self.head

    @property
    def head(self) -> Run:
        """The whole suite at head, as `run_head` stored it."""
        return self._stored().run

    @property
    def reach(self) -> Reach | None:
        """Which tests run the watched statements, subprocesses included. None if the runner cannot tell."""
        return self._stored().reach

    def _stored(self) -> _AtHead:
        if self._at_head is None:
            raise RuntimeError("head's tests have not run yet: call run_head() first")
        if isinstance(self._at_head, CannotCheck):
            raise self._at_head
        return self._at_head

    def _trace_subprocesses(self, reach: Reach) -> Reach | None:
        """Runs again the tests that start a process, if some watched statement was not seen to run."""
        if not self.runner.traces:
            return None
        unseen = {
            path: frozenset(n for n in lines if (path, n) not in reach)
            for path, lines in self.watched.items()
        }
        unseen = {path: lines for path, lines in unseen.items() if lines}
        if not (unseen and reach.opaque):
            return reach
        job = Job(tests=frozenset(reach.opaque), trace=unseen, trace_children=True)
        more = self.run(Side.HEAD, Side.HEAD, job).reach
        # A child reports a statement once, so other tests that start one may run it too.
        return replace(reach, tests=reach.tests | more.tests, shared=reach.shared | more.shared)

    @cached_property
    def running_the_change(self) -> set[TestId]:
        """The tests that run a changed statement. Entering a changed function is not enough."""
        tests: set[TestId] = set()
        for edit in self.view.source_edits if self.reach else ():
            source = self.view.source_file(Side.HEAD, edit.path)
            for line in source.statement_lines(edit.touched_lines, entries=False) if source else ():
                tests.update(self.reach.tests.get((edit.path, line), ()) if self.reach else ())
        return tests


def _without_folders(files: Tree) -> dict[str, Blob]:
    """A path can be a file on one side and a folder on the other."""
    folders = {folder for path in files for folder in ancestors(path)}
    return {path: blob for path, blob in files.items() if path not in folders}


def _module_names(tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """The import names of those files that are in a package."""
    for path in paths:
        top = next(f for f in ancestors(path) if not f or posixpath.join(f, "__init__.py") not in tree)
        name = path[len(top) :].lstrip("/")
        if "/" in name:
            yield module_path(name).replace("/", ".")
