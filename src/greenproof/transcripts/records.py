"""Turns a file into a stream of records, whatever holds them: JSON, JSON Lines, gzip or a zip."""

import gzip
import io
import json
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import IO, Any, NamedTuple

from greenproof.transcripts.cursor import MAX_RECORD, Broken, Cursor

# The keys of a document that hold its steps, whole documents, and facts about it.
STEPS = ("messages", "steps", "history", "trajectory", "events")
_NESTED = ("samples", "subagent_trajectories")
_FACTS = {
    *("schema_version", "agent", "trajectory_id", "trajectory_format", "mini_version", "projectHash"),
    *("eval", "id", "epoch", "model", "system", "response"),
}
_DECODER = json.JSONDecoder(strict=False)
CUT_OFF, DAMAGED = "cut off", "damaged"


class Record(NamedTuple):
    """`key` is where the value stood in its document: empty in a bare list or a file of lines."""

    document: int
    step: int  # the line, or the place in the list, from 1; 0 for a fact
    key: str
    value: Any


def records(file: io.BufferedReader) -> Iterator[Record]:
    """A part that cannot be read gives a record whose key is `CUT_OFF` or `DAMAGED`."""
    walk, last = _Walk(), Record(0, 0, "", None)
    try:
        for last in walk.file(file):
            yield last
    except (Broken, EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
        at_end = error.at_end if isinstance(error, Broken) else isinstance(error, EOFError)
        yield Record(last.document, last.step + 1, CUT_OFF if at_end else DAMAGED, None)


def _is_document(value: Any) -> bool:
    if isinstance(value, dict) and not {"type", "role"} & value.keys():
        return any(isinstance(value.get(key), list) for key in (*STEPS, *_NESTED))
    return isinstance(value, list)


def _parsed(line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None


def _values(line: str) -> list[Any]:
    """Two processes that append to one log can leave their records on one line."""
    values, at, text = [], 0, line.strip()
    try:
        while at < len(text) and (not at or text[at] == "{"):
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
    except (ValueError, RecursionError):
        return []
    return values if at == len(text) and None not in values else []


class _Walk:
    def __init__(self) -> None:
        self._numbers = count(1)

    def file(self, file: io.BufferedReader) -> Iterator[Record]:
        magic = file.peek(4)[:4]
        if magic == b"PK\x03\x04":
            return self._archive(file)
        raw: Any = gzip.GzipFile(fileobj=file) if magic[:2] == b"\x1f\x8b" else file
        return self._text(_decoded(raw, json.detect_encoding(raw.peek(4)[:4])))  # as `json.loads` does

    def _archive(self, file: IO[bytes]) -> Iterator[Record]:
        """An Inspect log. Newer ones are compressed with Zstandard."""
        if sys.version_info >= (3, 14):
            import zipfile

            from compression.zstd import ZstdError
        else:
            from backports.zstd import ZstdError, zipfile

        try:
            with zipfile.ZipFile(file) as archive:
                names, header = dict.fromkeys(archive.namelist()), {}
                for name in filter(names.__contains__, ("_journal/start.json", "header.json")):
                    with _decoded(archive.open(name)) as text:
                        header = {key: v for key, v in _fields(Cursor(text)) if key == "eval"}
                for name in (name for name in names if name.startswith("samples/") and name[-1] != "/"):
                    with _decoded(archive.open(name)) as text:
                        yield from self._document(chain(header.items(), _fields(Cursor(text))))
        except (zipfile.BadZipFile, ZstdError, RuntimeError):
            raise Broken(at_end=False) from None

    def _text(self, file: IO[str]) -> Iterator[Record]:
        start = [file.readline(MAX_RECORD)]
        while start[-1].isspace() and len(start) < 100:
            start.append(file.readline(MAX_RECORD))
        first = start[-1].strip()
        in_lines = start[-1].endswith("\n") and isinstance(_parsed(first), dict)
        if not in_lines and start[-1].endswith("\n") and not first.startswith("["):
            start.append(file.readline(MAX_RECORD))  # the first line may be the damaged one
            in_lines = start[-1].startswith("{") and isinstance(_parsed(start[-1]), dict)
        if in_lines:
            yield from self._lines(chain(start, iter(lambda: file.readline(MAX_RECORD), "")))
            return
        cursor = Cursor(file, "".join(start))
        del start, first
        while opening := cursor.peek():
            if opening == "[":
                yield from self._list(cursor.items(cursor.value))
            else:
                yield from self._document(_fields(cursor))

    def _lines(self, lines: Iterator[str]) -> Iterator[Record]:
        document = next(self._numbers)
        for number, line in enumerate(lines, 1):
            if len(line) == MAX_RECORD:
                next((rest for rest in lines if rest.endswith("\n")), None)
                yield Record(document, number, DAMAGED, None)
            elif values := _values(line):
                for value in values:
                    yield from self._item(document, number, value)
            elif line.strip():
                yield Record(document, number, DAMAGED if line.endswith("\n") else CUT_OFF, None)

    def _list(self, items: Iterable[Any]) -> Iterator[Record]:
        document = next(self._numbers)
        for number, item in enumerate(items, 1):
            yield from self._item(document, number, item)

    def _item(self, document: int, number: int, value: Any) -> Iterator[Record]:
        if _is_document(value):
            fields = value.items() if isinstance(value, dict) else [("messages", value)]
            yield from self._document(fields, number)
        else:
            yield Record(document, number, "", value)

    def _document(self, fields: Iterable[tuple[str, Any]], place: int = 0) -> Iterator[Record]:
        document, header, told = next(self._numbers), dict[str, Any](), False
        if place:
            yield Record(document, 0, "place", place)
        # SWE-agent tells its steps twice. Only the second telling, `history`, has the task in it.
        with tempfile.SpooledTemporaryFile(2**20, "w+") as spare:
            for key, value in fields:
                listed = isinstance(value, list | Iterator)
                if key in _FACTS:
                    header |= {key: value} if key == "eval" else {}
                    yield Record(document, 0, key, value)
                elif listed and key in _NESTED:
                    for item in (item for item in value if isinstance(item, dict | Iterator)):
                        inner = item.items() if isinstance(item, dict) else item
                        yield from self._document(chain(header.items(), inner))
                elif listed and key == "trajectory":
                    for item in value:
                        spare.write(json.dumps(item) + "\n")
                elif listed and key in STEPS and not told:
                    for step, item in enumerate(value, 1):
                        told = True
                        yield Record(document, step, key, item)
            spare.seek(0)
            for step, line in enumerate(() if told else spare, 1):
                yield Record(document, step, "trajectory", json.loads(line))


def _decoded(raw: Any, encoding: str = "utf-8-sig") -> IO[str]:
    return io.TextIOWrapper(raw, encoding, errors="replace")


def _fields(cursor: Cursor, depth: int = 0) -> Iterator[tuple[str, Any]]:
    def document() -> Any:
        return _fields(cursor, depth + 1) if cursor.peek() == "{" and depth < 20 else cursor.value()

    def read(key: str) -> Any:
        if key in _FACTS:
            return cursor.value()
        if cursor.peek() == "[" and key in (*STEPS, *_NESTED):
            return cursor.items(document if key in _NESTED else cursor.value)
        return cursor.skip()

    return cursor.fields(read)
