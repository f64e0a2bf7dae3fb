"""Finds the claims that imply a given one, without trying each of them in turn.

A claim is one thing that a test asserts. In `f() > 3`, the `subject` is `f()`, the `relation` is `>`, and
`expected` is `3`. The `shape` of code is a hash that ignores how it is written.

Each claim is filed under a few keys, one for each way in which `Claim.implies` can hold. So to find what
implies `f() > 3`, only the claims that compare `f()` with 3, bound it from below or give its value are tried.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from greenproof.syntax.claims import Claim
from greenproof.syntax.known_values import data_key

# Claims with one subject, and relations of one family, can imply each other.
_FAMILIES = {"raises": "raises", "in": "in", "not in": "not in", "<": "<", "<=": "<", ">": ">", ">=": ">"}


class ClaimIndex:
    def __init__(self, claims: Iterable[Claim] = ()) -> None:
        self._claims: list[Claim] = []
        self._positions: dict[Hashable, list[int]] = defaultdict(list)
        for claim in claims:
            self.add(claim)

    def add(self, claim: Claim) -> None:
        keys = _shared_keys(claim)
        if claim.relation in ("==", "is") and claim.expected.constant:
            keys.append(("has a value", claim.subject.shape))
            keys.append(("has the value", claim.subject.shape, data_key(claim.expected)))
        for key in keys:
            self._positions[key].append(len(self._claims))
        self._claims.append(claim)

    def implying(self, claim: Claim) -> Iterator[Claim]:
        """The claims that imply this one, in the order in which they were added."""
        keys = _shared_keys(claim)
        for topic in claim.topics:  # a known value for `f()` may settle `f() > 3` or `len(f()) == 2`
            if topic == claim.subject.shape and claim.relation == "==" and claim.expected.constant:
                keys.append(("has the value", topic, data_key(claim.expected)))
            else:
                keys.append(("has a value", topic))
        positions = {position for key in keys for position in self._positions.get(key, ())}
        candidates = (self._claims[position] for position in sorted(positions))
        return (candidate for candidate in candidates if candidate.implies(claim))


def _shared_keys(claim: Claim) -> list[Hashable]:
    """The keys under which a claim is both filed and looked for."""
    keys: list[Hashable] = [("terms", frozenset((claim.subject.shape, claim.expected.shape)))]
    if claim.relation in _FAMILIES:
        keys.append(("family", claim.subject.shape, _FAMILIES[claim.relation]))
    return keys
