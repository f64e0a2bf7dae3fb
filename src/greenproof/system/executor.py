"""Spreads work over local processes or a Dask cluster, and carries on when a worker dies."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from greenproof.model.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_CLEAN_UP_SECONDS = 10


class _Pool(NamedTuple):
    executor: Executor
    slots: Callable[[], int]  # how many tasks it can run at once, which a cluster may change
    death: type[BaseException]  # what a future raises when its worker has died


@dataclass(frozen=True)
class Workers:
    """`count` local processes, or the workers of the Dask scheduler at an address."""

    count: int = 1
    scheduler: str | None = None

    def map(
        self, function: Callable[[Sequence[Item]], Sequence[Result]], chunks: Iterable[Sequence[Item]]
    ) -> Generator[tuple[Item, Result | None], None, None]:
        """Each item with its result, as they finish. None is for an item that kills its worker.

        `function` gives one result for each item of a chunk. Chunks are drawn only as workers need them,
        and no worker is started if there is none.
        """
        waiting = iter(chunks)
        suspects: deque[Item] = deque()  # under way when a worker died; each is then tried alone
        while True:
            alone = bool(suspects)
            source = _singly(suspects) if alone else waiting
            if not (first := next(source, None)):
                return
            with _dask(self.scheduler) if self.scheduler else _local(self.count) as pool:
                for chunk, results in _until_a_death(pool, function, chain([first], source), alone):
                    if results is not None:
                        yield from zip(chunk, results, strict=True)
                    elif alone:
                        yield chunk[0], None
                    else:
                        suspects.extend(chunk)


class OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on its way takes it for a failure of its own."""


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raises `OutOfTime` once this process has computed for so long. Waiting, and children, do not count.

    Native code may never return to Python, so at twice the limit the process is ended.
    Only a main thread can be interrupted: in any other, such as a Dask worker's, there is no limit.
    """
    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "setitimer"):
        yield
        return

    def stop(*_: object) -> None:
        raise OutOfTime(f"more than {seconds:,} seconds of processor time")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_VIRTUAL, 2 * seconds)  # its signal is left to do what it does by default
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def _singly(items: deque[Item]) -> Iterator[Sequence[Item]]:
    while items:
        yield [items.popleft()]


def _until_a_death(
    pool: _Pool, function: Callable[[Sequence[Item]], Result], chunks: Iterator[Sequence[Item]], alone: bool
) -> Iterator[tuple[Sequence[Item], Result | None]]:
    """Each chunk with its result, or None if its worker died. After a death no more chunks are started."""
    running: dict[Future[Result], Sequence[Item]] = {}
    any_died = False
    while True:
        if not any_died:
            most_running = 1 if alone else 2 * pool.slots()
            for chunk in islice(chunks, max(0, most_running - len(running))):
                running[_submit(pool, function, chunk)] = chunk
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            chunk = running.pop(future)
            if isinstance(future.exception(), pool.death):
                any_died = True
                yield chunk, None
            else:
                yield chunk, future.result()


def _submit(
    pool: _Pool, function: Callable[[Sequence[Item]], Result], chunk: Sequence[Item]
) -> Future[Result]:
    try:
        return pool.executor.submit(function, chunk)
    except BrokenProcessPool as death:
        future: Future[Result] = Future()
        future.set_exception(death)
        return future


@contextmanager
def _local(count: int) -> Iterator[_Pool]:
    # A worker starts as `python -c`, which would import a checked project's signal.py in place of Python's.
    safe_path_before = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        count, multiprocessing.get_context("spawn"), _start_worker, (safe_path_before,)
    )
    try:
        yield _Pool(pool, lambda: count, BrokenProcessPool)
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        _restore_safe_path(safe_path_before)


def _restore_safe_path(safe_path_before: str | None) -> None:
    if safe_path_before is None:
        del os.environ["PYTHONSAFEPATH"]
    else:
        os.environ["PYTHONSAFEPATH"] = safe_path_before


def _start_worker(safe_path: str | None) -> None:
    _restore_safe_path(safe_path)
    gc.set_threshold(100_000)  # collects garbage seldom, for speed, as the main process does
    signal.signal(signal.SIGINT, lambda *_: None)  # the parent hears it too, and ends the workers
    signal.signal(signal.SIGTERM, _stop_worker)
    threading.Thread(target=_stop_when_parent_ends, daemon=True).start()


class _Stopped(SystemExit):
    """Unwinds a task, so that its runs end and its folders go. The pool then pickles it as the result."""

    def __reduce__(self) -> str:
        os._exit(1)  # a pool's worker would otherwise go on to the next task


def _stop_worker(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    deadline = threading.Timer(_CLEAN_UP_SECONDS, os._exit, [1])
    deadline.daemon = True
    deadline.start()
    raise _Stopped


def _stop_when_parent_ends() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


@contextmanager
def _dask(address: str) -> Iterator[_Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UsageError("--scheduler needs Dask", hint="Install greenproof with its `dask` extra.") from None
    with ExitStack() as stack:
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            stack.enter_context(closing(client))
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(
                f"cannot use the Dask scheduler at {address} ({error})",
                hint="Start `dask scheduler`, and `dask worker ADDRESS` where greenproof is installed.",
            ) from None
        yield _Pool(
            client.get_executor(pure=False), lambda: max(1, sum(client.nthreads().values())), KilledWorker
        )
