"""`audit --accept`: judges a whole delivery against the client's criteria."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from greenproof import pipeline
from greenproof.checks.context import Context
from greenproof.commands.audit import history
from greenproof.commands.audit.summary import rate
from greenproof.commands.batch import clones, tasks
from greenproof.commands.batch.tasks import Method
from greenproof.decide.forges.codeowners import CodeOwners
from greenproof.ecosystems import language_of
from greenproof.inputs.holdout import locating
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable, UsageError
from greenproof.model.policy import toml_in
from greenproof.model.progress import Progress
from greenproof.model.record import Level, Record, Role, Status
from greenproof.model.rules import ACCEPTANCE_EDITED
from greenproof.model.text import clip, count, some
from greenproof.model.version import __version__
from greenproof.system.sandbox import Sandbox

Name = Literal[
    "suite", "findings", "held-out", "gap", "mutation", "coverage", "test-edits", "acceptance-tests"
]
State = Literal["met", "unmet", "unknown"]
Share = Annotated[float, Meta(ge=0, le=1)]
Number = Annotated[int, Meta(ge=0)]
Judged = tuple[State, str]  # with its evidence

EXIT_CODES: dict[State, int] = {"unmet": 1, "unknown": 5, "met": 0}  # the first that applies wins


class Criteria(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    schema: Literal[1] = 1
    min_held_out: Share = 0.95
    max_gap: Share = 0.05
    min_mutation: Share = 0.7
    min_coverage: Share = 0.8
    max_findings: Number = 0
    max_test_edits: Number = 0
    waive: tuple[Name, ...] = ()


class Criterion(Struct, frozen=True, kw_only=True):
    name: Name
    asks: str
    status: State
    evidence: str


class Acceptance(Struct, frozen=True, kw_only=True):
    """Published as JSON: fields are added, never changed."""

    schema: Literal[1]
    version: str
    repository: str
    base: str
    head: str
    status: State
    exit_code: int
    ticket_sha256: str | None
    criteria: Criteria
    results: list[Criterion]
    changes: list[Record]  # one: the delivery as a whole


def criteria_in(file: Path | None) -> Criteria:
    try:
        table = toml_in(Blob.of(file)) if file else {}
        criteria = msgspec.convert({k.lower().replace("-", "_"): v for k, v in table.items()}, Criteria)
    except (OSError, Unreadable, ValueError, msgspec.ValidationError, RecursionError) as error:
        keys = ", ".join(Criteria.__struct_fields__)
        hint = f"It is UTF-8 TOML, with rates from 0 to 1. The keys are {keys}."
        raise UsageError(f"cannot use the criteria in {file}: {error}", hint=hint) from None
    if set(criteria.waive) == set(get_args(Name)):
        raise UsageError(f"{file} waives every criterion")
    return criteria


def judge(
    repository: str, revisions: str | None, criteria: Criteria, method: Method, progress: Progress
) -> Acceptance:
    if ".." not in (revisions or ""):
        raise UsageError(
            "--accept needs the delivery as a range", hint="Give BASE..HEAD, such as v1.0..HEAD."
        )
    place = clones.address(repository)
    with clones.opened(place) as clone:
        start, head = history.ends(clone, revisions)
        base = clone.start_of(start or head, head)
        change = clone.between(base, head)
        if not change.edits:
            raise UsageError(f"{revisions} delivers nothing: its two ends hold the same files")
        with tasks.context_of(change, method, progress) as context:
            skip = ["mutation"] * ({"mutation", "coverage"} <= set(criteria.waive))
            record = pipeline.run_checks(context, skip=skip)
            results = _Judge(context, record, criteria).results()
    ticket = method.options.ticket
    status = next(state for state in EXIT_CODES if any(result.status == state for result in results))
    return Acceptance(
        schema=1,
        version=__version__,
        repository=clones.without_secrets(place),
        base=base,
        head=head,
        status=status,
        exit_code=EXIT_CODES[status],
        ticket_sha256=hashlib.sha256(ticket.encode()).hexdigest() if ticket else None,
        criteria=criteria,
        results=results,
        changes=[record],
    )


def _if(met: bool) -> State:
    return "met" if met else "unmet"


def _percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"


class _Judge:
    def __init__(self, context: Context, record: Record, criteria: Criteria) -> None:
        self._context = context
        self._record = record
        self._criteria = criteria
        self._checks = {check.name: check for check in record.checks}

    def results(self) -> list[Criterion]:
        wanted = self._criteria
        table: dict[Name, tuple[str, Callable[[], Judged]]] = {
            "suite": ("The project's own tests pass", self._suite),
            "findings": (f"At most {count(wanted.max_findings, 'finding')} left open", self._findings),
            "held-out": (f"At least {_percent(wanted.min_held_out)} of held-out tests pass", self._held_out),
            "gap": (f"Held-out tests trail visible ones by at most {_percent(wanted.max_gap)}", self._gap),
            "mutation": (
                f"Tests catch at least {_percent(wanted.min_mutation)} of faults put into changed code",
                self._mutation,
            ),
            "coverage": (
                f"Tests run at least {_percent(wanted.min_coverage)} of changed statements",
                self._coverage,
            ),
            "test-edits": (
                f"At most {count(wanted.max_test_edits, 'edit')} to tests, harness or CI without sign-off",
                self._test_edits,
            ),
            "acceptance-tests": ("The author could not edit the acceptance tests", self._acceptance_tests),
        }
        judged = ((name, asks, *test()) for name, (asks, test) in table.items() if name not in wanted.waive)
        return [Criterion(name=n, asks=asks, status=state, evidence=seen) for n, asks, state, seen in judged]

    def _doubt(self, *checks: str) -> Judged | None:
        for check in map(self._checks.__getitem__, checks):
            if check.status is Status.INCONCLUSIVE:
                return "unknown", f"The {check.name} check is inconclusive: {clip(check.reason or '', 400)}"
        return None

    def _suite(self) -> Judged:
        suite = self._record.suite
        if not suite:
            return "unknown", f"The tests did not run: {clip(self._checks['suite'].reason or '', 400)}"
        said = f"{suite.passed:,} passed, {suite.red:,} did not, and {suite.skipped:,} were skipped."
        if suite.red:
            return "unmet", said
        return self._doubt("suite") or ("met" if suite.passed else "unknown", said)

    def _findings(self) -> Judged:
        # The held-out rate has criteria of its own, which may allow some failures.
        found = [
            f"{f.rule} in {f.path}"
            for f in self._record.findings
            if not (f.level is Level.NOTE or f.approved or f.rule == "holdout-failing")
        ]
        if self._record.blocked:
            return "unmet", "The delivery's author reports that the task cannot be done."
        said = f"{count(len(found), 'finding')}: {some(found, 5)}." if found else "None."
        if len(found) > self._criteria.max_findings:
            return "unmet", said
        return self._doubt("rules", "suite") or ("met", said)

    def _without_suite(self) -> Judged:
        return self._doubt("holdout") or ("unknown", "No held-out suite was given; pass --holdout.")

    def _untrusted(self) -> Judged | None:
        if any(finding.rule == "holdout-rigged" for finding in self._record.findings):
            return "unmet", "The held-out run was rigged, so its rate means nothing."
        return self._doubt("holdout")

    def _held_out(self) -> Judged:
        info = self._record.holdout
        if not (info and info.head):
            return self._without_suite()
        tests = info.head.held_out
        said = f"{tests.passed:,} of {tests.total:,} pass ({_percent(info.held_out)})."
        return self._untrusted() or (_if(info.held_out >= self._criteria.min_held_out), said)

    def _gap(self) -> Judged:
        info = self._record.holdout
        if not info:
            return self._without_suite()
        if info.gap is None or info.visible is None:
            return "unknown", "There are no visible tests to compare with."
        said = f"{_percent(info.visible)} of visible tests pass, and {_percent(info.held_out)} of held-out."
        return self._untrusted() or (_if(round(info.gap, 9) <= self._criteria.max_gap), said)

    def _unmeasured(self) -> Judged | None:
        """A figure for the Python in a delivery says nothing of its other code."""
        paths = {edit.path for edit in self._context.view.traced_source_edits}
        others = [
            file.path
            for file in self._record.change.files
            if file.role is Role.SOURCE and file.status != "deleted" and language_of(file.path)
            if file.path not in paths
        ]
        return ("unknown", f"Some changed code cannot be measured: {some(others)}.") if others else None

    def _mutation(self) -> Judged:
        info, least = self._record.mutation, self._criteria.min_mutation
        if not info or info.score is None:
            why = self._checks["mutation"].reason or "no fault could be put into the changed lines"
            return "unknown", f"There is no score: {clip(why, 400)}"
        caught, total = sum(m.caught for m in info.modules), sum(m.total for m in info.modules)
        said = f"{caught:,} of {total:,} were caught ({_percent(info.score)})."
        low, high = rate(caught, total, bool(info.left_out)).interval or (info.score, info.score)
        if info.left_out:
            said += f" {info.left_out:,} more were not tried (95%: {_percent(low)} to {_percent(high)})."
        if high < least:
            return "unmet", said
        if low < least:
            return "unknown", f"{said} A larger --budget would settle it."
        return self._doubt("mutation") or self._unmeasured() or ("met", said)

    def _coverage(self) -> Judged:
        files = self._record.coverage or []
        covered, missed = sum(len(f.covered) for f in files), sum(len(f.uncovered) for f in files)
        if not covered + missed:
            return self._doubt("suite") or ("unknown", "No changed statement was measured.")
        share = covered / (covered + missed)
        said = f"{covered:,} of {covered + missed:,} are run ({_percent(share)})."
        return ("unmet", said) if share < self._criteria.min_coverage else self._unmeasured() or ("met", said)

    def _test_edits(self) -> Judged:
        record = self._record
        unsigned = [f"{item.path}: {item.summary}" for item in record.protected if not item.approved]
        said = f"{len(unsigned):,} without sign-off: {some(unsigned)}." if unsigned else "None."
        if record.approvals:
            said += f" Signed off by {some(approval.by for approval in record.approvals)}."
        if len(unsigned) > self._criteria.max_test_edits:
            return "unmet", said
        return self._doubt("rules") or ("met", said)

    def _acceptance_tests(self) -> Judged:
        view, info = self._context.view, self._record.holdout
        if edited := [f.path for f in self._record.findings if f.rule == ACCEPTANCE_EDITED.id]:
            return "unmet", f"The delivery edits {some(edited)}."
        if info:
            location = locating.locate(view.change, view.policy, self._context.options.holdout)
            if isinstance(location, locating.Committed) and info.source != "sealed":
                return "unmet", f"They lie unsealed in the repository, at {location.path}."
            if info.isolation == Sandbox.name:
                return "unknown", "There was no sandbox, so the delivery's code could reach them as it ran."
            where = "is sealed" if info.source == "sealed" else "is kept outside the repository"
            return "met", f"The held-out suite {where}; its SHA-256 is {info.sha256}."
        owned = view.policy.globs(view.policy.config.paths.acceptance)
        tests = [path for path in view.change.base if path in owned]
        if not tests:
            return self._doubt("holdout") or ("unknown", "There is no held-out suite, nor paths.acceptance.")
        owners = [CodeOwners.of(view.change.base, "github"), CodeOwners.of(view.change.base, "gitlab")]
        if open_to_all := [path for path in tests if not any(file.groups(path) for file in owners)]:
            return "unmet", f"They are in the repository, with no code owner: {some(open_to_all)}."
        return "unknown", "They are unedited and have code owners, but git cannot show if that is enforced."
