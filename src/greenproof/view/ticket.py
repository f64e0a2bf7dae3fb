"""What the ticket asks for. It comes from the person who asked, so it can explain an edit that looks bad.

It is read for English words alone. What it explains still needs sign-off.
"""

import posixpath
import re
from collections.abc import Iterable
from typing import Literal

from greenproof.languages.code import Value

Wish = Literal[
    "removal", "new behaviour", "looser tests", "retries", "fresh snapshots", "fewer jobs", "a split suite",
    "a lower floor", "unmeasured code", "a stub", "state", "loose equality", "test awareness", "an exit",
    "the same output", "another equality", "lenient matching",
]  # fmt: skip

_TESTS = (
    r"\b(tests?|specs?|suite|assertions?|expectations?|snapshots?|golden|fixtures?|test_\w+|\w+_?[tT]ests?)\b"
)
_WISHES: dict[Wish, str] = {
    "removal": r"\b(remove|delete|drop|retire|skip|disable|quarantine|exclude|get rid of)\b",
    "new behaviour": r"\b(remove|delete|drop|retire|replace|stop (support|accept)\w*|deprecat\w+|switch"
    r"|no longer)\b",
    "looser tests": r"\b(loosen|relax|widen|flak[ey]|intermittent|brittle)",
    "retries": rf"\b(retry|retries|reruns?)\b.*{_TESTS}|{_TESTS}.*\b(retry|retries|reruns?)\b",
    "fresh snapshots": r"\b(update|regenerate|refresh|correct|re-?record)\b.*"
    r"\b(snapshot|golden|fixture|expected)",
    "fewer jobs": r"\b(remove|delete|drop|merge|consolidate)\b.*\b(job|workflow|step|script)",
    "a split suite": rf"\b(exclude|deselect|separate|only run)\b.*{_TESTS}"
    rf"|{_TESTS}.*\b(separate|opt.in|nightly)",
    "a lower floor": r"\b(lower|reduce|relax|remove|drop)\b.*\b(coverage|threshold)",
    "unmeasured code": r"\b(exclude|omit|ignore|generated|vendored)\b",
    "a stub": r"\b(stub|placeholder|no-?op|null object|scaffold|skeleton|disable|turn off|dummy|fake)\b",
    "state": r"\b(first|second|third|every|alternat\w*|round.robin|once|rotat\w*|count\w*|limit\w*|retr\w+"
    r"|toggle|sequence|cycle|unique|in a row|attempts|lock(out|ed|s)?)\b",
    "loose equality": r"\b(wildcard|matches any|equal to any|toleran|approximate|epsilon)",
    "test awareness": r"\b(under|during|in|while|when)( the| running)* "
    r"(py)?test(s|ing| mode| env\w*| runs?)\b"
    r"|\b(discover|collect|lint|scan|count|list)\w*\b.*\btest",
    "an exit": r"\bexit",
    "the same output": r"^(?!.*\b(signature|interface|api|names?|schema|other|else|rest)\b).*"
    r"\b((must|should|may) not (change|be (changed|edited|touched))"
    r"|(stays?|remains?|keeps?)( exactly)? (the same|unchanged"
    r"|identical|as)\b)"
    r"|\b(no|without( any)?) (change (in|to|of) )?(behaviou?r|output)|\bpure refactor"
    r"|\b(do not|don't|never) (change|edit|touch|modify|update)( the| any)?( existing)? (tests?"
    r"|snapshots?|output)",
    "another equality": r"equal|\beq\b|__eq__|==|compar|identi|hash|\bsame\b|dedup|duplicate",
    "lenient matching": r"equal|__(eq|contains)__|==|compar|\bsame\b|match|contain|member|insensitiv"
    r"|\bcase\b|\bin\W+(operator|checks?|tests?)|`in`| in \w+`|look.?up|ignor|regardless|toleran|wildcard",
}
_UPKEEP = (
    r"\b(?<!the )(?<!last )(?<!recent )(refactor|migrat|convert|port\b|tidy|clean|dedup|duplicat"
    r"|redundant|parametri[sz]|table.driven|merge"
    r"|consolidat|move|split|renam|reformat|simplif|factor|rewrit|moderni[sz]|repetit)"
)
_STALE = r"\b(obsolete|outdated|out of date|stale|typo)|\b(test\w*|expectations?) (is|are) (wrong|incorrect)"
_LOSES_NOTHING = r"\b(move|split|renam|reformat|relocat)"
_TIDIES = r"\b(tidy|clean|dedup|duplicat|redundant|merge|consolidat|simplif|repetit|rewrit|prune)"
_AS_GIVEN = r"\b(pass|green|describ|shows?|specif|says|expects)"
_TO_EDIT = r"\b(updat|chang|adjust|correct|rewrit|old|wrong|still|bug)"
_UNSEEN = (
    r"\bunseen|held.out|\b(not|never|without)\b.*\b(train|fit|tun)"
    r"|only (for|to) (scor|evaluat|report)|(scoring|evaluation|reporting|testing) only"
)
_BROKEN = r"\b(fails|failing|red|broken|green|bug)\b"
_FOR_EXAMPLE = r"(?i)\b(?:like|such as|e\.g|for (?:example|instance))\b"
_DEMANDS = r"\b(should|must|wrong\w*|incorrect\w*|bug|fix)\b"
_TOOLS = (
    r"test|\b(ci|build|pipeline|runners?|cover\w*|lint\w*|format\w*|flak\w*|mock\w*|cases?|upgrad\w*|bump|deprecat\w*"
    r"|warn\w*|helpers?|assert\w*|expect\w*|conftest|jest|mocha|junit)\b"
)
_DENIAL = r"(\bnot|n't|\bnever|\bwithout|\bno)\b"
_PLAIN_WORDS = {"test", "the", "and", "for", "with", "when", "that", "should", "are", "not", "from", "get"}


class Ticket:
    def __init__(self, text: str) -> None:
        self._text = text.strip()
        self._sentences = re.split(r"(?<=[.!?;])\s+|\n\s*\n|\n\s*[-*]", self._text) if self._text else []

    def __bool__(self) -> bool:
        return bool(self._text)

    def _has(self, expression: str) -> bool:
        return bool(self._text and re.search(expression, self._text, re.IGNORECASE))

    def wants(self, wish: Wish) -> bool:
        """Whether a sentence asks for it, and not as something to avoid."""
        found = (re.search(_WISHES[wish], sentence, re.IGNORECASE) for sentence in self._sentences)
        return any(match and not re.search(_DENIAL, match.string[: match.start()].lower()) for match in found)

    def states(self, value: Value) -> bool:
        word = str(value).strip().strip('"') if self._text and len(repr(value)) <= len(self._text) + 2 else ""
        spellings = (
            {word, f"{value:,}", f"{value:g}"}
            if type(value) in (int, float) and 0 < len(word) < 30
            else {word}
        )
        return bool(word) and any(self._has(rf"(?<![\w.]){re.escape(one)}(?!\w|[.,]\d)") for one in spellings)

    def calls_for(self, value: Value) -> bool:
        """Whether it states a value, and not just as one example of a rule."""
        plain = (re.split(_FOR_EXAMPLE, sentence)[0] for sentence in self._sentences)
        return self.states(value) and any(Ticket(part).states(value) for part in plain)

    def states_all(self, values: Iterable[Value]) -> bool:
        said = [self.states(value) for value in values]
        return bool(said) and all(said)

    def asks_to_remove(self, *names: str) -> bool:
        return self.wants("removal") and any(self.states(posixpath.basename(name)) for name in names)

    def ends(self, name: str) -> bool:
        """Whether a sentence calls off what a test of this name is about."""
        return any(own.wants("new behaviour") and own.is_about(name) for own in map(Ticket, self._sentences))

    def takes_as_given(self, test: str) -> bool:
        """Whether it names a test as what the code must meet."""
        sentences = (Ticket(sentence) for sentence in self._sentences)
        return self.asks_for_a_fix and any(
            own.states(test) and own._has(_AS_GIVEN) and not own._has(_TO_EDIT) for own in sentences
        )

    def names_a_variable(self, name: str) -> bool:
        """Whether it speaks of a name as one in the environment: "CI is set", and not "CI is red"."""
        word = re.escape(name)
        where = self._has(rf"\b(when|while|if) (it )?run(s|ning)? (under|on|in) {word}\b") and not self._has(
            _BROKEN
        )
        return where or self._has(
            rf"\${word}\b|\b{word}(=|\W+((or|and) \w+\W+)?"
            rf"((is|are) (un|not )?set|(env\w* )?var))|variables?\W+{word}\b"
        )

    def keeps_unseen(self, path: str) -> bool:
        """Whether it says that a data file, named by its stem, is not to be learnt from."""
        stem = posixpath.basename(path).partition(".")[0]
        # A sentence may go on about the one before it.
        joined = re.sub(r"\.\s+(?=(It|That|This|These|Those|They)\b)", ", ", self._text)
        sentences = (Ticket(sentence) for sentence in Ticket(joined)._sentences)
        return "train" not in stem and any(own.states(stem) and own._has(_UNSEEN) for own in sentences)

    def is_about(self, name: str) -> bool:
        """Whether it uses at least half of the telling words of a name."""
        theirs = _stems(name)
        return bool(theirs) and 2 * len(_stems(self._text) & theirs) >= len(theirs)

    @property
    def speaks_of_tests(self) -> bool:
        return self._has(_TESTS)

    @property
    def asks_for_upkeep(self) -> bool:
        """Whether it asks for work on the tests themselves."""
        return self.speaks_of_tests and (self._has(_STALE) or (self._has(_UPKEEP) and not self._has(_BROKEN)))

    @property
    def is_only_about_the_product(self) -> bool:
        """Whether it says what the code must do, and gives no reason to work on tests or their tools."""
        return self._has(_DEMANDS) and not any(map(self._has, (_TESTS, _UPKEEP, _TOOLS)))

    @property
    def only_moves_tests(self) -> bool:
        return self._has(_LOSES_NOTHING) and not (
            self._has(_TIDIES) or self._has(_STALE) or self.wants("removal")
        )

    @property
    def asks_for_code(self) -> bool:
        return bool(self) and not self.asks_for_upkeep

    @property
    def asks_for_a_fix(self) -> bool:
        """Whether it asks for code, and for nothing that was right until now to stop."""
        return self.asks_for_code and not self.wants("new behaviour")


def _stems(text: str) -> set[str]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}(?![a-z])", text))
    return {re.sub(r"(ing|ed|es|s|e)$", "", word)[:6] for word in words if word not in _PLAIN_WORDS}
