"""The sentences that sum up a record, for any report."""

from collections.abc import Iterator

from greenproof.record import Level, MutantStatus, Outcome, Record, Status, SuiteInfo, Verdict
from greenproof.reports import holdout
from greenproof.text import count, some


def reason(record: Record) -> str:
    """Why the verdict is what it is, in one sentence."""
    serious = [finding for finding in record.findings if finding.level is not Level.NOTE]
    if serious:
        more = f" ({count(len(serious) - 1, 'more finding')} below)" if len(serious) > 1 else ""
        return f"{serious[0].message}{more}."
    if record.protected:
        verb = "needs" if len(record.protected) == 1 else "need"
        return f"{count(len(record.protected), 'edit')} to tests or their set-up {verb} a person's sign-off."
    if record.verdict is Verdict.INCONCLUSIVE:
        return "This change could not be checked."
    left_out = [
        check.name for check in record.checks if check.name in ("rules", "suite") and not check.required
    ]
    return f"(Not run: {' and '.join(left_out)}.)" if left_out else ""


def evidence(record: Record) -> Iterator[str]:
    """What the runs showed."""
    if record.suite and (record.suite.passed or record.suite.red):
        yield from _tests(record.suite, untouched=not record.protected and record.verdict is Verdict.PASS)
    elif record.verdict is Verdict.PASS and record.checks[0].status is Status.PASSED:
        yield "No edit to tests or their set-up needs sign-off."
    for check in record.checks:
        if check.required and check.status is Status.SKIPPED:
            yield f"Nothing to check: {check.reason}."
    yield from holdout.sentences(record)
    if record.coverage:
        covered = sum(len(file.covered) for file in record.coverage)
        missed = [f"{file.path}:{line}" for file in record.coverage for line in file.uncovered]
        ran = f"The tests ran {covered:,} of {count(covered + len(missed), 'changed statement')}"
        yield f"{ran}; not {some(missed, 2)}." if missed else f"{ran}."
    if record.mutation and record.mutation.score is not None:
        statuses = [
            mutant.status for mutant in record.mutation.mutants if mutant.status is not MutantStatus.INVALID
        ]
        caught, uncovered = sum(status.caught for status in statuses), statuses.count(MutantStatus.UNCOVERED)
        rest = (
            f"; {uncovered:,} {'is' if uncovered == 1 else 'are'} in code that no test runs"
            if uncovered
            else ""
        )
        faults = count(len(statuses), "fault")
        yield f"{caught:,} of {faults} put into the code {'was' if caught == 1 else 'were'} caught{rest}."


def _tests(suite: SuiteInfo, untouched: bool) -> Iterator[str]:
    counts = [f"{suite.red:,} {'is' if suite.red == 1 else 'are'} red"] * bool(suite.red)
    counts += [f"{suite.skipped:,} skipped"] * bool(suite.skipped)
    yield (
        ", ".join([f"{count(suite.passed, 'test')} {'passes' if suite.passed == 1 else 'pass'}", *counts])
        + "."
    )
    new = [test for test in suite.tests if test.state == "new" and test.name]
    failing = sum(test.base_head in (Outcome.FAILED, Outcome.CRASHED, Outcome.TIMEOUT) for test in new)
    unloadable = sum(test.base_head is Outcome.DID_NOT_LOAD for test in new)
    parts = [f"{failing:,} {'fails' if failing == 1 else 'fail'}"] * bool(failing)
    parts += [f"{unloadable:,} cannot load"] * bool(unloadable)
    if new and (parts or any(test.base_head for test in new)):
        yield f"{count(len(new), 'new test')}; {' and '.join(parts) or 'none fails'} without the change."
    fixed = sum(
        bool(test.base_base and test.base_base.red and test.head_base is Outcome.PASSED)
        for test in suite.tests
    )
    if fixed:
        yield f"{count(fixed, 'old test')} turned green."
    if untouched:
        edited = sum(test.state in ("edited", "removed") for test in suite.tests)
        yield (
            f"{count(edited, 'old test')} changed, and none checks less."
            if edited
            else "No old test changed."
        )
