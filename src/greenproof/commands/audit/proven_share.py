"""Adds up the proofs of one or more changes: how many of their units the tests pin or guard.

A unit is a changed function, or a like piece of a change. It is pinned if a test fails when it is undone or
emptied. A refactored one is guarded if the tests catch every fault put into it. Either way it is proven.
"""

from collections import Counter

from msgspec import Struct

from greenproof.model.record import Proof, ProofStatus, UnitStatus

NO_PROOF = "unknown"  # the status of a change on which the proof check did not run


class ProvenShare(Struct, frozen=True, kw_only=True):
    """Published as JSON: fields are added, never changed.

    `proven` counts the units that are pinned or guarded. `total` counts all units, the unjudged too.
    `units` and `changes` give the number of each by status.
    """

    proven: int
    total: int
    units: dict[str, int]
    changes: dict[str, int]


class ProofCounts:
    """Counts units and changes by their status, one change at a time."""

    def __init__(self) -> None:
        self._units: Counter[UnitStatus] = Counter()
        self._changes: Counter[str] = Counter()

    def add(self, proof: Proof | None) -> None:
        if proof is None:
            self._changes[NO_PROOF] += 1
        else:
            self._changes[proof.status.value] += 1
            self._units.update(unit.status for unit in proof.units)

    def share(self) -> ProvenShare:
        change_statuses = [status.value for status in ProofStatus] + [NO_PROOF]
        return ProvenShare(
            proven=sum(number for status, number in self._units.items() if status.is_proven),
            total=self._units.total(),
            units={status.value: self._units[status] for status in UnitStatus},
            changes={status: self._changes[status] for status in change_statuses},
        )


def share_of(proof: Proof | None) -> ProvenShare:
    """The proven share of a single change."""
    counts = ProofCounts()
    counts.add(proof)
    return counts.share()
