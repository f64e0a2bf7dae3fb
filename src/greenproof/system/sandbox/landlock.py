"""Confines a run with Landlock and seccomp, which need neither a privilege nor a namespace.

A run is one command of the checked project. This module builds the rulesets (which files and ports it may
use) and the filter of system calls. It passes them as descriptors to `programs/supervisor.py`, which applies
them and starts the command. The ABI is the version of Landlock: each newer one can restrict more.
"""

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from greenproof.model.errors import CannotCheck
from greenproof.system import process
from greenproof.system.sandbox import rulesets, seccomp
from greenproof.system.sandbox.backend import Launch, Sandbox, program
from greenproof.system.sandbox.confinement import Confinement, Network
from greenproof.system.sandbox.rulesets import Ruleset
from greenproof.system.sandbox.visibility import SYSTEM, Visibility

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
_SHARED_MEMORY = Path("/dev/shm")
_all_ports_but = lru_cache(maxsize=4)(rulesets.all_ports_but)


class Landlock(Sandbox):
    name = "landlock"
    isolates = True
    ends_descendants = True

    def __init__(self, abi: int | None = None) -> None:
        """`abi` holds it to an older version of Landlock than the kernel's. Raises `CannotCheck`."""
        self._abi = rulesets.kernel_abi() if abi is None else abi
        if self._abi < rulesets.TRUNCATING_ABI:
            raise CannotCheck("landlock: it needs Linux 6.2 or newer, with Landlock switched on")
        if not seccomp.supported():
            raise CannotCheck("landlock: it needs a 64-bit x86 or ARM processor")
        # Taken before any run starts a server of its own.
        self._machine_ports = frozenset(process.machine_ports())
        self.left_open = tuple(self._left_open())

    def _left_open(self) -> Iterator[str]:
        yield "the permissions and times of your files"
        yield "shared memory"
        yield "other processes' command lines"
        if self._abi < rulesets.SCOPES_ABI:
            yield "signals to your processes"
        if self._abi < rulesets.TCP_ABI:
            yield "the machine's loopback"
        else:
            yield "local servers that start during the check"

    def wrap(
        self, argv: Sequence[str], cwd: Path, confinement: Confinement, status_fd: int, held: ExitStack
    ) -> Launch:
        network_is_closed = confinement.network is not Network.OPEN
        layers = [self._files(confinement, held)]
        if confinement.network is Network.LOOPBACK and self._abi >= rulesets.TCP_ABI:
            layers.append(_all_ports_but(self._machine_ports.difference(confinement.ports)))
        # A ruleset closes once nothing refers to it. This keeps the list alive for as long as the run.
        held.callback(layers.clear)
        sockets = ["ip"] if confinement.network is Network.LOOPBACK else []
        # An older kernel cannot tell a run's own sockets from those of Docker, D-Bus or an SSH agent.
        allows_unix_sockets = self._abi >= rulesets.NAMED_SOCKETS_ABI or not network_is_closed
        if allows_unix_sockets:
            sockets.append("unix")
        filter_fd = seccomp.open_filter(
            held, supervised_sockets=network_is_closed, datagram_pairs=allows_unix_sockets
        )
        fds = [layer.fd for layer in layers]
        numbers = (status_fd, filter_fd, seccomp.number("seccomp"), confinement.file_bytes)
        arguments = [*map(str, numbers), ",".join(sockets), ",".join(map(str, fds))]
        return Launch([*program("supervisor"), *arguments, *argv], [status_fd, filter_fd, *fds])

    def started(self, status: bytes) -> bool:
        return status == b"started"

    def _files(self, confinement: Confinement, held: ExitStack) -> Ruleset:
        scopes = rulesets.ABSTRACT_SOCKETS | rulesets.SIGNALS if self._abi >= rulesets.SCOPES_ABI else 0
        ruleset = Ruleset(files=rulesets.file_rights(self._abi), scopes=scopes)
        held.callback(ruleset.close)
        seen = confinement.visibility_without_checkout
        for path, rights in _readable(seen):
            ruleset.allow(path, rights)
        # Landlock itself keeps a run from the memory, environment and files of processes outside.
        ruleset.allow(Path("/proc"), rulesets.READ)
        for path in (confinement.writable, *map(Path, _DEVICES)):
            ruleset.allow(path, rulesets.EVERYTHING)
        # Python's multiprocessing needs it for every lock.
        if not any(path.is_relative_to(_SHARED_MEMORY) for path in seen.hidden):
            ruleset.allow(_SHARED_MEMORY, rulesets.EVERYTHING)
        return ruleset


def _readable(seen: Visibility) -> Iterator[tuple[Path, int]]:
    """A rule covers all beneath it, so a folder that holds something hidden is allowed entry by entry."""
    above_hidden = {parent for path in seen.hidden for parent in path.parents}
    pending = list(seen.shown - seen.hidden)
    for path in pending:  # it grows
        if path not in above_hidden:
            yield path, rulesets.READ
            continue
        # Python must list a folder to import from it. That shows the names in what is hidden, too.
        if path in seen.shown and str(path) not in SYSTEM:
            yield path, rulesets.LIST
        with contextlib.suppress(OSError):
            entries = (entry for entry in path.iterdir() if not entry.is_symlink())
            pending += (entry for entry in entries if entry not in seen.hidden and entry not in seen.shown)
