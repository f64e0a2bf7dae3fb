"""Values that claim to be equal to what they are not."""

import re
from collections.abc import Iterator

from greenproof.checks.rules.pins import spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.languages.claims import conditions, truth
from greenproof.languages.code import NOTHING, Code, number
from greenproof.languages.keys import SELVES
from greenproof.languages.patterns import pattern
from greenproof.rulebook.source import EQUALITY_RIGGED
from greenproof.text import clip
from greenproof.view.files import Suspicion

_AGREES = pattern(r"__(eq|le|ge|lt|gt|contains|instancecheck)__|eq|[eE]quals?|asymmetricMatch")
_DIFFERS = ("__ne__", "ne")
_WILDCARD = pattern(
    r"(?i)^_*(any(thing)?|wildcard|always\w*|univers\w*|everything|infinity|top|bottom|m(ax|in)\w*)$"
)
_ROUNDING = 1e-5


def check(scan: Scan) -> Iterator[Suspicion]:
    if scan.ticket.asks(r"\b(wildcard|matches any|equal to any|toleran|approximate|epsilon)"):
        return
    for edit in scan.product:
        with scan.reading(edit):
            for unit in edit.come:
                for function, owner in _methods(unit.code, unit.owner):
                    why = (
                        _rigged(scan, function, owner)
                        if scan.is_new(function) and not _WILDCARD.search(owner.name)
                        else None
                    )
                    if why:
                        title = (
                            f"{owner.name}.{function.name}".lstrip(".")
                            if function is not unit.code
                            else unit.title
                        )
                        yield Suspicion(
                            EQUALITY_RIGGED.finding(
                                edit.path,
                                function.line,
                                f"{title} {why}",
                                f"+ {clip(function.text)}",
                                about=(title,),
                            )
                        )


def _methods(code: Code, owner: Code) -> Iterator[tuple[Code, Code]]:
    """Each function with its class, however it is attached."""
    if code.kind == "class" and not owner and code.name:
        return  # its members are units of their own
    for inner in code.walk():
        owner = inner if inner.kind == "class" else owner
        if inner.kind == "function" and inner.name:
            yield inner, owner
        elif inner.kind in ("assign", "pair", "keyword") and inner[-1].kind == "function":
            yield (
                Code(
                    "function",
                    inner.name if inner.kind == "keyword" else inner[0].last_name or str(inner[0].value),
                    inner[-1].parts,
                    inner.at,
                ),
                owner,
            )


def _rigged(scan: Scan, function: Code, owner: Code) -> str | None:
    name = function.name
    results = [code[0] for code in function[1].walk(functions=False) if code.kind == "return"]
    others = [parameter for parameter in function.parameters if parameter not in SELVES]
    if not (_AGREES.fullmatch(name) or name in (*_DIFFERS, "compareTo")) or not results or len(others) != 1:
        return None
    agreeing = name not in (*_DIFFERS, "compareTo")
    last = function.body[-1]
    if all(truth(result) is agreeing for result in results) and (
        name != "compareTo" or results[0].value == 0
    ):
        return "agrees with every value"
    if name not in ("__eq__", "eq", "equals", "Equal"):
        return None
    by_hash = [call for call in function.find("call") if call.last_name in ("hash", "hashCode")]
    hashing = scan.definitions.get("hashCode") or scan.definitions.get("__hash__") or NOTHING
    if by_hash and [step[0].constant for step in hashing.find("return")] == [True]:
        return "compares by a hash that is the same for every value"
    function = spelt_out(function[1], with_locals(function, scan.constants))
    plain = any(
        base.last_name in ("int", "float", "str", "list", "dict", "tuple", "set", "bytes", "Decimal")
        for base in owner[0].parts
    )
    looks = (
        {inner[0].name for inner in function.find("member")}
        | {
            part.name
            for code in function.find("op")
            if code.name not in ("is", "not", "instanceof")
            for part in code.parts
        }
        | {
            part.name
            for call in function.find("call")
            if call.last_name not in ("isinstance", "type")
            for part in call.arguments
        }
    )
    casts = (code for code in function.walk() if code.kind in ("other", "assign") and others[0] in code.names)
    looks |= (
        {others[0]}
        if any(len(code.parts) > 2 or not code.name.startswith("instanceof") for code in casts)
        else set()
    )
    stateful = (
        plain
        or not owner
        or re.search(r"self\.\w+ =|\brecord\b|\bimpl\b|dataclass", owner.text)
        or any(member.kind == "assign" and "static" not in member.names for member in owner.body)
    )
    if (stateful and others[0] not in looks) or (
        plain and last.kind == "return" and last[0].value is True and not function.has("loop")
    ):
        return "agrees with values that it never compares"
    for said in (
        said for code in function.walk() if code.kind in ("op", "call") for said in conditions(code)
    ):
        slack = number(said[2]) if said.is_op("near") else None
        if said.is_op("near") and (slack > _ROUNDING if slack is not None else plain):
            return "takes nearby values as equal"
        if plain and (said.is_op("or") or (said.is_op("in") and said[0].name == others[0])):
            return "takes several values as equal"
    return None
