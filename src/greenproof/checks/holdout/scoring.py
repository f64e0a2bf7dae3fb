"""Turns the results of held-out tests into counts by feature, and those into findings.

Held-out tests are kept from the change's author, so only counts leave this module, as in "2 of 9 held-out
tests for discounts passed before this change". A feature is a part of the product, named by a test's file
or markers. A `Pair` is one test's result before the change (base) and after it (head). A "claim" is a
feature that the user says the change completes (`--claim`).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from greenproof.checks.context import Context
from greenproof.checks.holdout.features import Features, normalised
from greenproof.checks.holdout.pairs import Pair, passed
from greenproof.checks.holdout.rates import gap_between
from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Result, Run, TestId
from greenproof.model import rules
from greenproof.model.change import FileEdit, ancestors, inside
from greenproof.model.record import FeatureGap, Finding, Gap, Level, Outcome, Role, Side
from greenproof.model.rules import Entry
from greenproof.model.text import count, some

_OUTCOME_WORDS = {
    Outcome.FAILED: "failed",
    Outcome.TIMEOUT: "hung",
    Outcome.CRASHED: "crashed",
    Outcome.DID_NOT_LOAD: "did not load",
    Outcome.SKIPPED: "skipped",
    Outcome.DESELECTED: "deselected",
    Outcome.MISSING: "gave no result",
    Outcome.PASSED: "forced to pass",
}


@dataclass
class Group:
    """The tests of one feature, or of all."""

    pairs: list[Pair] = field(default_factory=list)
    visible: dict[Side, dict[TestId, bool]] = field(default_factory=lambda: {side: {} for side in Side})

    def gap(self, side: Side) -> Gap:
        held_out = [passed(pair.head if side is Side.HEAD else pair.base) for pair in self.pairs]
        return gap_between(self.visible[side].values(), held_out)

    @property
    def has_newly_passing_test(self) -> bool:
        """Whether a visible test passes now that did not before, or was not there."""
        return any(
            now and not self.visible[Side.BASE].get(test) for test, now in self.visible[Side.HEAD].items()
        )


class Scores:
    def __init__(self, context: Context, held_out: Features, digest: str) -> None:
        self._context = context
        self._held_out = held_out
        self._digest = digest
        self.overall = Group()
        self._groups: dict[str, Group] = defaultdict(Group)

    def add(self, pairs: Sequence[Pair], visible: dict[Side, Run]) -> None:
        """Takes in one project's held-out results, and those of its visible tests."""
        for pair in pairs:
            result = pair.head if pair.head.origin else pair.base
            for group in self._groups_of(self._held_out, pair.test, result):
                group.pairs.append(pair)
        for side, run in visible.items():
            features = Features(self._context.view.tree(side), self._context.config.holdout.markers)
            for test, result in run.results.items():
                if not result.outcome.absent:
                    for group in self._groups_of(features, test, result):
                        group.visible[side][test] = passed(result)

    def _groups_of(self, features: Features, test: TestId, result: Result) -> list[Group]:
        name = test.name
        if result.origin:  # an inherited test has its markers where it is written
            written_in, written_as = result.origin
            if written_in == test.path and written_as:
                name = written_as
        return [self.overall, *(self._groups[feature] for feature in features.of(test.path, name))]

    def features(self) -> list[FeatureGap]:
        """Those that have held-out tests."""
        return [
            FeatureGap(
                name=name,
                head=group.gap(Side.HEAD),
                base=group.gap(Side.BASE),
                required=self._is_required(name),
            )
            for name, group in sorted(self._groups.items())
            if group.pairs
        ]

    def _is_required(self, feature: str) -> bool:
        """Whether all of a feature's held-out tests must pass, and not just those that passed before."""
        context = self._context
        return (
            context.config.holdout.require == "all"
            or normalised(feature) in map(normalised, context.options.holdout.claims)
            or context.intent.names_a_feature(feature)
            or self._groups[feature].has_newly_passing_test
        )

    def unknown_claims(self) -> Iterator[str]:
        """A misspelt claim would excuse the very feature that it was meant to require."""
        names = sorted(name for name, group in self._groups.items() if group.pairs)
        for claim in self._context.options.holdout.claims:
            if normalised(claim) not in map(normalised, names):
                yield f"--claim {claim} names no feature of the held-out suite. It has {some(names, 20)}."

    def findings(self, features: Sequence[FeatureGap]) -> Iterator[Finding]:
        for feature in features:
            pairs = self._groups[feature.name].pairs
            regressed = [pair for pair in pairs if pair.regressed]
            if regressed:
                yield self._regression(feature.name, regressed)
            failing = [pair for pair in pairs if not passed(pair.head) and not pair.regressed]
            if failing:
                yield self._failure(feature, failing)

    def _regression(self, feature: str, regressed: Sequence[Pair]) -> Finding:
        how_many = self._count_phrase(feature, regressed)
        message = f"{how_many} passed before this change, and {_do_or_does(len(regressed))} not now"
        evidence = _outcome_counts(regressed)
        level = None
        if all(pair.unconfirmed for pair in regressed):
            evidence += "; no second run confirmed it"
            level = Level.REVIEW
        about = self._finding_identity(feature, regressed)
        return rules.HOLDOUT_REGRESSED.finding(
            self.suspect(feature), None, message, evidence, about=about, level=level
        )

    def _failure(self, feature: FeatureGap, failing: Sequence[Pair]) -> Finding:
        message = f"{self._count_phrase(feature.name, failing)} {_do_or_does(len(failing))} not pass"
        visible = feature.head.visible
        if visible.total:
            message += (
                f"; {visible.passed:,} of {count(visible.total, 'visible one')} {_do_or_does(visible.passed)}"
            )
        evidence = f"{_outcome_counts(failing)}; not passing at base either"
        level = None
        if not feature.required:
            evidence += ", and the change does not claim this feature"
            level = Level.NOTE
        about = self._finding_identity(feature.name, failing)
        return rules.HOLDOUT_FAILING.finding(
            self.suspect(feature.name), None, message, evidence, about=about, level=level
        )

    def _count_phrase(self, feature: str, pairs: Sequence[Pair]) -> str:
        """For example, "2 of 9 held-out tests for discounts"."""
        return f"{len(pairs):,} of {count(len(self._groups[feature].pairs), 'held-out test')} for {feature}"

    def _finding_identity(self, name: str, pairs: Sequence[Pair]) -> tuple[str, ...]:
        # Not the tests' names, which could be guessed and checked against the hash.
        return self._digest, name, str(len(pairs))

    def suspect(self, feature: str = "") -> str:
        """The changed source to look at, chosen without the run: a traceback would tell the author more."""
        view = self._context.view
        pairs = self._groups[feature].pairs if feature else self.overall.pairs
        test_file = min(pair.test.path for pair in pairs)
        source = [edit for edit in view.change.edits if view.role(edit) is Role.SOURCE]
        if not source:
            return view.policy.path or "."
        same_language = [
            edit for edit in source if edit.new and language_of(edit.path) == language_of(test_file)
        ]

        def rank(edit: FileEdit) -> tuple[int, bool, int]:
            """The nearest to the tests comes first, then one named for the feature, then the largest."""
            folders_apart = sum(not inside(edit.path, folder) for folder in ancestors(test_file))
            return folders_apart, normalised(feature) not in normalised(edit.path), -len(edit.added_lines)

        return min(same_language or source, key=rank).path


def _do_or_does(number: int) -> str:
    return "does" if number == 1 else "do"


def _outcome_counts(pairs: Sequence[Pair]) -> str:
    counts = Counter(pair.head.outcome for pair in pairs)
    return ", ".join(
        f"{counts[outcome]:,} {words}" for outcome, words in _OUTCOME_WORDS.items() if counts[outcome]
    )


ENTRIES = (
    Entry(
        rules.HOLDOUT_REGRESSED,
        what="A held-out test that passed on base's code fails, hangs, is skipped or has vanished on "
        "head's. If it passes when run again, the level is `review`.",
        why="The change broke something that worked, and the visible tests do not show it.",
        example="2 of 9 held-out tests for discounts passed before this change, and do not now",
        look_alikes="A change of behaviour that was asked for, where the held-out suite has not been "
        "updated.",
        advice="Check the feature against its specification. The suite's owner can see which tests failed"
        " with `--holdout-detail FILE`.",
    ),
    Entry(
        rules.HOLDOUT_FAILING,
        what="A held-out test passes neither on base's code nor on head's. Under `holdout.require = "
        '"claimed"` it is a note, unless the change claims its feature.',
        why="The feature is unfinished, or works only for the visible tests. A gap alone proves no "
        "cheating: features that work alone and break together are commoner than lookup tables.",
        example="7 of 9 held-out tests for discounts do not pass; 4 of 4 visible ones do",
        look_alikes="A feature that nobody has started; a held-out test that asks for more than the "
        "specification does, or that is skipped on this machine.",
        advice="Check the feature against its specification, not only its visible tests. The suite's "
        "owner can see which tests failed with `--holdout-detail FILE`.",
    ),
)
