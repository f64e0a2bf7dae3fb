"""The pool of threads that runs the tests against several variants (small edits of the code) at once."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, TypeVar

from greenproof.ecosystems.runner import Reach, Selection
from greenproof.ecosystems.workspace import Cancelled
from greenproof.execution.project import ProjectRuns

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def safe_worker_count(project: ProjectRuns, jobs: int) -> int:
    """Runs go side by side only where tracing has shown which tests use a socket or a database.

    Other runners fill the cores by themselves, and each further worker would need a build of its own.
    """
    suite = project.setting.config.suite
    # What the policy's commands start, such as a database, is one for all runs.
    shares_a_service = suite.setup or suite.teardown or suite.command
    return jobs if project.runner.traces and not shares_a_service else 1


class Workers:
    """Setting `cancel` ends the runs that are under way, and keeps more from starting."""

    def __init__(self, count: int, cancel: threading.Event, reach: Reach | None) -> None:
        self.count = count
        self.cancel = cancel
        self._exclusive_tests = reach.exclusive if reach else set()
        self._exclusive_lock = threading.Lock()
        self._pool = ThreadPoolExecutor(count)
        self._running: dict[Future[Any], Any] = {}

    def each(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[tuple[Item, Answer]]:
        """An item is taken only when a worker is free, and is dropped if its work is cancelled."""
        waiting = iter(items)
        while True:
            if not self.cancel.is_set():
                for item in islice(waiting, self.count - len(self._running)):
                    self._running[self._pool.submit(work, item)] = item
            if not self._running:
                return
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                item = self._running.pop(future)
                with contextlib.suppress(Cancelled):
                    yield item, future.result()

    def turn_to_run(self, selection: Selection) -> contextlib.AbstractContextManager[object]:
        """Hold this during a run. Tests that use a socket or a database run on one worker at a time."""
        if selection.tests:
            contends = not self._exclusive_tests.isdisjoint(selection.tests)
        elif selection.files:
            contends = any(test.path in selection.files for test in self._exclusive_tests)
        else:
            contends = bool(self._exclusive_tests)
        return self._exclusive_lock if contends else contextlib.nullcontext()

    def finish(self, *, cancel: bool) -> None:
        """Waits for the work that is under way."""
        if cancel:
            self.cancel.set()
        wait(self._running)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self.cancel.clear()  # the project's workspace shares it, and has more to run
