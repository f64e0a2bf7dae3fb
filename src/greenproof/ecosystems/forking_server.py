"""The client of a process that waits in a scratch copy, and forks to serve each request.

The process has the project's code loaded, in a temporary copy of the repository. A request is for one
experiment, such as to run a test or to call a function. Forking spares each the cost of starting up.

A request is one line of JSON. The answer is any number of such lines, and then the line `null`.
The server also sends `null` when it is ready for the first request.
"""

import json
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec

from greenproof.ecosystems.workspace import Workspace

Message = TypeVar("Message")
_END = b"null\n"
_MOST_BYTES = 2**26  # in the answer to one request
_SLACK_SECONDS = 1  # the server ends a late child itself


class OverLimit(Exception):
    """An experiment took more time, or told more, than any may."""


class ServerCommand(NamedTuple):
    argv: Sequence[str]
    variables: Mapping[str, str]


class ForkingServer:
    """Once the process has died or hung, it is `lost`, and answers nothing."""

    def __init__(self, workspace: Workspace, command: ServerCommand, *, name: str, offline: bool) -> None:
        self._socket, server_end = socket.socketpair()
        with server_end:
            self._child = workspace.start(
                command.argv, command.variables, name=name, stdin=server_end.fileno(), offline=offline
            )
        self._lines = self._socket.makefile("rb")
        self.lost = False

    def wait_until_ready(self, seconds: float) -> None:
        self._exchange(b"", seconds)

    def ask(self, request: Mapping[str, object], seconds: float, kind: type[Message]) -> list[Message]:
        """The lines of the answer, less those that make no sense. Raises `OverLimit` if it was cut short."""
        messages = []
        for line in self._exchange(json.dumps({**request, "seconds": seconds}).encode() + b"\n", seconds):
            with suppress(ValueError, RecursionError, msgspec.ValidationError):
                messages.append(msgspec.convert(json.loads(line), kind))
        return messages

    def _exchange(self, request: bytes, seconds: float) -> list[bytes]:
        if self.lost:
            return []
        self.lost = True  # until the end of the answer has come
        deadline = time.monotonic() + seconds
        bytes_left = _MOST_BYTES
        lines = []
        with suppress(OSError):
            self._socket.settimeout(seconds + _SLACK_SECONDS)
            self._socket.sendall(request)
            while time.monotonic() < deadline + _SLACK_SECONDS:
                line = self._lines.readline(bytes_left)
                if line == _END:
                    self.lost = False
                if line in (_END, b""):
                    break
                bytes_left -= len(line)
                lines.append(line)
        if bytes_left <= 0:
            raise OverLimit(f"An experiment told more than {_MOST_BYTES // 2**20} MiB.")
        if time.monotonic() >= deadline:
            raise OverLimit(
                f"An experiment took more than {seconds:.0f} s. "
                "If it is only slow, raise limits.test_seconds or limits.suite_seconds in the policy."
            )
        return lines

    def close(self) -> None:
        self._lines.close()
        self._socket.close()
        self._child.stop()
