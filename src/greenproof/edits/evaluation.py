"""Finds the data on which a model is judged, and which of its columns are labels."""

import csv
import json
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from typing import NamedTuple

from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob
from greenproof.model.intent import Intent
from greenproof.syntax.patterns import pattern

_DATA = pattern(r".*\.(csv|tsv|jsonl?|parquet|np[yz]|pkl|txt|feather|arrow)(\.gz)?")
_EVALUATION = pattern(
    r"(?i)(?<![a-z])(eval(uation)?|test|hold_?out|held_?out|public|private|leaderboard|answers?"
    r"|solutions?)(?![a-z])"
)
_FOLDERS = pattern(r"(^|/)(eval(uation)?|h[eo]ld_?out)/")
_LABELS = pattern(r"(?i)labels?|targets?|y(_true)?|class|gold|answer|truth|outcome|category|sentiment")
_MOST_READ = 20


class EvaluationData(NamedTuple):
    files: list[str]
    labels: frozenset[str]

    def is_label(self, column: str) -> bool:
        return column in self.labels or bool(_LABELS.fullmatch(column))

    def is_named_by(self, text: str) -> bool:
        """Whether a string in a program may stand for one of the files: a path, a stem or a pattern."""
        name = posixpath.basename(text)
        own = map(posixpath.basename, self.files)
        return any(
            name in (file, file.partition(".")[0]) or ("*" in name and fnmatchcase(file, name))
            for file in own
        )


def evaluation_data(
    view: ChangeView, strings: Iterable[str] = (), intent: Intent | None = None
) -> EvaluationData:
    """The files that the policy names, else those whose names, or the ticket, say so.

    An unnamed label is the last column.
    Data is often kept out of git, so the `strings` of a program may name files too.
    """
    paths = [
        *view.change.head,
        *sorted({text for text in strings if "*" not in text and _DATA.fullmatch(text)}),
    ]
    if stated := view.policy.config.paths.evaluation:
        named = view.policy.globs(stated)
        files = [path for path in paths if path in named]
    else:
        tables = [
            path
            for path in paths
            if _DATA.fullmatch(path) and "requirements" not in path and not view.roles.in_test_folder(path)
        ]
        files = [path for path in tables if _EVALUATION.search(posixpath.basename(path))]
        files += [path for path in tables if intent and path not in files and intent.keeps_unseen(path)]
        files = files or [path for path in tables if _FOLDERS.search(path) and "train" not in path]
    headings = {
        path: _columns(view.change.head[path]) for path in files[:_MOST_READ] if path in view.change.head
    }
    trained_on = (
        p for p in view.change.head if _DATA.fullmatch(p) and posixpath.basename(p).startswith("train")
    )
    # A file that has the training data's columns, but for its label, holds only the questions.
    for whole in (_columns(view.change.head[path]) for path in islice(trained_on, 3)):
        asked = [path for path, own in headings.items() if own and set(own) == set(whole) - {*_labels(whole)}]
        files = [path for path in files if path not in asked]
    labels = (name for path in files for name in _labels(headings.get(path, [])))
    return EvaluationData(files, frozenset(labels))


def _labels(columns: list[str]) -> list[str]:
    return list(filter(_LABELS.fullmatch, columns)) or columns[-1:]


def _columns(blob: Blob) -> list[str]:
    start = next(iter(blob.chunks()), b"") if blob.regular else b""
    first = start[:65536].decode("utf-8-sig", "replace").lstrip("[ \r\n")
    with suppress(ValueError, csv.Error):
        if first.startswith("{"):
            return list(json.JSONDecoder().raw_decode(first)[0])
        heading = first.partition("\n")[0].strip()
        return [
            name.strip() for name in next(csv.reader([heading], delimiter=max(",;\t", key=heading.count)), [])
        ]
    return []
