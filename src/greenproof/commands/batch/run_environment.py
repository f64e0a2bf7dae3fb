"""A digest of what a run of the tests takes from this machine.

A saved result counts only while that digest is unchanged.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from greenproof.commands.batch import clones, tasks
from greenproof.commands.batch.tasks import Task
from greenproof.ecosystems import ECOSYSTEMS
from greenproof.inputs.sources import disk
from greenproof.model.errors import GreenproofError
from greenproof.model.record import fingerprint

_SANDBOX_PROGRAM = "bwrap"


def digest(task: Task) -> str | None:
    """None if the repository cannot be read. A worker will then meet the same error, and report it."""
    options = task.method.options
    try:
        checkout = _checkout_digest(task)
    except (GreenproofError, OSError):
        return None
    installed = _installed_digest(Path(task.repository), options.python)
    return fingerprint(checkout, installed, repr(suite_digest(options.holdout.suite)))


def suite_digest(place: str | None) -> str | None:
    """The digest of a held-out suite, if it is a file or a folder on this machine."""
    if not place:
        return None
    with suppress(OSError):
        if os.path.isdir(place):
            files = disk.read_folder(Path(place))[0]
            return fingerprint(*(path + blob.oid for path, blob in files.items()))
        if blob := disk.read_file(Path(place).resolve()):
            return blob.oid
    return None


def _installed_digest(repository: Path, interpreter: str | None) -> str:
    """Covers each ecosystem's programs, and when packages last came or went."""
    programs = [_SANDBOX_PROGRAM]
    variables: list[str] = []
    places: list[Path] = []
    for ecosystem in ECOSYSTEMS:
        installation = ecosystem.installation
        programs += installation.programs
        variables += installation.variables
        places += [repository / name for name in installation.folder_names]
        places += installation.package_folders(repository, interpreter)
    places += [Path(found) for found in map(shutil.which, programs) if found]
    values = [repr(os.environ.get(name)) for name in variables]
    return fingerprint(*values, *map(_with_time_of_change, places))


def _checkout_digest(task: Task) -> str:
    """Covers the ignored files that runs use, the submodules at hand, and the variables that a run gets."""
    from greenproof.execution.extras import build_products
    from greenproof.system import sandbox

    package_folders = {name for ecosystem in ECOSYSTEMS for name in ecosystem.installation.folder_names}
    head = task.head or task.base
    with clones.opened(task.repository, head) as clone:
        change = clone.between(task.base, head)
        with tasks.context_of(change, task.method) as context:
            built_files, too_large = build_products(context.view)
            ignored = change.checkout.ignored if change.checkout else ()
            installed = [entry for entry in ignored if os.path.basename(entry) in package_folders]
            inputs = [
                sorted((path, blob.kind.value, blob.oid) for path, blob in built_files.items()),
                too_large,
                sorted(change.submodules),
                [_with_time_of_change(clone.repository.root / entry) for entry in installed],
                sorted(sandbox.environment(context.config.sandbox).items()),
            ]
            return fingerprint(*map(repr, inputs))


def _with_time_of_change(place: Path) -> str:
    try:
        return repr((str(place), place.stat().st_mtime_ns))
    except OSError:
        return repr((str(place), None))
