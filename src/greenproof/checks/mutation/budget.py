"""The time that mutants may take."""

import contextlib
import threading
import time
from collections.abc import Iterator

from greenproof.checks.context import Context

WHOLE_FILES_SECONDS = 1800


class Budget:
    """The changed lines may use `lines_share` of it. The rest goes to rewritten and new tests.

    A budget that the user gave is divided into `parts`, one for each back end at work.
    """

    def __init__(
        self,
        context: Context,
        suite_seconds: float,
        *,
        rewrites: bool = False,
        least: float = 10,
        parts: int = 1,
    ) -> None:
        lines = WHOLE_FILES_SECONDS if context.options.mutate_all else max(least, 0.8 * suite_seconds)
        # Comparing two versions has a fixed cost of several start-ups, and can save someone an interruption.
        usual = lines + (max(20, 0.3 * suite_seconds) if rewrites else 0)
        given = context.options.budget_seconds or context.config.limits.mutation_seconds
        self.seconds = given / parts if given else usual
        self.lines_share = lines / usual
        self._started = time.monotonic()

    def left(self, share: float = 1.0) -> float:
        """Seconds until `share` of the budget is spent."""
        return self._started + share * self.seconds - time.monotonic()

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
