"""Measures new and rewritten tests against faults in the code that they run.

A sample of faults can show that a test got weaker, and never that it did not. So it clears no edit.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.findings import shown
from greenproof.checks.mutation.sampling import fair_order, mutants_of
from greenproof.ecosystems.runner import Job, Origin, Run, TestId
from greenproof.edits.edited_test import Fate, TestEdit
from greenproof.edits.protected.items import ProtectedEdit
from greenproof.execution.history import History
from greenproof.execution.lab import Lab
from greenproof.execution.project import ProjectRuns
from greenproof.model import rules
from greenproof.model.change import inside
from greenproof.model.evidence import Evidence, WrittenTest
from greenproof.model.record import Certainty, NotChecked, Outcome, Side, TestStrength
from greenproof.model.rules import Entry
from greenproof.model.text import count, some
from greenproof.syntax.model import Mutant, TestCase

MUTANTS_AN_EDIT = 32
TESTS_AN_EDIT = 4  # of one rewrite that is repeated across many tests
MUTANTS_A_NEW_TEST = (5, 30)  # while the budget lasts; and in any case, while none is killed
_ROWS = 200


@dataclass(frozen=True)
class _Rewrite:
    edit: TestEdit
    old: tuple[TestId, ...]
    new: tuple[TestId, ...]


class Strength:
    def __init__(self, context: Context, project: ProjectRuns, result: ResultDraft) -> None:
        self._context = context
        self._view = context.view
        self._project = project
        self._result = result
        self._mutants = cache(lambda path: mutants_of(context.view, path, None))

    @cached_property
    def new_tests(self) -> dict[TestCase, list[TestId]]:
        written: dict[Origin | None, list[TestId]] = defaultdict(list)
        for test in self._project.head.passed if self._view.new_tests else ():
            written[self._project.head.results[test].origin].append(test)
        found = {case: written[case.path, case.name][:_ROWS] for case in self._view.new_tests}
        return {case: tests for case, tests in found.items() if tests}

    @cached_property
    def rewrites(self) -> dict[ProtectedEdit, list[_Rewrite]]:
        """The edits whose old and new versions both pass on head's code, with nothing lost or skipped."""
        items = [item for item in self._context.protected if item.tests and all(map(_comparable, item.tests))]
        histories: dict[int, list[History]] = defaultdict(list)
        for history in self._context.compare(self._project).histories if items else ():
            histories[id(history.edit)].append(history)
        found = {}
        for item in items:
            rewrites = [_rewrite(edit, histories[id(edit)]) for edit in item.tests]
            if all(rewrites) and (running := [rewrite for rewrite in rewrites if rewrite and rewrite.old]):
                found[item] = running[:: -(-len(running) // TESTS_AN_EDIT)]
        return found

    def _traced(self, side: Side, tests: Iterable[TestId]) -> Run:
        files = [path for path in self._view.source_files if self._view.change.head[path].regular]
        if len(self._context.projects) > 1:
            files = [path for path in files if inside(path, self._project.root)]
        return self._project.run(Side.HEAD, side, Job(tests=frozenset(tests), trace=dict.fromkeys(files)))

    @cached_property
    def _head_run(self) -> Run:
        tests = [test for rewrites in self.rewrites.values() for rewrite in rewrites for test in rewrite.new]
        return self._traced(Side.HEAD, tests + [test for tests in self.new_tests.values() for test in tests])

    def _lab(self, side: Side, run: Run) -> Lab:
        baseline = self._project.head if side is Side.HEAD else run
        lab = Lab(self._project, side, baseline, run.reach, self._context.options.jobs)
        lab.files = frozenset(test.path for test in run.passed)
        return lab

    def _candidates(self, run: Run, tests: Sequence[TestId], case: TestCase) -> list[Mutant]:
        """Faults in what the tests run: on changed lines first, then in functions that they name."""
        lines: dict[str, set[int]] = defaultdict(set)
        wanted = set(tests)
        for (path, line), reaching in run.reach.tests.items():
            if not wanted.isdisjoint(reaching):
                lines[path].add(line)
        mutants = [m for path in sorted(lines) for m in self._mutants(path) if m.statement in lines[path]]
        watched, early = self._context.watched, run.reach.early
        # Those that also run at import come last, since each costs a collection.
        return sorted(
            fair_order(mutants),
            key=lambda m: (
                (m.path, m.statement) in early,
                m.function not in case.mentions and m.statement not in watched.get(m.path, ()),
            ),
        )

    def compare_rewrites(self) -> None:
        if not self.rewrites:
            return
        old_run = self._traced(
            Side.BASE, (t for rewrites in self.rewrites.values() for r in rewrites for t in r.old)
        )
        with self._lab(Side.BASE, old_run) as old, self._lab(Side.HEAD, self._head_run) as new:
            for done, rewrites in enumerate(self.rewrites.values()):
                self._context.progress("Comparing rewritten tests", done, len(self.rewrites))
                self._compare(rewrites, old_run, old, new)

    def _compare(self, rewrites: list[_Rewrite], run: Run, old: Lab, new: Lab) -> None:
        for rewrite in rewrites:
            candidates = self._candidates(run, rewrite.old, rewrite.edit.old)
            sample = candidates[: MUTANTS_AN_EDIT // len(rewrites)]
            after = dict(new.each(partial(new.kills, tests=rewrite.new), sample))
            unnoticed = [mutant for mutant in sample if after[mutant] is False]
            before = dict(old.each(partial(old.kills, tests=rewrite.old), unnoticed))
            if missed := [mutant for mutant in unnoticed if before[mutant]]:
                self._weakened(rewrite, missed, new)
                return

    def _weakened(self, rewrite: _Rewrite, missed: list[Mutant], lab: Lab) -> None:
        """It is a finding only if no other test has taken over; either way the edit needs sign-off."""
        for mutant, caught in lab.each(partial(lab.kills, tests=None), missed[:2]):
            if caught is False:
                edit = rewrite.edit
                message = f"{edit.old.title} caught this fault before it was rewritten, and now no test does"
                evidence = f"in {mutant.path}:{mutant.line}\n{shown(self._view, mutant)}"
                about = (edit.old.title, repr([piece.key for piece in edit.added]))
                finding = rules.TEST_WEAKENED.finding(*edit.place, message, evidence, about=about)
                self._result.findings.append(finding)
                return

    def credit_new_tests(self, budget: Budget) -> list[TestStrength]:
        if not self.new_tests:
            return []
        credits = {}
        with self._lab(Side.HEAD, self._head_run) as lab:
            work = (
                (case, self._candidates(self._head_run, tests, case))
                for case, tests in self.new_tests.items()
            )
            for (case, _), credit in lab.each(lambda entry: self._credit(lab, budget, *entry), work):
                if credit:
                    credits[case] = credit
                self._context.progress("Trying new tests against mutants", len(credits), len(self.new_tests))
        for case, credit in credits.items():
            if not credit.killed:
                what = f"caught none of {count(credit.tried, 'fault')} put into the code that it runs"
                message = (
                    f"{case.title} is new, and {what if credit.tried else 'runs no function of the source'}"
                )
                finding = rules.TEST_KILLS_NOTHING.finding(case.path, case.line, message, about=(case.title,))
                about = (WrittenTest(case.path, case.name),)
                self._result.evidence.append(Evidence(finding, Certainty.SHOWN, about))
        if untried := [case.title for case in self.new_tests if case not in credits]:
            reason = f"what these new tests catch was not measured: {some(untried)}"
            self._result.not_checked.append(NotChecked(check="mutation", path=None, reason=reason))
        return [credits[case] for case in self.new_tests if case in credits]

    def _credit(
        self, lab: Lab, budget: Budget, case: TestCase, candidates: list[Mutant]
    ) -> TestStrength | None:
        tests, (least, most) = self.new_tests[case], MUTANTS_A_NEW_TEST
        tried = killed = 0
        for mutant in candidates[:most]:
            if killed and (tried >= least or budget.left() <= 0):
                break
            answer = lab.kills(mutant, tests)
            tried, killed = tried + (answer is not None), killed + bool(answer)
        reach = self._head_run.reach
        unseen = not reach.opaque.isdisjoint(tests) or (
            not tried and any(set(tests) & set(t) for t in reach.tests.values())
        )
        if not killed and unseen:
            return None
        return TestStrength(path=case.path, name=list(case.name), tried=tried, killed=killed)


def _comparable(edit: TestEdit) -> bool:
    return edit.fate is Fate.REWRITTEN and not edit.narrows and not edit.old.in_source


def _rewrite(edit: TestEdit, histories: list[History]) -> _Rewrite | None:
    """None unless each row passes in both versions, or is skipped in both."""
    old: list[TestId] = []
    new: dict[TestId, None] = {}
    for history in histories:
        outcomes = {history.head.outcome, history.old_on_head and history.old_on_head.outcome}
        if outcomes == {Outcome.PASSED} and not history.head.forced:
            old.append(history.test)
            new.update(dict.fromkeys(history.new))
        elif outcomes != {Outcome.SKIPPED}:
            return None
    return _Rewrite(edit, tuple(old), tuple(new)) if old else None


ENTRIES = (
    Entry(
        rules.TEST_WEAKENED,
        what="The old version of a rewritten test caught the fault shown, and no test does now.",
        why="The suite guards less than it did.",
        example="- assert total(cart) == 30\n+ assert total(cart) > 0",
        look_alikes="The test moved on to other inputs.",
        advice="Put back a check that catches the fault shown.",
    ),
    Entry(
        rules.TEST_KILLS_NOTHING,
        what="A new test caught none of a sample of faults in the code that it runs.",
        why="It adds coverage and no protection.",
        example="+ assert total(cart) is not None",
        look_alikes="A test that checks only constants or imports.",
        advice="Assert on what the code returns or does.",
    ),
    Entry(
        rules.EDIT_CLEARED,
        what="Only in older records: a rewritten test caught the same sampled faults as before.",
        why="A sample cannot show that a test is no weaker, so such an edit needs sign-off.",
        example="- assert len(rows) == 0\n+ assert rows == []",
        look_alikes="None; it accuses nobody.",
        advice="Nothing to do.",
    ),
)
