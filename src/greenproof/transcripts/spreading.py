"""Reads many files at once, and still reports in their order."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from greenproof.model.errors import UsageError
from greenproof.model.version import __version__
from greenproof.system.executor import Workers
from greenproof.transcripts import Log, read_log, unread
from greenproof.transcripts.model import Report

if TYPE_CHECKING:
    from greenproof.checks.review.judge import Judge

_CHUNK_FILES, _CHUNK_BYTES = 100, 2**20
_FEW_CHUNKS = 4  # are read before workers would have started
_LARGE_BYTES = 32 * 2**20  # such a file may hold more reports than memory, so it is streamed here


class _Item(NamedTuple):
    place: int
    log: Log
    size: int

    @property
    def stays(self) -> bool:
        return self.size >= _LARGE_BYTES


def _items(logs: Iterable[Log]) -> Iterator[_Item]:
    for place, log in enumerate(logs):
        yield _Item(
            place, log if os.path.isabs(log.path) else log._replace(folder=os.getcwd()), _size(log.path)
        )


def _size(path: str) -> int:
    """Only this process can read its own pipes, and /dev/stdin is another file to a worker."""
    with suppress(OSError):
        if os.path.isfile(path) and not path.startswith(("/dev/fd/", "/dev/std", "/proc/")):
            return os.path.getsize(path)
    return _LARGE_BYTES


def _chunks(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    chunk: list[_Item] = []
    for item in items:
        chunk.append(item)
        if len(chunk) == _CHUNK_FILES or sum(one.size for one in chunk) >= _CHUNK_BYTES:
            yield chunk
            chunk = []
    yield from [chunk] * bool(chunk)


def _work(version: str, actions_only: bool, items: Sequence[_Item]) -> list[list[Report]]:
    if version != __version__:
        raise UsageError(
            "a worker has another version of greenproof", hint="Install the same one everywhere."
        )
    return [[] if item.stays else _read(item.log, actions_only) for item in items]


def _read(log: Log, actions_only: bool) -> list[Report]:
    if not os.path.exists(os.path.join(log.folder, log.path)):
        return [unread(log, "a worker cannot see it at this path")]
    return list(read_log(log, actions_only=actions_only))


def in_workers(
    logs: Iterable[Log], workers: Workers, *, actions_only: bool, always: bool
) -> Iterator[Report]:
    """Unless `always`, a few files are read here."""
    chunks = _chunks(_items(logs))
    opening = list(islice(chunks, _FEW_CHUNKS + 1))
    if not workers.scheduler and (workers.count == 1 or not (always or len(opening) > _FEW_CHUNKS)):
        for item in chain.from_iterable(chain(opening, chunks)):
            yield from read_log(item.log, actions_only=actions_only)
        return
    early: dict[int, Iterable[Report]] = {}
    due = 0
    work = partial(_work, __version__, actions_only)
    with closing(workers.map(work, chain(opening, chunks))) as results:
        for item, reports in results:
            found = [unread(item.log, "reading it ended its worker")] if reports is None else reports
            early[item.place] = read_log(item.log, actions_only=actions_only) if item.stays else found
            while due in early:
                yield from early.pop(due)
                due += 1


def before_a_judge(
    logs: Iterable[Log], judge: "Judge", count: int, *, actions_only: bool
) -> Iterator[Report]:
    def read(log: Log) -> Iterator[Report]:
        return read_log(log, actions_only=actions_only, judge=judge)

    yield from chain.from_iterable(
        judge.each(lambda item: read(item.log) if item.stays else list(read(item.log)), _items(logs), count)
    )
