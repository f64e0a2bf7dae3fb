"""What a run of the tests takes from this machine, beside the change itself."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from greenproof.commands.batch import clones, tasks
from greenproof.commands.batch.tasks import Task
from greenproof.inputs.sources import disk
from greenproof.model.errors import GreenproofError
from greenproof.model.record import fingerprint

_PROGRAMS = ("python", "python3", "node", "go", "cargo", "rustc", "java", "mvn", "gradle", "bwrap")
_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME")


def digest(task: Task) -> str | None:
    """None if they cannot be read. A worker will then meet the same error, and report it."""
    options = task.method.options
    inputs = [_programs(), _packages(task.repository, options.python), suite_digest(options.holdout.suite)]
    inputs += map(os.environ.get, _VARIABLES)
    try:
        inputs.append(_checkout(task))
    except (GreenproofError, OSError):
        return None
    return fingerprint(*map(repr, inputs))


def _checkout(task: Task) -> str:
    """The files that are copied in, the submodules at hand, and what the policy lets a run see."""
    from greenproof.execution.extras import build_products
    from greenproof.system import sandbox

    with clones.opened(task.repository, task.head or task.base) as clone:
        change = clone.between(task.base, task.head or task.base)
        with tasks.context_of(change, task.method) as context:
            carried, too_large = build_products(context.view)
            ignored = change.checkout.ignored if change.checkout else ()
            installed = [entry for entry in ignored if os.path.basename(entry) == "node_modules"]
            inputs = [
                sorted((path, blob.kind.value, blob.oid) for path, blob in carried.items()),
                too_large,
                sorted(change.submodules),
                [_stamp(clone.repository.root / entry) for entry in installed],
                sorted(sandbox.environment(context.config.sandbox).items()),
            ]
            return fingerprint(*map(repr, inputs))


def _stamp(place: Path) -> tuple[str, int | None]:
    try:
        return str(place), place.stat().st_mtime_ns
    except OSError:
        return str(place), None


def _programs() -> str:
    return repr([_stamp(Path(program)) for program in map(shutil.which, _PROGRAMS) if program])


def _packages(repository: str, python: str | None) -> str:
    """When packages last came or went, in each environment that a run might choose."""
    programs = filter(None, map(shutil.which, [python or "python", "python3"]))
    places = [Path(program).parent.parent for program in programs]
    places += map(Path, filter(None, [python, *map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))]))
    places += (Path(repository, name) for name in (".venv", "venv", "env", ".env"))
    folders = [Path(repository, "node_modules")]
    for pattern in ("lib/*/site-packages", "Lib/site-packages"):
        folders += (folder for place in places for folder in sorted(place.glob(pattern)))
    return repr([_stamp(folder) for folder in folders])


def suite_digest(place: str | None) -> str | None:
    """Of a held-out suite, if it is a file or a folder here."""
    with suppress(OSError):
        if place and os.path.isdir(place):
            return fingerprint(*(path + blob.oid for path, blob in disk.read_folder(Path(place))[0].items()))
        if place and (blob := disk.read_file(Path(place).resolve())):
            return blob.oid
    return None
