"""Finds the checked project's Python, and asks it where it keeps things."""

import json
import os
import posixpath
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from greenproof.ecosystems.python.installation import LOCAL_ENVIRONMENTS
from greenproof.model.change import Change, ancestors, inside
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.text import clip
from greenproof.system import scratch
from greenproof.system.sandbox import Sandbox, Sandboxed
from greenproof.system.sandbox.confinement import Confinement

OLDEST = (3, 9)
_MAX_ANSWER_BYTES = 2**22
_ANSWER_SECONDS = 60
# Prints, as one line of JSON, the facts that `inspect` unpacks. Its argument is the checkout's folder, whose
# entries are kept off `sys.path` while any sitecustomize.py runs.
# It runs under -E -S, and starts `site` by hand: an editable install puts the change's own folder on the
# path, and a sitecustomize.py there would run and see the whole machine.
_INSPECTION_SCRIPT = """\
import sys
del sys.path[0]
import glob, importlib.util, json, os, site
customise = site.execsitecustomize
site.execsitecustomize = site.execusercustomize = lambda: None
site.main()
def within(path, folder):
    return (path + os.sep).startswith(folder + os.sep)
def theirs(path):
    forms = (os.path.abspath(path), os.path.realpath(path))
    return any(within(form, sys.argv[1]) for form in forms) and not within(path, sys.prefix)
late = [path for path in sys.path if sys.argv[1] and theirs(path)]
sys.path[:] = [path for path in sys.path if path not in late]
customise()
sys.path += late + [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
editable = []
for folder in sys.path:
    for name in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
        try:
            with open(name, "rb") as file:
                origin = json.load(file)
            if origin["dir_info"]["editable"] and not theirs(folder):
                editable.append(origin["url"])
        except (OSError, ValueError, LookupError, TypeError):
            pass
print("\\n" + json.dumps([
    sys.executable, sys.version_info[:2], [sys.prefix, sys.base_prefix], sys.path, site.getuserbase(),
    importlib.util.find_spec("pytest") is not None, editable,
]))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    homes: tuple[Path, ...]  # the environment, and the installation behind it
    search_path: tuple[Path, ...]
    user_base: str
    has_pytest: bool
    version: tuple[int, ...]
    needs: tuple[Path, ...]  # all that it reads, by the paths that it will use

    def has(self, package: str) -> bool:
        return any((place / package).is_dir() for place in self.search_path)


def find_python(asked: str | None, change: Change, project: str) -> str | None:
    """The one asked for, else the active or local environment's, else the first on PATH."""
    if asked:
        found = _python_in(Path(asked)) or shutil.which(asked)
        if not found:
            raise UsageError(
                f"there is no Python at {asked!r}", hint="Give an interpreter or its environment."
            )
        return os.path.abspath(found)
    for environment in _environments(change, project):
        if found := _python_in(environment):
            return found
    return shutil.which("python") or shutil.which("python3")


def _environments(change: Change, project: str) -> Iterator[Path]:
    """Where a virtual environment may be, the likeliest first."""
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active)
    if change.checkout is None:
        return
    for folder in (project, *ancestors(project)):
        for name in LOCAL_ENVIRONMENTS:
            place = posixpath.join(folder, name)
            # An environment that the change itself supplies could report whatever it liked.
            if not any(inside(edit.path, place) for edit in change.edits):
                yield change.checkout.root / place


def _python_in(environment: Path) -> str | None:
    candidates = (environment / "bin" / "python", environment / "Scripts" / "python.exe")
    return next((str(path) for path in candidates if os.path.isfile(path)), None)


def inspect(
    python: str,
    cwd: Path,
    checkout: Path | None,
    sandbox: Sandbox,
    env: Mapping[str, str],
    confinement: Confinement,
) -> Interpreter:
    """Asks a Python about itself. No code in `checkout` runs, except that of a virtual environment there."""
    scratch.renew(confinement.writable)
    argv = [python, "-B", "-E", "-S", "-c", _INSPECTION_SCRIPT, str(checkout or "")]
    env = {**env, "HOME": str(Path.home())}
    with Sandboxed(sandbox, argv, cwd, env, confinement, confinement.writable / "answer") as child:
        code = child.wait(_ANSWER_SECONDS)
        output = child.output(_MAX_ANSWER_BYTES)
    try:
        executable, version, homes, search_path, user_base, has_pytest, editable = json.loads(
            output.splitlines()[-1]
        )
    except (ValueError, IndexError, TypeError):
        raise CannotCheck(
            f"{python} does not run as Python 3 (exit code {code}: {clip(output[-300:], 300)})",
            hint="Pass the project's interpreter as --python.",
        ) from None
    if tuple(version) < OLDEST:
        raise CannotCheck(
            f"{python} is Python {version[0]}.{version[1]}", hint="Pass 3.9 or newer as --python."
        )
    # The last link stays: following it would leave the virtual environment.
    program = Path(executable).parent.resolve() / Path(executable).name
    projects = [Path(unquote(urlsplit(url).path)) for url in editable]
    needs = [program, *homes, *search_path, *projects]
    return Interpreter(
        program,
        tuple(Path(home).resolve() for home in homes),
        tuple(Path(entry).resolve() for entry in search_path if os.path.isabs(entry)),
        user_base,
        has_pytest,
        tuple(version),
        tuple(Path(path) for path in needs if os.path.isabs(path)),
    )
