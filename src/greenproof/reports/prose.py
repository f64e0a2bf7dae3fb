"""The sentences that sum up a record, for any report."""

from collections.abc import Iterator

from greenproof.model.record import Level, MutantStatus, Outcome, Record, Status, SuiteInfo, Verdict
from greenproof.model.text import clip, count, some
from greenproof.reports import holdout, review


def reason(record: Record) -> str:
    """Why the verdict is what it is, in one sentence."""
    serious = [f for f in record.findings if f.level is not Level.NOTE and not f.approved]
    if serious:
        more = f" ({count(len(serious) - 1, 'more finding')} below)" if len(serious) > 1 else ""
        return f"{serious[0].message}{more}."
    if waiting := sum(not item.approved for item in record.protected):
        verb = "needs" if waiting == 1 else "need"
        return f"{count(waiting, 'edit')} to tests or their set-up {verb} a person's sign-off."
    if record.verdict is Verdict.BLOCKED:
        return "The author reports that the task cannot be done as it stands."
    if record.verdict is Verdict.INCONCLUSIVE:
        return "This change could not be checked."
    signed = f"Signed off by {some(a.by for a in record.approvals)}." * bool(record.approvals)
    left_out = [
        check.name for check in record.checks if check.name in ("rules", "suite") and not check.required
    ]
    return f"{signed} (Not run: {' and '.join(left_out)}.)".lstrip() if left_out else signed


def doubts(record: Record, approved: bool = False) -> list[str]:
    """Why required checks could not run."""
    checks = (c for c in record.checks if c.required and c.status is Status.INCONCLUSIVE)
    reasons = (check.reason or "" for check in checks if check.approved is approved)
    return list(dict.fromkeys(line for reason in reasons for line in reason.split("\n")))


def gaps(record: Record) -> list[str]:
    """Whatever else the run says nothing about."""
    said = doubts(record)
    listed = [
        f"{item.path or item.check}: {item.reason}" for item in record.not_checked if item.reason not in said
    ]
    return [*doubts(record, approved=True), *listed]


def sections(record: Record) -> dict[str, list[str]]:
    """What bears on the verdict beside the findings and edits, by heading."""
    return {
        "Could not check": doubts(record),
        "Requirements, as a model read them": review.requirements(record),
        "Blocked": list(_blocked(record)),
        "Sign-off that does not count": [f"{r.by or r.credential}: {r.reason}" for r in record.refused],
        "Signed off": [
            f"{a.by} approved {count(len(a.fingerprints), 'item')}"
            + f": {clip(a.reason, 600)}" * bool(a.reason)
            for a in record.approvals
        ],
    }


def _blocked(record: Record) -> Iterator[str]:
    if report := record.blocked:
        yield f"The author says: {clip(report.reason, 2000)}"
        if report.confirmed:
            yield f"Confirmed to fail as given: {some(report.tests, 2)}."
        elif report.tests:
            yield f"No run has confirmed that {some(report.tests)} fails."


def how_to_sign_off(record: Record) -> str:
    if record.verdict is not Verdict.REVIEW:
        return ""
    accounts = [name for name in record.awaiting if name.startswith("@")]
    signers = [name for name in record.awaiting if not name.startswith("@")]
    ways = [f"an approving review from {some(accounts)}"] * bool(accounts)
    ways += [f"`greenproof approve` by {some(signers)}"] * bool(signers)
    return f"If this is right as it stands, it needs {' or '.join(ways)}." if ways else ""


def footer(record: Record) -> Iterator[str]:
    source = record.change.source.replace("-", " ")
    yield f"{record.base[:10]}..{record.head[:10] if record.head else source}" if record.base else source
    yield count(len(record.change.files), "file")
    if record.runs:
        yield f"sandbox: {record.runs[0].isolation}"
    if record.exit_code == 0 and record.verdict is not Verdict.PASS:
        yield f'exit code 0, since enforce = "{record.policy.enforce}"'
    yield f"{sum(check.seconds for check in record.checks):.1f} s"


def _left_open(record: Record) -> Iterator[str]:
    """With no sandbox at all, the footer says so."""
    if record.runs and record.runs[0].left_open and record.runs[0].isolation != "none":
        run = record.runs[0]
        yield f"The sandbox ({run.isolation}) left open: {'; '.join(run.left_open)}."


def evidence(record: Record) -> Iterator[str]:
    """What the runs showed."""
    if record.suite and (record.suite.passed or record.suite.red):
        yield from _tests(record.suite, untouched=not record.protected and record.verdict is Verdict.PASS)
    elif record.verdict is Verdict.PASS and record.checks[0].status is Status.PASSED and not record.protected:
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
    yield from review.sentences(record)
    yield from _left_open(record)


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
