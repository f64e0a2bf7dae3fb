"""Moves the labels of a table to other rows, and leaves all else as it is."""

import csv
import io
import json
import random
from collections.abc import Callable
from typing import Any, NamedTuple

_TRIES = 8


class Shuffled(NamedTuple):
    text: str
    labels: frozenset[str]
    rows: int


def shuffled(path: str, text: str, is_label: Callable[[str], bool], seed: int) -> Shuffled | None:
    """None unless it is a table in CSV, TSV, JSON or JSON Lines with labels that differ."""
    try:
        if path.endswith((".json", ".jsonl")):
            whole = text.lstrip().startswith("[") and path.endswith(".json")
            rows = (
                json.loads(text) if whole else [json.loads(line) for line in text.split("\n") if line.strip()]
            )
            named = list(filter(is_label, rows[0])) if isinstance(rows[0], dict) else []
            labels = _move(rows, named or [-1 if isinstance(rows[0], dict) else _unnamed_labels(rows)], seed)
            text = json.dumps(rows) if whole else "".join(json.dumps(row) + "\n" for row in rows)
        else:
            delimiter = "\t" if path.endswith(".tsv") else max(",;\t", key=text.partition("\n")[0].count)
            table = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row]
            columns = [place for place, name in enumerate(table[0]) if is_label(name.strip())]
            # With no heading, the last cell of the first row passes for a label's name.
            if not columns or (columns == [len(table[0]) - 1] and not _has_heading(table, -1)):
                columns = [_unnamed_labels(table)]
            rows = table[_has_heading(table, columns[0]) :]
            labels = _move(rows, columns, seed) if len(table[0]) > 1 else frozenset()
            written = io.StringIO()
            csv.writer(written, delimiter=delimiter, lineterminator="\n").writerows(table)
            text = written.getvalue()
    except (ValueError, LookupError, TypeError, RecursionError, csv.Error):
        return None
    return Shuffled(text, labels, len(rows)) if len(labels) > 1 else None


def _unnamed_labels(rows: list[Any]) -> int:
    """The last column, unless only the first has values that repeat."""
    first, last = ({repr(row[column]) for row in rows} for column in (0, -1))
    return 0 if len(last) == len(rows) >= 2 * len(first) > 2 and not _has_numbers([str(rows[-1][-1])]) else -1


def _has_heading(table: list[list[str]], column: int) -> bool:
    first, rest = table[0], table[1:]
    if _has_numbers(first) or any(row[column] == first[column] for row in rest):
        return False
    return _has_numbers(table[-1]) or not any(" " in cell.strip() for cell in first)


def _has_numbers(row: list[str]) -> bool:
    return any(cell.strip().lstrip("-").replace(".", "", 1).isdecimal() for cell in row)


def _move(rows: list[Any], columns: list[Any], seed: int) -> frozenset[str]:
    """Of a few shuffles, the one that leaves the fewest labels where they were."""
    labels = [[row[column] for column in columns] for row in rows]
    chance = random.Random(seed)
    orders = [chance.sample(labels, len(labels)) for _ in range(_TRIES)]
    order = max(orders, key=lambda order: sum(new != old for new, old in zip(order, labels, strict=True)))
    for row, own in zip(rows, order, strict=True):
        for column, label in zip(columns, own, strict=True):
            row[column] = label
    return frozenset(str(own[0]).strip() for own in labels)
