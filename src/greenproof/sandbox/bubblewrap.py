"""The command line that puts a run in its room under bubblewrap."""

import os
import shutil
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path

from greenproof import process
from greenproof.sandbox.room import MIB, Room

_TMP = Path("/tmp")
_FIXED = ("--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
_DEVICES = ("--dev", "/dev", "--proc", "/proc")
# Root has none of its powers in here, and programs such as PostgreSQL refuse to run under its name.
_AS_NOBODY = ("--unshare-user", "--uid", "65534", "--gid", "65534")


class _Seen(Enum):
    SHOWN = auto()
    HIDDEN = auto()


class Bubblewrap:
    name = "bubblewrap"
    isolates = True

    def __init__(self, program: str) -> None:
        self._prlimit = shutil.which("prlimit")
        self._command = [program, *_FIXED, *(_AS_NOBODY if os.geteuid() == 0 else ())]
        self.fault = self._try()  # why it does not work here: containers often forbid namespaces
        if self.fault and os.geteuid() == 0:
            self._command = [program, *_FIXED]
            self.fault = self._try()

    def _try(self, *flags: str) -> str | None:
        argv = [*self._command, *flags, "--ro-bind", "/", "/", *_DEVICES, "true"]
        done = process.capture(argv, cwd=Path("/"))
        return done.stderr.decode(errors="replace").strip() or "it fails" if done.returncode else None

    def offline_fault(self) -> str | None:
        return self._try("--unshare-net")

    def wrap(self, argv: Sequence[str], cwd: Path, room: Room, status_fd: int) -> list[str]:
        _refuse_links(room)
        flags = [str(word) for mount in _mounts(room) for word in mount]
        flags += ["--chdir", str(cwd), "--json-status-fd", str(status_fd)]
        flags += [] if room.network else ["--unshare-net"]
        return [*self._capped(room), *self._command, *flags, "--", *argv]

    def _capped(self, room: Room) -> list[str]:
        import resource

        most, hard = room.limits.output_mib * MIB, resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        size = most if hard < 0 else min(most, hard)
        return [self._prlimit, f"--fsize={size}", "--core=0", "--"] if self._prlimit else []

    def started(self, status: bytes) -> bool:
        return b'"exit-code"' in status


def _refuse_links(room: Room) -> None:
    """An earlier command in the room could swap a mounted folder for a link, which bubblewrap follows."""
    folders = [room.cover[0]] if room.cover else []
    if room.tmp:
        within = (path for path in (_TMP, *room.sight.shown) if path.is_relative_to(_TMP))
        folders += (room.tmp / path.relative_to(_TMP) for path in within)
    for path in {path for folder in folders for path in (folder, *folder.parents)}:
        if room.writable in path.parents and path.is_symlink():
            raise OSError(f"a run replaced its folder {path.relative_to(room.writable)} with a link")


def _mounts(room: Room) -> Iterator[tuple[str | Path, ...]]:
    """From the top down, since later mounts lie over earlier ones; and only those that change anything."""
    places: dict[Path, _Seen | Path] = {Path("/"): _Seen.HIDDEN}  # a path is a writable folder to put there
    places |= dict.fromkeys(room.sight.shown, _Seen.SHOWN) | dict.fromkeys(room.sight.hidden, _Seen.HIDDEN)
    places |= {_TMP: room.tmp} if room.tmp else {}
    places |= {room.cover[1]: room.cover[0]} if room.cover else {}
    places |= {room.writable: room.writable}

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
    for link, target in room.sight.links:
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
