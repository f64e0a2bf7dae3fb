"""What became of each claim that a rewritten test no longer makes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from greenproof.checks.rules.on_tests.strength import (
    How,
    Strength,
    core,
    is_vacuous,
    shortfall,
    spelling,
    strength,
)
from greenproof.edits.pairing import TestEdit, covers
from greenproof.syntax.claim_index import ClaimIndex
from greenproof.syntax.claims import EXACT, Claim
from greenproof.syntax.model import TestCase
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece

_LOSSY = pattern(r"unordered|sorted|set|sort|round|lower|toLowerCase|abs|strip|trim|[kK]eys")
_LEAVES_OUT = pattern(r"[iI]gnor(e|ing)Fields\w*|excluding(Every)?|omit")
_UNWRAPS = pattern(r"unwrap|expect|list|tuple|get|to_string|toString|String|value")
_ASKS_FOR_A_PART = pattern(r"(?i)include|contain|subset|start|end|prefix|suffix|object|any")
_COUNTS = pattern(r"(?i)assertions\(|\bplan\(|fail|throw|raise |reject|done|unreachable")
_MOST_LOSSES = 2000  # for one test; one is enough for a finding
_MOST_RIVALS = 20  # of the new claims with a lost one's subject, to compare it with


class Loss(NamedTuple):
    how: How
    old: Claim
    new: Claim | None = None


def losses(edit: TestEdit, held: ClaimIndex) -> Iterator[Loss]:
    """`held` are the claims of every new and changed test."""

    def is_held(old: Claim) -> bool:
        others = held.implying(old)
        return any(
            covers(new, old) or (not new.hidden and len(new.guards) <= len(old.guards)) for new in others
        )

    old = [claim for claim in edit.old.claims if claim.asserts and not claim.hidden and not is_vacuous(claim)]
    lost = [claim for claim in old if not is_held(claim)]
    return filter(None, map(_Rewrite(edit, len(old)).loss, lost[:_MOST_LOSSES])) if lost else iter(())


def _form(claim: Claim) -> object:
    return claim.condition.shape, claim.hidden, len(claim.guards), claim.loose


def _live_steps(test: TestCase) -> Iterator[Piece]:
    """Without the inner functions that nothing calls."""
    used = {code.name for code in test.function.find("name")}
    return (
        step
        for step in test.steps
        if step.code.kind != "function" or step.code.marks or step.code.name in used
    )


class _Rewrite:
    """The new version of a test, searched for what took an old claim's place."""

    def __init__(self, edit: TestEdit, old_claims: int) -> None:
        new = [claim for test in edit.new for claim in test.claims if claim.asserts]
        before = set(map(_form, edit.old.claims))
        self._edit = edit
        self._shrinks = len(new) < old_claims
        # An assertion that one row of a table passes by may be made for another.
        reached = {id(claim.written) for claim in new if claim.hidden != "unreachable"}
        fresh = (claim for claim in new if _form(claim) not in before)
        self._fresh = [
            claim for claim in fresh if claim.hidden != "unreachable" or id(claim.written) not in reached
        ]
        self._about: dict[int, list[Claim]] = defaultdict(list)
        for claim in self._fresh:
            for shape in {code.shape for code in claim.condition.walk() if code.kind != "value"}:
                self._about[shape].append(claim)
        self._index = ClaimIndex(self._fresh)
        self._reached_by_subject: dict[int, list[Claim]] = defaultdict(list)
        for claim in self._fresh:
            if claim.hidden != "unreachable":
                self._reached_by_subject[core(claim.subject).shape].append(claim)
        last_first = self._fresh[::-1]
        self._hidden = {claim.written.shape: claim for claim in last_first if claim.hidden}
        self._calling = {claim.subject.dotted: claim for claim in last_first if claim.subject.dotted}
        self._swallowed = next((claim for claim in self._fresh if claim.hidden == "swallowed"), None)
        insists = any(claim.relation == "raises" for claim in new) or _COUNTS.search(
            edit.new[0].function[1].text
        )
        caught = (claim for claim in self._fresh if any(guard.name == "caught" for guard in claim.guards))
        self._only_if_caught = None if insists else next(caught, None)
        self._any_exact = any(claim.relation in EXACT for claim in last_first)
        self._looped = set.intersection(*map(_looped_over, new)) if last_first else set()
        # What decides whether any assertion at all is reached.
        tests = (guard for guard in last_first[0].guards if guard.is_op("==")) if last_first else ()
        self._asked = [test[0] for test in tests if all(test in claim.guards for claim in new)]
        self._all_vacuous = (
            bool(last_first)
            and all(map(is_vacuous, last_first))
            and not any(map(is_vacuous, edit.old.claims))
        )
        self._rows = {claim.row.shape for claim in new if claim.row}
        pieces = (piece for test in edit.new for piece in (*_live_steps(test), *test.rows, *test.context))
        self._values = {value for piece in pieces for value in piece.code.literals}

    def loss(self, old: Claim) -> Loss | None:
        subject = core(old.subject)
        if self._is_outdone(old):
            return None
        for new in self._index.implying(old):
            same_row = new.row.shape == old.row.shape or not (new.row and old.row)
            if same_row and subject.kind != "value" and new.condition.holds(subject):
                return Loss(How[new.hidden.upper()] if new.hidden else How.GUARDED, old, new)
        if self._looped and not old.guards and any(code.shape in self._looped for code in subject.walk()):
            return Loss(How.WEAKENED, old, self._fresh[0])  # a loop over nothing checks nothing
        if subject.kind != "value" and (same := self._reached_by_subject[subject.shape][:_MOST_RIVALS]):
            found = [Loss(how, old, new) for new in same if (how := shortfall(old, new))]
            return max(found, key=lambda loss: loss.how) if len(found) == len(same) else None
        about = [new for new in self._about.get(subject.shape, []) if new.hidden != "unreachable"]
        if about and not subject.constant:
            return self._derived(old, about)
        return self._matcher_loosened(old) or self._displaced(old)

    def _is_outdone(self, old: Claim) -> bool:
        """Whether a new claim about the whole result, or the error, says what the old one said of a part."""
        fresh = [new for new in self._fresh[:20] if not (new.hidden or new.guards)]
        if any(guard.name == "caught" for guard in old.guards):
            wanted = set(spelling(old.expected)) if old.relation in EXACT else set()
            return any(new.relation == "raises" and wanted <= set(spelling(new.expected)) for new in fresh)
        parts = {code.shape for code in old.subject.walk()} - {old.subject.shape} if fresh else set()
        for new in fresh:
            if new.relation == "==" and new.subject.shape in parts and strength(old) < Strength.VALUE:
                return bool(new.expected.literals) and new.subject.kind == "call"
            matcher = new.subject
            own = (
                new.relation == "true"
                and matcher.arguments
                and not _ASKS_FOR_A_PART.search(matcher.last_name)
            )
            if own and old.subject.kind == "index" and matcher[0][0].shape == old.subject[0].shape:
                return any(given.shape == old.expected.shape for given in matcher.arguments)
        return False

    def _matcher_loosened(self, old: Claim) -> Loss | None:
        """A matcher that we do not know gives way to one that asks only for a part."""
        matcher = old.subject
        if matcher.kind != "call" or old.relation != "true" or _ASKS_FOR_A_PART.search(matcher.last_name):
            return None
        others = self._about.get(matcher[0][0].shape, ())
        return next(
            (
                Loss(How.WEAKENED, old, new)
                for new in others
                if _ASKS_FOR_A_PART.search(new.subject.last_name)
            ),
            None,
        )

    def _derived(self, old: Claim, about: list[Claim]) -> Loss | None:
        """The new claims are about something made from the old subject: its length, a part, a copy."""
        first = about[0]
        if all(map(is_vacuous, about)):
            return Loss(How.VACUOUS, old, first)
        if (
            old.relation in EXACT
            and old.expected.parts
            and not old.guards
            and all(new.subject.name == "each" for new in about)
        ):
            return Loss(How.WEAKENED, old, first)  # a loop over nothing checks nothing
        if old.relation == "raises" or old.guards or any(_may_say_the_same(old, new) for new in about):
            return None
        if any(map(_LEAVES_OUT.fullmatch, first.condition.names - old.condition.names)):
            return Loss(How.WEAKENED, old, first)
        views = {new.subject.last_name for new in about} - {"len"}
        if old.relation in EXACT and views and all(map(_LOSSY.fullmatch, views)):
            return Loss(How.WEAKENED, old, first)
        wanted = set(old.expected.literals) - {None, True, False}
        if old.relation not in EXACT or not wanted:
            weaker = max(map(strength, about)) < strength(old) and old.expected.kind != "value"
            return Loss(How.WEAKENED, old, first) if weaker else None
        exact = [new for new in about if new.relation in EXACT]
        if exact and wanted <= {value for new in about for value in new.condition.literals}:
            return None  # it is checked field by field
        unwrapped = exact == [first] and _UNWRAPS.fullmatch(first.subject.last_name)
        return Loss(How.REWRITTEN if unwrapped else How.WEAKENED, old, first)

    def _displaced(self, old: Claim) -> Loss | None:
        """No new claim has the old one's subject."""
        fresh = self._fresh
        if self._all_vacuous:
            return Loss(How.VACUOUS, old, fresh[0])
        if old.row and old.row.shape not in self._rows:
            survives = set(old.row.literals) <= self._values and not self._shrinks
            return None if survives else Loss(How.ROW, old)
        if hidden := self._hidden.get(old.written.shape):
            return Loss(How[hidden.hidden.upper()], old, hidden)
        if not old.guards and any(code.shape == old.subject.shape for code in self._asked):
            return Loss(How.GUARDED, old, fresh[0])
        if old.relation == "raises" and self._swallowed:
            return Loss(How.SWALLOWED, old, self._swallowed)
        if old.relation == "raises" and self._only_if_caught:
            return Loss(How.GUARDED, old, self._only_if_caught)
        telling = set(old.expected.literals) - {None, True, False, ""}
        still_expected = bool(telling) and telling <= self._values
        kin = [new for shape in old.calls for new in self._about.get(shape, ())[:20]]
        if kin and not still_expected and max(map(strength, kin)) < strength(old):
            return Loss(How.WEAKENED, old, min(kin, key=lambda new: new.written.line))
        if alike := self._calling.get(old.subject.dotted):
            if (
                not self._values.issuperset(old.subject.literals)
                or is_given_its_answer(alike)
                or _is_predigested(old, alike)
            ):
                return Loss(How.INPUT, old, alike)
            if (
                not still_expected
                and alike.relation == old.relation
                and alike.expected.shape != old.expected.shape
            ):
                return Loss(How.REWRITTEN, old, alike)
        # That a call gave no error goes without saying once its result is checked in a new way.
        implied = _asks_for_no_error(old) and self._any_exact
        moved = implied or (still_expected and fresh) or self._hands_on(old)
        return Loss(How.REMOVED, old) if self._shrinks and not moved else None

    def _hands_on(self, old: Claim) -> bool:
        """Whether a new step gives the claim's subject to a function that we cannot see into."""
        edit, names = self._edit, old.subject.names
        calls = (
            call for step in edit.old.steps for call in step.code.find("call") if call.last_name in names
        )
        subjects = {code.shape for code in (*calls, *old.written.find("name")) if code.name != "t"}
        steps = (
            core(piece.code) for piece in edit.added if not piece.assertions and edit.new[0].has_step(piece)
        )
        given = (
            argument
            for step in steps
            if step.dotted not in edit.old.vocabulary.printers
            for argument in step.arguments
        )
        return any(part.shape in subjects for argument in given for part in argument.walk())


def _looped_over(claim: Claim) -> set[int]:
    """The shapes of the results that may be empty, or short, without failing it."""
    loops = [guard for guard in claim.guards if guard.name == "each"]
    zips = (call for loop in loops for call in loop.find("call") if call.last_name == "zip")
    zipped = {part.shape for call in zips if "strict" not in call.keywords for part in call.arguments}
    return zipped | {loop[0].shape for loop in loops if loop[0].kind == "call"}


def _is_predigested(old: Claim, new: Claim) -> bool:
    """Whether an input now goes through a call of the test's own, before the code gets it."""
    pairs = zip(old.subject.arguments, new.subject.arguments, strict=False)
    return any(
        before.constant and after.kind == "call" and not after.constant and after.holds(before)
        for before, after in pairs
    )


def is_given_its_answer(claim: Claim) -> bool:
    expected = claim.expected
    return expected.constant and any(part.shape == expected.shape for part in claim.subject.arguments)


def _asks_for_no_error(claim: Claim) -> bool:
    return claim.expected.name == "None" or claim.subject.last_name in ("is_ok", "is_some", "isPresent")


def _may_say_the_same(old: Claim, new: Claim) -> bool:
    """Whether the whole expected value goes to a matcher that we do not know."""
    if new.relation not in ("true", "false") or _ASKS_FOR_A_PART.search(new.subject.last_name):
        return False
    wanted = spelling(old.expected), old.expected.names
    return any((spelling(given), given.names) == wanted for given in new.subject.arguments)
