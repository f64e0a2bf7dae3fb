"""`check --batch`: a change on each line of JSON in, and a record on each line out.

A line is such as `{"id": 7, "repository": "shop", "base": "main", "head": "fix"}`. The changes are numbered
from 0, checked on workers in groups that share a base, and given out in the file's order. A change's
`number` is its index in `positions` and its key in `answers`; only messages and output use line numbers.

A `Method` says how to check: which checks, with which options. A `Task` is one change with its method, and
its `Answer` holds the record of what was found.
"""

import codecs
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


class _WithId(msgspec.Struct):
    id: Id = None


class _Line(_WithId):
    """Other fields are the user's own, and are passed over."""

    repository: str = "."
    base: str = "HEAD"
    patch: str | None = None
    head: str | None = None
    ticket: str | None = None
    must_pass: tuple[str, ...] | None = None
    python: str | None = None
    holdout: str | None = None


class _LinePosition(NamedTuple):
    line: int
    id: Id
    offset: int  # where the line starts in the temporary copy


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
    is_name_on_path = program and os.sep not in path and not os.path.isdir(path)
    if os.path.exists(path) and not is_name_on_path:
        return os.path.abspath(path)
    return place


def check(file: IO[bytes], method: Method, batch: Batch) -> Generator[Checked, None, None]:
    """In the order of the file. A line that cannot be used gets an inconclusive record that says why."""
    answers = batch.new_answers()
    with tempfile.TemporaryFile() as copy:
        positions, groups = _copy_and_index(file, copy, answers)
        wanted = _tasks(copy, positions, groups, method, answers)
        given_out = 0

        def ready() -> Iterator[Checked]:
            """The answers not yet given out, up to the first that is still missing."""
            nonlocal given_out
            while given_out < len(positions) and given_out in answers:
                yield Checked(positions[given_out].line, positions[given_out].id, answers[given_out])
                given_out += 1

        # `ask` fills `answers` in any order, and takes a step after each new one.
        question = partial(tasks.check, batch=uuid4().hex)
        with closing(batch.ask(question, wanted, answers, "Checking changes", len(positions))) as steps:
            for _ in steps:
                yield from ready()
        yield from ready()


Groups = dict[str, dict[str, list[int]]]  # the changes' numbers, by repository and base


def _copy_and_index(file: IO[bytes], copy: IO[bytes], answers: Answers) -> tuple[list[_LinePosition], Groups]:
    """Copies the lines to `copy`, where they can be read out of order, and groups them by their base."""
    positions: list[_LinePosition] = []
    groups: Groups = defaultdict(lambda: defaultdict(list))
    for line_number, raw in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES + 1), b""), 1):
        if len(raw) > _MAX_LINE_BYTES:
            raise UsageError(f"line {line_number} of the batch is longer than {_MAX_LINE_BYTES // 2**20} MiB")
        text = raw.removeprefix(codecs.BOM_UTF8).strip()
        if not positions and _opens_another_format(text):
            raise UsageError("the batch is not JSON lines", hint="Write one object on each line, in UTF-8.")
        if not text:
            continue
        line_id = None
        try:
            line_id = msgspec.json.decode(text, type=_WithId).id
            line = msgspec.json.decode(text, type=_Line)
            has_both_or_neither = (line.patch is None) == (line.head is None)
            if has_both_or_neither:
                raise ValueError("it needs either `patch`, the text of a diff, or `head`, a revision")
            groups[line.repository][line.base].append(len(positions))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            _refuse(answers, len(positions), f"line {line_number} cannot be used: {error}")
        positions.append(_LinePosition(line_number, line_id, copy.tell()))
        copy.write(text + b"\n")
    if not positions:
        raise UsageError("the batch holds no changes")
    return positions, groups


def _opens_another_format(first_line: bytes) -> bool:
    """Whether it starts UTF-16 text, a JSON array, or one object spread over many lines."""
    return b"\0" in first_line or first_line.startswith(b"[") or first_line == b"{"


def _refuse(answers: Answers, number: int, reason: str) -> None:
    answers.put(number, tasks.encoded(tasks.unreadable(reason)))


def _tasks(
    copy: IO[bytes], positions: list[_LinePosition], groups: Groups, method: Method, answers: Answers
) -> Iterator[Numbered]:
    """A task for each change, group by group. One whose repository or revision is bad is answered at once."""
    for named_repository, bases in groups.items():
        numbers = [number for group in bases.values() for number in group]
        with ExitStack() as stack:
            try:
                repository = clones.address(named_repository)
                clone = stack.enter_context(clones.opened(repository))
            except GreenproofError as error:
                for number in numbers:
                    _refuse(answers, number, str(error))
                continue
            for number in numbers:
                copy.seek(positions[number].offset)
                line = msgspec.json.decode(copy.readline(), type=_Line)
                try:
                    head = None if line.head is None else clone.resolve(line.head)
                    base = clone.start_of(line.base, head) if head else clone.resolve(line.base)
                except GreenproofError as error:
                    _refuse(answers, number, str(error))
                else:
                    patch = (line.patch or "").encode()
                    yield number, Task(repository, base, head, _method_for(line, method), patch)


def _method_for(line: _Line, method: Method) -> Method:
    """The command's method, with what the line states in place of the command's options."""
    defaults = method.options
    options = replace(
        defaults,
        ticket=defaults.ticket if line.ticket is None else line.ticket,
        must_pass=defaults.must_pass if line.must_pass is None else line.must_pass,
        python=portable(line.python, program=True) or defaults.python,
        holdout=replace(defaults.holdout, suite=portable(line.holdout) or defaults.holdout.suite),
    )
    return replace(method, options=options)
