"""Makes the project's own Python import the project from the scratch copy.

Tests run in that temporary copy, but an editable install still points at the user's checkout.
The variables that start with GREENPROOF_ are read by inside/sitecustomize.py.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from greenproof.ecosystems.python.interpreter import Interpreter
from greenproof.ecosystems.workspace import Setting, Workspace


@dataclass(frozen=True)
class PythonRuntime:
    interpreter: Interpreter | None  # None if the machine has no Python
    removed_modules: tuple[str, ...] = ()  # no installed copy may supply these
    siblings: tuple[str, ...] = ()  # more folders of the copy to import modules from

    @property
    def homes(self) -> Sequence[Path]:
        return self.interpreter.homes if self.interpreter else ()

    @property
    def needs(self) -> Sequence[Path]:
        if self.interpreter is None:
            return ()
        return (*self.interpreter.needs, *self.interpreter.homes, self.interpreter.executable.parent)

    def variables(self, workspace: Workspace, inherited: Mapping[str, str]) -> dict[str, str]:
        setting = workspace.setting
        variables = {
            "PYTHONHASHSEED": inherited.get("PYTHONHASHSEED", "0"),
            "PYTHONPATH": _search_path(workspace.tools, inherited.get("PYTHONPATH")),
            "GREENPROOF_ROOTS": _search_path(*self._import_folders(workspace)),
            "GREENPROOF_REMOVED": " ".join(self.removed_modules),
        }
        if not setting.sandbox.isolates:
            variables["PYTHONDONTWRITEBYTECODE"] = "1"  # the environment may be inside the user's tree
        if self.interpreter:
            variables["PYTHONUSERBASE"] = self.interpreter.user_base
            variables["PATH"] = _search_path(self.interpreter.executable.parent, inherited.get("PATH"))
        if setting.original:
            variables["GREENPROOF_ORIGINAL"] = str(setting.original)
            variables["GREENPROOF_COPY"] = str(workspace.root)
            variables["GREENPROOF_KEEP"] = _search_path(workspace.folder, *setting.environments)
        return variables

    def _import_folders(self, workspace: Workspace) -> list[Path]:
        folders = [workspace.cwd, *(workspace.root / folder for folder in self.siblings)]
        source = workspace.cwd / "src"
        if source.is_dir() and not (source / "__init__.py").exists():
            folders.insert(0, source)
        return folders


def interpreter_of(setting: Setting) -> Interpreter | None:
    """The Python that a project's runs use, if they use one."""
    return setting.runtime.interpreter if isinstance(setting.runtime, PythonRuntime) else None


def _search_path(*paths: Path | str | None) -> str:
    return os.pathsep.join(str(path) for path in paths if path)
