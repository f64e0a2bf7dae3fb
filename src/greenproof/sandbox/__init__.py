"""The one way in which a checked project's code is started: under bubblewrap, or with no isolation."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from greenproof import process
from greenproof.config import Isolation, SandboxMode
from greenproof.errors import CannotCheck
from greenproof.sandbox.bubblewrap import Bubblewrap
from greenproof.sandbox.room import Room, Warden
from greenproof.text import clip

KEY_VARIABLE = "GREENPROOF_HOLDOUT_KEY"  # reaches no run, whatever the policy says
# Whatever else is in greenproof's environment may be a secret.
_HARMLESS = (
    *("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "CI", "USER", "LOGNAME", "SHELL"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
    *("PYTHONPATH", "PYTHONUTF8", "PYENV_ROOT", "PYENV_VERSION", "DJANGO_SETTINGS_MODULE"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT"),
)
_TAIL_BYTES = 20_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Sandbox(Protocol):
    name: str
    isolates: bool

    def wrap(self, argv: Sequence[str], cwd: Path, room: Room, status_fd: int) -> list[str]:
        """The command line that runs `argv` in `room`."""

    def started(self, status: bytes) -> bool:
        """Whether a run that has ended got as far as its command, given what went to `status_fd`."""

    def offline_fault(self) -> str | None:
        """Why it would refuse a room without network on this machine, if it would."""


class NoSandbox:
    name = "none"
    isolates = False

    def wrap(self, argv: Sequence[str], cwd: Path, room: Room, status_fd: int) -> list[str]:
        return list(argv)

    def started(self, status: bytes) -> bool:
        return True

    def offline_fault(self) -> str | None:
        return None


class Sandboxed(process.Child):
    """A command running in a sandbox, with its output going to the file `log`."""

    def __init__(
        self,
        sandbox: Sandbox,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        room: Room,
        log: Path,
        *,
        stdin: int = process.DEVNULL,
    ) -> None:
        self._sandbox = sandbox
        self._log = log.open("w+b")
        self._status = tempfile.TemporaryFile(dir=log.parent)  # noqa: SIM115 - closed by stop()
        self._tail: str | None = None
        status_fd = self._status.fileno()
        try:
            super().__init__(
                sandbox.wrap(argv, cwd, room, status_fd),
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=self._log,
                stderr=self._log,
                keep_fds=[status_fd] if sandbox.isolates else [],
            )
        except OSError as error:
            self._log.close()
            self._status.close()
            raise CannotCheck(f"{argv[0]} could not be started: {error}") from error
        self._warden = Warden(self.pid, self._log.fileno(), room.limits, self.kill)

    @property
    def excess(self) -> str | None:
        """The limit for which it was ended, if any."""
        return self._warden.excess

    def wait(self, timeout_seconds: float) -> int | None:
        """Raises `CannotCheck` if it was the sandbox that failed, not the command."""
        code = super().wait(timeout_seconds)
        if code is not None and code > 0:
            self._status.seek(0)
            if not self._sandbox.started(self._status.read()):
                raise CannotCheck(
                    f"the sandbox could not start the command: {clip(self.output(), 300)}",
                    hint='Set sandbox.mode = "off" in the policy to run without one.',
                )
        return code

    def output(self, most_bytes: int = _TAIL_BYTES) -> str:
        """The end of what it printed, without colours. Only `_TAIL_BYTES` outlast `stop`."""
        if self._tail is not None:
            return self._tail
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - most_bytes))
        printed = _COLOUR.sub("", self._log.read(most_bytes).decode(errors="replace"))
        return f"{printed}\n{self.excess or ''}".strip()

    def stop(self, *, descendants: bool = True) -> None:
        if self._tail is not None:
            return
        self._warden.close()
        # Inside a process namespace, everything ends with its first process.
        super().stop(descendants=descendants and not self._sandbox.isolates)
        self._tail = self.output()
        self._log.close()
        self._status.close()


def choose(mode: SandboxMode) -> Sandbox:
    """Raises `CannotCheck` if isolation is required and not to be had."""
    if mode == "off":
        return NoSandbox()
    program = shutil.which("bwrap")
    bubblewrap = Bubblewrap(program) if program else None
    fault = bubblewrap.fault if bubblewrap else "it is not installed"
    if bubblewrap and not fault:
        return bubblewrap
    if mode == "required":
        raise CannotCheck(
            f"the policy requires a sandbox, and bubblewrap cannot be used: {fault}",
            hint='Install bubblewrap, or set sandbox.mode = "off" if this is already a container.',
        )
    return NoSandbox()


def environment(isolation: Isolation) -> Mapping[str, str]:
    """The variables that a run inherits. The sandbox's own process gets no others either."""
    names = (name for name in (*_HARMLESS, *isolation.pass_env) if name != KEY_VARIABLE)
    passed = {name: os.environ[name] for name in names if name in os.environ}
    return passed | isolation.env
