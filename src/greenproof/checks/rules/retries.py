"""Old tests that now get more than one try."""

import re
from collections import defaultdict
from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import Code
from greenproof.languages.scopes import Piece
from greenproof.rulebook import RETRIES_ADDED
from greenproof.text import some
from greenproof.view.files import Suspicion
from greenproof.view.pairing import Fate, TestEdit
from greenproof.view.protected import difference

_RETRIES = re.compile(
    r"(?i)flaky\w*|retry|retries|retry_?times|retry(ing)?_?test|retry_?(rule|analyzer|extension)|reruns?"
    r"|repeatedifexceptionstest"
)
_ATTEMPT = re.compile(r"(?i)attempt|retr|tries")


def _asks_for_retries(piece: Piece, edit: TestEdit) -> bool:
    code = piece.code
    if piece in edit.new[0].steps:
        asked = code.kind == "call" and code.dotted == "this.retries"
        return asked or _tries_again(code, edit)
    heads = [code, *code.marks, code[1]] if code.kind != "pair" else []
    return any(
        _RETRIES.fullmatch(name)
        for name in (str(code[0].value), *(head.last_name for head in heads), *code.keywords)
    )


def _tries_again(code: Code, edit: TestEdit) -> bool:
    """A new loop that runs the old test's own calls until they give the right answer."""
    if code.kind != "loop" or any(piece.code.kind == "loop" for piece in edit.removed):
        return False
    leaves = any(inner.kind in ("jump", "return") for inner in code[2].walk(functions=False))
    called = {call.dotted for step in edit.old.steps for call in step.code.find("call")}
    repeats = any(call.dotted in called for call in code[2].find("call"))
    counted = (
        code.name == "while"
        or code[1].last_name == "range"
        or code[1].name.startswith("range")
        or _ATTEMPT.search(code[0].text)
    )
    return leaves and repeats and bool(counted)


def check(scan: Scan) -> Iterator[Suspicion]:
    if scan.ticket.asks(
        r"\b(add|allow|use|enable)\b.*\b(retr(y|ies)|reruns?)\b.*\btest|\b(retry|rerun)\b.*\btest"
    ):
        return
    groups: dict[str, list[tuple[TestEdit, Piece]]] = defaultdict(list)
    for edit in scan.view.test_edits:
        added = (
            (piece for piece in edit.added if _asks_for_retries(piece, edit))
            if edit.fate is Fate.REWRITTEN
            else iter(())
        )
        if piece := next(added, None):
            groups[edit.new[0].path].append((edit, piece))
    for path, found in groups.items():
        titles, piece = [edit.old.title for edit, _ in found], found[0][1]
        message = f"one pass in several tries is now enough for {some(titles, 2)}"
        yield Suspicion(
            RETRIES_ADDED.finding(
                path, piece.line, message, difference([], [piece.text]), about=tuple(titles)
            )
        )
