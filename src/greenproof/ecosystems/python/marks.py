"""Reads the decorators of a Python test: its skips, its tables of rows, and whatever else wraps it.

A row is one case of `@pytest.mark.parametrize`. A `Setting` holds what surrounds a test, and `with_marks`
adds each decorator to it: as a table, as a marker that can keep the test from running, or as a wrapper.
"""

from collections.abc import Iterable, Mapping
from functools import partial

from greenproof.ecosystems.python.vocabulary import VOCABULARY
from greenproof.syntax.code import NOTHING, WORD, Code, listed, named
from greenproof.syntax.keys import Keys
from greenproof.syntax.scopes import Piece, assigned, marker
from greenproof.syntax.tests import Row, Setting
from greenproof.syntax.vocabulary import full_name


def with_marks(setting: Setting, marks: Iterable[Code], imports: Mapping[str, str]) -> Setting:
    for mark in marks:
        resolved = assigned(setting.scopes, mark)  # a variable can stand for a skip
        arguments = _parametrize_arguments(mark)
        if len(arguments) == 2:
            names, table = arguments
            setting = setting.with_table(mark, partial(_rows, names, assigned(setting.scopes, table)))
        elif full_name(resolved, imports) in VOCABULARY.skips:
            setting = setting.with_markers(_skip_marker(resolved, mark))
        elif mark.kind == "call":
            setting = setting.with_wrappers(mark)
        else:  # a bare mark can deselect the test
            setting = setting.with_markers(Piece(Keys(imports).of(mark), mark))
    return setting


def _parametrize_arguments(mark: Code) -> list[Code]:
    """The names and the table, if the mark gives its rows straight to the test."""
    if mark.last_name != "parametrize" or "indirect" in mark.keywords:
        return []
    keywords = mark.keywords
    return [*mark.arguments, *(keywords[name] for name in ("argnames", "argvalues") if name in keywords)]


def _skip_marker(resolved: Code, decorator: Code) -> Piece:
    kind = resolved.last_name.lower()
    conditions = [] if kind == "skip" else resolved.arguments[:1]  # a plain skip's argument is its reason
    conditions += [option for name, option in resolved.keywords.items() if name != "reason"]
    return marker(kind, decorator, *conditions)


def _rows(names: Code, table: Code) -> list[Row]:
    if table.kind != "list":  # its rows cannot be seen, so the whole table counts as one
        return [Row(NOTHING, listed([names, table]), table)]
    parameters = [named(word) for word in WORD.findall(names.text)]
    takes_bare_values = len(parameters) == 1 and names.kind == "value"  # otherwise each row is a tuple
    target = parameters[0] if takes_bare_values else listed(parameters)
    rows = []
    for row in table.parts:
        if row.kind == "call" and row.last_name == "param":
            values = row.first_argument if takes_bare_values else listed(row.arguments)
            rows.append(Row(target, values, row, row.keywords.get("marks", NOTHING)))
        else:
            rows.append(Row(target, row, row))
    return rows
