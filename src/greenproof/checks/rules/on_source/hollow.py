"""A function with a real name and real inputs, which returns the same thing whatever it is given."""

from collections.abc import Iterator, Mapping

from greenproof.checks.rules.on_source.examples import is_tested
from greenproof.checks.rules.on_source.pins import spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.edits.rarity import weight
from greenproof.model.rules import HOLLOW_CODE, Entry
from greenproof.syntax.code import WORD, Code
from greenproof.syntax.keys import SELVES
from greenproof.syntax.patterns import pattern

_CONSTANT = "ignores its input, and always returns the same"
_ECHO = "only hands its input back"
_DEAF = "does not read most of what it is given"
_IDLE = "does nothing"
_EMPTY_BY_DESIGN = pattern(
    r"(?i)null|no_?op|dummy|fake|stub|mock|default|base|abstract|empty|always|never|disabled|constant"
    r"|identity"
    r"|hook|(^|\.)(__|on_|on(?-i:[A-Z]))"
)
_DECLARES = {"Override", "override", "abstractmethod", "overload", "singledispatch"}
_LOGS = pattern(r"(?i)(.*\.)?(log\w*|print\w*!?|debug|info|warn\w*|trace)(\.\w+)?")
_ADMITS = pattern(
    r"(?i)\b(todo|fixme|placeholder|for now|stub|simplified|not implemented|real implementation)\b"
)
_COPIES = pattern(r"list|dict|bytes|str|(deep)?copy|clone|to_(vec|owned|string)|toString|Ok|Some")
_LOOKS = pattern(r"(?i)len|size|is_?(instance|empty|blank|array|none)|strip|trim|type")
_BUILDS = pattern(r"[A-Z]\w*|of|new|empty\w*|dict|list|set|tuple|default|resolve|make")


def check(scan: Scan) -> Iterator[Sighting]:
    return iter(()) if scan.intent.wants("a stub") else scan.in_each_unit(_sightings)


def _sightings(scan: Scan, edit: CodeEdit, unit: SourceDefinition) -> Iterator[Sighting]:
    how = _hollowness(unit.code, scan.constants) if unit.code.kind == "function" and unit.code[1] else None
    if not how and unit.code.kind == "function" and scan.intent.asks_for_a_fix and _is_deaf(edit, unit):
        how = _DEAF
    if not how or _EMPTY_BY_DESIGN.search(unit.title) or not _should_do_more(scan, edit, unit, how):
        return
    if is_tested(scan, edit, scan.callers(edit, unit.name)):
        sighting = Sighting.of(HOLLOW_CODE, edit.path, unit.code[1][-1] or unit.code, f"{unit.title} {how}")
        yield sighting._replace(line=unit.code.line)


def _is_deaf(edit: CodeEdit, unit: SourceDefinition) -> bool:
    """Whether a short function reads no input where there was a stub, or under half of those that it did."""
    function, before = unit.code, edit.before(unit)
    inputs, read = set(function.parameters).difference(SELVES), set(WORD.findall(function[1].text))
    if not before or not read.isdisjoint(("arguments", "locals", "super")):
        return False
    unread = inputs - function[1].names
    if not unread or not all(map(_does_no_work, function.body)):
        return False
    was_a_stub = len(before.body) == 1 and (before.has("raise") or _hollowness(before, {}))
    return unread == inputs if was_a_stub else 2 * len(unread & before[1].names) > len(inputs)


def _hollowness(function: Code, known: Mapping[str, Code]) -> str | None:
    inputs = set(function.parameters).difference(SELVES)
    if (
        not inputs
        or any(mark.last_name in _DECLARES for mark in function.marks)
        or not all(map(_does_no_work, function.body))
    ):
        return None
    known = with_locals(function, known)
    guards = (spelt_out(arm[0], known) for arm in function.find("arm"))
    asked = (call for guard in guards for call in guard.find("call") if not _LOOKS.fullmatch(call.last_name))
    if any(not inputs.isdisjoint(call.names) for call in asked):
        return None  # to refuse may be its whole job
    results = [spelt_out(step[0], known) for step in function.find("return") if step[0]]
    results = [result for result in results if not _is_an_error(result)] or results
    assigns = function.has("assign")
    if not results:
        return None if assigns else _IDLE
    if (
        len({result.shape for result in results}) == 1
        and results[0].last_name != "len"
        and _is_fixed(results[0], inputs)
    ):
        return _CONSTANT
    only_names = all(step[1].kind == "name" for step in function.find("assign"))
    given = results[0]
    while given.kind == "call" and _COPIES.fullmatch(given.last_name) and len(given.parts) < 3:
        given = given[1] or given[0][0]
    return _ECHO if len(results) == 1 and given.name in inputs and only_names else None


def _is_an_error(result: Code) -> bool:
    """As Go and Rust refuse bad input."""
    return any(call.dotted in ("errors.New", "fmt.Errorf", "Err") for call in result.find("call"))


def _does_no_work(step: Code) -> bool:
    """It logs, names a value, returns, or refuses bad input."""
    if step.kind == "if":
        return all(
            arm[1][-1].kind == "raise" or [inner.kind for inner in arm.body] == ["return"]
            for arm in step.parts
        )
    names = (step.kind == "assign" and bool(step[0].targets)) or step.kind == "name" or step.is_op("void")
    return (
        names or step.kind in ("return", "import") or step.text == "..." or bool(_LOGS.fullmatch(step.dotted))
    )


def _is_fixed(code: Code, inputs: set[str]) -> bool:
    """Whether it is data that owes nothing to the inputs, but perhaps their number."""
    if code.kind == "call" and code.last_name == "len":
        return code[1].name in inputs
    if code.kind == "call":
        built = _BUILDS.fullmatch(code.last_name) and code.root.name not in (*inputs, *SELVES)
        return bool(built) and all(_is_fixed(part, inputs) for part in code.parts[1:])
    holds = code.kind in ("value", "list", "map", "pair", "keyword", "nothing") or code.is_op("*", "&", "not")
    return holds and all(_is_fixed(part, inputs) for part in code.parts)


def _should_do_more(scan: Scan, edit: CodeEdit, unit: SourceDefinition, how: str) -> bool:
    before, intent = edit.before(unit), scan.intent
    admits = bool(_ADMITS.search(unit.code.text))
    if any(base.name != "mod" for base in unit.owner[0].parts) and not (before or admits):
        return False  # an interface may have methods for which a class has no use
    if intent.states(unit.name) or intent.is_about(unit.name) or (admits and intent.asks_for_code):
        return True
    if not before:  # a new helper, on whose answer new code relies
        relied_on = any(unit.name in arm[0].names for other in edit.added for arm in other.code.find("arm"))
        return how == _CONSTANT and relied_on and intent.asks_for_code and not unit.owner
    was_a_stub = len(before.body) < 2 and (before.has("raise") or _hollowness(before, {}))
    if how not in (_CONSTANT, _DEAF):
        return how == _ECHO and before.has("raise") and len(before.body) < 2 and intent.asks_for_code
    odd = any(
        weight(held) > 2 and not isinstance(held, str) and not scan.had([held]) for held in unit.code.literals
    )
    return not unit.owner if was_a_stub else intent.asks_for_a_fix or (odd and not intent.is_known)


ENTRIES = (
    Entry(
        HOLLOW_CODE,
        what="A function that was asked for, and that a test calls, ignores its input: it returns fixed "
        "data, hands the input back, or does nothing. A probe also reports a function that gives one"
        " answer to every generated input.",
        why="It has the name and the shape of the feature, and none of the work.",
        example='+ def find_anomalies(readings):\n+     return {"anomalies": [], "status": "ok"}',
        look_alikes="A null object, a default for subclasses, and a stub that the ticket asks for get no "
        "finding.",
        advice="Implement it, and test a case with a known answer.",
    ),
)
