"""The one way in which a checked project's code is started: under bubblewrap, or with no isolation."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from greenproof import process
from greenproof.config import Isolation, SandboxMode
from greenproof.errors import CannotCheck
from greenproof.text import clip

# Whatever else is in greenproof's environment may be a secret.
_HARMLESS = (
    *("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "CI", "USER", "LOGNAME", "SHELL"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
    *("PYTHONPATH", "PYTHONUTF8", "PYENV_ROOT", "PYENV_VERSION", "DJANGO_SETTINGS_MODULE"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT"),
)
_TMP = Path("/tmp")
_TAIL_BYTES = 20_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Room:
    """The part of the file system that a run may use."""

    writable: Path
    tmp: Path | None = None  # stands in for /tmp
    needs: tuple[Path, ...] = ()  # must stay readable, such as the interpreter
    cover: tuple[Path, Path] | None = None  # the scratch copy, and the user's tree that it hides


class Sandbox(Protocol):
    name: str
    isolates: bool

    def wrap(self, argv: Sequence[str], cwd: Path, room: Room, status_fd: int) -> list[str]:
        """The command line that runs `argv` in `room`."""

    def started(self, status: bytes) -> bool:
        """Whether a run that has ended got as far as its command, given what went to `status_fd`."""


class NoSandbox:
    name = "none"
    isolates = False

    def wrap(self, argv: Sequence[str], cwd: Path, room: Room, status_fd: int) -> list[str]:
        return list(argv)

    def started(self, status: bytes) -> bool:
        return True


class Bubblewrap:
    name = "bubblewrap"
    isolates = True
    _FIXED = (
        *("--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
        *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    )

    def __init__(self, program: str) -> None:
        self._program = program

    def fault(self) -> str | None:
        """Why it does not work here, if it does not: containers often forbid namespaces."""
        done = process.capture([self._program, *self._FIXED, "true"], cwd=Path("/"))
        return done.stderr.decode(errors="replace").strip() or "it fails" if done.returncode else None

    def wrap(self, argv: Sequence[str], cwd: Path, room: Room, status_fd: int) -> list[str]:
        # Later mounts lie over earlier ones.
        mounts: list[tuple[str, Path, Path]] = []
        if room.tmp:
            mounts.append(("--bind", room.tmp, _TMP))
            mounts += [("--ro-bind-try", path, path) for path in _outermost(room.needs, _TMP)]
        if room.cover:
            copy, original = room.cover
            mounts.append(("--bind", copy, original))
            mounts += [("--ro-bind-try", path, path) for path in _outermost(room.needs, original)]
        mounts.append(("--bind", room.writable, room.writable))
        flags = [str(word) for mount in mounts for word in mount]
        flags += ["--chdir", str(cwd), "--json-status-fd", str(status_fd)]
        return [self._program, *self._FIXED, *flags, "--", *argv]

    def started(self, status: bytes) -> bool:
        return b'"exit-code"' in status


def _outermost(paths: Sequence[Path], folder: Path) -> list[Path]:
    within = {path for path in paths if folder in path.parents}
    return sorted(path for path in within if within.isdisjoint(path.parents))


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

    def output(self) -> str:
        """The end of what it printed, without colours."""
        if self._tail is not None:
            return self._tail
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - _TAIL_BYTES))
        return _COLOUR.sub("", self._log.read().decode(errors="replace")).strip()

    def stop(self, *, descendants: bool = True) -> None:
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
    fault = Bubblewrap(program).fault() if program else "it is not installed"
    if program and not fault:
        return Bubblewrap(program)
    if mode == "required":
        raise CannotCheck(
            f"the policy requires a sandbox, and bubblewrap cannot be used: {fault}",
            hint='Install bubblewrap, or set sandbox.mode = "off" if this is already a container.',
        )
    return NoSandbox()


def environment(isolation: Isolation) -> Mapping[str, str]:
    """The variables that a run inherits. The sandbox's own process gets no others either."""
    passed = {name: os.environ[name] for name in (*_HARMLESS, *isolation.pass_env) if name in os.environ}
    return passed | isolation.env
