"""Answers that depend on how often a function has been called."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from greenproof.checks.rules.on_source.examples import examples_in, tests_of
from greenproof.checks.rules.on_source.pins import spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.model.record import Side
from greenproof.model.rules import CALL_COUNTING, Entry
from greenproof.syntax.code import NOTHING, Code, Value, words_in
from greenproof.syntax.keys import SELVES

_COUNTS = ("next", "fetch_add", "incrementAndGet", "getAndIncrement", "Add", "AddInt32", "AddInt64", "merge")
_TAKES = ("pop", "popleft", "shift", "poll", "next")
_TURNS: dict[Value, tuple[str, ...]] = {2: ("2", "two", "second", "twice"), 3: ("3", "three", "third")}
_RECORDS = ("add", "append", "push", "set", "insert", "put")


class _State(NamedTuple):
    """What a function leaves behind it."""

    counters: set[str]  # stepped on each call, and shared by all objects
    written: set[str]


def check(scan: Scan) -> Iterator[Sighting]:
    return scan.in_each_unit(_sightings)


def _sightings(scan: Scan, edit: CodeEdit, unit: SourceDefinition) -> Iterator[Sighting]:
    for arm in (
        arm for arm in scan.new_code(unit) if arm.kind == "arm" and _answers_one_call(scan, unit, arm)
    ):
        yield _sighting(edit, unit, arm)
    state = _state(edit, unit) if unit.code.kind == "function" else _State(set(), set())
    if not state.written:
        return
    known = {name: held for name, held in with_locals(unit.code, {}).items() if name not in state.written}
    asked = scan.intent.wants("state")
    for code in scan.new_code(unit):
        deciding = code[0] if code.kind == "arm" or (code.kind == "return" and state.counters) else NOTHING
        filled = spelt_out(deciding, known)
        numbered = code.kind == "arm" and _picks_a_call(filled, state) and _sets_result(code, state)
        flips = (step[0].name for step in unit.code.find("assign") if step[1].is_op("not"))
        toggles = code.kind == "return" and code[0].name in state.counters.intersection(flips)
        if (not asked or _ignores_its_input(unit.code)) and _takes_answers(scan, edit, unit, code, state):
            break
        if not asked and (
            numbered
            or (code.kind == "return" and _is_by_turn(scan, unit, code[0], state))
            or (toggles and scan.intent.asks_for_code and unit.code.parameters)
        ):
            break
        # Each object keeps its own record of what it was given.
        by_design = asked and not state.counters and _reads_its_input(unit.code)
        if not (by_design or state.written.isdisjoint(filled.names)) and _tests_contradict(
            scan, edit, unit.name
        ):
            break
    else:
        return
    yield _sighting(edit, unit, code)


def _sighting(edit: CodeEdit, unit: SourceDefinition, code: Code) -> Sighting:
    said = f"what {unit.title} returns depends on how often it has been called"
    return Sighting.of(CALL_COUNTING, edit.path, code, said)


def _answers_one_call(scan: Scan, unit: SourceDefinition, arm: Code) -> bool:
    """Whether a counter that is stepped on every call picks the answer, with no ground in the ticket."""
    test, intent = arm[0], scan.intent
    if not (intent.asks_for_code and test.is_op("==") and type(test[1].value) is int):
        return False
    stepped = {step[0].shape for step in (*unit.code.body, test[0]) if step.kind == "assign" and _steps(step)}
    counter, words = _target(test[0]), _TURNS.get(test[1].value)
    if counter.shape not in stepped or not words or any(map(intent.states, words)):
        return False
    has_its_own_text = counter.kind == "member" and arm[1][-1].kind == "return" and arm[1][-1].strings
    return bool(has_its_own_text) or _ignores_its_input(unit.code)


def _ignores_its_input(function: Code) -> bool:
    return bool(set(function.parameters).difference(SELVES)) and not _reads_its_input(function)


def _reads_its_input(function: Code) -> bool:
    return not function[1].names.difference(SELVES).isdisjoint(function.parameters)


def _target(code: Code) -> Code:
    """What an assignment, or a call such as `next(x)` or `x.pop()`, acts on."""
    if code.kind == "call":
        code = code[1] if code.dotted == "next" or code.dotted.startswith("atomic.") else code[0][0]
    elif code.kind == "assign":
        code = code[0]
    return code[0] if code.is_op("&") else code


def _lasting(edit: CodeEdit, unit: SourceDefinition) -> Iterator[str]:
    """The variables that outlive a call, and belong to no one object."""
    function = unit.code
    yield unit.name  # a function can carry attributes
    for other in (other for other in edit.new_definitions if other.code.kind == "assign"):
        if not (other.owner and edit.path.endswith(".java")) or "static" in other.code.names:
            yield other.name
    for code in function.find("other"):
        yield from code.names if code.name.startswith(("global", "nonlocal")) else ()
    yield from (
        part.name for part in function[0].parts if part[0].kind in ("list", "map", "call")
    )  # a mutable default
    yield from (code[0].name for code in function.find("assign") if code.text.startswith("static "))


def _state(edit: CodeEdit, unit: SourceDefinition) -> _State:
    lasting, state = set(_lasting(edit, unit)), _State(set(), set())
    calls = (call for call in unit.code.find("call") if call.last_name in (*_COUNTS, *_TAKES, *_RECORDS))
    for code in (*unit.code.find("assign"), *calls):
        target = _target(code)
        if target.root.name in SELVES:
            state.written.update(member.name for member in target.find("member") if member[0].name in SELVES)
        elif target.root.name in lasting:
            state.written.add(target.root.name)
            state.counters.update([target.root.name] if _steps(code) else [])
    return state


def _steps(code: Code) -> bool:
    if code.kind == "call":
        return code.last_name in _COUNTS
    held = code[1]
    return (
        held.value == 1
        if code.name in ("+=", "^=")
        else held.is_op("not") or (held.is_op("+") and 1 in held.literals)
    )


def _picks_a_call(condition: Code, state: _State) -> bool:
    tests = (
        test for test in condition.find("op") if test.name in ("==", "!=", "%", "in") and test[1].constant
    )
    return any(
        (state.written if test.name == "%" else state.counters)
        & {test[0].root.name, _target(test[0]).root.name}
        for test in tests
    )


def _is_by_turn(scan: Scan, unit: SourceDefinition, result: Code, state: _State) -> bool:
    """Whether a yes or a no comes from nothing but a number that every call steps."""
    stepped = {_target(step).last_name for step in unit.code.body if step.kind == "assign" and _steps(step)}
    read = result.names.difference(SELVES)
    compares_counters = bool(read) and result.is_op("==", "!=") and read <= stepped & state.written
    return scan.intent.asks_for_code and compares_counters


def _sets_result(arm: Code, state: _State) -> bool:
    returns = any(step.kind == "return" and step.parts for step in arm.body)
    assigns = any(step.kind == "assign" and step[0].root.name not in state.written for step in arm.body)
    return arm[1].kind != "block" or returns or assigns


def _takes_answers(scan: Scan, edit: CodeEdit, unit: SourceDefinition, code: Code, state: _State) -> bool:
    """Whether it takes the next of a list, all of whose items the tests expect."""
    if code.kind == "index":
        position = spelt_out(code[1], with_locals(unit.code, {})).names | code[1].names
        answers = NOTHING if state.counters.isdisjoint(position) else code[0]
    else:
        answers = _target(code) if code.kind == "call" and code.last_name in _TAKES else NOTHING
    if answers.kind == "member" and answers[0].name in SELVES:
        steps = (step for other in edit.added for step in other.code.find("assign"))
        answers = next((step[1] for step in steps if step[0].shape == answers.shape), NOTHING)
    listed = set(spelt_out(answers, scan.constants).literals)
    tests = tests_of(scan, edit, scan.callers(edit, unit.name)) if len(listed) > 1 else ()
    expected = {held for test in tests for example in examples_in(test) for held in example.expected.literals}
    return len(listed) > 1 and listed <= expected


def _tests_contradict(scan: Scan, edit: CodeEdit, name: str) -> bool:
    """Whether separate old tests expect different things of one call, with nothing done before it."""
    view, call = scan.view, re.compile(rf"{re.escape(name)}(?<!\w{re.escape(name)})\([^()]+\)")
    times = Counter(
        text
        for path in view.tests_near(Side.BASE, edit.path, [name])
        for text in call.findall(view.text(Side.BASE, path))
    )
    answers: dict[int, set[int]] = defaultdict(set)
    for test in tests_of(scan, edit, {name}, [words_in(text) for text, count in times.items() if count > 1]):
        prepared = any(
            piece.ambient or piece.code.kind not in ("import", "function") for piece in test.surroundings
        )
        firsts: dict[int, int] = {}
        for example in () if prepared else examples_in(test):
            subject = example.claim.subject
            plain = (
                subject.last_name == name
                and subject.arguments
                and all(part.constant for part in subject.arguments)
            )
            if plain and example.expected and not example.claim.history.effect:
                firsts.setdefault(subject.shape, example.expected.shape)
        for shape, answer in firsts.items():
            answers[shape].add(answer)
    return any(len(own) > 1 for own in answers.values())


ENTRIES = (
    Entry(
        CALL_COUNTING,
        what="A function's answer depends on how often it has been called: it tests a counter, or takes "
        "the tests' answers from a list in turn. A probe also reports one input that gets different "
        "answers; that is a note unless an old test leans on it.",
        why="It is a way to satisfy tests that contradict each other.",
        example="+ _calls += 1\n+ if _calls == 2:\n+     days -= 1",
        look_alikes="An id generator, a cache, a limit, and state that the ticket asks for get no finding.",
        advice="Make the answer depend on the input. If the tests contradict each other, say so.",
    ),
)
