"""A command that is running in a sandbox."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from greenproof.model.errors import CannotCheck
from greenproof.model.text import clip
from greenproof.system import process
from greenproof.system.sandbox.backend import Sandbox
from greenproof.system.sandbox.confinement import Confinement
from greenproof.system.sandbox.limit_watcher import LimitWatcher

_TAIL_BYTES = 20_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ENDING_SECONDS = 5


class Sandboxed(process.Child):
    """Starts `argv` in `sandbox`, held to what `confinement` allows. Its output goes to the file `log`."""

    def __init__(
        self,
        sandbox: Sandbox,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        confinement: Confinement,
        log: Path,
        *,
        stdin: int = process.DEVNULL,
    ) -> None:
        self._sandbox = sandbox
        self._final_output: str | None = None  # the end of its output, once it is stopped
        with ExitStack() as held:
            self._log = held.enter_context(log.open("w+b"))
            self._status = held.enter_context(tempfile.TemporaryFile(dir=log.parent))
            try:
                launch = sandbox.wrap(argv, cwd, confinement, self._status.fileno(), held)
                super().__init__(
                    launch.argv,
                    cwd=cwd,
                    env=env,
                    stdin=stdin,
                    stdout=self._log,
                    stderr=self._log,
                    keep_fds=launch.keep_fds,
                )
            except OSError as error:
                raise CannotCheck(f"{argv[0]} could not be started: {error}") from error
            self._held = held.pop_all()
        self._limit_watcher = LimitWatcher(self.pid, self._log.fileno(), confinement.limits, self.kill)

    @property
    def excess(self) -> str | None:
        """The limit for which it was ended, if any."""
        return self._limit_watcher.excess

    def wait(self, timeout_seconds: float) -> int | None:
        """Raises `CannotCheck` if it was the sandbox that failed, not the command."""
        code = super().wait(timeout_seconds)
        if code is not None and code > 0:
            self._status.seek(0)
            if not self._sandbox.started(self._status.read()):
                raise CannotCheck(
                    f"the sandbox could not start the command: {clip(self.output(), 300)}",
                    hint='To run without one, pass --no-sandbox or set sandbox.mode = "off" in the policy.',
                )
        return code

    def output(self, most_bytes: int = _TAIL_BYTES) -> str:
        """The end of what it printed, without colours. Only `_TAIL_BYTES` outlast `stop`."""
        if self._final_output is not None:
            return self._final_output
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - most_bytes))
        printed = _COLOUR.sub("", self._log.read(most_bytes).decode(errors="replace"))
        return f"{printed}\n{self.excess or ''}".strip()

    def kill(self, *, descendants: bool = True) -> None:
        if self._sandbox.ends_descendants and self.terminate(_ENDING_SECONDS):
            descendants = False
        super().kill(descendants=descendants)

    def stop(self, *, descendants: bool = True) -> None:
        if self._final_output is not None:
            return
        self._limit_watcher.close()
        super().stop(descendants=descendants)
        self._final_output = self.output()
        self._held.close()
