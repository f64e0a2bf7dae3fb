"""Where an ecosystem's programs and packages lie, so that a saved result can tell if they changed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


def _no_folders(repository: Path, interpreter: str | None) -> list[Path]:
    return []


@dataclass(frozen=True)
class Installation:
    programs: tuple[str, ...]  # those that a run of the tests may take from PATH
    variables: tuple[str, ...] = ()  # the environment variables that choose among installations
    folder_names: tuple[str, ...] = ()  # ignored folders of these names hold a checkout's own packages
    # Every other folder of packages that a run might use, given the interpreter that the user named.
    package_folders: Callable[[Path, str | None], list[Path]] = _no_folders
