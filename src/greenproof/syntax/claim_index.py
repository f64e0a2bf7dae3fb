"""Finds the claims that imply a given one, without trying each of them in turn."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from greenproof.syntax.claims import Claim, data_key

# Claims with one subject, and relations of one family, can imply each other.
_FAMILIES = {"raises": "raises", "in": "in", "not in": "not in", "<": "<", "<=": "<", ">": ">", ">=": ">"}


class ClaimIndex:
    """There is one kind of key for each way in which `Claim.implies` can hold."""

    def __init__(self, claims: Iterable[Claim] = ()) -> None:
        self._claims: list[Claim] = []
        self._places: dict[Hashable, list[int]] = defaultdict(list)
        for claim in claims:
            self.add(claim)

    def add(self, claim: Claim) -> None:
        keys = _shared_keys(claim)
        if claim.relation in ("==", "is") and claim.expected.constant:
            keys.append(("has a value", claim.subject.shape))
            keys.append(("has the value", claim.subject.shape, data_key(claim.expected)))
        for key in keys:
            self._places[key].append(len(self._claims))
        self._claims.append(claim)

    def implying(self, claim: Claim) -> Iterator[Claim]:
        """In the order in which they were added."""
        keys = _shared_keys(claim)
        for topic in claim.topics:
            if topic == claim.subject.shape and claim.relation == "==" and claim.expected.constant:
                keys.append(("has the value", topic, data_key(claim.expected)))
            else:
                keys.append(("has a value", topic))
        places = {place for key in keys for place in self._places.get(key, ())}
        candidates = (self._claims[place] for place in sorted(places))
        return (candidate for candidate in candidates if candidate.implies(claim))


def _shared_keys(claim: Claim) -> list[Hashable]:
    keys: list[Hashable] = [("terms", frozenset((claim.subject.shape, claim.expected.shape)))]
    if claim.relation in _FAMILIES:
        keys.append(("family", claim.subject.shape, _FAMILIES[claim.relation]))
    return keys
