"""The command line that confines a run under bubblewrap."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from enum import Enum, auto
from pathlib import Path

from greenproof.model.errors import CannotCheck
from greenproof.system.sandbox import rulesets, seccomp
from greenproof.system.sandbox.backend import Launch, Sandbox, program
from greenproof.system.sandbox.confinement import Confinement, Network
from greenproof.system.sandbox.loopback import Loopback

_TMP = Path("/tmp")
_FIXED = ("--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
_DEVICES = ("--dev", "/dev", "--proc", "/proc")
# Root has none of its powers in here, and programs such as PostgreSQL refuse to run under its name.
_AS_NOBODY = ("--unshare-user", "--uid", "65534", "--gid", "65534")


class _Seen(Enum):
    SHOWN = auto()
    HIDDEN = auto()


def variants(bwrap: str) -> list["Bubblewrap"]:
    """The safest first. An old bubblewrap, an emulator or a container may refuse some of them."""
    users = [_AS_NOBODY, ()] if os.geteuid() == 0 else [()]
    extras = [(True, True), (True, False), (False, False)] if seccomp.supported() else [(False, False)]
    return [Bubblewrap(bwrap, user, *extra) for user in users for extra in extras]


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    isolates = True
    mounts_checkout = True
    private_tmp = True
    ends_descendants = True
    left_open = ()

    def __init__(self, bwrap: str, user: Sequence[str], filters_calls: bool, caps_memory: bool) -> None:
        self._command = [os.path.abspath(bwrap), *user]
        self._filters_calls = filters_calls
        self._caps_memory = caps_memory
        self._prlimit = shutil.which("prlimit")

    def new_loopback(self, held: ExitStack) -> Loopback:
        holder = [*self._command, "--unshare-net", "--dev-bind", "/", "/", *program("namespace"), "hold"]
        try:
            loopback = Loopback(holder)
        except OSError as error:
            raise CannotCheck(
                f"the sandbox could not make a loopback for the run: {error}",
                hint='Set sandbox.network = "all" in the policy to use the machine\'s network.',
            ) from None
        held.callback(loopback.close)
        return loopback

    def wrap(
        self, argv: Sequence[str], cwd: Path, confinement: Confinement, status_fd: int, held: ExitStack
    ) -> Launch:
        _refuse_links(confinement)
        fds = [status_fd]
        flags = [*_FIXED, *(str(word) for mount in _mounts(confinement) for word in mount)]
        flags += ["--chdir", str(cwd), "--json-status-fd", str(status_fd)]
        if self._caps_memory:  # files in /dev are held in memory, but count against no process
            flags += ["--size", str(confinement.file_bytes), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]
        if self._filters_calls:
            fds.append(seccomp.open_filter(held))
            flags += ["--seccomp", str(fds[-1])]
        entry = self._entry(confinement, held)
        if confinement.network is not Network.OPEN and not entry.argv:
            flags.append("--unshare-net")
        capped = (
            [self._prlimit, f"--fsize={confinement.file_bytes}", "--core=0", "--"] if self._prlimit else []
        )
        return Launch([*entry.argv, *capped, *self._command, *flags, "--", *argv], [*fds, *entry.keep_fds])

    def _entry(self, confinement: Confinement, held: ExitStack) -> Launch:
        """What must run before bubblewrap to put it on the run's network. Most runs need nothing."""
        enter = [*program("namespace"), "enter"]
        if confinement.network is Network.OPEN and rulesets.kernel_abi() >= rulesets.SCOPES_ABI:
            # The machine's network brings its abstract Unix sockets, such as a display's.
            scope = rulesets.Ruleset(scopes=rulesets.ABSTRACT_SOCKETS)
            held.callback(scope.close)
            return Launch([*enter, "-1", str(scope.fd)], [scope.fd])
        if confinement.network is not Network.LOOPBACK or not (confinement.loopback or confinement.ports):
            return Launch([])
        loopback = confinement.loopback
        if loopback is None:
            loopback = self.new_loopback(held)
            loopback.bring_in(confinement.ports)
        return Launch([*enter, str(loopback.namespace_fd), "-1"], [loopback.namespace_fd])

    def started(self, status: bytes) -> bool:
        return b'"exit-code"' in status


def _refuse_links(confinement: Confinement) -> None:
    """An earlier command could swap a mounted folder for a link, which bubblewrap follows."""
    folders = [confinement.checkout_mount.copy] if confinement.checkout_mount else []
    if confinement.tmp:
        within = (path for path in (_TMP, *confinement.visibility.shown) if path.is_relative_to(_TMP))
        folders += (confinement.tmp / path.relative_to(_TMP) for path in within)
    for path in {path for folder in folders for path in (folder, *folder.parents)}:
        if confinement.writable in path.parents and path.is_symlink():
            raise OSError(f"a run replaced its folder {path.relative_to(confinement.writable)} with a link")


def _mounts(confinement: Confinement) -> Iterator[tuple[str | Path, ...]]:
    """From the top down, since later mounts lie over earlier ones; and only those that change anything."""
    places: dict[Path, _Seen | Path] = {Path("/"): _Seen.HIDDEN}  # a path is a writable folder to put there
    places |= dict.fromkeys(confinement.visibility.shown, _Seen.SHOWN) | dict.fromkeys(
        confinement.visibility.hidden, _Seen.HIDDEN
    )
    places |= {_TMP: confinement.tmp} if confinement.tmp else {}
    places |= (
        {confinement.checkout_mount.checkout: confinement.checkout_mount.copy}
        if confinement.checkout_mount
        else {}
    )
    places |= {confinement.writable: confinement.writable}

    def above(path: Path) -> Path:
        return next((parent for parent in path.parents if parent in places), path)

    empty = [Path("/")] * (places[Path("/")] is _Seen.HIDDEN)
    for path in sorted(places):
        place, showing = places[path], path != path.parent and places[above(path)] is _Seen.SHOWN
        if isinstance(place, Path):
            yield "--bind", place, path
        elif place is _Seen.SHOWN and not showing:
            yield "--ro-bind-try", path, path
        elif place is _Seen.HIDDEN and showing and path.is_dir():
            empty.append(path)
            yield "--tmpfs", path
        elif place is _Seen.HIDDEN and showing and path.exists():
            yield "--ro-bind", os.devnull, path
        if path == path.parent:
            yield _DEVICES
    for link, target in confinement.visibility.links:
        holder = link
        while (
            (holder := above(holder)) != holder.parent
            and places[holder] is _Seen.HIDDEN
            and holder not in empty
        ):
            pass
        place = places[holder]
        # A link in a writable folder is still there from the run before.
        present = isinstance(place, Path) and os.path.lexists(place / link.relative_to(holder))
        if place is not _Seen.SHOWN and not present:
            yield "--symlink", target, link
    for path in empty:
        yield "--remount-ro", path
