"""The time that mutants may take."""

import contextlib
import threading
import time
from collections.abc import Iterator

from greenproof.checks.context import Context

WHOLE_FILES_SECONDS = 1800
LEAST_SECONDS = 10


class Budget:
    def __init__(self, context: Context, suite_seconds: float) -> None:
        usual = WHOLE_FILES_SECONDS if context.options.mutate_all else max(LEAST_SECONDS, 0.8 * suite_seconds)
        self.seconds = context.options.budget_seconds or context.config.limits.mutation_seconds or usual
        self._started = time.monotonic()

    def left(self, share: float = 1.0) -> float:
        """Seconds until `share` of the budget is spent."""
        return self._started + share * self.seconds - time.monotonic()

    @contextlib.contextmanager
    def enforced(self, cancel: threading.Event) -> Iterator[None]:
        """What has started may finish, within reason: dropping slow mutants would drop the survivors."""
        timer = threading.Timer(min(self.left(1.5) + 5, threading.TIMEOUT_MAX), cancel.set)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
