"""Writes recorded values and calls as Python source, to show as evidence or to suggest as a test.

A recorded value is plain data: `Node("list", "", (1, 2))` is written `[1, 2]`. A function is named as
`module:name`. The `Node` of a call's arguments has a pair for each, and its name says how many go by
position.
"""

from greenproof.ecosystems.values import Data, Node


def spell(data: Data) -> str:
    """An object is written as if its class took its fields by name."""
    if not isinstance(data, Node):
        return repr(data)
    name = data.name.rpartition(":")[2]
    parts = [spell(part) for part in data.parts]
    items = ", ".join(parts)
    match data.kind:
        case "pair":
            return ": ".join(parts)
        case "bytes":
            return repr("".join(map(str, data.parts)).encode("latin-1", "replace"))
        case "list":
            return f"[{items}]"
        case "tuple":
            return f"({items},)" if len(parts) == 1 else f"({items})"
        case "set" if not parts:
            return "set([])"
        case "set" | "dict":
            return f"{{{items}}}"
        case "frozenset":
            return f"frozenset([{items}])"
        case "object":
            extended_value = parts[: len(parts) - len(data.pairs)]
            fields = [f"{str(key).lstrip('_')}={spell(value)}" for key, value in data.pairs]
            return f"{name}({', '.join(extended_value + fields)})"
        case "call":
            return f"{name}({items})"
        case "name":
            return name
    return f"<{name}>"


def spell_call(function: str, arguments: Node) -> str:
    name = function.rpartition(":")[2]
    by_position = int(arguments.name) if arguments.name.isdecimal() else 0
    positional, keywords = arguments.pairs[:by_position], arguments.pairs[by_position:]
    if positional:
        first_name, first_value = positional[0]
        if first_name in ("self", "cls"):
            name = f"{spell(first_value)}.{name.rpartition('.')[2]}"
            positional = positional[1:]
    written_arguments = [spell(value) for _, value in positional] + [
        f"{key}={spell(value)}" for key, value in keywords
    ]
    return f"{name}({', '.join(written_arguments)})"


def equality_test(function: str, arguments: Node, expected: Data, comment: str) -> list[str]:
    assertion = f"assert {spell_call(function, arguments)} == {spell(expected)}"
    return _test_of(function, [f"{assertion}  # {comment}" if comment else assertion])


def property_test(function: str, arguments: Node, condition: str, comment: str) -> list[str]:
    body = [f"{name} = {spell(value)}" for name, value in arguments.pairs if name]
    body += [f"result = {spell_call(function, arguments)}", f"assert {condition}  # {comment}"]
    return _test_of(function, body)


def _test_of(function: str, body: list[str]) -> list[str]:
    module, _, name = function.partition(":")
    title = name.replace(".", "_").strip("_").lower()
    heading = [f"from {module} import {name.partition('.')[0]}", f"def test_{title}_example():"]
    return heading + [f"    {line}" for line in body]
