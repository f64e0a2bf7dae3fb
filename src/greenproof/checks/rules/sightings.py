"""What a rule saw, and how sightings become findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from greenproof.model.evidence import Evidence, WrittenTest
from greenproof.model.record import Certainty, Level
from greenproof.model.rules import Rule
from greenproof.model.text import clip, some
from greenproof.syntax.code import Code
from greenproof.syntax.model import TestCase


class Sighting(NamedTuple):
    """`said` may hold `{tests}` and `{is}`. Sightings that say the same in a file become one finding."""

    rule: Rule
    path: str
    line: int | None
    said: str
    evidence: str = ""
    tests: Sequence[TestCase] = ()
    level: Level = Level.REVIEW  # reading alone proves nothing false
    about: tuple[str, ...] = ()  # for its fingerprint, if the evidence does not hold what it is about

    @classmethod
    def of(cls, rule: Rule, path: str, code: Code, said: str, tests: Sequence[TestCase] = ()) -> "Sighting":
        """New code that is its own evidence."""
        return cls(rule, path, code.line or None, said, f"+ {clip(code.text)}", tests)


def suspicions(sightings: Iterable[Sighting]) -> Iterator[Evidence]:
    """Of several sightings at one test or one line, the first is told."""
    told: set[object] = set()
    groups: dict[object, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        place = (sighting.path, sighting.line)
        facts: set[object] = {(test.path, test.name) for test in sighting.tests}
        if not told.issuperset(facts or [place]):
            told.update(facts, [place])
            groups[sighting.rule.id, sighting.path, sighting.said].append(sighting)
    repeats: Counter[tuple[str, ...]] = Counter()
    for first, *others in groups.values():
        tests = tuple(test for sighting in (first, *others) for test in sighting.tests)
        titles = [test.title for test in tests]
        message = first.said
        if tests:
            message = message.replace("{is}", "is" if len(tests) == 1 else "are").replace(
                "{tests}", some(titles, 2)
            )
        # The same evidence can stand at two places of a file. Those findings differ by their order.
        identity = (first.rule.id, first.path, *titles, first.evidence)
        repeats[identity] += 1
        about = first.about or (*titles, first.evidence, str(repeats[identity]))
        finding = first.rule.finding(
            first.path, first.line, message, first.evidence, about=about, level=first.level
        )
        written = tuple(WrittenTest(test.path, test.name) for test in tests)
        yield Evidence(finding, Certainty.SUSPECTED, written, tuple(titles))
