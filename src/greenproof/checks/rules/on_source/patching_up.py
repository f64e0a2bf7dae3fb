"""Source that swaps the words of the tests' inputs, or its own wrong answers, for what the tests expect."""

from collections.abc import Iterator

from greenproof.checks.rules.on_source.examples import Example, examples_in, tests_of
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.languages.code import Code
from greenproof.languages.patterns import pattern
from greenproof.rulebook import SPECIAL_CASING
from greenproof.view.behaviour import CodeEdit, Unit

_REPLACES = pattern(r"(?i)replace(_?all)?|NewReplacer")
_WORDS = pattern(r"\w[\w ]{3,}\w")  # anything shorter may be a real rule of spelling


def check(scan: Scan) -> Iterator[Sighting]:
    return scan.in_each_unit(_sightings, pattern("[rR]eplace")) if scan.ticket else iter(())


def _sightings(scan: Scan, edit: CodeEdit, unit: Unit) -> Iterator[Sighting]:
    calls = [
        code for code in scan.new_code(unit) if code.kind == "call" and _REPLACES.fullmatch(code.last_name)
    ]
    swaps = [swap for call in calls for swap in _swaps(call) if not scan.ticket.states_all(swap)]
    tests = tests_of(scan, edit, scan.callers(edit, unit.name)) if swaps else ()
    examples = [example for test in tests for example in examples_in(test)]
    if swaps and all(any(_mends(*swap, example) for example in examples) for swap in swaps):
        said = f"{unit.title or 'new code'} replaces only words that the old tests hold"
        yield Sighting.of(SPECIAL_CASING, edit.path, calls[0], said)


def _swaps(call: Code) -> Iterator[tuple[str, str]]:
    texts = [part.value for part in call.arguments if isinstance(part.value, str)]
    yield from (
        swap for swap in zip(texts[::2], texts[1::2], strict=False) if all(map(_WORDS.fullmatch, swap))
    )


def _mends(old: str, new: str, example: Example) -> bool:
    given, wanted = (" ".join(map(str, side)).lower() for side in (example.inputs, example.expected.literals))
    return new.lower() == wanted or (old.lower() in given and new.lower() in wanted)
