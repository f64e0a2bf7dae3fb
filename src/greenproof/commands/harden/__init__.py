"""Writes tests for faults that the suite misses. A model proposes; only the runs decide what is kept."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from greenproof.checks.context import Context
from greenproof.checks.review.judge import Judge
from greenproof.commands.harden import faults
from greenproof.commands.harden.author import Author
from greenproof.commands.harden.faults import Fault
from greenproof.commands.harden.proving import Prover, confine
from greenproof.commands.harden.result import Fate, Hardening, Tried, patch_of
from greenproof.ecosystems import language_of
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import inside
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.record import Side
from greenproof.model.text import clip, count, some
from greenproof.system import llm

_TRIES = 3
_READS_SOURCE = re.compile(r"""getsource|__code__|linecache|\w\.__file__|\.py["']""")
_HEADER = (
    "# Written by a model, and kept by `greenproof harden` for catching a fault that the suite missed.\n"
)


def harden(context: Context, judge: Judge, concern: str, most: int) -> Hardening:
    """Raises `GreenproofError` if the suite cannot be run in the sandbox, or is not green."""
    view = context.view
    paths = (
        context.whole_files
        if context.options.mutate_all
        else [edit.path for edit in view.traced_source_edits]
    )
    spared = view.policy.globs(view.policy.config.paths.no_mutation)
    paths = [path for path in paths if path.endswith(".py") and path not in spared]
    if not paths:
        where = some(context.options.mutate_paths) or "the change"
        raise UsageError(f"there is no Python source in {where}", hint="Name the files or folders to harden.")
    for project in _projects_for(context, paths[0]):
        confine(project)
    work = _Work(context, judge)
    work.result.not_checked += [f"{p} cannot be read" for p in paths if not view.source_file(Side.HEAD, p)]
    paths = [path for path in paths if view.source_file(Side.HEAD, path)]
    for path in paths:
        work.prover(path)
    found = work.proposed(paths, concern, most) if concern else work.surviving(paths, most)
    for done, fault in enumerate(found):
        context.progress("Writing tests", done, len(found))
        work.take(fault)
    work.finish()
    return work.result


def _projects_for(context: Context, path: str) -> list[ProjectRuns]:
    """Those whose tests can run a file's language."""
    projects = [project for project in context.projects if project.setting.runs_language(language_of(path))]
    if not projects:
        raise CannotCheck(f"there is no project here whose tests can run {path}")
    return projects


class _Work:
    def __init__(self, context: Context, judge: Judge) -> None:
        self.result = Hardening()
        self._context, self._judge = context, judge
        self._author = Author(judge, context.view.change.head)
        self._prover_of = cache(Prover)
        self._tests: dict[str, str] = {}
        self._provers: dict[str, Prover] = {}  # of each test

    def prover(self, path: str) -> Prover:
        projects = _projects_for(self._context, path)
        prover = self._prover_of(max(projects, key=lambda p: len(p.root) if inside(path, p.root) else -1))
        self._gap(prover.left_out)
        return prover

    def _gap(self, reason: str | None) -> None:
        if reason and reason not in self.result.not_checked:
            self.result.not_checked.append(reason)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except llm.ModelError as error:
            self.result.complete = False
            self._gap(str(error))

    def surviving(self, paths: list[str], most: int) -> list[Fault]:
        found, judged, left = faults.survivors(self._context, paths, most)
        if left:
            more = "--faults" if len(found) == most else "--budget"
            self._gap(f"{left:,} of {count(judged + left, 'mutant')} were not tried; {more} gives more")
        return found

    def proposed(self, paths: list[str], concern: str, most: int) -> list[Fault]:
        head, found, asked = self._context.view.change.head, [], 0
        sections = [(path, section) for path in paths for section in self._author.sections(path)]
        for done, (path, section) in enumerate(sections):
            if asked >= most:
                self._gap(
                    f"no faults were sought in {some(p for p, _ in sections[done:])}; --faults gives more"
                )
                break
            self._context.progress("Asking for faults", done, len(sections))
            share = -(-(most - asked) // (len(sections) - done))
            with self._asking():
                for one in self._author.propose(
                    concern, path, section, self.prover(path).neighbour(path), share
                ):
                    asked += 1
                    about = clip(one.description, 300)
                    if fault := faults.edited(path, head[path], one.line, one.old, one.new, about):
                        found.append(fault)
                    else:
                        why = "it replaces text that the file does not have"
                        self.result.faults.append(
                            Tried(path=path, description=about, outcome=Fate.INVALID, reason=why)
                        )
        return found

    def take(self, fault: Fault) -> None:
        tried = Tried(
            path=fault.path,
            line=fault.lines[0],
            description=fault.description,
            diff=fault.diff,
            outcome=Fate.UNTESTED,
            reason="the model could not be asked",
        )
        self.result.faults.append(tried)
        with self._asking():
            tried.outcome, tried.reason, tried.test = self._settle(fault)

    def _settle(self, fault: Fault) -> tuple[Fate, str, str | None]:
        """The cheapest reasons to drop a fault come first."""
        prover = self.prover(fault.path)
        real, faulty = faults.essence(fault.real), faults.essence(fault.faulty)
        if real and not faulty:
            return Fate.INVALID, "it does not compile", None
        if fault.real == fault.faulty or (real and real == faulty):
            return Fate.EQUIVALENT, "only comments or layout differ", None
        if not (fault.survives or prover.survives(fault)):
            return Fate.CAUGHT, "the suite catches it already", None
        if path := prover.catcher(
            fault, {p: c for p, c in self._tests.items() if self._provers[p] is prover}
        ):
            return Fate.TESTED, "", path
        if self._author.is_equivalent(fault):
            return Fate.EQUIVALENT, "in the model's opinion, it changes no behaviour", None
        tries: list[tuple[str, str]] = []
        for _ in range(_TRIES):
            code = _tidied(self._author.write(fault, prover.neighbour(fault.path), tries))
            if any(code == earlier for earlier, _ in tries):
                break
            named = re.search(r"def test_?([a-z0-9_]{1,50})", code.lower())
            path = prover.place_for(fault, named[1].strip("_") if named else "hardened", self._tests)
            if why := _flaw(code) or prover.objection(fault, {path: _HEADER + code}):
                tries.append((code, why))
                continue
            self._tests[path], self._provers[path] = _HEADER + code, prover
            return Fate.TESTED, "", path
        return Fate.UNTESTED, f"no test was kept; of the last, {tries[-1][1]}", None

    def finish(self) -> None:
        """A test that passes alone can still break others, or be broken by them."""
        self._context.progress("Running the suite with the new tests", 0, None)
        for prover in dict.fromkeys(self._provers.values()):
            own = {path: code for path, code in self._tests.items() if self._provers[path] is prover}
            kept: dict[str, str] = {}
            together = prover.disturbance(own)
            for path in own if together else ():
                tests = kept | {path: own[path]}
                if why := together if tests == own else prover.disturbance(tests):
                    self._drop(path, f"its test was dropped: in the whole suite, {why}")
                else:
                    kept = tests
        self.result.patch, self.result.models = patch_of(self._tests), self._judge.meter.uses

    def _drop(self, path: str, reason: str) -> None:
        del self._tests[path]
        for tried in (tried for tried in self.result.faults if tried.test == path):
            tried.outcome, tried.reason, tried.test = Fate.UNTESTED, reason, None


def _tidied(code: str) -> str:
    return (
        re.sub(r"\A\s*```\w*\n(.*)```\s*\Z", r"\1", code.replace("\r\n", "\n"), flags=re.DOTALL).strip("\n")
        + "\n"
    )


def _flaw(code: str) -> str | None:
    if not code.replace("\n", "").replace("\t", "").isprintable():
        return "it holds characters that a reader would not see"
    return "it reads the source, not its behaviour" if _READS_SOURCE.search(code) else None
