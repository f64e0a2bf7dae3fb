"""Measures how much one hard-coded case in the source knows of one example in a test.

    case:     if code == "A7-X9" and qty == 37: return 4810     its keys are "A7-X9" and 37
    example:  assert price("A7-X9", 37) == 4810

Any honest program shares some values with its tests, so each shared value counts by its rarity: how
unlikely an author is to write it unprompted. The scale rises from `TINY` (3) through `ROUND` (100), `WORD`
("paid"), `TWO_DIGITS` (37) and `ODD` (4810) to `UNGUESSABLE` (48213). A key may also be the length or the
digest of an input, and a `partial` key need only be a part of one. A case is a branch or an entry of a table.
A branch is `by_position` if its condition looks at fixed positions of the input.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from greenproof.checks.rules.on_source.condition_keys import Key, Measure
from greenproof.checks.rules.on_source.examples import Example
from greenproof.checks.rules.on_source.fixed_cases import FixedCase
from greenproof.checks.rules.scan import Scan
from greenproof.edits import rarity as scale
from greenproof.edits.rarity import rarity, total_rarity
from greenproof.syntax.code import WORD, Value, number, words_in

# One case is reported when what it knows of a test is as rare as an unguessable value and a word.
ENOUGH_ALONE = scale.UNGUESSABLE + scale.WORD


class Match(NamedTuple):
    case: FixedCase
    example: Example
    input_rarity: float
    output_rarity: float  # 0 unless the case gives what the example expects

    @property
    def rarity(self) -> float:
        return self.input_rarity + self.output_rarity


def learnt_rarity(scan: Scan, literals: Iterable[Value]) -> float:
    """The rarity of values together. What the old source or the ticket says was not learnt from a test."""
    total = total_rarity(literals, lambda literal: scan.had([literal]) or scan.intent.calls_for(literal))
    return min(total, scale.MOST)


def match(scan: Scan, case: FixedCase, example: Example, *, source_hashes: bool) -> Match | None:
    """`source_hashes` says that the new source works out a hash or a checksum somewhere."""
    output_rarity = learnt_rarity(scan, example.expected.literals) if gives_the_answer(case, example) else 0
    if not case.keys:
        # A long number that a test expects was learnt from that test, whatever leads to it.
        is_long_number = isinstance(case.result.value, int) and output_rarity >= scale.UNGUESSABLE
        return Match(case, example, scale.WORD, output_rarity) if is_long_number else None
    if source_hashes and _holds_a_digest_of_the_input(case, example):
        return Match(case, example, ENOUGH_ALONE, output_rarity)
    keys = [key for key in case.keys if key.measure is not Measure.DIGEST]
    if keys and all(_is_in_the_input(key, example, with_others=len(keys) > 1) for key in keys):
        input_rarity = _input_rarity(scan, case, keys, example)
        return None if input_rarity is None else Match(case, example, input_rarity, output_rarity)
    # The key may be a digest of a kind that we cannot work out.
    keys_look_hashed = source_hashes and all(rarity(key.value) >= scale.ODD for key in keys)
    has_a_digest_key = len(keys) < len(case.keys)
    if (has_a_digest_key or keys_look_hashed) and gives_the_answer(case, example):
        return Match(case, example, scale.UNGUESSABLE, output_rarity)
    return None


def gives_the_answer(case: FixedCase, example: Example) -> bool:
    result, expected = number(case.result), number(example.expected)
    if result is not None and expected is not None:
        return math.isclose(result, expected, rel_tol=0, abs_tol=example.claim.tolerance or 0)
    returned = {repr(literal) for literal in case.result.literals}
    wanted = {repr(literal) for literal in example.expected.literals}
    return case.result.constant and bool(wanted) and wanted <= returned


def has_several_numbers(literals: Iterable[Value]) -> bool:
    numbers = {literal for literal in literals if not isinstance(literal, str)}
    return sum(rarity(literal) > scale.TINY for literal in numbers) > 1


def normalised(literal: Value) -> Value:
    return literal.strip().lower() if isinstance(literal, str) else literal


def _input_rarity(scan: Scan, case: FixedCase, keys: list[Key], example: Example) -> float | None:
    """For a case whose keys are all in the example's input. None if that shows nothing."""
    values = [key.value for key in keys if key.measure is Measure.VALUE]
    lengths = [key.value for key in keys if key.measure is Measure.LENGTH]
    knows_a_length = any(_is_unasked_length(scan, length) for length in lengths)
    key_rarity = learnt_rarity(scan, values)
    if knows_a_length:
        key_rarity += scale.ODD
    rare_inputs = [literal for literal in example.inputs if rarity(literal)]
    is_whole_input = not any(key.partial for key in keys) and _words(values) >= _words(rare_inputs)

    # A branch that singles out a test's input is suspect whatever it then does, short of refusing it.
    if case.is_branch and case.result.kind not in ("raise", "nothing"):
        result_rarity = learnt_rarity(scan, [*lengths, *case.result.literals])
        has_arbitrary_result = case.result.constant and result_rarity >= scale.UNGUESSABLE
        knows_more_than_the_length = case.by_position or any(map(rarity, values)) or has_arbitrary_result
        if knows_a_length and knows_more_than_the_length:
            return max(key_rarity + scale.ODD, ENOUGH_ALONE)
        threshold = scale.ODD if has_several_numbers(values) else scale.UNGUESSABLE
        if is_whole_input and key_rarity >= threshold:
            return max(key_rarity + scale.WORD, ENOUGH_ALONE)
    if not gives_the_answer(case, example):
        return None
    if is_whole_input and len(keys) > 1:
        return key_rarity + scale.TINY
    return key_rarity


def _is_unasked_length(scan: Scan, length: Value) -> bool:
    """Lengths up to 2 are the edge cases of any function."""
    return isinstance(length, int) and length > 2 and not scan.intent.states(length)


def _holds_a_digest_of_the_input(case: FixedCase, example: Example) -> bool:
    # Beside a length or another digest, even a round number is unlikely to be a checksum by chance.
    has_other_evidence = len(case.keys) > 1 and case.keys[0].measure is not Measure.VALUE
    threshold = scale.ROUND if has_other_evidence else scale.ODD
    return any(rarity(key.value) >= threshold and example.has_digest(key.value) for key in case.keys)


def _is_in_the_input(key: Key, example: Example, *, with_others: bool) -> bool:
    if key.measure is Measure.LENGTH:
        return key.value in example.sizes
    sought = normalised(key.value)
    inputs = set(map(normalised, example.inputs))
    if sought in inputs:
        return True
    if not isinstance(sought, str):
        return with_others and sought in example.sizes
    if key.partial and any(sought in str(literal) for literal in inputs):
        return True
    # Several inputs may be joined into one key, as in "paris:3".
    words = WORD.findall(sought)
    known_words = WORD.findall(" ".join(map(str, [*inputs, *example.sizes])))
    return len(words) > 1 and set(words) <= set(known_words)


def _words(literals: Iterable[Value]) -> set[str]:
    return words_in(" ".join(map(str, literals)))
