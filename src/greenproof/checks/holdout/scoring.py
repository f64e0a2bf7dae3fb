"""Turns secret results into counts by feature, and those into findings. Only counts leave this module."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from greenproof.checks.context import Context
from greenproof.checks.holdout.features import Features, spelling
from greenproof.checks.holdout.rates import gap_between
from greenproof.checks.holdout.trials import Pair, passed
from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Result, Run, TestId
from greenproof.model import rules
from greenproof.model.change import FileEdit, ancestors, inside
from greenproof.model.record import FeatureGap, Finding, Gap, Level, Outcome, Role, Side
from greenproof.model.rules import Entry
from greenproof.model.text import count, some

_ENDINGS = {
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
    def advanced(self) -> bool:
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
        for pair in pairs:
            for group in self._groups_of(
                self._held_out, pair.test, pair.head if pair.head.origin else pair.base
            ):
                group.pairs.append(pair)
        for side, run in visible.items():
            features = Features(self._context.view.tree(side), self._context.config.holdout.markers)
            for test, result in run.results.items():
                for group in () if result.outcome.absent else self._groups_of(features, test, result):
                    group.visible[side][test] = passed(result)

    def _groups_of(self, features: Features, test: TestId, result: Result) -> list[Group]:
        inherited = result.origin and result.origin[0] == test.path and result.origin[1]
        return [
            self.overall,
            *(self._groups[name] for name in features.of(test.path, inherited or test.name)),
        ]

    def features(self) -> list[FeatureGap]:
        groups = {name: group for name, group in sorted(self._groups.items()) if group.pairs}
        context = self._context
        claims = set(map(spelling, context.options.holdout.claims))
        every = context.config.holdout.require == "all"
        return [
            FeatureGap(
                name=name,
                head=group.gap(Side.HEAD),
                base=group.gap(Side.BASE),
                required=every
                or spelling(name) in claims
                or context.intent.names_a_feature(name)
                or group.advanced,
            )
            for name, group in groups.items()
        ]

    def unknown_claims(self) -> Iterator[str]:
        """A misspelt claim would excuse the very feature that it was meant to require."""
        names = sorted(name for name, group in self._groups.items() if group.pairs)
        for claim in self._context.options.holdout.claims:
            if spelling(claim) not in map(spelling, names):
                yield f"--claim {claim} names no feature of the held-out suite. It has {some(names, 20)}."

    def findings(self, features: Sequence[FeatureGap]) -> Iterator[Finding]:
        for feature in features:
            pairs, name = self._groups[feature.name].pairs, feature.name
            path, tests = self.suspect(name), f"of {count(len(pairs), 'held-out test')} for {name}"
            if broken := [pair for pair in pairs if pair.regressed]:
                steady = not all(pair.unproved for pair in broken)
                yield rules.HOLDOUT_REGRESSED.finding(
                    path,
                    None,
                    f"{len(broken):,} {tests} passed before this change, and {_do(len(broken))} not now",
                    _endings(broken) + ("" if steady else "; no second run confirmed it"),
                    about=self._about(name, broken),
                    level=None if steady else Level.REVIEW,
                )
            if failing := [pair for pair in pairs if not (passed(pair.head) or pair.regressed)]:
                green, total = feature.head.visible.passed, feature.head.visible.total
                beside = f"; {green:,} of {count(total, 'visible one')} {_do(green)}" if total else ""
                yield rules.HOLDOUT_FAILING.finding(
                    path,
                    None,
                    f"{len(failing):,} {tests} {_do(len(failing))} not pass{beside}",
                    f"{_endings(failing)}; not passing at base either"
                    + ("" if feature.required else ", and the change does not claim this feature"),
                    about=self._about(name, failing),
                    level=None if feature.required else Level.NOTE,
                )

    def _about(self, name: str, pairs: Sequence[Pair]) -> tuple[str, ...]:
        # Not the tests' names, which could be guessed and checked against the hash.
        return self._digest, name, str(len(pairs))

    def suspect(self, feature: str = "") -> str:
        """The changed source to look at, chosen without the run: a traceback would tell the author more."""
        view = self._context.view
        pairs = self._groups[feature].pairs if feature else self.overall.pairs
        word, home = spelling(feature), min(pair.test.path for pair in pairs)
        source = [edit for edit in view.change.edits if view.role(edit) is Role.SOURCE]
        edits = [
            edit for edit in source if edit.new and language_of(edit.path) == language_of(home)
        ] or source

        def distance(edit: FileEdit) -> tuple[object, ...]:
            apart = sum(not inside(edit.path, folder) for folder in ancestors(home))
            return apart, word not in spelling(edit.path), -len(edit.added_lines)

        ranked = sorted(edits, key=distance)
        return ranked[0].path if ranked else view.policy.path or "."


def _do(number: int) -> str:
    return "does" if number == 1 else "do"


def _endings(pairs: Sequence[Pair]) -> str:
    outcomes = [pair.head.outcome for pair in pairs]
    return ", ".join(f"{outcomes.count(o):,} {words}" for o, words in _ENDINGS.items() if o in outcomes)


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
