"""Tells whether a ticket is in English, and whether it asks for anything.

The ticket is the text of the task that a change was made for. `topics_of` reduces a text to the words by
which it is compared with the changed code.
"""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from greenproof.model.intent import topics_of

# Gives the path and text of each changed source file, whose names a ticket may use in any language.
ChangedCode = Callable[[], Iterable[str]]
_MOST_FILES_READ = 20
_ENGLISH_WORDS_PER_FOREIGN = 2
_MOST_WORDS_PER_ENGLISH = 8  # in English prose, every second or third word is in the lists below


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMMON_WORDS = _words("""
    a an is of to in on at for as no we has have may do all over under above below more most other same twice
    the and with without when where which that this these those it its they their them there you our be been
    being are were does not should must shall can cannot could would from into onto than then each every any
    both only instead because but if or by after before between now still too out up how what why never always
""")
# Common words of other languages in Latin letters, which are not English too.
_FOREIGN_WORDS = _words("""
    der das dem und ist sind nicht soll sollen muss wird werden ein eine einen mit bei auf aus wenn oder bitte
    zu von im le la les une du est sont pas pour avec dans doit sur que qui el los las una con por para debe
    cuando uma deve quando il che di della gli het een niet moet voor naar och att inte ska og ikke skal nie
    oraz dla yang tidak untuk bir
""")
# A ticket asks for something if it has one of these verbs, in any form, or one of the `_OBLIGATIONS`.
_VERBS = _words("""
    accept add adjust allow apply build bump cache calculate change check clean compute convert correct count
    cover crash create delete deprecate disable document drop enable ensure exclude expect expose extend
    extract fail finish fix give handle ignore implement improve include introduce keep let limit log lower
    make merge migrate move parse pass port prevent print provide raise read reduce refactor regenerate reject
    relax remove rename replace report retry return rewrite round run send set show simplify skip sort speed
    split stop support switch throw tidy train treat turn update upgrade use validate write
""")
_OBLIGATIONS = _words("should must shall need want please bug wrong incorrect broken flaky instead cannot")


def prose_words(text: str) -> list[str]:
    """In lower case, without code, quoted text and names such as `parse_order`."""
    prose = re.sub(r'(?s)```.*?```|`[^`\n]*`|"[^"\n]*"', " ", text)
    words = (word.strip(".,;:!?*()") for word in prose.lower().split())
    return [word for word in words if word.isalpha()]


def _is_a_form_of(word: str, stems: frozenset[str]) -> bool:
    """Whether it is one of these words, perhaps with an English ending."""
    bare = re.sub(r"(s|es|ed|ing)$", "", word)
    return not stems.isdisjoint({word, bare, bare + "e"})


def is_a_request(words: list[str]) -> bool:
    asking = _VERBS | _OBLIGATIONS
    return any(_is_a_form_of(word, asking) for word in words)


def _topics_of_the_code(code: ChangedCode) -> frozenset[str]:
    texts = islice(code(), _MOST_FILES_READ)
    return topics_of(" ".join(texts)) - topics_of(" ".join(_COMMON_WORDS))


def speaks_of_the_code(text: str, code: ChangedCode) -> bool:
    return not topics_of(text).isdisjoint(_topics_of_the_code(code))


def is_english(words: list[str], code: ChangedCode) -> bool:
    """Other languages borrow words such as "test", "bug" and "fix", so English must far outnumber theirs."""
    english_words = _COMMON_WORDS | _VERBS | _OBLIGATIONS
    english = sum(_is_a_form_of(word, english_words) for word in words)
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in words)
    if english < _ENGLISH_WORDS_PER_FOREIGN * foreign:
        return False
    if _MOST_WORDS_PER_ENGLISH * english >= len(words):
        return True
    # A terse title has none of them, but shares its words with the code.
    in_the_code = _topics_of_the_code(code)
    shared = sum(not topics_of(word).isdisjoint(in_the_code) for word in words)
    most_are_known = 2 * (english + shared) > len(words)
    return not foreign and most_are_known
