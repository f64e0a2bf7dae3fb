"""Where Python and a project's packages are installed."""

import os
import shutil
from pathlib import Path

from greenproof.ecosystems.installation import Installation

LOCAL_ENVIRONMENTS = (".venv", "venv", "env", ".env")  # in a project's folder
_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX")


def _package_folders(repository: Path, interpreter: str | None) -> list[Path]:
    """The `site-packages` of each environment that a run might choose."""
    environments = []
    for name in (interpreter or "python", "python3"):
        if program := shutil.which(name):
            environments.append(Path(program).parent.parent)
    # `interpreter` may name an environment's folder, as the variables do.
    for folder in (interpreter, *map(os.environ.get, _VARIABLES)):
        if folder:
            environments.append(Path(folder))
    environments += [repository / name for name in LOCAL_ENVIRONMENTS]
    folders = []
    for environment in environments:
        folders += sorted(environment.glob("lib/*/site-packages"))
        folders += environment.glob("Lib/site-packages")
    return folders


INSTALLATION = Installation(
    programs=("python", "python3"), variables=_VARIABLES, package_folders=_package_folders
)
