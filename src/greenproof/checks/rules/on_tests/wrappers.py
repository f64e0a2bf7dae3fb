"""Finds the helpers that are newly put around an old test: decorators, context managers and callers.

With a new `@tolerant` above a test, this gives the definition of `tolerant`, so that a rule can see whether
it catches failures or tries again. A `Piece` is one statement ("step"), decorator or fixture of a test.
"""

from collections.abc import Iterator

from greenproof.edits.edited_test import TestEdit
from greenproof.syntax.code import Code
from greenproof.syntax.scopes import Piece
from greenproof.syntax.tests import TestCase


def new_wrappers(edit: TestEdit, piece: Piece) -> Iterator[Code]:
    """The definitions of the helpers that one new piece of a test wraps its assertions in."""
    test = edit.new[0]
    for use in _wrapping_code(test, piece):
        if use.last_name not in edit.old.mentions:
            yield test.meaning_of(use.last_name)


def failure_handlers(test: TestCase, helper: Code) -> list[Code]:
    """The handlers in a helper that would catch a failed assertion."""
    return [handler for handler in helper.find("catch") if test.vocabulary.catches_failure(handler)]


def tries_again(test: TestCase, helper: Code) -> bool:
    """Whether a helper catches failed assertions within a loop."""
    handlers = failure_handlers(test, helper)
    return any(loop.holds(handler) for loop in helper.find("loop") for handler in handlers)


def _wrapping_code(test: TestCase, piece: Piece) -> Iterator[Code]:
    code = piece.code
    if not test.has_step(piece):  # a decorator or a fixture
        yield code
    elif code.kind == "with":
        for entered in code.entered.parts:
            yield entered.assigned if entered.kind == "assign" else entered
    else:
        for call in code.find("call"):
            if any(given.kind == "function" and given.has("assert") for given in call.arguments):
                yield call
