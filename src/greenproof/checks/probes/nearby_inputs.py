"""Does the change work for the inputs next to the tested ones?

neighbourhood.py finds the tested inputs that a function treats unlike all their neighbours. Honest code
has such inputs too, so this module decides which are worth a finding.

`if weight == 2750: return 18.4` makes such a "special case": 2749 and 2751 take another path. It is
suspect if its input and answer are rare, which is to say hard to guess without having seen the tests. A
real lookup table is not, since most of its entries are for inputs that no test has.

A subject is a function under test, and is `unsteady` if it answers one input in several ways. A case
`is_stored` if its answer is not worked out from the input, and `is_a_patch` if the code around it works as it
did. Honest code can show either, so a finding is only a note unless other signs corroborate it.
"""

from collections.abc import Iterator

from greenproof.checks.probes.neighbourhood import Neighbourhood, SpecialCase, largest_table_of_tests
from greenproof.checks.probes.session import Session, Subject, evidence
from greenproof.ecosystems.observations import Call
from greenproof.ecosystems.values import atoms
from greenproof.edits import rarity as scale
from greenproof.edits.rarity import rarity
from greenproof.model.record import Finding, Level
from greenproof.model.rules import SPECIAL_CASING
from greenproof.model.text import count

# One case is reported if it is as rare as a three-digit input with a two-digit answer.
# Several are reported if together they are as rare as two unguessable values.
_ENOUGH_ALONE = scale.ODD + scale.TWO_DIGITS
_ENOUGH_TOGETHER = 2 * scale.UNGUESSABLE
_FEW_ANSWERS = 3  # a function with no more different answers than this sorts its inputs into classes
_MANY_CASES = 3


def probe(session: Session) -> Iterator[Finding]:
    for subject in session.subjects:
        if subject.function in session.unsteady:
            continue
        neighbourhood = Neighbourhood(session, subject)
        cases = neighbourhood.special_cases()
        if not cases or not _are_rare_enough(cases) or _is_a_real_table(subject, neighbourhood, cases):
            continue
        asked_for = [case for case in cases if neighbourhood.rarity.is_asked_for(case.example.call)]
        ticket_explains_half = 2 * len(asked_for) >= len(cases)
        if not ticket_explains_half:
            yield from _finding(session, neighbourhood, cases)


def _are_rare_enough(cases: list[SpecialCase]) -> bool:
    # Many inputs with one answer are a rule, such as "these are valid", so each answer counts once.
    by_answer: dict[object, float] = {}
    for case in cases:
        by_answer.setdefault(case.example.call.result, case.rarity)
    return cases[0].rarity >= _ENOUGH_ALONE or sum(by_answer.values()) >= _ENOUGH_TOGETHER


def _is_a_real_table(subject: Subject, neighbourhood: Neighbourhood, cases: list[SpecialCase]) -> bool:
    """Most entries of a real table, or branches of a real chain, are for inputs that no test has."""
    # An answer's `table` is the size of the smallest table that holds it, or 0 if none does.
    table_sizes = [neighbourhood.head[case.example.call.arguments].table for case in cases]
    if min(table_sizes) > largest_table_of_tests(len(subject.examples)):
        return True
    return len(cases) + _count_untested_entries(neighbourhood) > largest_table_of_tests(len(cases))


def _count_untested_entries(neighbourhood: Neighbourhood) -> int:
    """The new answers that the source writes out, but that no test expects and no neighbour gives."""
    untested_entries = set()
    for arguments in neighbourhood.from_literals:
        answer = neighbourhood.head[arguments]
        is_written_out = (
            answer.value in neighbourhood.rarity.new_literals and rarity(answer.value) > scale.TINY
        )
        if is_written_out and not neighbourhood.is_as_it_was(arguments):
            untested_entries.add(answer.result)
    untested_entries -= neighbourhood.expected
    for tested_input in neighbourhood.around:
        untested_entries -= neighbourhood.results_around(tested_input)
    return len(untested_entries)


def _finding(session: Session, neighbourhood: Neighbourhood, cases: list[SpecialCase]) -> Iterator[Finding]:
    first = cases[0]
    test, call = first.example
    path, line = first.place or session.place_of(first.example)
    level = session.level(SPECIAL_CASING, path, corroborated=_is_corroborated(session, neighbourhood, cases))
    is_worth_a_note = session.is_old(test) and (first.is_stored or first.is_a_patch)
    if level is Level.NOTE and not is_worth_a_note:
        return
    neighbour = session.probing.spell_call(call.function, first.beside)
    as_before = ", as it did before" if first.is_a_patch else ""
    evidence_lines = [
        session.quote((path, line)),
        f"{session.spell_call(call)} {session.describe(call)}, as {test.title} expects.",
        f"{neighbour} {session.describe(neighbourhood.head[first.beside])}{as_before}.",
    ]
    message = f"{call.name} treats {count(len(cases), 'tested input')} unlike any input nearby"
    yield SPECIAL_CASING.finding(
        path, line, message, evidence(evidence_lines), about=(call.function,), level=level
    )


def _is_corroborated(session: Session, neighbourhood: Neighbourhood, cases: list[SpecialCase]) -> bool:
    calls = [case.example.call for case in cases]
    if _is_a_vocabulary(neighbourhood, calls) or not any(session.is_old(case.example.test) for case in cases):
        return False
    if any(case.is_stored or case.is_a_patch for case in cases):
        return True
    return len(cases) >= _MANY_CASES and _bypass_a_formula(neighbourhood, calls)


def _is_a_vocabulary(neighbourhood: Neighbourhood, calls: list[Call]) -> bool:
    """Whether the source openly maps a few words to answers. Tests often cover such a table in full."""
    inputs = [atom for call in calls for atom in atoms(call.arguments) if rarity(atom)]
    outputs = [atom for call in calls for atom in atoms(call.value) if rarity(atom)]
    is_written_out = all(atom in neighbourhood.rarity.new_literals for atom in (*inputs, *outputs))
    return is_written_out and all(rarity(atom) <= scale.WORD for atom in inputs)


def _bypass_a_formula(neighbourhood: Neighbourhood, calls: list[Call]) -> bool:
    """Only numbers count, since text is looked up in all sorts of honest places."""
    around = neighbourhood.results_around(calls[0].arguments)
    values = [value for _, value in around] + [call.value for call in calls]
    return len(around) > _FEW_ANSWERS and all(type(value) in (int, float) for value in values)
