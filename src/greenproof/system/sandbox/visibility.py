"""Decides which of this machine's files a run sees: the system, the tools that it needs, and nothing else.

A run is a sandboxed command of the checked project. With `~/.pyenv/shims` on its PATH, for example, it sees
`~/.pyenv/versions` and the other code of that installation, but not the rest of the home folder.
"""

import contextlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"),
    *("/nix", "/gnu", "/snap", "/run/current-system", "/etc/resolv.conf"),
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Apple"),  # macOS
    *("/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app"),
    *("/var/db/timezone", "/var/db/dyld", "/var/select"),
)
_REPLACED_IN_SANDBOX = ("dev", "proc")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# Beside a folder of programs, one of these marks an installation that they need.
_SIGNS_OF_AN_INSTALLATION = ("lib", "libexec", "installs")
# What such programs load. A project with a bin/ and a lib/ looks the same, so the rest stays hidden.
_PARTS_OF_AN_INSTALLATION = (
    *(
        *_PROGRAM_FOLDERS,
        *_SIGNS_OF_AN_INSTALLATION,
        "lib32",
        "lib64",
        "include",
        "share",
        "man",
        "node_modules",
    ),
    *("versions", "version", "plugins", "pyenv.d", "rbenv.d", "completions"),  # version managers
    *("Cellar", "opt", "Homebrew", "Library", "Frameworks", "conda-meta", "ssl", "*-conda-*"),
    *("boot", "jmods", "jre", "release", "pyvenv.cfg"),
)
# A compiler that keeps its tools in this folder, as Go does, also needs its standard library's source.
_COMPILER_TOOLS = "pkg/tool"
_COMPILER_PARTS = ("pkg", "src", "go.env", "VERSION")
_SETTINGS = ("etc", "conf")  # of an installation; a checkout's may hold secrets
# How deep to look for projects: in the system's folders for local software, and in any other that is shown.
_PROJECT_DEPTHS = {"/opt": 3, "/usr/src": 3, "/usr/local": 2, "/usr/local/src": 2}
_PROJECT_SECRETS = (".git", ".netrc", ".npmrc", ".pypirc")
_MOST_LINKS = 40


@dataclass(frozen=True)
class Visibility:
    """Real paths. The deepest one above a file decides whether it is seen."""

    shown: frozenset[Path]
    hidden: frozenset[Path]
    links: tuple[tuple[Path, str], ...] = ()  # on the way to what is shown, each with its target


def everything(secrets: Iterable[Path]) -> Visibility:
    return Visibility(frozenset([Path("/")]), _real(secrets))


def only(
    needs: Iterable[Path],
    variables: Mapping[str, str],
    secrets: Iterable[Path],
    foreign: Callable[[Path], bool],
) -> Visibility:
    """The system, `needs`, and the paths in `variables`; never `secrets`, nor all of a private folder.

    `foreign` tells the places that the change controls. A link there could point at anything.
    """
    private, secret = _private_folders(), _real(secrets)
    words = (word for value in variables.values() for word in value.split(os.pathsep))
    named = [Path(word) for word in words if word.startswith("/") and not word.startswith("//")]  # not a URL
    pending = [*map(Path, SYSTEM), *needs, *named]
    program_folders = {Path(word) for word in variables.get("PATH", "").split(os.pathsep)}
    shown: set[Path] = set()
    links: dict[Path, str] = {}
    for path in pending:  # it grows
        real, links_crossed = _follow(path)
        if real is None or any(map(foreign, (real, *links_crossed))) or _is_replaced_in_sandbox(real):
            continue
        links |= links_crossed
        if real not in shown and (path in program_folders or real.name in _PROGRAM_FOLDERS):
            pending += _needed_by_programs(real, private)
        shown.add(real)
    shown = {path for path in shown - private if secret.isdisjoint((path, *path.parents))}
    project_secrets = {path for path in _project_secrets_within(shown) - shown if not foreign(path)}
    hidden = private | secret | _restricted_system_files() | project_secrets
    return Visibility(frozenset(shown), hidden, tuple(sorted(links.items())))


def _is_replaced_in_sandbox(real: Path) -> bool:
    """The sandbox has its own root, devices and processes."""
    _root, *names = real.parts
    return not names or names[0] in _REPLACED_IN_SANDBOX


def _project_secrets_within(shown: set[Path]) -> set[Path]:
    depths = {folder: 1 for folder in shown if str(folder) not in SYSTEM}
    depths |= {Path(folder): depth for folder, depth in _PROJECT_DEPTHS.items()}
    return {path for folder, depth in depths.items() for path in _project_secrets(folder, depth)}


def _real(paths: Iterable[Path | str]) -> frozenset[Path]:
    return frozenset(Path(os.path.realpath(path)) for path in paths if os.path.exists(path))


def _private_folders() -> frozenset[Path]:
    import pwd

    folders = [os.path.expanduser("~"), tempfile.gettempdir(), "/home", "/root"]
    with contextlib.suppress(KeyError):  # a container's user may have no entry
        folders.append(pwd.getpwuid(os.getuid()).pw_dir)
    # A service's account may have / or /usr/sbin for a home.
    return frozenset(f for f in _real(folders) - _real(("/", *SYSTEM)) if f.name not in _PROGRAM_FOLDERS)


def _follow(path: Path) -> tuple[Path | None, dict[Path, str]]:
    """The real path, if there is one, and the links that lead to it."""
    real, rest = Path("/"), list(reversed(path.parts[1:]))
    links: dict[Path, str] = {}
    for _ in range(_MOST_LINKS):
        while rest and not os.path.islink(real / rest[-1]):
            name = rest.pop()
            real = real.parent if name == ".." else real / name
        if not rest:
            return (real if os.path.exists(real) else None), links
        link = real / rest.pop()
        links[link] = os.readlink(link)
        rest += reversed(Path(links[link]).parts)  # an absolute target starts with "/", which resets `real`
    return None, {}


def _needed_by_programs(folder: Path, private: frozenset[Path]) -> Iterator[Path]:
    """What the programs in a folder need: the installation around it, and those that its links lead to."""
    around, system = folder.parent, tuple(f"{place}/" for place in SYSTEM)
    holds_more_than_programs = around in private or around.name == ".local"  # keyrings, shell history
    may_be_installation = folder.name in _PROGRAM_FOLDERS and not holds_more_than_programs
    if may_be_installation and any(os.path.isdir(around / name) for name in _SIGNS_OF_AN_INSTALLATION):
        yield from _installation(around)
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for link in (entry.path for entry in entries if entry.is_symlink()):
            target = os.path.normpath(os.path.join(folder, os.readlink(link)))
            if not target.startswith((*system, f"{folder}/")):
                yield Path(link)
                if (real := Path(os.path.realpath(link))).parent.name in _PROGRAM_FOLDERS:
                    yield real.parent


def _installation(folder: Path) -> Iterator[Path]:
    names = [*_PARTS_OF_AN_INSTALLATION]
    if os.path.isdir(folder / _COMPILER_TOOLS):
        names += _COMPILER_PARTS
    if not os.path.lexists(folder / ".git"):
        names += _SETTINGS
    for name in names:
        yield from folder.glob(name)


def _project_secrets(folder: Path, depth: int) -> Iterator[Path]:
    """The histories, tokens and .env files of projects, in `depth` levels of folders."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in _PROJECT_SECRETS or (entry.name.startswith(".env") and entry.is_file()):
                yield Path(os.path.realpath(entry.path))
            elif depth > 1 and entry.is_dir(follow_symlinks=False):
                yield from _project_secrets(Path(entry.path), depth - 1)


@cache
def _restricted_system_files() -> frozenset[Path]:
    """What in /etc this user can read and others cannot: for root, host keys and password hashes."""
    found, folders = set(), [os.path.realpath("/etc")]
    for folder in folders:  # it grows
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in (entry for entry in entries if not entry.is_symlink()):
                if not entry.stat().st_mode & (stat.S_IROTH | stat.S_IXOTH):
                    found.add(Path(entry.path))
                elif entry.is_dir():
                    folders.append(entry.path)
    return frozenset(path for path in found if os.access(path, os.R_OK))
