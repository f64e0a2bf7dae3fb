"""Reads a ticket into an `Intent`. It comes from the person who asked, so it can explain an edit.

It is read for English words alone. What it explains still needs sign-off.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from greenproof.model.intent import Intent, Mentions, Wish, topics_of, words_of

_ENGLISH = """
    a an is of to in on at for as no we has have may do all over under above below more most other same twice
    the and with without when where which that this these those it its they their them there you our be been
    being are were does not should must shall can cannot could would from into onto than then each every any
    both only instead because but if or by after before between now still too out up how what why never always
"""
# Common words of other languages in Latin letters, which are not English too.
_FOREIGN = """
    der das dem und ist sind nicht soll sollen muss wird werden ein eine einen mit bei auf aus wenn oder bitte
    zu von im le la les une du est sont pas pour avec dans doit sur que qui el los las una con por para debe
    cuando uma deve quando il che di della gli het een niet moet voor naar och att inte ska og ikke skal nie
    jest dla yang tidak untuk bir
"""
# A ticket asks for something if it has one of these verbs, in any form, or one of the `_OBLIGATIONS`.
_VERBS = """
    accept add adjust allow apply build bump cache calculate change check clean compute convert correct count
    cover crash create delete deprecate disable document drop enable ensure exclude expect expose extend
    extract fail finish fix give handle ignore implement improve include introduce keep let limit log lower
    make merge migrate move parse pass port prevent print provide raise read reduce refactor regenerate reject
    relax remove rename replace report retry return rewrite round run send set show simplify skip sort speed
    split stop support switch throw tidy train treat turn update upgrade use validate write
"""
_OBLIGATIONS = "should must shall need want please bug wrong incorrect broken flaky instead cannot"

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
_NAMES_A_VARIABLE = (
    r"\$(\w+)",
    r"\b(\w+)(?==|\W+(?:(?:or|and) \w+\W+)?(?:(?:is|are) (?:un|not )?set|(?:env\w* )?var))",
    r"variables?\W+(\w+)",
)
_NAMES_A_PLACE_TO_RUN = r"\b(?:when|while|if) (?:it )?run(?:s|ning)? (?:under|on|in) (\w+)"

_DENIAL = (
    r"\b(not|cannot|never|without|no|nor|neither|nobody|(do|ca|wo|must|should)nt|avoid\w*|refrain\w*"
    r"|forbid\w*|prohibit\w*|disallow\w*|unacceptable|instead of|rather than)\b|n't\b"
)
# What rules a thing out after it was named: "a stub is not allowed", "skip nothing".
_LATER_DENIAL = (
    r"\b(is|are|was|be|will|would|does|do|must|may|should|can)( \w+ly)?( ?not|n't| never| no)\b|\b(wo|ca)n't"
    r"|\bnot (allowed|permitted|acceptable|an option|ok)"
    r"|\b(forbidden|prohibited|banned|disallowed|unacceptable|off.limits|cheating|out of the question)\b"
    r"|^\w* (no|none|nothing|neither)\b"
)
_CLAUSE_END = (
    r"[,;:()]|\s[-\u2013\u2014]+\s"
    r"|\b(and|but|so|because|since|as|if|when|where|while|until|unless|that|which|who|it|we|they)\b"
)
_DENIES_NOTHING = r"\bno(?= longer|-op\b)"
_EDITS = r"\b(remov|delet|drop|retir|skip|disabl|quarantin|exclud|touch|chang|edit|modif|alter|updat|rewrit)"
_BEFORE_A_BAN = r"(?i)(?=\bbut\b|\bwithout\b|(?:,|\band) (?:do ?n|never|not\b|you\b))"
_APOSTROPHES = r"(?<=n)[\u2018\u2019\u02bc\u00b4`](?=t\b)"
# These wishes are themselves bans, so a denial in their own words is part of them.
_WISHES_TO_KEEP = {"the same output"}
# A longer sentence, such as a pasted log, is read in pieces, which bounds the work for each.
_LONGEST_SENTENCE = 1000
_MOST_FILES_READ = 20


# Gives the path and text of each changed source file, whose names a ticket may use in any language.
ChangedCode = Callable[[], Iterable[str]]


def read(ticket: str, code: ChangedCode) -> Intent:
    """The empty intent, unless the ticket is in English and asks for something or speaks of the code."""
    text = ticket.strip()
    if not text:
        return Intent()
    prose = re.sub(_APOSTROPHES, "'", text)
    sentences = _sentences(prose)
    wishes = frozenset(wish for wish in _WISHES if any(_wants(wish, sentence) for sentence in sentences))
    speaks_of_tests = _has(_TESTS, prose)
    asks_to_rework = _asks_anywhere(_UPKEEP, sentences) and not _has(_BROKEN, prose)
    asks_for_upkeep = speaks_of_tests and (asks_to_rework or _has(_STALE, prose))
    words = _prose_words(prose)
    # A bug report may only say what happens.
    is_a_task = _is_a_request(words) or (not speaks_of_tests and _speaks_of_the_code(prose, code))
    asks_for_code = is_a_task and not asks_for_upkeep
    if not _is_english(words, code) or not (asks_for_code or asks_for_upkeep or wishes):
        return Intent()

    may_lose_tests = "removal" in wishes or _has(_STALE, prose) or _asks_anywhere(_TIDIES, sentences)
    gives_other_work = speaks_of_tests or _has(_UPKEEP, prose) or _has(_TOOLS, prose)
    as_written = _sentences(text)
    return Intent(
        is_known=True,
        asks_for_code=asks_for_code,
        asks_for_upkeep=asks_for_upkeep,
        only_moves_tests=_has(_LOSES_NOTHING, prose) and not may_lose_tests,
        speaks_of_tests=speaks_of_tests,
        is_only_about_the_product=_has(_DEMANDS, prose) and not gives_other_work,
        wishes=wishes,
        removable=_removable(sentences),
        editable=Mentions.of(*map(_without_bans, sentences)),
        called_off=tuple(
            topics_of(_without_bans(sentence)) for sentence in sentences if _wants("new behaviour", sentence)
        ),
        mentioned=Mentions.of(text),
        demanded=Mentions.of(*(re.split(_FOR_EXAMPLE, sentence)[0] for sentence in as_written)),
        given_tests=Mentions.of(*filter(_takes_a_test_as_given, sentences)),
        unseen_data=_unseen_data(prose),
        variables=_variables(prose),
        topics=topics_of(prose),
        words=words_of(prose),
    )


def _sentences(text: str) -> list[str]:
    return [
        sentence[start : start + _LONGEST_SENTENCE]
        for sentence in re.split(r"(?<=[.!?;])\s+|\n\s*\n|\n[ \t]*[-*]", text)
        for start in range(0, len(sentence), _LONGEST_SENTENCE)
    ]


def _has(expression: str, text: str) -> bool:
    return bool(re.search(expression, text, re.IGNORECASE))


def _prose_words(text: str) -> list[str]:
    """In lower case, without code, quoted text and names such as `parse_order`."""
    prose = re.sub(r'(?s)```.*?```|`[^`\n]*`|"[^"\n]*"', " ", text)
    words = (word.strip(".,;:!?*()") for word in prose.lower().split())
    return [word for word in words if word.isalpha()]


def _is_a_form_of(word: str, stems: set[str]) -> bool:
    """Whether it is one of these words, perhaps with an English ending."""
    bare = re.sub(r"(s|es|ed|ing)$", "", word)
    return not stems.isdisjoint({word, bare, bare + "e"})


def _is_a_request(words: list[str]) -> bool:
    asking = {*_VERBS.split(), *_OBLIGATIONS.split()}
    return any(_is_a_form_of(word, asking) for word in words)


def _topics_of_the_code(code: ChangedCode) -> frozenset[str]:
    texts = islice(code(), _MOST_FILES_READ)
    return topics_of(" ".join(texts)) - topics_of(_ENGLISH)


def _speaks_of_the_code(text: str, code: ChangedCode) -> bool:
    return not topics_of(text).isdisjoint(_topics_of_the_code(code))


def _is_english(words: list[str], code: ChangedCode) -> bool:
    """Other languages borrow words such as "test", "bug" and "fix", so English must far outnumber theirs."""
    english_words = {*_ENGLISH.split(), *_VERBS.split(), *_OBLIGATIONS.split()}
    foreign_words = set(_FOREIGN.split())
    english = sum(_is_a_form_of(word, english_words) for word in words)
    foreign = sum(word in foreign_words or not word.isascii() for word in words)
    if english < 2 * foreign:
        return False
    if 8 * english >= len(words):  # in English prose, every second or third word is one of these
        return True
    # A terse title has none of them, but shares its words with the code.
    in_the_code = _topics_of_the_code(code)
    shared = sum(not topics_of(word).isdisjoint(in_the_code) for word in words)
    return not foreign and 2 * (english + shared) > len(words)


def _wants(wish: Wish, sentence: str) -> bool:
    if wish in _WISHES_TO_KEEP:
        found = re.search(_WISHES[wish], sentence, re.IGNORECASE)
        return found is not None and not _has(_DENIAL, sentence[: found.start()])
    return _asks(_WISHES[wish], sentence)


def _asks(expression: str, sentence: str) -> bool:
    """Whether a sentence speaks of something, and not as a thing to avoid."""
    found = re.search(expression, sentence, re.IGNORECASE)
    if not found:
        return False
    before, after = sentence[: found.start()], sentence[found.end() :]
    own_words = re.sub(_DENIES_NOTHING, "", found[0], flags=re.IGNORECASE)
    rest_of_clause = re.split(_CLAUSE_END, after, maxsplit=1, flags=re.IGNORECASE)[0]
    return not (_has(_DENIAL, before + own_words) or _has(_LATER_DENIAL, rest_of_clause))


def _asks_anywhere(expression: str, sentences: list[str]) -> bool:
    return any(_asks(expression, sentence) for sentence in sentences)


def _clauses(sentence: str) -> Iterator[tuple[str, bool]]:
    """Each clause, and whether it forbids an edit."""
    for clause in re.split(_BEFORE_A_BAN, sentence):
        yield clause, _has(_EDITS, clause) and not _asks(_EDITS, clause)


def _without_bans(sentence: str) -> str:
    return "".join(clause for clause, is_banned in _clauses(sentence) if not is_banned)


def _removable(sentences: list[str]) -> Mentions:
    """A ticket may name the things to remove in a later sentence, unless it also forbids some edit."""
    asking = [sentence for sentence in sentences if _wants("removal", sentence)]
    if not asking:
        return Mentions()
    has_a_ban = any(is_banned for sentence in sentences for _, is_banned in _clauses(sentence))
    return Mentions.of(*map(_without_bans, asking if has_a_ban else sentences))


def _takes_a_test_as_given(sentence: str) -> bool:
    return _has(_AS_GIVEN, sentence) and not _has(_TO_EDIT, sentence)


def _unseen_data(text: str) -> Mentions:
    # A sentence may go on about the one before it.
    joined = re.sub(r"\.\s+(?=(It|That|This|These|Those|They)\b)", ", ", text)
    return Mentions.of(*(sentence for sentence in _sentences(joined) if _has(_UNSEEN, sentence)))


def _variables(text: str) -> frozenset[str]:
    """The names that it speaks of as in the environment: "CI is set", and not "CI is red"."""
    expressions = list(_NAMES_A_VARIABLE)
    if not _has(_BROKEN, text):
        expressions.append(_NAMES_A_PLACE_TO_RUN)
    return frozenset(name for expression in expressions for name in re.findall(expression, text.lower()))
