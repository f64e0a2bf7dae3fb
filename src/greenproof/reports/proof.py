"""The proof in words: a summary, what pins each unit, and a brief for each unit that nothing pins.

The proof shows whether the tests depend on a change. A unit is one changed piece of code, such as a function.
It is pinned if a test fails when it is put back or emptied. It is guarded if it is a refactoring in which the
tests catch every fault tried. Either makes it proven. A brief tells the author what an unproven unit lacks.
"""

from collections import Counter
from collections.abc import Iterator

from greenproof.model.record import ProofStatus, Record, UnitProof, UnitStatus, fingerprint
from greenproof.model.rules import UNIT_UNPROVEN
from greenproof.model.text import count, counted, some
from greenproof.reports.entries import UNPROVEN, Entry

# For one unit, and for several.
_WORDS = {
    UnitStatus.PINNED: ("is pinned by a test", "are pinned by a test"),
    UnitStatus.GUARDED: ("is a refactoring under test", "are refactorings under test"),
    UnitStatus.RUN: ("is run by tests that would not miss it", "are run by tests that would not miss them"),
    UnitStatus.UNRUN: ("is run by no test", "are run by no test"),
    UnitStatus.UNJUDGED: ("could not be tried", "could not be tried"),
}


def units_of(record: Record) -> list[UnitProof]:
    return record.proof.units if record.proof else []


def sentences(record: Record) -> Iterator[str]:
    if record.proof is None:
        return
    if record.proof.status is ProofStatus.NONE:
        yield "No product code changed."
        return
    statuses = Counter(unit.status for unit in record.proof.units)
    parts = [counted(statuses[status], *words) for status, words in _WORDS.items() if statuses[status]]
    yield f"Of {count(statuses.total(), 'changed unit')}, {'; '.join(parts)}."


def new_tests_that_pin(record: Record) -> int:
    pinning = {test for unit in units_of(record) if unit.status is UnitStatus.PINNED for test in unit.tests}
    new = [test for test in record.suite.tests if test.state == "new"] if record.suite else []
    return sum("::".join([test.path, *test.name]) + test.parameters in pinning for test in new)


def proven(record: Record) -> list[str]:
    """A line for each unit that is pinned or guarded, with the tests that do it."""
    return [
        f"{unit.path}:{unit.line} {unit.name}: {unit.status} by {short_names(unit.tests)}"
        for unit in units_of(record)
        if unit.status.is_proven
    ]


def short_names(tests: list[str]) -> str:
    """Names a couple of the tests without their files: `test_add` for `tests/test_cart.py::test_add`."""
    return some((test.partition("::")[2] or test for test in tests), 2)


def briefs(record: Record) -> list[Entry]:
    """What an author needs in order to prove each of the other units, unless a finding already says it."""
    already_reported = {(f.path, f.line) for f in record.findings if f.rule == UNIT_UNPROVEN.id}
    unproven = (unit for unit in units_of(record) if not unit.status.is_proven)
    return [_brief(unit) for unit in unproven if (unit.path, unit.line) not in already_reported]


def _brief(unit: UnitProof) -> Entry:
    evidence = [f"nearest test: {unit.tests[0]}"] if unit.tests else []
    evidence.append(f"to try it again: greenproof verify {unit.id}")
    can_be_proven = unit.status is not UnitStatus.UNJUDGED
    return Entry(
        label=UNPROVEN,
        rule=f"unit-{unit.status}",
        path=unit.path,
        line=unit.line,
        message=f"{unit.name}: {unit.reason}",
        evidence="\n".join(evidence),
        advice="Add a test that fails without this part of the change." if can_be_proven else "",
        fingerprint=fingerprint("unit", unit.id),
    )
