"""Shows progress on standard error: a live bar in a terminal, and a line now and then in a pipe."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from greenproof.cli import streams
from greenproof.model.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 10


@contextmanager
def shown() -> Iterator[Callable[[str, int, int | None], None]]:
    """Gives a function to call with the name of a step, the amount done, and the total if it is known."""
    with ExitStack() as stack:
        yield _Bar(stack).show if sys.stderr.isatty() else _Lines().show


class _Lines:
    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS

    def show(self, step: str, done: int, total: int | None) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _QUIET_SECONDS
            streams.tell(printable(step) + (f": {done:,} of {total:,}" if total else ""))


class _Bar:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._bar: Progress | None = None
        self._step = ""

    def show(self, step: str, done: int, total: int | None) -> None:
        bar = self._bar = self._bar or self._start()
        if step != self._step:
            self._step = step
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(printable(step), total=None)
        bar.update(bar.task_ids[0], completed=done, total=total)

    def _start(self) -> "Progress":
        from rich import console, progress

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        bar = progress.Progress(
            *columns, console=console.Console(stderr=True), transient=True, refresh_per_second=5
        )
        return self._stack.enter_context(bar)
