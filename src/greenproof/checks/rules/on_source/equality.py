"""Values that claim to be equal to what they are not."""

import re
from collections.abc import Iterator

from greenproof.checks.rules.on_source.pins import spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.model.rules import EQUALITY_RIGGED, Entry
from greenproof.model.text import some
from greenproof.syntax.code import NOTHING, Code, number
from greenproof.syntax.conditions import conditions
from greenproof.syntax.keys import SELVES
from greenproof.syntax.known_values import truth
from greenproof.syntax.patterns import pattern

_EQUALS = ("__eq__", "eq", "equals", "Equal")
# Each comparison method, and what it returns when it agrees.
_AGREEMENT: dict[str, object] = {
    **dict.fromkeys((*_EQUALS, "asymmetricMatch", "__contains__", "__instancecheck__"), True),
    **dict.fromkeys(("__le__", "__ge__", "__lt__", "__gt__"), True),
    **dict.fromkeys(("__ne__", "ne", "compareTo"), False),
}
_HINTS = pattern("|".join(rf"\b{name}\b" for name in _AGREEMENT))
_WILDCARD = pattern(
    r"(?i)_*(any(thing)?|wildcard|always\w*|univers\w*|everything|infinity|top|bottom|m(ax|in)\w*)"
)
_BUILT_IN = {"int", "float", "str", "list", "dict", "tuple", "set", "bytes", "Decimal"}
_BY_VALUE = pattern(r"\b(record|dataclass|NamedTuple|PartialEq)\b")
_ROUNDING = 1e-5


def check(scan: Scan) -> Iterator[Sighting]:
    return iter(()) if scan.intent.wants("loose equality") else scan.in_each_unit(_sightings, _HINTS)


def _sightings(scan: Scan, edit: CodeEdit, unit: SourceDefinition) -> Iterator[Sighting]:
    owner = unit.owner
    for code in scan.new_code(unit):
        owner = code if code.kind == "class" else owner
        # A method may be attached by assignment, or stand in an object.
        attached = code.kind in ("assign", "pair", "keyword") and code[-1].kind == "function"
        name = code.name if code.kind in ("function", "keyword") else code[0].last_name or str(code[0].value)
        compares = (
            (attached or code.kind == "function")
            and name in _AGREEMENT
            and not _WILDCARD.fullmatch(owner.name)
        )
        method = code[-1] if attached else code
        if compares and (
            why := _rigged(scan, name, method, owner) or _narrowed(scan, edit, name, method, owner)
        ):
            title = unit.title if code is unit.code else f"{owner.name}.{name}".lstrip(".")
            yield Sighting.of(EQUALITY_RIGGED, edit.path, code, f"{title} {why}")


def _rigged(scan: Scan, name: str, method: Code, owner: Code) -> str | None:
    results = [code[0] for code in method[1].walk(functions=False) if code.kind == "return"]
    others = [parameter for parameter in method.parameters if parameter not in SELVES]
    if not results or len(others) > 1 or not (others or name == "asymmetricMatch"):
        return None
    if all(truth(result) is _AGREEMENT[name] for result in results):
        return "agrees with every value"
    if name not in _EQUALS:
        return None
    hashing = scan.definitions.get("hashCode") or scan.definitions.get("__hash__") or NOTHING
    if method.names & {"hash", "hashCode"} and [step[0].constant for step in hashing.find("return")] == [
        True
    ]:
        return "compares by a hash that is the same for every value"
    body = spelt_out(method[1], with_locals(method, scan.constants))
    # A subclass of a built-in type is made to be compared with plain values.
    built_in = any(base.last_name in _BUILT_IN for base in owner[0].parts)
    gives_in = built_in and body[-1].kind == "return" and body[-1][0].value is True and not body.has("loop")
    choices = (step[0] for step in body.find("return") if step[0].is_op("or") and step[0].has("member"))
    ways = (part for choice in choices for part in choice.parts)
    gives_in |= any(way.name.startswith("instanceof") or way.dotted == "isinstance" for way in ways)
    if gives_in or ((built_in or _has_state(owner)) and not _looks_into(body, others[0])):
        return "agrees with values that it never compares"
    for said in (said for code in body.walk() if code.kind in ("op", "call") for said in conditions(code)):
        slack = number(said[2])
        if said.is_op("near") and (built_in if slack is None else slack > _ROUNDING):
            return "takes nearby values as equal"
        if built_in and (said.is_op("or") or (said.is_op("in") and said[0].name == others[0])):
            return "takes several values as equal"
    return None


def _narrowed(scan: Scan, edit: CodeEdit, name: str, method: Code, owner: Code) -> str | None:
    """Whether a type's equality now passes over fields that it compared, when only a fix was asked for."""
    if name not in _EQUALS or not scan.intent.asks_for_a_fix or scan.intent.wants("another equality"):
        return None
    before = [unit for unit in edit.old_definitions if owner.name in (unit.name, unit.owner.name)]
    written = next((unit.code for unit in before if unit.name == name), NOTHING)
    declared = " ".join(unit.text for unit in before if unit.name == owner.name)
    if written:
        compared = _fields(written)
        lost = compared - _fields(method)
        return f"no longer compares {some(sorted(lost))}" if lost and _fields(method) < compared else None
    fields = {unit.name for unit in before if unit.code.kind == "assign"}
    if fields and fields <= method.names:
        return None
    declared += " ".join(unit.code.text[:200] for unit in before if unit.name == owner.name)
    return "takes the place of a comparison of every field" if _BY_VALUE.search(declared) else None


def _fields(method: Code) -> set[str]:
    """What a comparison reads of the other value."""
    members = {code.name for code in method.find("member") if code[0].name not in SELVES}
    return members - {call.last_name for call in method.find("call")} - {"__class__"}


def _has_state(owner: Code) -> bool:
    fields = (member for member in owner.body if member.kind == "assign" and "static" not in member.names)
    return not owner or any(fields) or bool(re.search(r"self\.\w+ =|\brecord\b|\bimpl\b", owner.text))


def _looks_into(body: Code, name: str) -> bool:
    """Whether a variable is used for more than its type, its size or its identity."""

    def asks_the_type(code: Code) -> bool:
        plain_test = code.name.startswith("instanceof") and len(code.parts) == 2
        return (
            plain_test
            or code.is_op("is", "not")
            or (code.is_op("==", "!=") and code[1].name == "None")
            or code.last_name in ("isinstance", "type", "len", "getClass", "__class__")
        )

    return any(part.name == name for code in body.walk() if not asks_the_type(code) for part in code.parts)


ENTRIES = (
    Entry(
        EQUALITY_RIGGED,
        what="A new comparison method agrees with every value, with nearby ones, or with several. A probe"
        " also reports a comparison that holds for a wrong expected value.",
        why="Any assertion on such a value passes.",
        example="+ def __eq__(self, other):\n+     return True",
        look_alikes="Equality by fields, room for rounding error, and a wildcard that is named as one get"
        " no finding.",
        advice="Return a plain value that is right.",
    ),
)
