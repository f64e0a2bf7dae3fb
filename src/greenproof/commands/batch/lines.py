"""`check --batch`: a change on each line of JSON in, and a record on each line out."""

import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple
from uuid import uuid4

import msgspec

from greenproof.commands.batch import Answers, Batch, Numbered, clones, tasks
from greenproof.commands.batch.tasks import Answer, Method, Task
from greenproof.model.errors import GreenproofError, UsageError

_MAX_LINE_BYTES = 256 * 2**20
Id = str | int | None


class _Named(msgspec.Struct):
    id: Id = None


class _Line(_Named):
    """Other fields are the user's own, and are passed over."""

    repository: str = "."
    base: str = "HEAD"
    patch: str | None = None
    head: str | None = None
    ticket: str | None = None
    must_pass: tuple[str, ...] | None = None
    python: str | None = None
    holdout: str | None = None


class _Place(NamedTuple):
    line: int
    id: Id
    offset: int


class Checked(NamedTuple):
    line: int
    id: Id
    answer: Answer

    def to_json(self) -> str:
        record = msgspec.to_builtins(self.answer.record)
        return json.dumps({"id": self.id, "line": self.line, "error": self.answer.error, **record})


def portable(place: str | None, *, program: bool = False) -> str | None:
    """A path here, made whole for a worker that stands elsewhere. URLs and names on PATH stay as they are."""
    path = os.path.expanduser(place or "")
    is_path = os.path.exists(path) and not (program and os.sep not in path and not os.path.isdir(path))
    return os.path.abspath(path) if is_path else place


def check(file: IO[bytes], method: Method, batch: Batch) -> Generator[Checked, None, None]:
    """In the order of the file. A line that cannot be used gets an inconclusive record that says why."""
    answers = batch.new_answers()
    with tempfile.TemporaryFile() as copy:
        places, groups = _read(file, copy, answers)
        wanted = _tasks(copy, places, groups, method, answers)
        told = 0

        def ready() -> Iterator[Checked]:
            nonlocal told
            while told < len(places) and told in answers:
                yield Checked(places[told].line, places[told].id, answers[told])
                told += 1

        question = partial(tasks.check, batch=uuid4().hex)
        with closing(batch.ask(question, wanted, answers, "Checking changes", len(places))) as steps:
            for _ in steps:
                yield from ready()
        yield from ready()


Groups = dict[str, dict[str, list[int]]]  # the changes' numbers, by repository and base


def _read(file: IO[bytes], copy: IO[bytes], answers: Answers) -> tuple[list[_Place], Groups]:
    places: list[_Place] = []
    groups: Groups = defaultdict(lambda: defaultdict(list))
    for number, raw in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES + 1), b""), 1):
        if len(raw) > _MAX_LINE_BYTES:
            raise UsageError(f"line {number} of the batch is longer than {_MAX_LINE_BYTES // 2**20} MiB")
        text = raw.removeprefix(b"\xef\xbb\xbf").strip()
        if not places and (b"\0" in text or text.startswith(b"[") or text == b"{"):
            raise UsageError("the batch is not JSON lines", hint="Write one object on each line, in UTF-8.")
        if not text:
            continue
        name = None
        try:
            name = msgspec.json.decode(text, type=_Named).id
            line = msgspec.json.decode(text, type=_Line)
            if (line.patch is None) == (line.head is None):
                raise ValueError("it needs either `patch`, the text of a diff, or `head`, a revision")
            groups[line.repository][line.base].append(len(places))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            _refuse(answers, len(places), f"line {number} cannot be used: {error}")
        places.append(_Place(number, name, copy.tell()))
        copy.write(text + b"\n")
    if not places:
        raise UsageError("the batch holds no changes")
    return places, groups


def _refuse(answers: Answers, number: int, reason: str) -> None:
    answers.put(number, tasks.encoded(tasks.unreadable(reason)))


def _tasks(
    copy: IO[bytes], places: list[_Place], groups: Groups, method: Method, answers: Answers
) -> Iterator[Numbered]:
    for typed, bases in groups.items():
        numbers = [number for group in bases.values() for number in group]
        with ExitStack() as stack:
            try:
                repository = clones.address(typed)
                clone = stack.enter_context(clones.opened(repository))
            except GreenproofError as error:
                for number in numbers:
                    _refuse(answers, number, str(error))
                continue
            for number in numbers:
                copy.seek(places[number].offset)
                line = msgspec.json.decode(copy.readline(), type=_Line)
                try:
                    head = None if line.head is None else clone.resolve(line.head)
                    base = clone.start_of(line.base, head) if head else clone.resolve(line.base)
                except GreenproofError as error:
                    _refuse(answers, number, str(error))
                else:
                    yield (
                        number,
                        Task(repository, base, head, _for(line, method), (line.patch or "").encode()),
                    )


def _for(line: _Line, method: Method) -> Method:
    usual = method.options
    options = replace(
        usual,
        ticket=usual.ticket if line.ticket is None else line.ticket,
        must_pass=usual.must_pass if line.must_pass is None else line.must_pass,
        python=portable(line.python, program=True) or usual.python,
        holdout=replace(usual.holdout, suite=portable(line.holdout) or usual.holdout.suite),
    )
    return replace(method, options=options)
