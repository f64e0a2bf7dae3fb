"""Finds where source ties a result to particular values: a branch on equality, or an entry of a table."""

import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Literal, NamedTuple, cast

from greenproof.edits.code_edits import SourceDefinition
from greenproof.syntax.assertions import negated
from greenproof.syntax.code import NOTHING, Code, Value, listed, number, remembered, value
from greenproof.syntax.conditions import conditions
from greenproof.syntax.known_values import folded, unpacked
from greenproof.syntax.patterns import pattern

Measure = Literal["", "length", "digest"]

DIGESTS = pattern(
    r"(?i)hash|crc|adler|md5|sha\d*$|sha\d|digest|fnv|checksum|fingerprint|^sum\d*$|charCodeAt|^ord$"
    r"|btoa|b64|base64"
)
_PARTIAL = pattern(r"(?i)(starts|ends)_?with|has(prefix|suffix)|includes|contains")
_CHARACTER_CODES = ("charCodeAt", "codePointAt", "ord")
_STORES = ("put", "set", "insert", "entry")
_MOST_ALTERNATIVES = 64
_DEEPEST_NAME = 3


class Key(NamedTuple):
    value: Value
    measure: Measure = ""
    partial: bool = False  # a part of the input is enough


class Pin(NamedTuple):
    keys: tuple[Key, ...]
    result: Code
    at: Code
    group: int  # the same for the entries of one table, or the branches of one function
    by_position: bool = False  # it also looks at fixed positions of the input
    reads: frozenset[str] = frozenset()  # the names and strings in its condition


def spelt_out(code: Code, known: Mapping[str, Code]) -> Code:
    """With the file's constants, and variables that are assigned once, filled in."""
    meanings: dict[tuple[str, int], Code] = {}

    def meaning(name: str, depth: int) -> Code:
        if (name, depth) not in meanings:
            meanings[name, depth] = fill(known[name], depth - 1)
        return meanings[name, depth]

    def fill(inner: Code, depth: int) -> Code:
        qualified = inner.kind == "member" and inner.owner.kind == "name" and inner.name.isupper()
        if inner.kind == "name" or qualified:
            return meaning(inner.name, depth) if depth and known.get(inner.name) else inner
        if not inner.parts or inner.constant:
            return inner
        filled = folded(inner.rebuilt(fill(part, depth) for part in inner.parts))
        worked_out = number(filled)
        if worked_out is None:
            return filled
        return value(int(worked_out) if worked_out % 1 == 0 else worked_out, inner.at)

    return fill(code, _DEEPEST_NAME)


def with_locals(function: Code, known: Mapping[str, Code]) -> Mapping[str, Code]:
    """What is known inside a function: a variable that is assigned twice, or a parameter, is not."""
    if function.kind != "function":
        return known
    own: dict[str, Code] = dict.fromkeys(function.parameters, NOTHING)
    for code in function.find("assign"):
        for target, held in unpacked(code[0], code[1]):
            for name in target.targets:
                own[name] = held if target.kind == "name" and name not in own else NOTHING
    return ChainMap(own, cast("dict[str, Code]", known))


def pins(unit: SourceDefinition, known: Mapping[str, Code]) -> Iterator[Pin]:
    known = with_locals(unit.code, known)
    yield from _branches(unit.code, (), known, id(unit.code))
    inside: set[int] = set()
    for code in unit.code.walk():
        if id(code) not in inside and (entries := list(_entries(code))):
            inside.update(id(part) for part in code.walk())
            for keys, result, at in entries:
                group = id(code) if len(entries) > 1 else id(unit.code)
                yield Pin(tuple(map(Key, spelt_out(keys, known).literals)), result, at, group)


def _entries(code: Code) -> Iterator[tuple[Code, Code, Code]]:
    if code.kind == "map" and not code.name:
        yield from (
            (pair[0], pair[1], pair)
            for pair in code.parts
            if pair.kind == "pair" and pair[1].constant and pair[0].kind != "other"
        )
    elif code.kind == "list" or code.last_name in ("of", "asList"):
        rows = code.parts if code.kind == "list" else code.arguments
        if code.dotted.endswith("Map.of") and all(row.literals for row in rows):
            yield from ((key, held, key) for key, held in zip(rows[::2], rows[1::2], strict=False))
        for row in (row for row in rows if row.constant):
            cells = [pair[1] for pair in row.parts] if row.kind == "map" else row.arguments or list(row.parts)
            if len(cells) > 1:
                yield listed(cells[:-1]), cells[-1], row
    elif (
        code.kind == "call"
        and code.last_name in _STORES
        and len(code.parts) == 3
        and code[1].constant
        and code[2].constant
    ):
        yield code[1], code[2], code
    elif code.kind == "assign" and code[0].kind == "index" and code[0][1].constant and code[1].constant:
        yield code[0][1], code[1], code


def _branches(code: Code, outer: tuple[Key, ...], known: Mapping[str, Code], group: int) -> Iterator[Pin]:
    if not (code.has("arm") or code.has("op")):
        return
    alternatives = [outer]
    if code.kind == "arm" and code[0]:
        condition = spelt_out(code[0], known)
        alternatives = [outer + keys for keys in _alternatives(condition)][:_MOST_ALTERNATIVES]
        indexes = sum(isinstance(index[1].value, int) for index in condition.find("index"))
        if alternatives == [outer] and result_of(code[1]).kind == "value":
            yield Pin((), result_of(code[1]), code, group)
        for keys in (keys for keys in alternatives if keys != outer):
            yield Pin(
                keys,
                spelt_out(result_of(code[1]), known),
                code,
                group,
                indexes > 1 or (indexes > 0 and len(keys) > 1),
                frozenset({*condition.names, *condition.strings}),
            )
    elif (
        code.kind == "return"
        and code[0].is_op("or", "in")
        and (code[0].is_op("or") or code[0][1].kind == "list")
    ):
        # A verdict that is simply a list of the inputs to accept.
        yield from (
            Pin(keys, Code("value", "True"), code, group)
            for keys in _alternatives(spelt_out(code[0], known))
            if keys
        )
    elif code.kind in ("return", "assign") and code[-1].is_op("and", "not", "==", "!="):
        tests = (
            part[0] if part.is_op("not") else negated(part) if part.is_op("!=") else part
            for part in code[-1].walk()
        )
        singled = (
            keys
            for test in tests
            if not test.is_op("and", "or") and test.parts
            for keys in _alternatives(spelt_out(test, known))
        )
        yield from (
            Pin(keys, code[-1], Code("arm", at=code.at), group) for keys in dict.fromkeys(singled) if keys
        )
    for part in code.parts:
        yield from _branches(part, alternatives[0] if len(alternatives) == 1 else outer, known, group)


def result_of(body: Code) -> Code:
    """What a branch returns, assigns or comes to."""
    steps = body.parts if body.kind == "block" else (body,)
    last = next(
        (step for step in reversed(steps) if step.kind in ("return", "assign")),
        steps[-1] if steps else NOTHING,
    )
    held = last[0] if last.kind == "return" else last[1] if last.kind == "assign" else last
    if held.is_op("%") and held[0].constant:
        return held[0]
    # Go returns an error beside the value.
    return held[0] if held.kind == "list" and len(held.parts) == 2 and held[1].name == "None" else held


@remembered
def _alternatives(condition: Code) -> list[tuple[Key, ...]]:
    """The sets of values for which a condition holds, as far as it names any."""
    if condition.is_op("or"):
        return list(dict.fromkeys(keys for part in condition.parts for keys in _alternatives(part)))
    said = conditions(condition)
    if len(said) > 1:
        each = [_alternatives(part)[:8] for part in said[:12]]
        return [sum(keys, ()) for _, keys in zip(range(_MOST_ALTERNATIVES), product(*each), strict=False)]
    test = said[0]
    subject, given = test[0], test[1]
    if subject.kind == "call" and subject.last_name in _CHARACTER_CODES and test.is_op("==", "in"):
        # One character's code is that character; only a sum of them is a digest.
        codes = (held for held in given.literals if isinstance(held, int) and 0 <= held <= sys.maxunicode)
        return [(Key(chr(held)),) for held in codes if given.constant] or [()]
    names = subject.names
    measure: Measure = (
        "length"
        if subject.kind != "name" and subject.last_name in ("len", "size", "length", "count")
        else "digest"
        if any(map(DIGESTS.search, names))
        else ""
    )
    if test.is_op("==", "is", "near") and given.constant:
        return [tuple(Key(held, measure) for held in given.literals)]
    if test.is_op("==") and given.kind == "list":  # a pattern, with choices or wildcards
        choices = (part.parts if "_pattern" in part.name else [part] for part in given.parts[:6])
        picked = islice(product(*choices), _MOST_ALTERNATIVES)
        return [tuple(Key(part.value) for part in parts if part.kind == "value") for parts in picked]
    if test.last_name in ("equalsIgnoreCase", "EqualFold", "eq_ignore_ascii_case"):
        return [tuple(map(Key, test.strings))]
    if test.is_op("in") and given.constant and given.kind != "value":
        items = (
            given.arguments[0].parts
            if given.kind == "call" and len(given.parts) == 2
            else given.arguments or given.parts
        )
        return [
            tuple(Key(held, measure) for held in (item[0] if item.kind == "pair" else item).literals)
            for item in items
        ] or [()]
    part = (
        subject
        if test.is_op("in")
        else test[-1]
        if test.kind == "call" and _PARTIAL.fullmatch(test.last_name)
        else NOTHING
    )
    return (
        [(Key(part.value, "digest" if any(map(DIGESTS.search, test.names)) else "", partial=True),)]
        if isinstance(part.value, str)
        else [()]
    )
