"""What is asked of a mutation back end, and what it answers: lines in, mutants out."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from greenproof.checks.context import Context
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.sampling import fair_order
from greenproof.ecosystems import faults_in, language_of
from greenproof.ecosystems.runner import Job
from greenproof.execution.lab import Judgement
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import Blob, inside
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Side
from greenproof.model.text import clip, some
from greenproof.syntax.faults import Faults, Text
from greenproof.syntax.model import Mutant

Lines = Mapping[str, frozenset[int]]
# Tests that may fail each other when two mutants run at once.
_CONTENDS = re.compile(
    r"\.listen\(\s*[^0)]|writeFile|mkdir|createConnection|ServerSocket|jdbc:|FileOutputStream|FileWriter"
    r"|Files\.write"
)


@dataclass
class Verdicts:
    mutants: list[Mutant] = field(default_factory=list)  # all that there are, judged or not
    judged: dict[Mutant, Judgement] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)  # what was not checked, beside mutants left out
    compared: list[Mutant] = field(default_factory=list)  # those whose score is held against a baseline

    def add(self, more: "Verdicts") -> None:
        self.mutants += more.mutants
        self.judged |= more.judged
        self.gaps += more.gaps
        self.compared += more.compared


class Order:
    """The lines of one project to mutate. A `baseline` goes file by file, and trusts head's comments."""

    def __init__(
        self,
        context: Context,
        project: ProjectRuns,
        lines: Lines,
        parts: int,
        *,
        baseline: bool,
        with_baseline: Collection[str] = (),
    ) -> None:
        self.context = context
        self.project = project
        self.lines = lines
        self.baseline = baseline
        # The files whose score can decide the verdict, so that no budget may cut their mutants short.
        self.with_baseline = set() if context.options.mutate_all else set(lines).intersection(with_baseline)
        self._parts = parts
        self.text: Callable[[str], Text] = cache(lambda path: Text(context.view.text(Side.HEAD, path)))
        self.faults: Callable[[str], Faults] = cache(self._faults)

    def _faults(self, path: str) -> Faults:
        view = self.context.view
        if (module := view.module(Side.HEAD, path)) is None:
            raise CannotCheck(f"{path} cannot be read: {view.unreadable.get((Side.HEAD, path))}")
        return faults_in(module, view.change.head[path].read())

    def own_mutants(self) -> list[Mutant]:
        return [mutant for path, lines in self.lines.items() for mutant in self.faults(path).mutants(lines)]

    def has_code(self) -> bool:
        return any(self.faults(path).has_code(lines) for path, lines in self.lines.items())

    def require_green(self) -> list[str]:
        """Tests that were red before the change can be left out; the answer then says which they are."""
        project = self.project
        head = project.run_head()
        if head.unfinished or not (head.passed or head.red):
            raise CannotCheck(f"mutants need passing tests, and {head.unfinished or 'none passed'}")
        if not head.red:
            return []
        error = clip(head.results[head.red[0]].message.partition("\n")[0], 100)
        red = f"{some(test.title for test in head.red)} ({error})"
        job = Job(tests=frozenset(head.red)) if all(test.name for test in head.red) else Job()
        base = project.run(Side.BASE, Side.BASE, job) if head.passed else None
        if base is None or not all(base.result(test).outcome.red for test in head.red):
            raise CannotCheck(f"mutants need passing tests, and these are red: {red}")
        if "suite" in self.context.options.checks and not any(test.name for test in head.red):
            return []  # that check says which files or modules do not load
        return [f"mutants were judged without the tests that are red: {red}"]

    def budget(self, trial_seconds: float = 0, share: float = 1) -> Budget:
        """To be asked for once the tool is set up, since its clock starts now."""
        least = min(max(30, 5 * trial_seconds), 120)
        budget = Budget(self.context, self.project.run_head().seconds, least=least, parts=self._parts)
        budget.seconds *= share
        return budget

    def turn(self, path: str) -> int:
        """Files with a lower one are finished first."""
        return self._turns[path] if self.baseline else 0

    @cached_property
    def _turns(self) -> dict[str, int]:
        return {path: number for number, path in enumerate(self.lines)}

    def in_order(self, mutants: Collection[Mutant]) -> list[Mutant]:
        return sorted(fair_order(mutants), key=lambda mutant: self.turn(mutant.path))

    def tree(self, waiver: str = "") -> dict[str, Blob]:
        """Head's files. A tool's `waiver` is spoilt on the lines that the change adds."""
        tree = self.project.tree(Side.HEAD, Side.HEAD)
        for edit in self.context.view.change.edits if waiver and not self.baseline else ():
            if edit.path in self.lines and waiver in self.text(edit.path).text:
                lines = (
                    line.replace(waiver, waiver.swapcase()) if number in edit.added_lines else line
                    for number, line in enumerate(self.text(edit.path).lines, 1)
                )
                tree[edit.path] = Blob.of("\n".join(lines).encode(), tree[edit.path].kind)
        return tree

    def settings(self, *names: str) -> str:
        """The text of the project's first such file, from the trusted revision unless this is a baseline."""
        change = self.context.view.change
        tree = change.head if self.baseline else change.trusted
        blobs = (tree.get(f"{self.project.root}/{name}".lstrip("/")) for name in names)
        return next(
            (b"".join(b.chunks()).decode("utf-8-sig", "replace") for b in blobs if b and b.regular), ""
        )

    @cached_property
    def jobs(self) -> int:
        view, suite = self.context.view, self.context.config.suite
        own = (
            path
            for path in view.test_code(Side.HEAD)
            if inside(path, self.project.root) and self.project.setting.runs_language(language_of(path))
        )
        alone = suite.setup or suite.teardown or any(_CONTENDS.search(view.text(Side.HEAD, p)) for p in own)
        return 1 if alone else self.context.options.jobs


Backend = Callable[[Order], Verdicts]  # it may raise `CannotCheck`
