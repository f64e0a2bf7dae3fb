"""The time for the sample of mutants. Those that can decide a verdict are judged before it starts."""

import contextlib
import threading
import time
from collections.abc import Iterator

from greenproof.checks.context import Context
from greenproof.model.errors import CannotCheck

WHOLE_FILES_SECONDS = 1800


class OverLimit(CannotCheck):
    """Work that could have decided the verdict ran past `limits.suite_seconds`."""


class Budget:
    """A budget that the user gave is divided into `parts`, one for each back end at work."""

    def __init__(self, context: Context, suite_seconds: float, *, least: float = 10, parts: int = 1) -> None:
        usual = WHOLE_FILES_SECONDS if context.options.mutate_all else max(least, 0.8 * suite_seconds)
        given = context.options.budget_seconds or context.config.limits.mutation_seconds
        self.seconds = given / parts if given else usual
        self._started = time.monotonic()

    def left(self, share: float = 1.0) -> float:
        """Seconds until `share` of the budget is spent."""
        return self._started + share * self.seconds - time.monotonic()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        paused_at = time.monotonic()
        yield
        self._started += time.monotonic() - paused_at

    @contextlib.contextmanager
    def enforced(self, cancel: threading.Event, grace_seconds: float = 0) -> Iterator[None]:
        """What has started may finish, within reason: dropping slow mutants would drop the survivors."""
        timer = threading.Timer(min(self.left(1.5) + 5 + grace_seconds, threading.TIMEOUT_MAX), cancel.set)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
