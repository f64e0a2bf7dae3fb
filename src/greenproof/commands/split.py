"""`holdout split`: holds back a share of each feature's tests, once both halves are seen to run."""

import contextlib
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from greenproof.checks.context import Context
from greenproof.checks.holdout.features import Features
from greenproof.ecosystems.python.cutting import Name, TestModule
from greenproof.ecosystems.runner import Job, Result, Run
from greenproof.edits.projects import affected_projects
from greenproof.inputs.holdout import sealing
from greenproof.model.change import Blob, inside
from greenproof.model.errors import CannotCheck, Unreadable, UsageError
from greenproof.model.record import Outcome, Side
from greenproof.model.text import count, some
from greenproof.system import scratch
from greenproof.system.destinations import refuse_stray_links

_ATTEMPTS = 3
_NONE_HELD = "Tests that are skipped, inherited or called by others stay, as does a feature's only one."


@dataclass
class Halves:
    visible: dict[str, bytes] = field(default_factory=dict)  # only the files that change
    held_out: dict[str, bytes] = field(default_factory=dict)
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)  # by feature: held back, and in all


def split(context: Context, folder: Path, share: float, seed: int) -> list[str]:
    """Splits the options' paths, and returns the lines to show. Changes nothing unless both halves run."""
    checkout = context.view.change.checkout
    assert checkout is not None
    sealing.require_new(folder, beside=checkout.root)
    splitter = _Splitter(context, context.options.mutate_paths or [checkout.folder], share, seed)
    try:
        halves, notes = splitter.settle()
    except CannotCheck as error:
        raise UsageError(f"nothing was split: {error.message}", hint=error.hint) from None
    for path in halves.visible:
        refuse_stray_links((checkout.root / path).parent)
    if edited := [path for path in halves.visible if splitter.was_edited(path)]:
        raise UsageError(
            f"nothing was split: {some(edited)} changed while the tests ran", hint="Run it again."
        )
    # The copy comes first, so that no test is ever in neither place.
    sealing.write_folder(folder, {p: Blob.of(data) for p, data in halves.held_out.items()})
    for path, data in halves.visible.items():
        try:
            scratch.write_atomically(checkout.root / path, data)
        except OSError as error:
            raise UsageError(
                f"cannot rewrite {path}: {error.strerror}", hint=f"The held-back tests are safe in {folder}."
            ) from None
    held, total = (sum(column) for column in zip(*halves.counts.values(), strict=True))
    width = max(map(len, halves.counts))
    return [
        f"Held back {held:,} of {count(total, 'test function')} in {folder}, with seed {seed}:",
        *(f"  {name:{width}}  {taken:,} of {had:,}" for name, (taken, had) in halves.counts.items()),
        *[_NONE_HELD] * any(not taken for taken, _ in halves.counts.values()),
        *notes,
        "Git history still holds the held-back tests: give the author the files without that history.",
        f"Next: commit the changed tests, and check the author's work with --holdout {folder}.",
    ]


class _Splitter:
    def __init__(self, context: Context, places: Sequence[str], share: float, seed: int) -> None:
        self._context, self._share, self._seed = context, share, seed
        view = context.view
        assert view.change.checkout is not None
        self._features = Features(view.change.head, context.config.holdout.markers)
        self._modules: dict[str, TestModule] = {}
        self._root = view.change.checkout.root
        self._as_read: dict[str, bytes] = {}
        self._used: Counter[str] = Counter()
        code = [path for path in view.test_code(Side.HEAD) if view.change.head[path].regular]
        self._paths = [p for p in code if view.roles.looks_like_test(p) and any(inside(p, f) for f in places)]
        for path in code:
            with contextlib.suppress(Unreadable, OSError):  # from disk, which has its own line endings
                self._as_read[path] = (self._root / path).read_bytes()
                self._modules[path] = TestModule(self._as_read[path])
                self._used += self._modules[path].uses

    def was_edited(self, path: str) -> bool:
        try:
            return (self._root / path).read_bytes() != self._as_read[path]
        except OSError:
            return True

    def settle(self) -> tuple[Halves, list[str]]:
        """Tests can lean on each other, so a file whose halves do not give the old results stays whole."""
        self._cut(set(), Run())  # fails early if there is nothing to split
        before = self._run({}, self._paths, "Running the tests", held_out=False)
        whole: set[str] = set()
        for _ in range(_ATTEMPTS):
            halves = self._cut(whole, before)
            visible = self._run(halves.visible, self._paths, "Running the visible half", held_out=False)
            held_out = self._run(
                halves.visible | halves.held_out,
                list(halves.held_out),
                "Running the held-out half",
                held_out=True,
            )
            differing = set(_differing(before, visible, held_out, halves))
            if not differing:
                return halves, list(self._notes(before, visible, held_out, whole))
            whole |= differing
        raise CannotCheck(
            f"the halves do not give the same results as the whole, in {some(sorted(differing))}",
            hint="Those tests may be flaky or lean on others. Name the files or folders to split.",
        )

    def _cut(self, whole: set[str], before: Run) -> Halves:
        # Without its own version of an inherited test, a class would run its parent's.
        inherited = {
            n[-1] for module in self._modules.values() for n in module.tests if n[1:] and n[0] in self._used
        }
        running: dict[str, set[Name]] = defaultdict(set)
        for test in (test for test in before.results if test.name):
            running[test.path].add(test.name)
        active = {test[:2] for test in before.having(lambda outcome: not outcome.absent)}
        free: dict[str, list[tuple[str, Name]]] = defaultdict(list)
        totals: Counter[str] = Counter()
        for path in (path for path in self._paths if path in self._modules):
            module = self._modules[path]
            fixed = path in whole or posixpath.basename(path).removesuffix("py") + "*" in self._used
            movable = set() if fixed else set(module.movable(self._used))
            for name in module.tests:
                feature = self._features.of(path, name)[0]
                totals[feature] += 1
                # A test that the project never runs would count against every change.
                idle = bool(running[path]) and (path, name) not in active
                if name in movable and not idle and not (name[1:] and name[-1] in inherited):
                    free[feature].append((path, name))
        halves, held = Halves(), defaultdict(set)
        for feature, total in sorted(totals.items()):
            # Ranking by a hash makes the choice the same on every machine.
            ranked = sorted(
                free[feature], key=lambda test: sha256(ascii((self._seed, test)).encode()).digest()
            )
            chosen = ranked[: min(max(1, int(total * self._share + 0.5)), total - 1)]
            halves.counts[feature] = (len(chosen), total)
            for path, name in chosen:
                held[path].add(name)
        if not held:
            raise CannotCheck(
                f"the tests of {some(sorted(whole))} do not give the same results apart"
                if whole
                else "no feature here has two Python tests that can run apart",
                hint="A held-out run has no network unless holdout.network allows it." if whole else None,
            )
        for path, names in held.items():
            halves.visible[path] = self._modules[path].without(names, self._used)
            halves.held_out[path] = self._modules[path].keeping(names, running[path], self._used)
        return halves

    def _run(self, files: dict[str, bytes], paths: list[str], step: str, *, held_out: bool) -> Run:
        run = Run()
        network = self._context.config.holdout.network if held_out else None
        for affected in affected_projects(self._context.view, paths):
            project = self._context.project_at(affected)
            tree = project.tree(Side.HEAD, Side.HEAD) | {path: Blob.of(data) for path, data in files.items()}
            job = Job(files=frozenset(path for path in paths if inside(path, project.root)), guests=held_out)
            part = project.run_apart(tree, job, step, network=network) if job.files else Run()
            if part.unfinished:
                raise CannotCheck(part.unfinished)
            run.results |= part.results
        return run

    def _notes(self, before: Run, visible: Run, held_out: Run, whole: set[str]) -> Iterator[str]:
        ran = [sum(bool(test.name) for test in run.results) for run in (before, visible, held_out)]
        if ran[0]:
            yield f"Both halves ran, with the same results: {ran[1]:,} visible and {ran[2]:,} held out."
        if twice := sum(bool(test.name) and test in visible.results for test in held_out.results):
            yield f"{count(twice, 'test')} that others inherit or call will run in both halves."
        if unloaded := [test.title for test in before.results if not test.name]:
            yield f"Not checked by a run, since it does not load yet: {some(unloaded)}."
        if whole:
            yield f"Left whole, since their tests give other results apart: {some(sorted(whole))}."
        if unread := [path for path in self._paths if path not in self._modules]:
            yield f"Left whole, since this Python cannot parse them: {some(unread)}."


def _differing(before: Run, visible: Run, held_out: Run, halves: Halves) -> Iterator[str]:
    """The files in which a test was lost, gained, or ended otherwise."""
    for test in {*before.results, *visible.results, *held_out.results}:
        was = before.results.get(test, Result(Outcome.MISSING)).outcome
        now = {run.results[test].outcome for run in (visible, held_out) if test in run.results}
        if now != {was}:
            yield from [test.path] if test.path else halves.visible
