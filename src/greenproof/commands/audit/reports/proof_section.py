"""The section that gives the proven share, in the report of a deep audit and in that of a delivery.

A unit is a changed function, or a like piece of a change. It is pinned if a test fails when it is undone or
emptied. A refactored one is guarded if the tests catch every fault put into it. Either way it is proven.
A deep audit is one that runs the tests.
"""

from greenproof.commands.audit.proven_share import NO_PROOF, ProvenShare
from greenproof.commands.audit.reports.layout import Section, cell_text
from greenproof.commands.audit.summary import rate
from greenproof.model.record import ProofStatus

_MEANINGS = {
    ProofStatus.PROVEN: "Every unit is pinned or guarded",
    ProofStatus.PARTIAL: "Some units are",
    ProofStatus.UNPROVEN: "No unit is",
    ProofStatus.NONE: "No product code changed",
    NO_PROOF: "The proof check did not run",
}


def proof_section(share: ProvenShare) -> Section:
    if share.total:
        # The units of one change are not independent, so even a sample gets no interval.
        proven = cell_text(rate(share.proven, share.total, sampled=False))
        by_status = ", ".join(f"{number:,} {status}" for status, number in share.units.items() if number)
        sentence = f"Changed units that a test pins or guards: {proven}. By status: {by_status}."
    else:
        sentence = "No changed unit was tried."
    rows = [(status, number, _MEANINGS[status]) for status, number in share.changes.items() if number]
    return Section("Proof", [sentence], ("Proof", "Changes", "Meaning"), rows)
