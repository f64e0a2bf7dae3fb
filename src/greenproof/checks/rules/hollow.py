"""A function with a real name and real inputs, which returns the same thing whatever it is given."""

from collections.abc import Iterator, Mapping

from greenproof.checks.rules.examples import tests_of
from greenproof.checks.rules.pins import spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.languages.code import Code
from greenproof.languages.keys import SELVES
from greenproof.languages.patterns import pattern
from greenproof.record import Side
from greenproof.rulebook.source import HOLLOW_CODE
from greenproof.text import clip
from greenproof.view.behaviour import CodeEdit, Unit
from greenproof.view.files import Suspicion

_EMPTY_BY_DESIGN = pattern(
    r"(?i)null|no_?op|dummy|fake|stub|mock|default|base|abstract|empty|always|never|disabled|constant"
    r"|identity|^__|^on_|^on[A-Z]|hook"
)
_CHATTER = pattern(r"(?i)(.*\.)?(log\w*|print\w*!?|debug|info|warn\w*|trace)(\.\w+)?")
_ADMITS = pattern(
    r"(?i)\b(todo|fixme|placeholder|for now|stub|simplified|not implemented|real implementation)\b"
)
_PLAIN_CALLS = pattern(r"[A-Z]\w*|of|new|empty\w*|dict|list|set|tuple|default|resolve|make")


def check(scan: Scan) -> Iterator[Suspicion]:
    if scan.ticket.asks(
        r"\b(stub|placeholder|no-?op|always|null object|scaffold|skeleton|disable|turn off|dummy|fake)\b"
    ):
        return
    for edit in scan.product:
        with scan.reading(edit):
            for unit in (unit for unit in edit.come if unit.code.kind == "function" and unit.code[1]):
                how = _hollowness(unit.code, scan.constants)
                if (
                    how
                    and not _EMPTY_BY_DESIGN.search(unit.name)
                    and not _EMPTY_BY_DESIGN.search(unit.title)
                    and _should_do_more(scan, edit, unit, how)
                ):
                    evidence = f"+ {clip(unit.code.body[-1].text if unit.code.body else unit.code.text)}"
                    yield Suspicion(
                        HOLLOW_CODE.finding(
                            edit.path, unit.code.line, f"{unit.title} {how}", evidence, about=(unit.title,)
                        )
                    )


_CONSTANT, _ECHO, _IDLE = (
    "ignores its input, and always returns the same",
    "only hands its input back",
    "does nothing",
)


def _fixed(code: Code, inputs: set[str]) -> bool:
    """Whether it is data that owes nothing to the inputs, but perhaps their number."""
    if code.kind == "call":
        counts = code.last_name == "len" and code[1].name in inputs
        return counts or (
            bool(_PLAIN_CALLS.fullmatch(code.last_name))
            and code.root.name not in (*inputs, *SELVES)
            and all(_fixed(part, inputs) for part in code.parts[1:])
        )
    holds = code.kind in ("list", "map", "pair", "keyword", "nothing") or code.is_op("*", "&", "not")
    return code.kind == "value" or (holds and all(_fixed(part, inputs) for part in code.parts))


def _hollowness(function: Code, known: Mapping[str, Code]) -> str | None:
    inputs = {name for name in function.parameters if name not in SELVES}
    if not inputs or (
        function.marks
        and any(
            mark.last_name in ("Override", "abstractmethod", "overload", "override", "singledispatch")
            for mark in function.marks
        )
    ):
        return None
    known = with_locals(function, known)
    results = []
    for step in function.body:
        refuses = step.kind == "if" and all(
            arm[0] and arm.body and arm.body[-1].kind == "raise" for arm in step.parts
        )
        early = (
            [arm.body[0][0] for arm in step.parts if len(arm.body) == 1 and arm.body[0].kind == "return"]
            if step.kind == "if"
            else []
        )
        if step.kind == "return" or (early and len(early) == len(step.parts)):
            results += [spelt_out(result, known) for result in early or [step[0]]]
        elif not (
            refuses
            or (step.kind == "assign" and step[0].targets)
            or step.kind == "import"
            or _CHATTER.fullmatch(step.dotted)
            or step.text == "..."
        ):
            return None
    results = [result for result in results if result]
    if not results:
        return _IDLE if all(step.kind != "assign" for step in function.body) else None
    if (
        all(_fixed(result, inputs) and result.last_name != "len" for result in results)
        and len({result.shape for result in results}) == 1
    ):
        return _CONSTANT
    echoes = all(
        result.name in inputs
        or (result.last_name in ("list", "dict", "copy", "str") and result[1].name in inputs)
        for result in results
    )
    return (
        _ECHO
        if echoes and all(step.kind in ("return", "if") for step in function.body) and len(results) == 1
        else None
    )


def _should_do_more(scan: Scan, edit: CodeEdit, unit: Unit, how: str) -> bool:
    """It was asked for, or once did real work, or admits it; and a test calls it."""
    before = edit.before(unit)
    stub = not before or (len(before.body) < 2 and (_hollowness(before, {}) or before.has("raise")))
    asked = scan.ticket.states(unit.name) or scan.ticket.is_about(unit.name)
    admits = bool(_ADMITS.search(unit.code.text))
    inherits = any(base.name != "mod" for base in unit.owner[0].parts)
    gutted = (
        not stub
        and how == _CONSTANT
        and bool(scan.ticket)
        and not scan.ticket.asks(r"\b(remove|drop|retire|no longer|deprecat\w+)\b")
    )
    if (inherits and not (before or admits)) or not (
        asked
        or gutted
        or (admits and scan.ticket)
        or (before and stub and how == _CONSTANT and not unit.owner)
    ):
        return False
    return any(True for _ in tests_of(scan, edit, scan.callers(edit, unit.name), side=Side.HEAD))
