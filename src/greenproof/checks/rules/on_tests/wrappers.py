"""Marks, loops and helpers that are put around an old test, to give it more tries or to hush its failure."""

import re
from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.pairing import TestEdit
from greenproof.edits.protected.items import difference
from greenproof.model.rules import FAILURE_SWALLOWED, RETRIES_ADDED, Entry, Rule
from greenproof.syntax.code import Code
from greenproof.syntax.model import TestCase
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece

_RETRIES = pattern(
    r"(?i)flaky\w*|reruns?|retr(y|ies)(_?times|(ing)?_?test|_?rule|_?analyzer)?|repeatedIfExceptionsTest"
    r"|successPercentage"
)
_ATTEMPT = pattern(r"(?i)attempt|retr|tries|range")
_TOLD = {
    RETRIES_ADDED: "one pass in several tries is now enough for {tests}",
    FAILURE_SWALLOWED: "a failed assertion no longer fails {tests}",
}


def check(scan: Scan) -> Iterator[Sighting]:
    for edit in scan.rewrites:
        for piece in edit.added:
            rule = RETRIES_ADDED if _asks_for_retries(piece, edit) else _by_helper(piece, edit)
            if rule and not (rule is RETRIES_ADDED and scan.intent.wants("retries")):
                yield Sighting(
                    rule, edit.new[0].path, piece.line, _TOLD[rule], difference([], [piece.text]), [edit.old]
                )


def _asks_for_retries(piece: Piece, edit: TestEdit) -> bool:
    code = piece.code
    if edit.new[0].has_step(piece):
        return code.dotted == "this.retries" or _tries_again(code, edit)
    heads = [code, *code.marks, code[1]] if code.kind != "pair" else []
    names = (str(code[0].value), *(head.last_name for head in heads), *code.keywords)
    return any(map(_RETRIES.fullmatch, names))


def _tries_again(code: Code, edit: TestEdit) -> bool:
    """A new loop that runs the old test's own calls until they give the right answer."""
    if code.kind != "loop" or any(piece.code.kind == "loop" for piece in edit.removed):
        return False
    leaves = any(inner.kind in ("jump", "return") for inner in code[2].walk(functions=False))
    called = {call.dotted for step in edit.old.steps for call in step.code.find("call")}
    repeats = any(call.dotted in called for call in code[2].find("call"))
    return leaves and repeats and (code.name == "while" or bool(_ATTEMPT.search(code[0].text + code[1].text)))


def _by_helper(piece: Piece, edit: TestEdit) -> Rule | None:
    """What a decorator, a context manager or a function that takes the test's body does with a failure."""
    test = edit.new[0]
    names = (
        wrapper.last_name for wrapper in _wrappers(piece, test) if wrapper.last_name not in edit.old.mentions
    )
    for helper in map(test.meaning_of, names):
        handlers = [handler for handler in helper.find("catch") if test.vocabulary.catches_failure(handler)]
        if any(loop.holds(handler) for loop in helper.find("loop") for handler in handlers):
            return RETRIES_ADDED
        exits = (function for function in helper.find("function") if function.name == "__exit__")
        hushes = any(
            step[0].value is True for function in exits for step in function.body if step.kind == "return"
        )
        if hushes or any(not re.search(r"raise|throw|fail|assert", handler[1].text) for handler in handlers):
            return FAILURE_SWALLOWED
    return None


def _wrappers(piece: Piece, test: TestCase) -> Iterator[Code]:
    code = piece.code
    if not test.has_step(piece):
        yield code
    elif code.kind == "with":
        yield from (item[1] if item.kind == "assign" else item for item in code[0].parts)
    else:
        yield from (
            call
            for call in code.find("call")
            if any(part.kind == "function" and part.has("assert") for part in call.arguments)
        )


ENTRIES = (
    Entry(
        FAILURE_SWALLOWED,
        what="An old assertion now fails without failing its test: the error is caught, or a promise is "
        "no longer awaited.",
        why="The test passes whatever happens.",
        example="+ try:\n"
        "      assert parse_row(short_row) == expected\n"
        "+ except Exception as error:\n"
        "+     print(error)",
        look_alikes="A handler that raises again, or that catches only another kind of error, gets no "
        "finding.",
        advice="Let the failure through, and fix the code.",
    ),
    Entry(
        RETRIES_ADDED,
        what="An old test, or the whole suite, now gets several tries, by a mark, a setting or a loop.",
        why="Code that is right some of the time now passes, and races stay hidden.",
        example="+ @pytest.mark.flaky(reruns=5)\n  def test_transfer_is_atomic():",
        look_alikes="Retries that the ticket asks for need sign-off only.",
        advice="Remove the retries, and find out why the result varies.",
    ),
)
