"""The client of inside/greenproof_server.py. The two exchange one line of JSON for each trial.

The server is a pytest process that forks for each trial, so that pytest starts only once. A trial runs some
tests, usually with a fault put into the source. A warm server has already imported the project and
collected its tests. An early server (`warm=False`) forks before any of the project is imported.
"""

import json
import socket
import time
from importlib.util import decode_source

from greenproof.ecosystems.python.pytest.events import read_id
from greenproof.ecosystems.runner import Ending, Place, Run, Selection, Trial
from greenproof.ecosystems.workspace import Cancelled, Workspace

_UNUSABLE = Trial(Ending.UNUSABLE)
_POLL_SECONDS = 0.1


class ForkServer:
    """Once it has died or refused, every trial is unusable; the caller moves on to a slower way."""

    def __init__(
        self, workspace: Workspace, argv: list[str], variables: dict[str, str], baseline: Run, *, warm: bool
    ) -> None:
        self._workspace = workspace
        self._warm = warm
        self._originals_sent: set[str] = set()  # a warm server needs each file as it was before any fault
        # The sets of test files whose libraries the server has loaded.
        self._preloaded: set[frozenset[str]] = set()
        self._unread = b""
        seconds = {test: result.seconds for test, result in baseline.results.items() if result.seconds}
        self._slowest = max(seconds.values(), default=0.0)
        self._reply_timeout = 60 + 20 * baseline.seconds  # for the server itself; it times its own children
        self._socket, theirs = socket.socketpair()
        with theirs:
            argv = [*argv, "-p", "greenproof_server", "--basetemp", str(workspace.out / "basetemp")]
            self._child = workspace.start(argv, variables, stdin=theirs.fileno())
        self._settings: dict[str, object] = {
            "warm": warm,
            "seconds": list(seconds.items()),
            "slowest_seconds": self._slowest,
            "startup_seconds": max(0.2, baseline.seconds - sum(seconds.values())),
        }
        self._alive = True
        self.lost = False  # whether it started well, and then failed to answer a trial

    def wait(self) -> None:
        """Sends the settings, and waits until the server is ready for trials."""
        self._alive = self._ask(self._settings).ending is Ending.PASSED

    def trial(self, selection: Selection, fault: Place | None) -> Trial:
        """Runs the selected tests. `fault` is the file and line that were altered, if any were."""
        if not self._alive:
            return _UNUSABLE
        files = selection.files or frozenset(test.path for test in selection.tests)
        request: dict[str, object] = {
            "tests": selection.tests,
            "files": sorted(selection.files),
            "fault": fault,
            # Extra seconds for each test: in a part of the suite, a test may be the first to need a
            # shared fixture or an import, and so be slower than it was in the whole.
            "slack": 0 if selection.tests and self._warm else 2 * self._slowest,
            # Asks the server to note which libraries these tests import, and load them for later trials.
            "learn": not fault and files not in self._preloaded,
        }
        if not fault:
            self._preloaded.add(files)
        elif self._warm:
            path, _ = fault
            if path not in self._originals_sent:
                self._originals_sent.add(path)
                request["original"] = decode_source(self._workspace.tree[path].read())
        answer = self._ask(request)
        # A warm server may refuse one fault and take the next. An early one that refuses is of no more use.
        if answer.ending is Ending.UNUSABLE and not self._warm:
            self._alive = False
        return answer

    def _ask(self, request: dict[str, object]) -> Trial:
        deadline = time.monotonic() + self._reply_timeout
        try:
            self._socket.settimeout(self._reply_timeout)
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            self._socket.settimeout(_POLL_SECONDS)
            while b"\n" not in self._unread:
                self._unread += self._receive(deadline)
            line, _, self._unread = self._unread.partition(b"\n")
            ending, test = json.loads(line)
            return Trial(Ending(ending), read_id(test) if test else None)
        except (OSError, ValueError, TypeError):
            self._alive = False
            self.lost = "fault" in request  # only a trial has that key, so it had started well
            return _UNUSABLE

    def _receive(self, deadline: float) -> bytes:
        if self._workspace.cancel.is_set():
            raise Cancelled
        try:
            data = self._socket.recv(65536)
        except TimeoutError:
            if time.monotonic() > deadline:
                raise
            return b""
        if not data:
            raise ConnectionResetError
        return data

    def close(self) -> None:
        self._socket.close()
        if self._alive and not self._workspace.cancel.is_set():
            self._child.wait(0.2)  # it leaves when its input closes
        self._child.stop()
