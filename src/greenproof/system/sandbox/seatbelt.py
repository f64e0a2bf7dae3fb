"""Confines a command with macOS's `sandbox-exec`. In its profile, the last rule that matches decides."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from greenproof.system.sandbox.backend import Launch, Sandbox
from greenproof.system.sandbox.confinement import Confinement, Network

_PROGRAM = "/usr/bin/sandbox-exec"
_ALWAYS = """\
(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem ipc-posix-shm ipc-sysv-shm ipc-sysv-sem)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))"""
_LOOPBACK = """\
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
_OPEN = """\
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.trustd.agent"))"""
_READ = "file-read-data file-read-xattr file-map-executable network-outbound"


class Seatbelt(Sandbox):
    name = "sandbox-exec"
    isolates = True
    left_open = ("the machine's loopback", "shared memory", "a daemon's life after its run")

    def wrap(
        self, argv: Sequence[str], cwd: Path, confinement: Confinement, status_fd: int, held: ExitStack
    ) -> Launch:
        # The shell runs only if the profile was accepted. It says so on `status_fd`, and becomes the command.
        announce_start = ["/bin/bash", "-c", f'printf started >&{status_fd}; exec "$@" {status_fd}>&-', "sh"]
        return Launch([_PROGRAM, "-p", profile(confinement), *announce_start, *argv], [status_fd])

    def started(self, status: bytes) -> bool:
        return status == b"started"


def profile(confinement: Confinement) -> str:
    return "\n".join(_rules(confinement)) + "\n"


def _rules(confinement: Confinement) -> Iterator[str]:
    yield _ALWAYS
    seen = confinement.visibility_without_checkout
    # From the top down, so that the deepest rule decides. A visible socket can be connected to.
    for path in sorted(seen.shown | seen.hidden):
        yield f"({'deny' if path in seen.hidden else 'allow'} {_READ} (subpath {_quoted(path)}))"
    writable = _quoted(confinement.writable)
    yield f"(allow {_READ} file-write* network-bind network-inbound (subpath {writable}))"
    if confinement.network is Network.LOOPBACK:
        yield _LOOPBACK
    elif confinement.network is Network.OPEN:
        yield _OPEN


def _quoted(path: Path) -> str:
    escaped = os.fspath(path).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
