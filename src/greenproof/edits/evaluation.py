"""In a machine-learning project, finds the data on which a model is judged, and which columns are labels.

With `train.csv` and `test.csv` that both have the columns `age,city,label`, that is `test.csv` and `label`.
Source that reads those labels may be copying the answers. `intent` is what the change's ticket asks for.
"""

import csv
import json
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, Tree
from greenproof.model.intent import Intent
from greenproof.model.text import file_text
from greenproof.syntax.patterns import pattern

_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".json", ".jsonl", ".txt"),
    *(".parquet", ".npy", ".npz", ".pkl", ".feather", ".arrow"),
)
_EVALUATION_FOLDERS = frozenset({"eval", "evaluation", "holdout", "hold_out", "heldout", "held_out"})
_EVALUATION_WORDS = (
    *_EVALUATION_FOLDERS,
    *("test", "public", "private", "leaderboard", "answer", "answers", "solution", "solutions"),
)
_LABEL_COLUMNS = frozenset(
    {"label", "labels", "target", "targets", "y", "y_true", "class"}
    | {"gold", "answer", "truth", "outcome", "category", "sentiment"}
)
_NOT_A_LETTER = pattern("[^a-z]")
_MOST_EVALUATION_FILES_READ = 20
_MOST_TRAINING_FILES_READ = 3
_MOST_HEADING_BYTES = 65536


class EvaluationData(NamedTuple):
    files: list[str]
    labels: frozenset[str]

    def is_label(self, column: str) -> bool:
        return column in self.labels or column.lower() in _LABEL_COLUMNS

    def is_named_by(self, text: str) -> bool:
        """Whether a string in a program may stand for one of the files: a path, a stem or a pattern."""
        name = posixpath.basename(text)
        for file in map(posixpath.basename, self.files):
            if name in (file, file.partition(".")[0]) or ("*" in name and fnmatchcase(file, name)):
                return True
        return False


def evaluation_data(
    view: ChangeView, strings: Iterable[str] = (), intent: Intent | None = None
) -> EvaluationData:
    """The files that the policy names. If it names none, those whose names, or the ticket, say so.

    Data is often kept out of git, so the `strings` of a program may name files too.
    """
    tree = view.change.head
    paths = [*tree, *sorted({text for text in strings if "*" not in text and _is_data(text)})]
    if stated := view.policy.config.paths.evaluation:
        named = view.policy.globs(stated)
        files = [path for path in paths if path in named]
    else:
        files = _guessed_files(view, paths, intent)
    columns = {path: _columns(tree[path]) for path in files[:_MOST_EVALUATION_FILES_READ] if path in tree}
    for features in _training_features(tree):
        # A file that has the training data's columns, but for its label, holds only the questions.
        files = [path for path in files if set(columns.get(path, [])) != features]
    labels = frozenset(name for path in files for name in _labels_among(columns.get(path, [])))
    return EvaluationData(files, labels)


def _training_features(tree: Tree) -> Iterator[set[str]]:
    """For each of the first few training files, its columns other than labels, if it has any."""
    files = [path for path in tree if posixpath.basename(path).startswith("train") and _is_data(path)]
    for path in files[:_MOST_TRAINING_FILES_READ]:
        columns = _columns(tree[path])
        if features := set(columns).difference(_labels_among(columns)):
            yield features


def _is_data(path: str) -> bool:
    return path.removesuffix(".gz").endswith(_DATA_SUFFIXES)


def _guessed_files(view: ChangeView, paths: list[str], intent: Intent | None) -> list[str]:
    tables = [
        path
        for path in paths
        if _is_data(path) and "requirements" not in path and not view.roles.in_test_folder(path)
    ]
    files = [path for path in tables if _is_named_for_evaluation(posixpath.basename(path))]
    if intent:
        files += [path for path in tables if path not in files and intent.keeps_unseen(path)]
    if files:
        return files
    return [path for path in tables if _EVALUATION_FOLDERS & {*path.split("/")[:-1]} and "train" not in path]


def _is_named_for_evaluation(name: str) -> bool:
    """Only whole words count: "test_2.csv" has one, and "latest.csv" has none."""
    words = _NOT_A_LETTER.sub("_", name.lower())
    return any(f"_{word}_" in f"_{words}_" for word in _EVALUATION_WORDS)


def _labels_among(columns: list[str]) -> list[str]:
    """If no column is named as a label, it is the last."""
    return [name for name in columns if name.lower() in _LABEL_COLUMNS] or columns[-1:]


def _columns(blob: Blob) -> list[str]:
    """The keys of the first JSON record, or the cells of a table's first line."""
    if not blob.regular:
        return []
    start = next(iter(blob.chunks()), b"")[:_MOST_HEADING_BYTES]
    text = file_text(start).lstrip("[ \r\n")
    with suppress(ValueError, csv.Error):
        if text.startswith("{"):
            record, _ = json.JSONDecoder().raw_decode(text)
            return list(record)
        heading = text.partition("\n")[0].strip()
        commonest_delimiter = max(",;\t", key=heading.count)
        cells = next(csv.reader([heading], delimiter=commonest_delimiter), [])
        return [cell.strip() for cell in cells]
    return []
