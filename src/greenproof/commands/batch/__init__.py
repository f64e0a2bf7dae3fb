"""Checks many changes: saved answers first, then the rest on workers.

A task is one change, with how to check it. A question is the function that a worker calls on it, usually
`tasks.check`, and an answer is what that returns. Answers are saved on disk, for later runs to reuse.
"""

import os
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO

from greenproof.commands.batch import tasks
from greenproof.commands.batch.saved import SavedAnswers
from greenproof.commands.batch.tasks import Answer, Question, Task
from greenproof.model.progress import Progress
from greenproof.system.executor import Workers

_CHUNKS_PER_WORKER = 8
_MOST_IN_A_CHUNK = 256
_MOST_BYTES_IN_A_CHUNK = 8 * 2**20
_DIED = "the worker died each time that it checked this change: it crashed, ran out of memory or hung"

Numbered = tuple[int, Task]


class Answers:
    """Answers by number. They are kept on disk, so that memory does not grow with them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[int, int] = {}

    def put(self, number: int, data: bytes) -> None:
        self._offsets[number] = self._file.seek(0, os.SEEK_END)
        self._file.write(data + b"\n")

    def __contains__(self, number: int) -> bool:
        return number in self._offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, number: int) -> Answer:
        self._file.seek(self._offsets[number])
        return tasks.decoded(self._file.readline())


@dataclass
class Batch:
    """The workers and the saved answers of one command. `reused` counts the answers that were saved."""

    workers: Workers
    saved: SavedAnswers
    progress: Progress
    _stack: ExitStack
    reused: int = 0

    def new_answers(self) -> Answers:
        return Answers(self._stack.enter_context(tempfile.TemporaryFile()))

    def ask(
        self, question: Question, wanted: Iterable[Numbered], answers: Answers, step: str, total: int
    ) -> Generator[None, None, None]:
        """Fills `answers`, pausing after each new one. Tasks that stand together share their base work."""

        def not_saved() -> Iterator[Numbered]:
            for number, task in wanted:
                if data := self.saved.get(task):
                    answers.put(number, data)
                    self.reused += 1
                    self.progress(step, len(answers), total)
                else:
                    yield number, task

        size = max(1, min(_MOST_IN_A_CHUNK, total // (_CHUNKS_PER_WORKER * self.workers.count)))
        work = partial(_work, tasks.build(), question)
        with closing(self.workers.map(work, _chunks(not_saved(), size))) as results:
            for (number, task), result in results:
                data = result or tasks.encoded(tasks.unreadable(_DIED, task.base, task.head))
                self.saved.put(task, data)
                answers.put(number, data)
                self.progress(step, len(answers), total)
                yield

    def ask_all(self, question: Question, wanted: Sequence[Numbered], step: str) -> Answers:
        """Like `ask`, but returns only when every task has its answer."""
        answers = self.new_answers()
        for _ in self.ask(question, wanted, answers, step, len(wanted)):
            pass
        return answers


@contextmanager
def started(workers: Workers, progress: Progress) -> Iterator[Batch]:
    with ExitStack() as stack:
        yield Batch(workers, SavedAnswers(workers.scheduler), progress, stack)


def _work(code_digest: str, question: Question, chunk: Sequence[Numbered]) -> list[bytes]:
    return tasks.work(code_digest, question, [task for _, task in chunk])


def _chunks(wanted: Iterable[Numbered], size: int) -> Iterator[list[Numbered]]:
    """Groups tasks of one repository for a worker.

    A change whose tests run goes alone, so that it is saved as soon as it is done.
    """
    chunk: list[Numbered] = []
    repository = None
    for number, task in wanted:
        if chunk and task.repository != repository:
            yield chunk
            chunk = []
        repository = task.repository
        chunk.append((number, task))
        heavy = sum(len(task.patch) for _, task in chunk) > _MOST_BYTES_IN_A_CHUNK
        if len(chunk) >= size or heavy or task.method.runs_code:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
