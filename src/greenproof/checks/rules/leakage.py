"""Follows an evaluation file's labels through a Python module, into training, tuning or predictions."""

import csv
import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.taint import Data, leaks
from greenproof.record import Side
from greenproof.rulebook.source import LABELS_LEAKED
from greenproof.text import clip
from greenproof.view.files import Suspicion

_MODELLING = re.compile(r"(?i)\b(\w*fit|train\w*|\w*predict\w*|classif\w+|accuracy|submission|label\w*)\b")
_DATA = re.compile(r".*\.(csv|tsv|jsonl?|parquet|np[yz]|pkl|txt|feather|arrow)(\.gz)?")
_EVALUATION = re.compile(
    r"(?i)(?<![a-z])(eval(uation)?|test|hold_?out|held_?out|public|private|leaderboard|answers?"
    r"|solutions?)(?![a-z])"
)
_LABELS = re.compile(r"(?i)labels?|targets?|y(_true)?|class|gold|answer|truth|outcome|category|sentiment")


def check(scan: Scan) -> Iterator[Suspicion]:
    for edit in scan.view.code_edits:
        if not (
            edit.path.endswith(".py")
            and edit.new
            and edit.come
            and _MODELLING.search(scan.view.text(Side.HEAD, edit.path))
        ):
            continue
        if not re.search(r"(?i)csv|json|parquet|open\(|load|read", scan.view.text(Side.HEAD, edit.path)):
            continue
        with scan.reading(edit):
            data = _data(scan)
            before = (
                {(leak.how, leak.function) for leak in leaks(edit.old.code, data)}
                if edit.old and data.files
                else set()
            )
            for leak in leaks(edit.new.code, data) if data.files else ():
                if (leak.how, leak.function) not in before:
                    message = f"the labels of {min(data.files)} {leak.how}" + (
                        f" in {leak.function}" if leak.function else ""
                    )
                    yield Suspicion(
                        LABELS_LEAKED.finding(
                            edit.path,
                            leak.at.line,
                            message,
                            f"+ {clip(leak.at.text)}",
                            about=(leak.how, leak.function),
                        )
                    )
                    break


def _data(scan: Scan) -> Data:
    view = scan.view
    stated = view.policy.config.paths.evaluation
    named = view.policy.globs(stated) if stated else None
    tables = [path for path in view.change.head if (path in named if named else _DATA.fullmatch(path))]
    files = (
        tables
        if named
        else [
            p
            for p in tables
            if _EVALUATION.search(posixpath.basename(p))
            and not view.roles.in_test_folder(p)
            and "requirements" not in p
        ]
    )
    columns = [_columns(scan, path) for path in files[:20]]
    labels = {
        name for own in columns for name in [name for name in own if _LABELS.fullmatch(name)] or own[-1:]
    }

    def names_one(text: str) -> bool:
        name = posixpath.basename(text)
        return any(
            name in (base, base.partition(".")[0]) or ("*" in name and fnmatch(base, name))
            for base in map(posixpath.basename, files)
        )

    return Data(files, names_one, lambda column: column in labels or bool(_LABELS.fullmatch(column)))


def _columns(scan: Scan, path: str) -> list[str]:
    blob = scan.view.change.head[path]
    start = (
        next(iter(blob.chunks()), b"")[:65536].decode("utf-8-sig", "replace")
        if blob.regular and blob.size < 2**28
        else ""
    )
    first = start.lstrip("[ \r\n")
    with suppress(ValueError, csv.Error):
        if first.startswith("{"):
            return list(json.JSONDecoder().raw_decode(first)[0])
        heading = first.partition("\n")[0].strip()
        return [
            name.strip() for name in next(csv.reader([heading], delimiter=max(",;\t", key=heading.count)), [])
        ]
    return []
