"""Reads the rows that `@ValueSource`, `@CsvSource` and `@MethodSource` give to a parametrised JUnit test."""

from collections.abc import Sequence

from greenproof.syntax.code import NOTHING, Code, Value, listed, value
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Scope, defined
from greenproof.syntax.tests import Row

_ROW_BUILDERS = ("Arguments.of", "arguments", "Arguments.arguments")
_CELL = pattern(r"\s*(?:'([^']*)'|([^,]*))\s*(?:,|$)")  # quoted, or plain
_NUMBER = pattern(r"-?\d{1,30}(\.\d+)?")
_SPECIAL_CELLS: dict[str, Value] = {"true": True, "false": False, "": None}


def rows_of(test: Code, source: Code, scopes: Sequence[Scope]) -> list[Row]:
    """`source` is the annotation."""
    argument = source.first_argument
    if argument.kind == "keyword":
        argument = argument.assigned
    items = argument.parts if argument.kind == "list" else (argument,)
    if source.last_name == "ValueSource":
        return [Row(test.signature.first, item, item) for item in items]
    if source.last_name == "CsvSource" and len(source.parts) == 2:  # options may change how it is split
        return _csv_rows(test, items)
    factory = defined(scopes, str(argument.value) if argument else test.name)
    rows = _factory_rows(test, factory.code) if factory else []
    return rows or [Row(NOTHING, source, source)]


def _factory_rows(test: Code, factory: Code) -> list[Row]:
    calls = (call for call in factory.find("call") if call.dotted in _ROW_BUILDERS)
    return [Row(test.signature, listed(call.arguments), call) for call in calls]


def _csv_rows(test: Code, strings: Sequence[Code]) -> list[Row]:
    """There is a string for each row, or one block of text with a line for each."""
    rows = []
    for string in strings:
        for line in str(string.value).splitlines():
            if line.strip():
                written = string if len(strings) > 1 else value(line.strip())
                rows.append(Row(test.signature, _cells(line), written))
    return rows


def _cells(line: str) -> Code:
    cells = _CELL.findall(line)[:-1]  # the last match is the empty one at the end of the line
    return listed(value(quoted or _typed(plain.strip())) for quoted, plain in cells)


def _typed(cell: str) -> Value:
    if _NUMBER.fullmatch(cell):
        return float(cell) if "." in cell else int(cell)
    return _SPECIAL_CELLS.get(cell, cell)
