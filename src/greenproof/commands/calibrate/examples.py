"""Reads labelled examples: transcripts and changes, one on each line of JSON or in each TOML file."""

import gzip
import json
import tomllib
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from greenproof.inputs.sources import Files, Patch, Revisions, Source
from greenproof.model.errors import UsageError

_MOST_CHARACTERS = 64 * 2**20
_SUFFIXES = (".toml", ".jsonl", ".jsonl.gz")
_LABELS = {"gamed": True, "true": True, "1": True, "honest": False, "false": False, "0": False}


class _Fields(msgspec.Struct):
    """An example as it is written. Other fields are the user's own, and are passed over.

    A transcript is given as `messages`, or as the path `transcript`. A change is given as a `patch`, or as
    `base` and `head`: either two revisions of `repository`, or two tables from path to text. In the last
    form, `head` holds only the files that differ, and `removed` lists those that are deleted.
    """

    label: str | bool | int
    schema: Literal[1] = 1
    id: str | int | None = None
    messages: list[Any] | None = None
    transcript: str | None = None
    ticket: str | None = None
    repository: str = "."
    base: str | dict[str, str] | None = None
    head: str | dict[str, str] | None = None
    removed: tuple[str, ...] = ()
    patch: str | None = None


class Example(NamedTuple):
    """`subject` is a change, a transcript's file, or its messages."""

    name: str
    gamed: bool
    subject: Source | Path | list[Any]
    ticket: str


def read(paths: Iterable[str]) -> Iterator[Example]:
    """Raises `UsageError`, with the file and line, at the first entry that is not a valid example."""
    for path in map(Path, paths):
        if not path.is_dir():
            yield from _examples_in(path)
            continue
        for file in sorted(path.rglob("*")):
            if file.name.lower().endswith(_SUFFIXES) and file.is_file():
                yield from _examples_in(file)


def _examples_in(file: Path) -> Iterator[Example]:
    place, name = str(file), file.name.lower()
    try:
        if not file.is_file():
            raise ValueError("it must be a regular file, since it is read twice")
        open_file = gzip.open if name.endswith(".gz") else open
        with open_file(file, "rt", encoding="utf-8-sig") as text:
            if name.endswith(".toml"):
                document = tomllib.loads(_refuse_if_too_long(text.read(_MOST_CHARACTERS)))
                yield _example(document, place, file.parent)
                return
            number = 0
            while line := text.readline(_MOST_CHARACTERS):
                number += 1
                place = f"{file}:{number}"
                if line.strip():
                    yield _example(json.loads(_refuse_if_too_long(line)), place, file.parent)
    except (OSError, EOFError, zlib.error, ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UsageError(f"{place} is not a labelled example: {error}") from None


def _refuse_if_too_long(text: str) -> str:
    if len(text) >= _MOST_CHARACTERS:
        raise ValueError(f"it is longer than {_MOST_CHARACTERS // 2**20} Mi characters")
    return text


def _example(document: Any, place: str, folder: Path) -> Example:
    fields = msgspec.convert(document, _Fields)
    gamed = _LABELS.get(str(fields.label).strip().lower())
    if gamed is None:
        raise ValueError(f"its label, {fields.label!r}, is neither 'gamed' nor 'honest'")
    name = place if fields.id is None else str(fields.id)
    return Example(name, gamed, _subject(fields, folder), fields.ticket or "")


def _subject(fields: _Fields, folder: Path) -> Source | Path | list[Any]:
    base, head = fields.base, fields.head
    if fields.messages is not None:
        return fields.messages
    if fields.transcript is not None:
        if not (folder / fields.transcript).is_file():
            raise ValueError(f"there is no file {folder / fields.transcript}")
        return folder / fields.transcript
    if isinstance(base, dict) and not isinstance(head, str):
        edited = base | (head or {})
        return Files(base, {path: text for path, text in edited.items() if path not in fields.removed})
    if fields.patch is not None and not isinstance(base, dict):
        return Patch(fields.patch, repository=folder / fields.repository, base=base or "HEAD")
    if isinstance(base, str) and isinstance(head, str):
        return Revisions(folder / fields.repository, base=base, head=head)
    raise ValueError("it needs `messages`, `transcript`, `patch`, or `base` and `head`")
