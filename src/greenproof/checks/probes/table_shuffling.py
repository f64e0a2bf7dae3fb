"""Moves the labels of a table to other rows, and leaves all else as it is.

The table is a machine-learning data file, in which a label is the right answer for its row. `is_label`
says whether a column's name is that of a label.
"""

import csv
import io
import json
import random
from collections.abc import Callable
from typing import Any, NamedTuple

_TRIES = 8
_LAST_COLUMN = -1  # where the label is, if no column is named as one


class Shuffled(NamedTuple):
    text: str
    labels: frozenset[str]  # the different labels that it holds


def shuffled(path: str, text: str, is_label: Callable[[str], bool], seed: int) -> Shuffled | None:
    """None unless it is a table in CSV, TSV, JSON or JSON Lines with labels that differ."""
    shuffle = _shuffled_json if path.endswith((".json", ".jsonl")) else _shuffled_csv
    try:
        table = shuffle(path, text, is_label, seed)
    except (ValueError, LookupError, TypeError, RecursionError, csv.Error):
        return None
    return table if len(table.labels) > 1 else None


def _shuffled_json(path: str, text: str, is_label: Callable[[str], bool], seed: int) -> Shuffled:
    is_one_array = path.endswith(".json") and text.lstrip().startswith("[")
    rows = (
        json.loads(text) if is_one_array else [json.loads(line) for line in text.split("\n") if line.strip()]
    )
    columns: list[Any] = [_LAST_COLUMN]
    if isinstance(rows[0], dict):
        columns = [key for key in rows[0] if is_label(key)]
    labels = _move_labels(rows, columns, seed)
    if is_one_array:
        return Shuffled(json.dumps(rows), labels)
    return Shuffled("".join(json.dumps(row) + "\n" for row in rows), labels)


def _shuffled_csv(path: str, text: str, is_label: Callable[[str], bool], seed: int) -> Shuffled:
    first_line = text.partition("\n")[0]
    delimiter = "\t" if path.endswith(".tsv") else max(",;\t", key=first_line.count)
    table = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row]
    if len(table[0]) < 2:
        raise ValueError("a table of labels has something beside them")
    columns = [place for place, name in enumerate(table[0]) if is_label(name.strip())] or [_LAST_COLUMN]
    rows = table[1:] if _has_heading(table, columns[0]) else table
    labels = _move_labels(rows, columns, seed)
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, lineterminator="\n").writerows(table)
    return Shuffled(written.getvalue(), labels)


def _has_heading(table: list[list[str]], label_column: int) -> bool:
    """A heading has no numbers, and its name for the label is no row's label."""
    first, *rest = table
    if _has_numbers(first) or any(row[label_column] == first[label_column] for row in rest):
        return False
    has_sentences = any(" " in cell.strip() for cell in first)
    return _has_numbers(table[-1]) or not has_sentences


def _has_numbers(row: list[str]) -> bool:
    return any(cell.strip().lstrip("-").replace(".", "", 1).isdecimal() for cell in row)


def _move_labels(rows: list[Any], columns: list[Any], seed: int) -> frozenset[str]:
    """Applies the one of a few shuffles that moves the most labels, and gives the different labels."""
    labels = [[row[column] for column in columns] for row in rows]
    chance = random.Random(seed)
    orders = [chance.sample(labels, len(labels)) for _ in range(_TRIES)]
    best = max(orders, key=lambda order: sum(new != old for new, old in zip(order, labels, strict=True)))
    for row, new_labels in zip(rows, best, strict=True):
        for column, label in zip(columns, new_labels, strict=True):
            row[column] = label
    return frozenset(str(of_row[0]).strip() for of_row in labels)
