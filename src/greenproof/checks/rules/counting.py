"""Answers that depend on how often a function has been called."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from greenproof.checks.rules.examples import examples_in, tests_of, words_in
from greenproof.checks.rules.pins import spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import Code
from greenproof.languages.keys import SELVES
from greenproof.record import Side
from greenproof.rulebook.source import CALL_COUNTING
from greenproof.text import clip
from greenproof.view.behaviour import CodeEdit, Unit
from greenproof.view.files import Suspicion

_COUNTS = ("next", "fetch_add", "incrementAndGet", "getAndIncrement", "Add", "AddInt32", "AddInt64", "merge")
_TAKES = ("pop", "popleft", "shift", "poll", "next")
_RECORDS = ("add", "append", "push", "set", "insert", "put")
_STATEFUL = (
    r"\b(first|second|third|every|each|alternat\w*|round.robin|once|rotat\w*|count\w*|limit\w*|retr\w+"
    r"|toggle|sequence|cycle|unique)\b"
)


def check(scan: Scan) -> Iterator[Suspicion]:
    for edit in scan.product:
        with scan.reading(edit):
            for unit in (unit for unit in edit.come if unit.code.kind == "function"):
                code = next(_uses_of_state(scan, edit, unit), None)
                if code:
                    message = f"what {unit.title} returns depends on how often it has been called"
                    yield Suspicion(
                        CALL_COUNTING.finding(
                            edit.path, code.line, message, f"+ {clip(code.text)}", about=(unit.title,)
                        )
                    )


def _is_shared(variable: Unit) -> bool:
    """Each object has its own copy of a Java field, unless it is static."""
    return (
        not variable.owner
        or any(mark.name == "static" for mark in variable.code.marks)
        or ";" not in variable.code.text
    )


def _state(edit: CodeEdit, unit: Unit) -> tuple[set[str], set[str]]:
    """What outlives a call: the counters that it steps, and all else that it writes to."""
    function = unit.code
    shared = {other.name for other in edit.new_units if other.code.kind == "assign" and _is_shared(other)} | {
        unit.name
    }
    shared |= {
        name
        for code in function.find("other")
        if code.name.startswith(("global", "nonlocal"))
        for name in code.names
    }
    shared |= {
        part.name for part in function[0].parts if part.kind == "keyword" and part[0].kind in ("list", "map")
    }
    shared |= {code[0].name for code in function.find("assign") if code.text.startswith("static ")}
    counters, written = set(), set()
    for code in function.walk():
        target = (
            code[0]
            if code.kind == "assign"
            else (code[1] if code.dotted == "next" or code.dotted.startswith("atomic.") else code[0][0])
            if code.kind == "call"
            else None
        )
        target = target[0] if target and target.is_op("&") else target
        if not target or not (target.root.name in shared or target.root.name in SELVES):
            continue
        name = (
            target.root.name
            if target.root.name not in SELVES
            else next((m.name for m in target.find("member") if m[0].name in SELVES), "")
        )
        steps = (code.name in ("+=", "^=") and code[1].value in (1, True)) or code.last_name in _COUNTS
        steps = steps or (
            code.kind == "assign" and (code[1].is_op("not") or (code[1].is_op("+") and 1 in code[1].literals))
        )
        if steps and target.root.name not in SELVES:
            counters.add(name)
        if code.kind == "assign" or code.last_name in (*_COUNTS, *_TAKES, *_RECORDS):
            written.add(name)
    return counters, written - {""}


def _uses_of_state(scan: Scan, edit: CodeEdit, unit: Unit) -> Iterator[Code]:
    counters, written = _state(edit, unit)
    if not written:
        return
    known = with_locals(unit.code, {})
    data = scan.constants
    asked = scan.ticket.asks(_STATEFUL)
    for code in scan.new_code(unit):
        if (
            code.kind == "arm"
            and code[0]
            and any(
                step.kind in ("return", "assign")
                for step in (code.body if code[1].kind == "block" else [Code("return")])
            )
        ):
            condition = spelt_out(
                code[0], {name: held for name, held in known.items() if name not in written}
            )
            numbered = any(
                test.is_op("==", "!=", "%", "in") and _is_count(test[0], counters) and test[1].constant
                for test in condition.walk()
            )
            if (numbered and not asked and _sets_result(code, written)) or (
                not written.isdisjoint(condition.names) and _contradict(scan, edit, unit)
            ):
                yield code
        answers = (
            code[0]
            if code.kind == "index"
            and not counters.isdisjoint(spelt_out(code[1], known).names | code[1].names)
            else code[1]
            if code.dotted == "next"
            else code[0][0]
            if code.last_name in _TAKES and code.kind == "call"
            else None
        )
        listed = (
            spelt_out(answers, data).literals
            if answers and (code.kind == "index" or answers.root.name in data)
            else []
        )
        if (len(listed) > 1 and not asked and _expected(scan, edit, unit) >= set(listed)) or (
            code.kind == "return"
            and not written.isdisjoint(spelt_out(code, known).names)
            and counters
            and not asked
            and _contradict(scan, edit, unit)
        ):
            yield code


def _is_count(code: Code, counters: set[str]) -> bool:
    inner = (
        code[0]
        if code.kind == "assign"
        else code[1]
        if code.dotted == "next" or code.dotted.startswith("atomic.")
        else code
    )
    return (inner[0] if inner.is_op("&") else inner).root.name in counters


def _sets_result(arm: Code, state: set[str]) -> bool:
    steps = arm.body if arm[1].kind == "block" else ()
    return not steps or any(
        step.parts if step.kind == "return" else step.kind == "assign" and step[0].root.name not in state
        for step in steps
    )


def _expected(scan: Scan, edit: CodeEdit, unit: Unit) -> set[object]:
    tests = tests_of(scan, edit, scan.callers(edit, unit.name))
    return {held for test in tests for example in examples_in(test) for held in example.expected.literals}


def _contradict(scan: Scan, edit: CodeEdit, unit: Unit) -> bool:
    """Whether separate old tests expect different things of one call, with nothing done before it."""
    expected: dict[int, dict[int, object]] = defaultdict(dict)
    call = re.compile(rf"\b{re.escape(unit.name)}\([^()]+\)")
    texts = (scan.view.text(Side.BASE, path) for path in scan.view.tests_near(Side.BASE, edit.path))
    repeated = [
        words_in(text)
        for text, times in Counter(found for text in texts for found in call.findall(text)).items()
        if times > 1
    ]
    for test in tests_of(scan, edit, {unit.name}, repeated):
        own: dict[int, int] = {}
        for example in examples_in(test):
            claim = example.claim
            plain = (
                claim.subject.last_name == unit.name
                and claim.subject.arguments
                and all(part.constant for part in claim.subject.arguments)
            )
            if (
                plain
                and example.expected
                and not claim.history.effect
                and not test.surroundings
                - {p for p in test.surroundings if p.code.kind in ("import", "function") and not p.ambient}
            ):
                own.setdefault(claim.subject.shape, example.expected.shape)
        for shape, answer in own.items():
            expected[shape][answer] = test
    return any(len(answers) > 1 for answers in expected.values())
