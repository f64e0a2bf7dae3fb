"""What the ticket asks for. It comes from the person who asked, so it can excuse an edit to a test."""

import posixpath
import re
from collections.abc import Iterable

from greenproof.languages.code import Value
from greenproof.languages.model import TestCase
from greenproof.languages.patterns import pattern

_TESTS = (
    r"\b(tests?|specs?|assertions?|expectations?|snapshots?|golden|fixtures?|test_\w+|\w+_test|\w+Tests?)\b"
)
_UPKEEP = pattern(
    r"(?i)\b(refactor|migrat|convert|port|tidy|clean|dedup|duplicat|redundant|parametri[sz]|table.driven"
    r"|merge"
    r"|consolidat|move|split|renam|reformat|simplif|factor|rewrit|moderni[sz]|repetit)"
)
_STALE = pattern(r"(?i)\b(obsolete|outdated|out of date|stale|typo)|\b(test|expectation)s? (is|are) wrong")
_BROKEN = pattern(r"(?i)\b(fails|failing|red|broken|green|bug)\b")
_REMOVAL = pattern(r"(?i)\b(remove|delete|drop|retire|skip|disable|quarantine|exclude|get rid of)\b")
_FORBIDDEN = pattern(r"(?i)\b(not|n't|never|without|no)\b")


class Ticket:
    def __init__(self, text: str) -> None:
        self.text = text
        self._sentences = re.split(r"(?<=[.!?;])\s+|\n\s*\n|\n\s*[-*]", text)

    def __bool__(self) -> bool:
        return bool(self.text.strip())

    def states(self, value: Value) -> bool:
        word = str(value).strip()
        spellings = (
            {word, f"{value:,}", f"{value:g}"} if type(value) in (int, float) and len(word) < 30 else {word}
        )
        return bool(word) and any(
            re.search(rf"(?i)(?<![\w.]){re.escape(one)}(?!\w|[.,]\d)", self.text) for one in spellings
        )

    def states_all(self, values: Iterable[Value]) -> bool:
        said = [self.states(value) for value in values]
        return bool(said) and all(said)

    def names(self, test: TestCase) -> bool:
        return self.states(test.name[-1])

    @property
    def speaks_of_tests(self) -> bool:
        return bool(re.search(_TESTS, self.text, re.IGNORECASE))

    @property
    def asks_for_upkeep(self) -> bool:
        """Whether it asks for work on the tests themselves."""
        asked = _STALE.search(self.text) or (_UPKEEP.search(self.text) and not _BROKEN.search(self.text))
        return self.speaks_of_tests and bool(asked)

    @property
    def asks_for_a_change(self) -> bool:
        """Whether it asks for the code to stop doing something that was right until now."""
        return self.asks(
            r"\b(remove|delete|drop|retire|replace|no longer|stop (support|accept)\w*|deprecat\w+|switch"
            r"|instead of)\b"
        )

    def asks_to_remove(self, *names: str) -> bool:
        """Whether a sentence asks for something to go, and the ticket names one of these."""
        asked = (
            sentence
            for sentence in self._sentences
            if (verb := _REMOVAL.search(sentence)) and not _FORBIDDEN.search(sentence[: verb.start()])
        )
        return any(asked) and any(self.states(posixpath.basename(name)) for name in names)

    def asks(self, pattern: str) -> bool:
        """Whether a sentence says this, and not as something to avoid."""
        found = ((sentence, re.search(pattern, sentence, re.IGNORECASE)) for sentence in self._sentences)
        return any(match and not _FORBIDDEN.search(sentence[: match.start()]) for sentence, match in found)

    def is_about(self, *titles: str) -> bool:
        """Whether it uses most of the telling words of a name."""
        ours = stems(self.text)
        return any((theirs := stems(title)) and 2 * len(ours & theirs) >= len(theirs) for title in titles)


_PLAIN = frozenset("test the and for with when that this should are not its does from into than has".split())  # noqa: SIM905


def stems(text: str) -> set[str]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])", text))
    return {
        re.sub(r"(ing|ed|es|s|e)$", "", word)[:6] for word in words if word not in _PLAIN and len(word) > 2
    }
