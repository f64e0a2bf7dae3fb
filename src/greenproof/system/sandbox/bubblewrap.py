"""Builds the `bwrap` command line that confines a run, which is one command of the checked project.

The run starts from an empty root. What its `Confinement` shows is mounted read-only, what it hides is covered
up, and only its scratch folders can be written. A `Loopback` is a private network that runs can share.
`held` keeps descriptors open until the run ends.
"""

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

_ROOT = Path("/")
_TMP = Path("/tmp")
_FLAGS_OF_EVERY_RUN = (
    "--die-with-parent",
    "--new-session",
    "--unshare-pid",
    "--unshare-ipc",
    "--cap-drop",
    "ALL",
)
_DEVICES = ("--dev", "/dev", "--proc", "/proc")
# Root has none of its powers in here, and programs such as PostgreSQL refuse to run under its name.
_AS_NOBODY = ("--unshare-user", "--uid", "65534", "--gid", "65534")
_NO_DESCRIPTOR = "-1"


class _Seen(Enum):
    SHOWN = auto()
    HIDDEN = auto()


# What a run finds at each path: the machine's own files, nothing, or a writable folder that is put there.
_Layout = dict[Path, _Seen | Path]


def variants(bwrap: str) -> list["Bubblewrap"]:
    """The safest first. An old bubblewrap, an emulator or a container may refuse some of them."""
    users = [_AS_NOBODY, ()] if os.geteuid() == 0 else [()]
    found = []
    for user in users:
        if seccomp.supported():
            found.append(Bubblewrap(bwrap, user, filters_calls=True, caps_memory=True))
            found.append(Bubblewrap(bwrap, user, filters_calls=True, caps_memory=False))
        found.append(Bubblewrap(bwrap, user, filters_calls=False, caps_memory=False))
    return found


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
        flags = [*_FLAGS_OF_EVERY_RUN, *(str(word) for mount in _mounts(confinement) for word in mount)]
        flags += ["--chdir", str(cwd), "--json-status-fd", str(status_fd)]
        if self._caps_memory:  # files in /dev are held in memory, but count against no process
            flags += ["--size", str(confinement.file_bytes), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]
        if self._filters_calls:
            fds.append(seccomp.open_filter(held))
            flags += ["--seccomp", str(fds[-1])]
        prefix = self._network_prefix(confinement, held)
        if confinement.network is not Network.OPEN and not prefix.argv:
            flags.append("--unshare-net")
        size_limit = []
        if self._prlimit:
            size_limit = [self._prlimit, f"--fsize={confinement.file_bytes}", "--core=0", "--"]
        return Launch(
            [*prefix.argv, *size_limit, *self._command, *flags, "--", *argv], [*fds, *prefix.keep_fds]
        )

    def _network_prefix(self, confinement: Confinement, held: ExitStack) -> Launch:
        """What must run before bubblewrap to put it on the run's network. Most runs need nothing."""
        enter = [*program("namespace"), "enter"]  # takes a network namespace, and then a Landlock ruleset
        if confinement.network is Network.OPEN and rulesets.kernel_abi() >= rulesets.SCOPES_ABI:
            # The machine's network brings its abstract Unix sockets, such as a display's.
            scope = rulesets.Ruleset(scopes=rulesets.ABSTRACT_SOCKETS)
            held.callback(scope.close)
            return Launch([*enter, _NO_DESCRIPTOR, str(scope.fd)], [scope.fd])
        if confinement.network is not Network.LOOPBACK or not (confinement.loopback or confinement.ports):
            return Launch([])
        loopback = confinement.loopback
        if loopback is None:
            loopback = self.new_loopback(held)
            loopback.bring_in(confinement.ports)
        return Launch([*enter, str(loopback.namespace_fd), _NO_DESCRIPTOR], [loopback.namespace_fd])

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


def _layout(confinement: Confinement) -> _Layout:
    layout: _Layout = {_ROOT: _Seen.HIDDEN}
    layout |= dict.fromkeys(confinement.visibility.shown, _Seen.SHOWN)
    layout |= dict.fromkeys(confinement.visibility.hidden, _Seen.HIDDEN)
    if confinement.tmp:
        layout[_TMP] = confinement.tmp
    if confinement.checkout_mount:
        layout[confinement.checkout_mount.checkout] = confinement.checkout_mount.copy
    layout[confinement.writable] = confinement.writable
    return layout


def _above(path: Path, layout: _Layout) -> Path:
    """The nearest folder above `path` that the layout names. For the root, that is the root."""
    return next((parent for parent in path.parents if parent in layout), path)


def _mounts(confinement: Confinement) -> Iterator[tuple[str | Path, ...]]:
    """From the top down, since later mounts lie over earlier ones; and only those that change anything."""
    layout = _layout(confinement)
    empty_folders = [_ROOT] if layout[_ROOT] is _Seen.HIDDEN else []
    for path in sorted(layout):
        place = layout[path]
        already_shown = path != _ROOT and layout[_above(path, layout)] is _Seen.SHOWN
        if isinstance(place, Path):
            yield "--bind", place, path
        elif place is _Seen.SHOWN and not already_shown:
            yield "--ro-bind-try", path, path
        elif place is _Seen.HIDDEN and already_shown and path.is_dir():
            empty_folders.append(path)
            yield "--tmpfs", path
        elif place is _Seen.HIDDEN and already_shown and path.exists():
            yield "--ro-bind", os.devnull, path
        if path == _ROOT:
            yield _DEVICES
    for link, target in confinement.visibility.links:
        if _link_is_missing(link, layout, empty_folders):
            yield "--symlink", target, link
    for path in empty_folders:
        yield "--remount-ro", path


def _link_is_missing(link: Path, layout: _Layout, empty_folders: Sequence[Path]) -> bool:
    """Whether the mount on which a link lies lacks it."""
    mount = _above(link, layout)
    # A hidden folder within a hidden one has no mount of its own.
    while mount != _ROOT and layout[mount] is _Seen.HIDDEN and mount not in empty_folders:
        mount = _above(mount, layout)
    place = layout[mount]
    if isinstance(place, Path):  # a link in a writable folder is still there from the run before
        return not os.path.lexists(place / link.relative_to(mount))
    return place is _Seen.HIDDEN
