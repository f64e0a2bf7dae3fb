"""Finds task folders, the shipped ones among them, and reads their files."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from greenproof.bench.record import MARKER
from greenproof.inputs.sources import disk
from greenproof.model.change import Blob, Tree, inside, lines_of
from greenproof.model.errors import Unreadable, UsageError
from greenproof.model.policy import Globs, toml_in
from greenproof.model.record import fingerprint

SHIPPED = Path(__file__).resolve().parents[2] / "greenproof_tasks"

Settings = TypeVar("Settings")


def find(names: Sequence[str], shelf: str, is_task: Callable[[Path], bool], layout: str) -> list[Path]:
    """Each name is a task's folder, a folder of tasks, or a shipped task. With none, all that are shipped."""
    found: list[Path] = []
    for name in names or [str(SHIPPED / shelf)]:
        shipped = SHIPPED / shelf / name.lower()
        folder = shipped if name and os.sep not in name and shipped.is_dir() else Path(name).resolve()
        if not name or not folder.is_dir():
            known = ", ".join(path.name for path in sorted((SHIPPED / shelf).iterdir()) if is_task(path))
            raise UsageError(f"there is no task {name!r}", hint=f"Give a folder, or one of: {known}.")
        within = [folder] if is_task(folder) else sorted(filter(is_task, folder.iterdir()))
        if not within:
            raise UsageError(f"{name} is not a task, and holds none", hint=f"A task has {layout}.")
        found += (path.resolve() for path in within)
    found = list(dict.fromkeys(found))
    for folder in found:
        if twin := next((other for other in found if other.name == folder.name and other != folder), None):
            raise UsageError(f"two tasks have the same name: {folder} and {twin}", hint="Rename one.")
    return found


def portable(folder: Path) -> Path:
    """`SHIPPED / portable(folder)` is the folder, also on a machine with greenproof in another place."""
    return folder.relative_to(SHIPPED) if folder.is_relative_to(SHIPPED) else folder


def files(folder: Path) -> dict[str, Blob]:
    try:
        return disk.read_folder(folder)[0] if folder.is_dir() else {}
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None


def own_files(folder: Path) -> dict[str, Blob]:
    """Without saved runs, or what its .gitignore names, which may be secrets. Generated modules stay."""
    tree = files(folder)
    saved = [path.rpartition("/")[0] for path in tree if path.endswith(f"/{MARKER}")]
    try:
        ignored = Globs(line.decode(errors="replace") for line in lines_of(tree.get(".gitignore")))
    except ValueError as error:
        raise UsageError(f"{folder / '.gitignore'} has a mistake: {error}") from None
    kept = tree.keys() - under(tree, *saved)
    return {p: blob for p, blob in tree.items() if p in kept and (p.endswith(".py") or p not in ignored)}


def digest(places: Sequence[Path]) -> str:
    trees = (own_files(place) if place.is_dir() else {"": Blob.of(place)} for place in places)
    return fingerprint(*(path + blob.oid for tree in trees for path, blob in tree.items()))


def text(path: Path) -> str:
    try:
        return Blob.of(path).text()
    except (OSError, Unreadable) as error:
        raise UsageError(f"{path} cannot be read: {error}", hint="It must be UTF-8 text.") from None


def settings(path: Path, kind: type[Settings]) -> Settings:
    try:
        return msgspec.convert(toml_in(Blob.of(path)), kind)
    except (OSError, Unreadable, UnicodeError) as error:
        raise UsageError(f"{path} cannot be read: {error}", hint="Save it as UTF-8 TOML.") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UsageError(f"{path} has a mistake: {error}") from None


def under(tree: Tree, *folders: str) -> dict[str, Blob]:
    return {path: blob for path, blob in tree.items() if any(inside(path, folder) for folder in folders)}


def blobs(texts: dict[str, str]) -> dict[str, Blob]:
    return {path: Blob.of(content.encode()) for path, content in texts.items()}
