"""Reads a change, runs the checks on it, and assembles the record."""

import os
import posixpath
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from msgspec import ValidationError, convert, structs

from greenproof.checks.context import CheckResult, Context, Options
from greenproof.decide import verdict as decision
from greenproof.edits.protected.files import APPROVALS_FOLDER
from greenproof.edits.view import ChangeView
from greenproof.inputs import sources
from greenproof.inputs.blocked import BLOCKED_FILE
from greenproof.inputs.holdout import Request
from greenproof.inputs.sources import Revisions, Source, StrPath
from greenproof.model import effort
from greenproof.model.change import Blob, Change, FileEdit, inside
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.policy import Model, Policy, Review, policy_for, read_policy
from greenproof.model.record import (
    ChangedFile,
    ChangeInfo,
    Check,
    Level,
    NotChecked,
    PolicyInfo,
    Record,
    Status,
    Verdict,
)
from greenproof.model.version import __version__
from greenproof.system import scratch

# Each is a package under checks/ with a `run` function, imported only if it is to run.
CHECKS = ("rules", "suite", "proof", "mutation", "probes", "holdout", "review")
_PACKAGES = {"suite": "four_runs"}
_ALWAYS_REQUIRED = ("rules", "suite", "holdout", "review")
_FORGE_VARIABLES = ("GITHUB_API_URL", "CI_API_V4_URL")
_EMPTY = "the change is empty: base and head hold the same files. For the last commit, pass --base HEAD~1."

Progress = Callable[[str, int, int | None], None]


def check(
    change: Source | None = None,
    *,
    ticket: str = "",
    only: Collection[str] = (),
    skip: Collection[str] = (),
    must_pass: Collection[str] = (),
    python: StrPath | None = None,
    policy: StrPath | None = None,
    jobs: int | None = None,
    budget_seconds: float | None = None,
    holdout: StrPath | None = None,
    holdout_key: StrPath | None = None,
    holdout_detail: StrPath | None = None,
    claims: Collection[str] = (),
    model: str | None = None,
    screen: str | None = None,
    token_cap: int | None = None,
    sandbox: bool = True,
    progress: Progress | None = None,
) -> Record:
    """Check one change, by default the working tree against the default branch.

    `ticket` is the text of what was asked. `policy` is a file to use in place of the base revision's.
    `holdout` names a held-out suite, `holdout_key` its key file, `holdout_detail` a file for what its
    tests said, and `claims` the features that the change is meant to deliver. `model`, `screen` and
    `token_cap` take the place of the policy's keys for the review. With `sandbox` false the change's code
    runs unconfined; otherwise none of it runs where no sandbox works.
    `progress` is called with a step, the amount done and the total, if known. Raises `GreenproofError`
    if the change or the policy cannot be read; a check that cannot run is reported in the record.
    """
    for name, value in (("only", only), ("skip", skip), ("must_pass", must_pass), ("claims", claims)):
        if isinstance(value, str):
            raise UsageError(f"{name}={value!r} must be a list of names, not one string")
    options = make_options(ticket, must_pass, python, jobs, budget_seconds)
    options = replace(
        options,
        holdout=Request.of(holdout, holdout_key, holdout_detail, claims),
        review=review_keys(model=model, screen=screen, token_cap=token_cap),
        policy_model=True,
        sandbox=sandbox,
    )
    with open_change(change or Revisions(), options, policy, progress) as context:
        return run_checks(context, only, skip)


def review_keys(**given: str | int | None) -> dict[str, str | int]:
    """Those of the policy's [review] that the user states. Raises `UsageError` for a bad one."""
    keys = {key: value for key, value in given.items() if value is not None}
    try:
        stated = convert(keys, Review)
    except ValidationError as error:
        raise UsageError(f"the review cannot be set up so: {error}") from None
    for name in (name for name in (stated.model, stated.screen) if name is not None):
        Model.parse(name)
    return keys


def make_options(
    ticket: str = "",
    must_pass: Collection[str] = (),
    python: StrPath | None = None,
    jobs: int | None = None,
    budget_seconds: float | None = None,
) -> Options:
    for name, value in (("jobs", jobs), ("budget_seconds", budget_seconds)):
        if value is not None and not value > 0:
            raise UsageError(f"{name}={value!r} must be above zero")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return Options(
        (),
        ticket,
        os.fspath(python) if python else None,
        tuple(must_pass),
        jobs or min(cores, 8),
        budget_seconds,
    )


@contextmanager
def open_change(
    source: Source, options: Options, policy_file: StrPath | None = None, progress: Progress | None = None
) -> Iterator[Context]:
    """`options.mutate_paths` come as the user typed them."""
    with ExitStack() as stack:
        folder = stack.enter_context(scratch.temporary())
        change = sources.read(source, stack, folder)
        options = replace(
            options, mutate_paths=tuple(_in_repository(change, path) for path in options.mutate_paths)
        )
        policy = policy_for(change, None if policy_file is None else policy_in(policy_file))
        yield Context(ChangeView(change, policy), options, folder, progress or _silent)


def _silent(step: str, done: int, total: int | None) -> None:
    pass


def _in_repository(change: Change, typed: str) -> str:
    checkout = change.checkout
    if checkout and os.path.isabs(typed):
        path = Path(os.path.relpath(os.path.realpath(typed), checkout.root)).as_posix()
    else:
        path = posixpath.normpath(posixpath.join(checkout.folder if checkout else "", Path(typed).as_posix()))
    path = "" if path == "." else path
    if not any(inside(known, path) for known in change.head):
        raise UsageError(f"{typed} is not a file or folder of head")
    return path


def policy_in(file: StrPath) -> Policy:
    try:
        policy = read_policy(os.fspath(file), Blob.of(Path(file)))
    except OSError as error:
        raise UsageError(f"cannot read the policy: {error}") from None
    if policy is None:
        raise UsageError(f"{file} has no [tool.greenproof] table")
    return replace(policy, path=Path(file).name)


def run_checks(context: Context, only: Collection[str] = (), skip: Collection[str] = ()) -> Record:
    for name in {*only, *skip}.difference(CHECKS):
        raise UsageError(f"there is no check named {name!r}", hint=f"The checks are {', '.join(CHECKS)}.")
    chosen = [name for name in CHECKS if name in (only or CHECKS) and name not in skip]
    if context.options.holdout.suite and "holdout" not in chosen:
        raise UsageError("--holdout needs the holdout check")
    if not (context.options.holdout.asked or context.config.holdout.suite or "holdout" in only):
        chosen = [name for name in chosen if name != "holdout"]
    if context.options.review and "review" not in chosen:
        raise UsageError("--model, --judge and the options beside them need the review check")
    if not (context.options.review or "review" in only or _policy_asks_a_model(context)):
        chosen = [name for name in chosen if name != "review"]
    if not chosen or (context.options.must_pass and "suite" not in chosen):
        raise UsageError("--must-pass needs the suite check" if chosen else "every check is skipped")
    context.options = replace(context.options, checks=tuple(chosen))
    results, seconds = {}, {}
    for name in CHECKS:
        started = time.monotonic()
        results[name] = _run(name, context) if name in chosen else CheckResult(skipped="not asked for")
        seconds[name] = time.monotonic() - started
    if context.options.transcripts:
        from greenproof.transcripts import joining

        started = time.monotonic()
        results["transcript"] = joining.run(context, results["review"])
        seconds["transcript"] = time.monotonic() - started
        chosen.append("transcript")
    checks = []
    for place, (name, result) in enumerate(results.items(), 1):
        settled = set().union(*(later.cleared for later in list(results.values())[place:]))
        standing = (finding for finding in result.findings if finding.fingerprint not in settled)
        result.findings = decision.weigh(standing, context.config)
        required = name in chosen and (name in _ALWAYS_REQUIRED or name in only or result.required)
        checks.append(_summed_up(name, result, required, seconds[name]))
        if result.doubts and not required:
            result.not_checked += [NotChecked(check=name, path=None, reason=doubt) for doubt in result.doubts]
    record = _with_blocked_report(context, _record(context, checks, list(results.values())))
    return _signed_off(context, record, {finding.fingerprint for finding in results["holdout"].findings})


def _policy_asks_a_model(context: Context) -> bool:
    """Not in an audit or a batch, where the cost would be a surprise and the policy may be a stranger's."""
    return context.options.policy_model and context.config.review.model is not None


def in_forge_ci() -> bool:
    return any(map(os.environ.get, _FORGE_VARIABLES))


def _with_blocked_report(context: Context, record: Record) -> Record:
    if not any(edit.path == BLOCKED_FILE for edit in context.view.change.edits):
        return record
    from greenproof.checks import blocked

    report, stale = blocked.read(context, suite_ran=record.suite is not None)
    findings = decision.weigh([*record.findings, *stale], context.config)
    return structs.replace(record, blocked=report, findings=findings)


def _signed_off(context: Context, record: Record, unseen: Collection[str]) -> Record:
    """The record with its verdict. Nothing more is imported or asked unless a sign-off could matter."""
    reach = {
        edit.item.fingerprint: [case.path for test in edit.tests for case in (test.old, *test.new)]
        for edit in (context.protected if record.protected else ())
    }
    matters = decision.matters(record, unseen, reach)
    ask_forge = context.options.ask_forge and in_forge_ci()
    approvals = []
    if matters and (
        ask_forge or any(inside(edit.path, APPROVALS_FOLDER) for edit in context.view.change.edits)
    ):
        from greenproof.decide import signoff

        found = signoff.gather(context, matters, ask_forge)
        approvals, record = (
            found.approvals,
            structs.replace(record, refused=found.refusals, awaiting=found.awaited),
        )
    record = decision.decided(record, approvals, context.config)
    if record.verdict in (Verdict.PASS, Verdict.BLOCKED):
        return structs.replace(record, refused=[], awaiting=[])
    signers = [signer.names[0] for signer in context.config.sign_off.keys]
    return structs.replace(record, awaiting=list(dict.fromkeys([*record.awaiting, *signers])))


def _run(name: str, context: Context) -> CheckResult:
    options = context.options
    if not (context.view.change.edits or options.mutate_all or options.must_pass or name == "holdout"):
        return CheckResult(doubts=[_EMPTY])
    try:
        # The limit is for one change, and whole projects can be far larger.
        with nullcontext() if options.mutate_all else effort.limited():
            result: CheckResult = import_module(f"greenproof.checks.{_PACKAGES.get(name, name)}").run(context)
    except CannotCheck as error:
        return CheckResult(doubts=[str(error)])
    except MemoryError:
        return CheckResult(doubts=["there is too little memory to check this change"])
    except OSError as error:
        if not scratch.is_full(error):
            raise
        return CheckResult(doubts=["the scratch disk is full. Point TMPDIR at a folder with more room."])
    return result


def _summed_up(name: str, result: CheckResult, required: bool, seconds: float) -> Check:
    # A doubt must hold back the verdict even if the findings beside it are signed off.
    if result.doubts:
        status = Status.INCONCLUSIVE
    elif any(finding.level is not Level.NOTE for finding in result.findings):
        status = Status.FAILED
    else:
        status = Status.SKIPPED if result.skipped else Status.PASSED
    reason = "\n".join(dict.fromkeys(result.doubts)) or result.skipped
    return Check(name=name, status=status, reason=reason, seconds=round(seconds, 2), required=required)


def _record(context: Context, checks: list[Check], results: list[CheckResult]) -> Record:
    view, config = context.view, context.config
    cleared = set().union(*(result.cleared for result in results))
    items = {item.fingerprint: item for result in results for item in result.protected}
    protected = [item for mark, item in items.items() if mark not in cleared]
    protected.sort(key=lambda item: (item.path, item.line or 0, item.summary))
    findings = decision.weigh((finding for result in results for finding in result.findings), config)
    return Record(
        schema=1,
        version=__version__,
        base=view.change.base_commit,
        head=view.change.head_commit,
        verdict=Verdict.INCONCLUSIVE,  # until it is decided
        exit_code=decision.EXIT_CODES[Verdict.INCONCLUSIVE],
        checks=checks,
        findings=findings,
        protected=protected,
        not_checked=list(dict.fromkeys(item for result in results for item in result.not_checked)),
        change=ChangeInfo(
            source=view.change.source, files=[_changed(view, edit) for edit in view.change.edits]
        ),
        policy=PolicyInfo(
            path=view.policy.path, sha256=view.policy.sha256, enforce=config.enforce, strict=config.strict
        ),
        runs=context.runs,
        suite=next((result.suite for result in results if result.suite), None),
        coverage=next((result.coverage for result in results if result.coverage is not None), None),
        proof=next((result.proof for result in results if result.proof), None),
        mutation=next((result.mutation for result in results if result.mutation), None),
        holdout=next((result.holdout for result in results if result.holdout), None),
        review=next((result.review for result in results if result.review), None),
        approvals=[],
        blocked=None,
    )


def _changed(view: ChangeView, edit: FileEdit) -> ChangedFile:
    renamed = edit.path != edit.old_path
    return ChangedFile(
        path=edit.path,
        old_path=edit.old_path if renamed else None,
        status="renamed" if renamed else "added" if not edit.old else "modified" if edit.new else "deleted",
        role=view.role(edit),
    )
