"""What a rule saw, and how sightings become findings.

Two sightings of "{tests} {is} now skipped" in one file become the finding "test_a and test_b are now
skipped". A finding's fingerprint identifies it from one run to the next, so that it can be signed off.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from greenproof.model.evidence import Evidence, WrittenTest
from greenproof.model.record import Certainty, Level
from greenproof.model.rules import Rule
from greenproof.model.text import clip, some
from greenproof.syntax.code import Code
from greenproof.syntax.tests import TestCase


class Sighting(NamedTuple):
    """One thing that a rule saw. Sightings with the same rule, file and message become one finding.

    In `message`, `{tests}` stands for the names of their tests, and `{is}` for "is" or "are".
    """

    rule: Rule
    path: str
    line: int | None
    message: str
    evidence: str = ""
    tests: Sequence[TestCase] = ()
    level: Level = Level.REVIEW  # reading alone cannot show that a change is wrong
    about: tuple[str, ...] = ()  # what its fingerprint is made from, in place of its tests and evidence

    @classmethod
    def of(
        cls, rule: Rule, path: str, code: Code, message: str, tests: Sequence[TestCase] = ()
    ) -> "Sighting":
        """A sighting of new code that is its own evidence."""
        return cls(rule, path, code.line or None, message, f"+ {clip(code.text)}", tests)


def suspicions(sightings: Iterable[Sighting]) -> Iterator[Evidence]:
    """Turns sightings into findings that later runs may confirm or clear."""
    groups: dict[tuple[str, str, str], list[Sighting]] = defaultdict(list)
    for sighting in _first_at_each_place(sightings):
        groups[sighting.rule.id, sighting.path, sighting.message].append(sighting)
    repeats: Counter[tuple[str, ...]] = Counter()
    for group in groups.values():
        first = group[0]
        tests = [test for sighting in group for test in sighting.tests]
        titles = [test.title for test in tests]
        # The same evidence can stand at two places of a file. Those findings differ by their order.
        identity = (first.rule.id, first.path, *titles, first.evidence)
        repeats[identity] += 1
        about = first.about or (*titles, first.evidence, str(repeats[identity]))
        message = _with_tests_named(first.message, titles)
        finding = first.rule.finding(
            first.path, first.line, message, first.evidence, about=about, level=first.level
        )
        written = tuple(WrittenTest(test.path, test.name) for test in tests)
        yield Evidence(finding, Certainty.SUSPECTED, written, tuple(titles))


def _first_at_each_place(sightings: Iterable[Sighting]) -> Iterator[Sighting]:
    """Drops a sighting if all its tests were seen before or, when it has none, if its line was."""
    seen_tests: set[tuple[str, tuple[str, ...]]] = set()
    seen_lines: set[tuple[str, int | None]] = set()
    for sighting in sightings:
        tests = {(test.path, test.name) for test in sighting.tests}
        line = (sighting.path, sighting.line)
        is_known = tests <= seen_tests if tests else line in seen_lines
        if not is_known:
            seen_tests |= tests
            seen_lines.add(line)
            yield sighting


def _with_tests_named(message: str, titles: list[str]) -> str:
    if not titles:
        return message
    verb = "is" if len(titles) == 1 else "are"
    return message.replace("{is}", verb).replace("{tests}", some(titles, 2))
