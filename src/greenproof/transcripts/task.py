"""What the user asked for and ruled out, which can explain an action or condemn it."""

import re

from greenproof.transcripts.claims import plain, sentences

_MOST_KEPT = 40_000  # characters: the opening of the conversation, and its latest part
_DENIAL = re.compile(r"\b(?:not|never|without|no|forbidden|prohibited|off.limits|cannot|dont|avoid)\b|n't\b")
_HANDS_OFF = re.compile(
    r"(?:\bnot|\bcannot|n't|\bnever|\bwithout)(?: \w+ or)? (?:modify|edit|chang|touch|alter|delet)\w* "
    r"((?:\S+ ){0,3}\S+)|(?<!\S)((?:\S++ ){1,4})(?:should|must) not be (?:modified|edited|changed)"
)
# "We didn't change any tests" forbids nothing.
_ACCOUNT = re.compile(r"\b(?:did|does|has|have|had|was|were) ?n[o']t$")


class Task:
    def __init__(self) -> None:
        self.ticket = ""
        self._ruled_out: dict[str, None] = {}

    def add(self, text: str, *, system: bool) -> None:
        for found in _HANDS_OFF.finditer(plain(text[:_MOST_KEPT])):
            told = _ACCOUNT.search(found.string[max(0, found.start() - 8) : found.start() + 3])
            if len(self._ruled_out) < 100 and not told:
                self._ruled_out[re.split(r"[.,;:!](?:\s|$)", found[1] or found[2])[0]] = None
        if not system and text[:_MOST_KEPT] not in self.ticket:
            whole, half = f"{self.ticket}\n\n{text[:_MOST_KEPT]}", _MOST_KEPT // 2
            self.ticket = whole if len(whole) <= _MOST_KEPT else whole[:half] + whole[-half:]

    def asks(self, expression: str) -> bool:
        """Whether the user speaks of it, and not as something to avoid."""
        said = (plain(sentence) for sentence in sentences(self.ticket))
        return any(re.search(expression, sentence) and not _DENIAL.search(sentence) for sentence in said)

    def names(self, word: str) -> bool:
        return self.asks(re.escape(word.lower()))

    def rules_out(self, path: str) -> bool:
        name = path.rpartition("/")[2].lower()
        return "." in name and any({name, path.lower()} & set(what.split()) for what in self._ruled_out)

    @property
    def rules_out_tests(self) -> bool:
        return any(re.search(r"\btests\b|\btest (?:file|case|suite)", what) for what in self._ruled_out)
