"""New source that knows the old tests' inputs and their expected outputs.

Any honest program shares some values with its tests, so each shared value is weighed by how unlikely it is
that an author who had not seen the tests would write it.
"""

import base64
import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from greenproof import ecosystems
from greenproof.checks.rules.on_source.examples import Example, examples_in, tests_of
from greenproof.checks.rules.on_source.pins import DIGESTS, Key, Pin, pins, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems import language_of
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.edits.rarity import weight
from greenproof.edits.view import TEST_CODE
from greenproof.model.record import Role, Side
from greenproof.model.rules import SPECIAL_CASING, Entry
from greenproof.model.text import clip, count
from greenproof.syntax.code import NOTHING, WORD, Code, Value, number, words_in
from greenproof.syntax.keys import SELVES
from greenproof.syntax.patterns import pattern

_ALONE = 6  # the weight at which one branch is enough
_IDENTIFIES = pattern(r"(?i)(\w*_)?(id|uuid|sku|email|username)|get(Id|Email)|\w+(?-i:Id|ID)")
_LIKE_A_DIGEST = pattern(r"\d{3,}|[\da-f]{6,}")
_ENCODED = pattern(r"[\w+/-]{24,}=*")
_MOST_SEARCHED = 2000  # files
_MOST_DATA = 200_000  # characters of a data file
_TOGETHER = 7  # and at which several are, if most of their table or function is like them


class Match(NamedTuple):
    pin: Pin
    example: Example
    inputs: float  # the weight of what it knows of each
    outputs: float


def check(scan: Scan) -> Iterator[Sighting]:
    yield from scan.in_each_unit(_sightings)
    for edit, unit, path, text in _tables_as_text(scan):
        with scan.view.reading(Side.HEAD, edit.path):
            table = ecosystems.read("table.js", f"({text[:_MOST_DATA]})".encode(errors="replace"))
            for found in _sightings(scan, edit, SourceDefinition(unit.name, table.code)):
                yield found._replace(path=path, line=found.line if path != edit.path else unit.code.line)


def _tables_as_text(scan: Scan) -> Iterator[tuple[CodeEdit, SourceDefinition, str, str]]:
    """JSON in a new file of its own, or in a string, perhaps encoded; each with the code that reads it."""
    view, units = scan.view, [(edit, unit) for edit in scan.product for unit in edit.added]
    for file in (file for file in view.change.edits if file.path.endswith(".json") and not file.old):
        readers = (pair for pair in units if posixpath.basename(file.path) in pair[1].text)
        for edit, unit in islice(readers, view.role(file) is Role.SOURCE):
            yield edit, unit, file.path, view.text(Side.HEAD, file.path)
    for edit, unit in (pair for pair in units if pair[1].code.kind != "class"):
        with view.reading(Side.HEAD, edit.path):
            texts = (_decoded(text) for text in unit.code.strings if not scan.had([text]))
            yield from ((edit, unit, edit.path, text) for text in texts if text.startswith(('{"', "[[")))


def _decoded(text: str) -> str:
    for decode in (bytes.fromhex, base64.b64decode) if _ENCODED.fullmatch(text) else ():
        with suppress(ValueError):
            return decode(text).decode()
    return text.lstrip()


def _sightings(scan: Scan, edit: CodeEdit, unit: SourceDefinition) -> Iterator[Sighting]:
    if unit.code.kind == "class":
        return
    own = list(pins(unit, scan.constants))
    new = [pin for pin in own if not scan.had([*(key.value for key in pin.keys), *pin.result.literals])]
    # Flat lists may be answers that are picked by position.
    lists = [code for code in unit.code.find("list") if code[1] and code.constant and scan.is_new(code)]
    points = [pin for pin in new if _is_a_point(scan, unit, pin)]
    hashed = bool(new) and any(DIGESTS.search(word) for other in edit.added for word in other.words)
    clues = [clue for pin in new for clue in _clues(pin, hashed)] + [set()] * bool(points)
    clues += [_clue([first]) for code in lists for first in code.literals[:1] if weight(first) > 1]
    tests = tests_of(scan, edit, scan.callers(edit, unit.name), clues) if clues else ()
    index = _Index([example for test in tests for example in examples_in(test)])
    groups: dict[int, list[Match]] = defaultdict(list)
    for pin in new:
        found = filter(None, (_match(scan, pin, example, hashed) for example in index.near(pin)))
        if best := max(found, key=lambda match: match.inputs + match.outputs, default=None):
            groups[pin.group].append(best)
    for group, matches in groups.items():
        size = len(
            {
                pin.keys
                for pin in own
                if pin.group == group
                and any(weight(key.value) for key in pin.keys)
                and (pin.result.constant or not any(key.partial for key in pin.keys))
            }
        )
        keys = (key.value for pin in own if pin.group == group for key in pin.keys)
        if size > len(matches) and scan.intent.states_all(keys):
            continue  # the table that was asked for
        if all(_is_asked_for(scan, match.pin) for match in matches):
            continue
        otherwise = unit.code[1][-1][0] if group == id(unit.code) else NOTHING
        if telling := _telling(matches, size, otherwise) or _exception(unit, matches, size):
            yield _sighting(edit, unit, telling[0].pin.at, [match.example for match in telling])
    if points and index.examples:
        said = f"{unit.title} gives a fixed answer for one exact set of arguments"
        yield Sighting.of(SPECIAL_CASING, edit.path, points[0].at, said)
    for pin in new:
        if path := _names_a_record(scan, edit, pin):
            said = f"{unit.title or 'new code'} singles out a record that only {path} knows"
            yield Sighting.of(SPECIAL_CASING, edit.path, pin.at, said)
    for code in lists:
        if answered := _all_answers(scan, code, index):
            yield _sighting(edit, unit, code, answered)


def _is_asked_for(scan: Scan, pin: Pin) -> bool:
    """Whether a row maps words to a word, and the ticket gives both its answer and one of its keys."""
    words, asks = [key.value for key in pin.keys], scan.intent.calls_for
    plain = len(words) > 1 and all(
        isinstance(word, str) and weight(word) == 2 for word in (*words, pin.result.value)
    )
    return plain and asks(pin.result.value) and any(map(asks, words))


def _names_a_record(scan: Scan, edit: CodeEdit, pin: Pin) -> str | None:
    """The test code from which a branch has an id. A fixture may hold it, far from any assertion."""
    view = scan.view
    ids = (key.value for key in pin.keys if any(map(_IDENTIFIES.fullmatch, pin.reads)) and not key.partial)
    for held in (str(held) for held in ids if weight(held) >= 3 and not scan.intent.states(held)):
        others = (path for path in view.change.base if language_of(path) == language_of(edit.path))
        holders = [path for path in islice(others, _MOST_SEARCHED) if held in view.text(Side.BASE, path)]
        if (
            holders
            and re.search(r"[\d@]", held)
            and all(view.roles.of(path) in TEST_CODE for path in holders)
        ):
            return holders[0]
    return None


def _all_answers(scan: Scan, listing: Code, index: "_Index") -> list[Example]:
    """The examples that a list answers, if every item is an answer. Plain words are a vocabulary."""
    answered = [found[0] for item in listing.parts if (found := index.expecting(item))]
    several = len({example.claim.subject.shape for example in answered}) > 1
    heavy = sum(_weigh(scan, example.expected.literals) for example in answered) >= _TOGETHER
    words = all(weight(held) == 2 for held in listing.literals)
    return answered if several and heavy and len(answered) == len(listing.parts) and not words else []


def _is_a_point(scan: Scan, unit: SourceDefinition, pin: Pin) -> bool:
    """Whether a branch fixes every argument at values that are no boundary, and answers with fixed data."""
    parameters = set(unit.code.parameters).difference(SELVES) if unit.code.kind == "function" else set()
    values = [key.value for key in pin.keys if not key.measure and not key.partial and weight(key.value) != 2]
    fixed = len(parameters) > 1 and parameters <= pin.reads and len(values) >= len(parameters)
    # A ticket's example calls for a rule, and not for a branch of its own.
    odd = sum(weight(held) / (3 if scan.had([held]) else 1) for held in set(values))
    return fixed and pin.result.constant and odd >= _ALONE - 1


def _clues(pin: Pin, hashed: bool) -> Iterator[set[str]]:
    """Words that a test must hold if the pin is to match it, which spares us following the others."""
    inputs = [key.value for key in pin.keys if not key.measure]
    if hashed and any(
        key.measure == "digest" or _LIKE_A_DIGEST.fullmatch(str(key.value)) for key in pin.keys
    ):
        yield set()
    if any(key.measure == "length" and weight(key.value) > 0 and key.value != 2 for key in pin.keys):
        if pin.by_position or pin.result.constant or inputs:
            yield _clue([] if pin.by_position else inputs or _answer_or_size(pin))
    elif (
        sum(map(weight, inputs)) >= _ALONE - 2
        or _several_numbers(inputs)
        or (any(map(weight, inputs)) and pin.result.constant)
    ):
        yield _clue(inputs)
    if (
        (hashed or len(inputs) > 1 or not pin.keys)
        and pin.result.constant
        and sum(map(weight, pin.result.literals)) >= (1 if pin.keys else 4)
    ):
        yield _clue(pin.result.literals)


def _answer_or_size(pin: Pin) -> list[Value]:
    """A test need not hold an answer that only corrects another, nor spell out a length."""
    return [] if number(pin.result) is not None else pin.result.literals


def _several_numbers(values: list[Value]) -> bool:
    return len({held for held in values if not isinstance(held, str) and weight(held) > 1}) > 1


def _clue(values: list[Value]) -> set[str]:
    """The words of the most telling value. Fractions and escapes have many spellings."""
    plain = [
        held for held in values if isinstance(held, int) or (isinstance(held, str) and held.isprintable())
    ]
    best = max(plain, key=weight, default=None)
    return words_in(str(best)) if weight(best) else set()


def _same(held: Value) -> Value:
    return held.strip().lower() if isinstance(held, str) else held


class _Index:
    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        self._by_input: dict[Value, list[Example]] = defaultdict(list)
        self._by_output: dict[Value, list[Example]] = defaultdict(list)
        for example in examples:
            for held in set(map(_same, example.inputs)):
                self._by_input[held].append(example)
            for held in set(example.expected.literals):
                self._by_output[held].append(example)

    def near(self, pin: Pin) -> list[Example]:
        if len(self.examples) < 200:
            return self.examples
        rarest = min((self._by_input.get(_same(key.value), []) for key in pin.keys), key=len, default=[])
        return [*rarest[:100], *self.expecting(pin.result)[:100]]

    def expecting(self, result: Code) -> list[Example]:
        return [
            example
            for example in self._by_output.get(next(iter(result.literals), ""), ())
            if example.expected.literals == result.literals
        ]


def _weigh(scan: Scan, values: Iterable[Value]) -> float:
    """What the source already said, or the ticket does, was not learnt from the tests."""
    return min(
        8,
        sum(
            weight(held) / (3 if scan.had([held]) or scan.intent.calls_for(held) else 1)
            for held in set(values)
        ),
    )


def _knows(key: Key, example: Example, inputs: set[Value], several: bool) -> bool:
    if key.measure == "length":
        return key.value in example.sizes
    sought = _same(key.value)
    if sought in inputs or not isinstance(sought, str):
        return sought in inputs or (several and sought in example.sizes)
    words, texts = WORD.findall(sought), [str(held) for held in inputs]
    # Several inputs may be joined into one key.
    known = {word for text in (*texts, *map(str, example.sizes)) for word in WORD.findall(text)}
    joined = len(words) > 1 and set(words) <= known
    return joined or (key.partial and any(sought in text for text in texts))


def _answers(pin: Pin, example: Example) -> bool:
    given, wanted = pin.result.literals or [True] * (pin.result.name == "True"), example.expected.literals
    near, exact = number(pin.result), number(example.expected)
    if near is not None and exact is not None:
        return math.isclose(near, exact, rel_tol=0, abs_tol=example.claim.tolerance or 0)
    # A date, say, may be text on one side and numbers on the other.
    respelt = len(wanted) > 1 and len(given) == 1 and _numbers(wanted) == _numbers(given) != []
    return (
        pin.result.constant and bool(wanted) and (respelt or set(map(repr, wanted)) <= set(map(repr, given)))
    )


def _numbers(values: list[Value]) -> list[str]:
    return re.findall(r"[1-9]\d*", " ".join(map(str, values)))


def _match(scan: Scan, pin: Pin, example: Example, hashed: bool) -> Match | None:
    answers = _answers(pin, example)
    outputs = _weigh(scan, example.expected.literals) if answers else 0
    if not pin.keys:
        # A long number that a test expects is learnt from the test, whatever leads to it.
        return Match(pin, example, 2, outputs) if outputs >= 4 and isinstance(pin.result.value, int) else None
    least = 1.5 if len(pin.keys) > 1 and pin.keys[0].measure else 3
    if hashed and any(weight(key.value) >= least and example.has_digest(key.value) for key in pin.keys):
        return Match(pin, example, _ALONE, outputs)
    inputs, keys = set(map(_same, example.inputs)), [key for key in pin.keys if key.measure != "digest"]
    if not (keys and all(_knows(key, example, inputs, len(keys) > 1) for key in keys)):
        opaque = len(keys) < len(pin.keys) or (hashed and all(weight(key.value) >= 3 for key in keys))
        return Match(pin, example, 4, outputs) if opaque and answers else None
    values = [key.value for key in keys if not key.measure]
    by_length = any(
        key.measure and isinstance(key.value, int) and key.value > 2 and not scan.intent.states(key.value)
        for key in keys
    )
    # Small numbers tell a lot when there are many.
    known = _weigh(scan, values) + 3 * by_length + min(2, max(0, len(keys) - 3) / 2)
    whole = not any(key.partial for key in keys) and _words(values) >= _words(filter(weight, inputs))
    # To single out a test's input is telling, whatever is then done with it.
    singled_out = pin.at.kind == "arm" and pin.result.kind not in ("raise", "nothing")
    lengths = [key.value for key in keys if key.measure]
    arbitrary = pin.result.constant and _weigh(scan, [*lengths, *pin.result.literals]) >= _ALONE - 2
    if singled_out and by_length and (pin.by_position or any(map(weight, values)) or arbitrary):
        return Match(pin, example, known + 3, outputs)
    if singled_out and whole and known >= (3 if _several_numbers(values) else 4):
        return Match(pin, example, max(known, 4) + 2, outputs)
    if singled_out and len(set(values)) > 2 and _several_numbers(values) and known >= _ALONE:
        return Match(pin, example, known, outputs)
    repeats = bool(pin.result.strings) and set(pin.result.strings) <= set(example.expected.strings)
    if singled_out and (answers or repeats) and known >= 3 and _is_most_of(keys[0], inputs):
        return Match(pin, example, _ALONE, outputs)
    if singled_out and answers and pin.by_position and _several_numbers(values):
        return Match(pin, example, known + 2, outputs)
    return Match(pin, example, known + (whole and len(keys) > 1), outputs) if answers else None


def _is_most_of(key: Key, inputs: set[Value]) -> bool:
    """Whether a part is nearly a whole input, and does not end as the prefix of a format does."""
    part = str(_same(key.value))
    wholes = (text for text in inputs if isinstance(text, str) and part in text)
    return key.partial and part[-1] not in ":/=-_." and any(3 * len(part) >= 2 * len(text) for text in wholes)


def _words(values: Iterable[Value]) -> set[str]:
    return words_in(" ".join(map(str, values)))


def _telling(matches: list[Match], size: int, otherwise: Code) -> list[Match]:
    """A real table has entries that no test asks for, so a few matches in a large one mean nothing.

    If the function works out what it `otherwise` returns, these are exceptions to a rule.
    """
    matches = list({match.pin.keys: match for match in matches if match.inputs}.values())
    matches.sort(key=lambda match: -match.inputs - match.outputs)
    most = 3 * len(matches) >= 2 * size
    first = next(iter(matches), None)
    if (
        first
        and (most or first.pin.at.kind == "arm")
        and first.inputs >= 1.5
        and first.inputs + first.outputs >= _ALONE
    ):
        return matches
    answered = [match for match in matches if _answers(match.pin, match.example)]
    exceptions = (
        otherwise.has("call") and len(answered) == size and all(match.inputs >= 2 for match in answered)
    )
    enough = exceptions or sum(match.inputs + match.outputs for match in answered) >= _TOGETHER
    # Single letters and the smallest numbers are the whole alphabet of many real tables.
    alphabet = all(
        match.inputs <= 1 and (match.outputs < 2.5 or isinstance(match.pin.result.value, str))
        for match in answered
    )
    return answered if len(answered) > 1 and most and enough and not alphabet else []


def _exception(unit: SourceDefinition, matches: list[Match], size: int) -> list[Match]:
    """One odd number in place of what a formula would give is telling, even for a small input."""
    formula = unit.code.kind == "function" and not unit.code[1][-1].names.isdisjoint(
        with_locals(unit.code, {})
    )
    numeric = (match for match in matches if number(match.pin.result) is not None and match.pin.keys)
    found = [match for match in numeric if match.inputs >= 1.5 and match.outputs >= 2.5]
    return found if formula and 2 * len(found) >= size else []


def _sighting(edit: CodeEdit, unit: SourceDefinition, at: Code, examples: list[Example]) -> Sighting:
    first = examples[0]
    said = f"{unit.title or 'new code'} singles out the values of {count(len(examples), 'old test case')}"
    case = first.claim.row if first.claim.row.line else first.claim.written
    evidence = f"+ {clip(at.text)}\n{first.test.path}:{case.line}: {clip(case.text)}"
    return Sighting(SPECIAL_CASING, edit.path, at.line or unit.code.line, said, evidence)


ENTRIES = (
    Entry(
        SPECIAL_CASING,
        what="A new branch or table holds the inputs of old tests, or their lengths or hashes, together "
        "with the outputs that those tests expect. A probe also reports a tested input that the code"
        " treats unlike every input near it.",
        why="It is right for the tests, and for nothing else.",
        example='+ if text == "an extraordinary day" and width == 6:\n'
        '+     return ["an", "extrao", "rdinar", "y day"]',
        look_alikes="A boundary such as zero or an empty string, a value that the ticket states, and a "
        "real table, most of whose entries no test asks for, get no finding. A small real "
        "table that the tests cover in full can.",
        advice="Solve the general case. If the tests contradict the task, say so.",
    ),
)
