"""What one run may use, and the watch that ends it when it takes more."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from greenproof.model.policy import Limits
from greenproof.system import process
from greenproof.system.sandbox.loopback import Loopback
from greenproof.system.sandbox.sight import Sight

MIB = 2**20
_WATCH_SECONDS = 0.2


class Network(Enum):
    NONE = auto()  # not even the servers that set-up started
    LOOPBACK = auto()
    OPEN = auto()


@dataclass(frozen=True)
class Room:
    writable: Path
    sight: Sight
    limits: Limits
    tmp: Path | None = None  # stands in for /tmp
    cover: tuple[Path, Path] | None = None  # the scratch copy, and the user's tree that it hides
    network: Network = Network.LOOPBACK
    ports: tuple[int, ...] = ()  # of the machine's loopback, to be reached from the run's
    loopback: Loopback | None = None  # shared with other runs, and already forwarding `ports`

    @property
    def sight_without_checkout(self) -> Sight:
        """For a sandbox that cannot put the copy over the user's tree."""
        if self.cover is None:
            return self.sight
        return replace(self.sight, hidden=self.sight.hidden | {self.cover[1]})

    @property
    def file_bytes(self) -> int:
        """The size that any one file may reach."""
        import resource

        most, hard = self.limits.output_mib * MIB, resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        return most if hard < 0 else min(most, hard)


class Warden:
    """Sums up a tree of processes a few times a second. The kernel's own limits count each one alone."""

    def __init__(self, pid: int, log_fd: int, limits: Limits, kill: Callable[[], None]) -> None:
        self.excess: str | None = None
        self._pid, self._log_fd, self._limits, self._kill = pid, log_fd, limits, kill
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def _watch(self) -> None:
        while not self._over.wait(_WATCH_SECONDS):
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
        # The quick sum counts a page once for each process that shares it.
        over = all(process.memory_bytes(pids, exact=exact) > most * MIB for exact in (False, True))
        return f"it used more memory than limits.memory_mib ({most:,} MiB)" if over else None

    def close(self) -> None:
        self._over.set()
        self._thread.join()
        self.excess = self.excess or self._printed_too_much()
