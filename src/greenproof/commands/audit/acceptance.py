"""`audit --accept`: checks a whole delivery as one change, and judges it by the client's criteria.

A delivery is a range of commits, such as a contractor's work. A criterion is a demand such as "tests run at
least 80% of changed statements".
"""

import hashlib
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from greenproof import pipeline
from greenproof.commands.audit import history
from greenproof.commands.audit.criteria import Criteria
from greenproof.commands.audit.criteria_judge import CriteriaJudge, Criterion, State
from greenproof.commands.audit.proven_share import ProvenShare, share_of
from greenproof.commands.batch import clones, tasks
from greenproof.commands.batch.tasks import Method
from greenproof.model.errors import UsageError
from greenproof.model.progress import Progress
from greenproof.model.record import Record
from greenproof.model.version import __version__

_EXIT_CODES: dict[State, int] = {"met": 0, "unmet": 1, "unknown": 5}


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
    proof: ProvenShare | None = None
    changes: list[Record]  # always one record: that of the delivery as a whole


def judge(
    repository: str, revisions: str | None, criteria: Criteria, method: Method, progress: Progress
) -> Acceptance:
    """Raises `UsageError` unless `revisions` is a range `BASE..HEAD` that changes some file."""
    if revisions is None or ".." not in revisions:
        hint = "Give BASE..HEAD, such as v1.0..HEAD."
        raise UsageError("--accept needs the delivery as a range", hint=hint)
    in_force = criteria.in_force()
    if "proof" in in_force:
        # This criterion asks that tests notice the undoing of some share of the changed functions. By default
        # only so many are tried, and a large delivery could never reach the share.
        method = replace(method, options=replace(method.options, require_proof=True))
    needs_mutation = "mutation" in in_force or "coverage" in in_force

    address = clones.address(repository)
    with clones.opened(address) as clone:
        start, head = history.ends(clone, revisions)
        base = clone.start_of(start or head, head)
        change = clone.between(base, head)
        if not change.edits:
            raise UsageError(f"{revisions} delivers nothing: its two ends hold the same files")
        with tasks.context_of(change, method, progress) as context:
            record = pipeline.run_checks(context, skip=[] if needs_mutation else ["mutation"])
            results = CriteriaJudge(context, record, criteria).results()

    ticket = method.options.ticket
    status = _worst_state(results)
    return Acceptance(
        schema=1,
        version=__version__,
        repository=clones.without_secrets(address),
        base=base,
        head=head,
        status=status,
        exit_code=_EXIT_CODES[status],
        ticket_sha256=hashlib.sha256(ticket.encode()).hexdigest() if ticket else None,
        criteria=criteria,
        results=results,
        proof=share_of(record.proof),
        changes=[record],
    )


def _worst_state(results: list[Criterion]) -> State:
    states = {result.status for result in results}
    if "unmet" in states:
        return "unmet"
    if "unknown" in states:
        return "unknown"
    return "met"
