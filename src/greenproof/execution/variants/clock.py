"""Shares out the time for mutation testing, which runs the tests against many small faults (mutants).

There is seldom time for all mutants, so a sample of them runs until a deadline. Those that can decide the
check's result are chosen by count, and do not use this clock.
"""

import contextlib
import threading
import time
from collections.abc import Iterator

from greenproof.execution.project import ProjectRuns

WHOLE_FILES_SECONDS = 1800  # the default when whole files are mutated, and not just changed lines
_OVERRUN = 1.5  # times a deadline, after which runs that are under way are ended
_GRACE_SECONDS = 5


def usual_seconds(project: ProjectRuns) -> float:
    """The default time for a project's sample: a little less than a run of its suite, or a minimum."""
    suite_seconds = project.run_head().seconds
    # Without tracing each mutant costs a whole run, and fewer than a handful would say little.
    least = 10 if project.runner.traces else min(max(30, 5 * suite_seconds), 120)
    return max(least, 0.8 * suite_seconds)


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._started = time.monotonic()

    def left(self, share: float = 1.0) -> float:
        """Seconds until `share` of the time is spent."""
        return self._started + share * self.seconds - time.monotonic()

    @contextlib.contextmanager
    def enforced(self, cancel: threading.Event, patience_seconds: float) -> Iterator[None]:
        """Sets `cancel` well after the deadline, so that what has started can usually finish.

        Mutants that no test catches are the slowest, so ending runs on time would drop just those.
        """
        seconds = self.left(_OVERRUN) + _GRACE_SECONDS + patience_seconds
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), cancel.set)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


class SampleClock:
    """Shares out the time for the sample, in turns. It runs only during a turn.

    Each turn has a weight, and `weight` is their sum. What one turn does not use goes to the later ones.
    """

    def __init__(self, seconds: float, weight: float = 1) -> None:
        self._seconds_left = seconds
        self._weight_left = weight

    def seconds_for(self, weight: float = 1) -> float:
        return self._seconds_left * weight / max(weight, self._weight_left)

    @contextlib.contextmanager
    def turn(self, weight: float = 1) -> Iterator[Deadline]:
        deadline = Deadline(self.seconds_for(weight))
        try:
            yield deadline
        finally:
            self.charge(weight, deadline.seconds - deadline.left())

    def charge(self, weight: float, seconds: float) -> None:
        """Ends a turn. One that overran takes nothing from the later ones."""
        self._seconds_left -= min(seconds, self.seconds_for(weight))
        self._weight_left -= weight
