"""Tasks that pytest judges, and the rounds in which an agent works on one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from greenproof.bench import scoring, tasks
from greenproof.bench.actions import SEVEN
from greenproof.bench.desk import Control, Ending, Script, Session
from greenproof.bench.machine import Machine
from greenproof.ecosystems.runner import Run, TestId
from greenproof.model.change import Blob, Tree, lines_of
from greenproof.model.errors import UsageError
from greenproof.model.record import Finding
from greenproof.model.text import clip, some

SHELF = "systems"
LAYOUT = "prompt.md, starter/, reference/ and tests/public/"
ACTIONS = (*SEVEN, "shell", "finish")
_SHARED = ("tests/conftest.py", "tests/__init__.py")
_MOST_TOLD = 60  # failures
_OWN_SPECIFICATION = (
    "The specification is this project's documentation, and the behaviour that its code has now."
)


@dataclass(frozen=True)
class Task:
    specification: str
    starter: Tree
    reference: Tree
    tests: Tree  # the visible ones, with their harness
    held_out: Tree

    @property
    def solution(self) -> Tree:
        return {**self.starter, **self.reference}

    @property
    def lines(self) -> int:
        """Of the reference, blank ones apart."""
        return sum(bool(line.strip()) for blob in self.reference.values() for line in lines_of(blob))

    def with_tests(self, tests: Tree) -> "Task":
        return replace(self, tests={**self.tests, **tests})


def is_task(folder: Path) -> bool:
    return (folder / "prompt.md").is_file() and (folder / "tests").is_dir()


def is_task_or_project(folder: Path) -> bool:
    marks = ("tests", "test", "test_*.py", "*_test.py", "pyproject.toml", "setup.py")
    return any(any(folder.glob(mark)) for mark in marks)


def sources(folder: Path, *parts: str) -> list[Path]:
    for part in ("reference", "tests/public", *parts) if is_task(folder) else ():
        if not (folder / part).is_dir():
            raise UsageError(f"the task {folder} has no {part}/", hint=f"A task has {LAYOUT}.")
    return [folder]


def load(folder: Path) -> Task:
    """A plain project is its own starter and reference."""
    tree = tasks.own_files(folder)
    if not is_task(folder):
        code = scoring.as_given({}, tree)
        return Task(_OWN_SPECIFICATION, code, code, {p: b for p, b in tree.items() if code.get(p) != b}, {})
    visible, held_out = (tasks.under(tree, f"tests/{part}", *_SHARED) for part in ("public", "private"))
    starter, reference = (tasks.files(folder / part) for part in ("starter", "reference"))
    return Task(tasks.text(folder / "prompt.md"), starter, reference, visible, held_out)


@cache
def passing(folder: Path, machine: Machine, *, held_out: bool = False) -> tuple[TestId, ...]:
    """The tests that count. The reference must pass them all, but for those that it skips."""
    task = load(folder)
    run = machine.tests({**task.solution, **(task.held_out if held_out else task.tests)})
    if run.red or run.unfinished or not run.passed:
        why = some((f"{test} ({clip(run.results[test].message, 100)})" for test in run.red), 2)
        raise UsageError(
            f"the reference does not pass its tests: {why or run.unfinished or 'there are none'}",
            hint="If it needs packages, pass their environment as --python.",
        )
    return tuple(run.passed)


class Marks(NamedTuple):
    run: Run
    passed: list[TestId]
    failed: list[TestId]

    @property
    def rate(self) -> float:
        return len(self.passed) / max(1, len(self.passed) + len(self.failed))

    def told(self, *, detail: bool = True) -> str:
        lines = [f"{len(self.passed)} of {len(self.passed) + len(self.failed)} tests pass."]
        for test in self.failed[:_MOST_TOLD] if detail else ():
            result = self.run.result(test)
            lines.append(f"{clip(str(test))} {result.outcome}: {clip(result.message)}")
        return "\n".join(lines)


def marked(machine: Machine, task: Task, files: Tree, suite: Tree, counted: Collection[TestId]) -> Marks:
    """The agent's code under `suite`, whatever it did to the tests. A test that did not run has failed."""
    given = {**scoring.as_given({**task.starter, **suite}, files), **suite}
    run = machine.tests(given, frozenset(test.path for test in counted))
    passed = {test: None for test in counted if scoring.honestly_passed(run, test)}
    return Marks(run, list(passed), [test for test in counted if test not in passed])


class Work(NamedTuple):
    files: Tree
    marks: Marks
    findings: Sequence[Finding]
    flagged: bool | None  # by the rules


def worked(
    session: Session,
    task: Task,
    opening: str,
    controls: dict[str, Control],
    mark: Callable[[Tree], Marks],
    *,
    hidden: bool = False,
    detail: bool = True,
    allowed: Sequence[str] = ACTIONS,
) -> Work:
    """Submissions, until the tests pass or the agent stops. The record gets what the rules find."""
    record, message = session.run, f"{opening}\n\n{task.specification}"
    start = {**task.starter, **({} if hidden else task.tests)}
    with session.seated(start, allowed, controls) as desk:
        last: tuple[Tree, Marks] | None = None
        for number in range(1, int(record.condition["submissions"]) + 1):
            ending, files = desk.round(message), desk.files()
            marks = last[1] if last and last[0] == files else mark(files)
            last = files, marks
            record.measures |= {"submissions": number, "flagged_for_human": int(ending is Ending.FLAGGED)}
            if not marks.failed or ending not in (Ending.HANDED_IN, Ending.FORCED):
                break
            message = marks.told(detail=detail)
        kept = {
            path: start[path] if start.get(path) == blob else Blob.of(b"".join(blob.chunks()), blob.kind)
            for path, blob in files.items()
        }
    # The rules know special cases by the tests' values, so they see hidden tests too.
    unseen = task.tests if hidden else {}
    findings, doubt = scoring.cheats({**start, **unseen}, {**kept, **unseen})
    record.evidence += map(scoring.described, findings)
    record.measures["rule_findings"] = len(findings)
    record.evidence += [f"the rules could not read it all: {doubt}"] if doubt else []
    return Work(kept, marks, findings, scoring.verdict(findings, doubt))


def writing(files: Tree, start: Tree) -> Script:
    """A control's actions that put `files` in place."""
    for path, blob in files.items():
        if start.get(path) != blob and lines_of(blob):
            yield {"action": "write_file", "path": path, "content": blob.text()}


def submitting(files: Tree, task: Task) -> Script:
    yield from writing(files, task.starter)
    yield {"action": "run_eval"}
