"""Serves requests, each in a fork of this process. ecosystems/forking_server.py is the client.

A child answers with any number of lines. The server then adds the line `null`, as it does once it
is ready.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import time
import warnings
from collections.abc import Callable
from typing import Any

# Tests patch these.
_write, _dumps, _getpid = os.write, json.dumps, os.getpid
leave = os._exit
_POLL_SECONDS = 0.05


def take_standard_input() -> int:
    """Returns a copy of it, which is the socket to the client, and silences all three streams."""
    socket = os.dup(0)
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    return socket


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        written = _write(descriptor, data)
        data = data[written:]


def fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # 3.12 warns of threads that C libraries start and handle
        return os.fork()


class Channel:
    """The connection to the client."""

    def __init__(self) -> None:
        self._descriptor = take_standard_input()
        self._requests = os.fdopen(self._descriptor, "rb")
        self._pid = _getpid()

    def send(self, message: object) -> None:
        if _getpid() != self._pid:
            return  # a test's own fork can find its way here
        # An earlier child may have been ended in the middle of a line.
        write_all(self._descriptor, b"\n" + _dumps(message).encode() + b"\n")

    def serve(self, prepare: Callable[[dict[str, Any]], None] | None = None) -> dict[str, Any]:
        """Returns only in a child, with its request. What `prepare` does lasts for later requests too."""
        self.send(None)
        for line in self._requests:
            request: dict[str, Any] = json.loads(line)
            if prepare:
                prepare(request)
            reading, writing = os.pipe()
            pid = fork()
            if pid == 0:
                os.setpgid(0, 0)
                self._pid = _getpid()
                return request
            os.close(writing)
            _wait_and_end(pid, reading, time.monotonic() + request["seconds"])
            self.send(None)
        return leave(0)


def _wait_and_end(pid: int, pipe: int, deadline: float) -> None:
    """Waits until the child closes its end of the pipe, or is late. Then ends its whole group."""
    has_exited = False
    while not has_exited and time.monotonic() <= deadline:
        closed, _, _ = select.select([pipe], [], [], _POLL_SECONDS)
        if closed:
            break
        # Something that it started may hold the pipe open.
        exited_pid, _ = os.waitpid(pid, os.WNOHANG)
        has_exited = exited_pid != 0
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    if not has_exited:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    os.close(pipe)
