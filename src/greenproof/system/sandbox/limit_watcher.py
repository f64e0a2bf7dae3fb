"""Ends a run that prints too much, starts too many processes or uses too much memory."""

import os
import threading
from collections.abc import Callable

from greenproof.model.policy import Limits
from greenproof.system import process
from greenproof.system.sandbox.confinement import MIB

_WATCH_SECONDS = 0.2


class LimitWatcher:
    """Sums up a tree of processes a few times a second. The kernel's own limits count each one alone."""

    def __init__(self, pid: int, log_fd: int, limits: Limits, kill: Callable[[], None]) -> None:
        self.excess: str | None = None  # which limit was passed, in words
        self._pid, self._log_fd, self._limits, self._kill = pid, log_fd, limits, kill
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            if excess := self._printed_too_much() or self._took_too_much():
                self.excess = excess
                self._kill()
                return

    def _printed_too_much(self) -> str | None:
        most = self._limits.output_mib
        over = os.fstat(self._log_fd).st_size >= most * MIB
        return f"it printed more than limits.output_mib ({most:,} MiB)" if over else None

    def _took_too_much(self) -> str | None:
        pids = [self._pid, *process.descendants(self._pid)]
        if len(pids) > self._limits.processes:
            return f"it started more than limits.processes ({self._limits.processes:,})"
        most = self._limits.memory_mib or process.machine_memory_bytes() * 3 // 4 // MIB
        # The quick sum counts a shared page once for each process, so the slow, exact one must confirm it.
        over = all(process.memory_bytes(pids, exact=exact) > most * MIB for exact in (False, True))
        return f"it used more memory than limits.memory_mib ({most:,} MiB)" if over else None

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.excess = self.excess or self._printed_too_much()
