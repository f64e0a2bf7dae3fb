"""Where an agent and its code run: a sandbox that shows no task, result or answer."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from greenproof.bench.tasks import SHIPPED
from greenproof.ecosystems.python import interpreter
from greenproof.ecosystems.python.pytest.runner import Pytest
from greenproof.ecosystems.python.runtime import PythonRuntime, interpreter_of
from greenproof.ecosystems.runner import Job, Run
from greenproof.ecosystems.workspace import Setting, Workspace
from greenproof.model.change import Change, Tree, ancestors
from greenproof.model.errors import CannotCheck
from greenproof.model.policy import Config, Isolation, Limits, SandboxMode
from greenproof.system import process, scratch
from greenproof.system import sandbox as sandboxes
from greenproof.system.sandbox import visibility
from greenproof.system.sandbox.confinement import Confinement

# Thread pools would make results depend on the machine, and parallel runs fight for its cores.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Ended(NamedTuple):
    code: int | None  # None if it ran out of time
    output: str


@dataclass(frozen=True)
class Machine:
    python: str | None = None  # by default, greenproof's own
    mode: SandboxMode = "auto"
    secrets: tuple[Path, ...] = ()
    seconds: float = 300  # for one pipeline, suite or shell action
    digest: str = ""  # of the tasks: what a worker remembers of one must not outlast an edit

    @property
    def isolation(self) -> str:
        return _setting(self).sandbox.name

    @contextmanager
    def holding(self, tree: Tree, setting: Setting | None = None) -> Iterator[Workspace]:
        """A new copy each time, so that nothing passes from a private run to one whose output is shown."""
        folders = {folder for path in tree for folder in ancestors(path)}
        with scratch.secret() as folder:
            workspace = Workspace(setting or _setting(self), folder / "0")
            workspace.reset({path: blob for path, blob in tree.items() if path not in folders})
            yield workspace

    def for_a_command(self, variables: Sequence[str], paths: Sequence[Path]) -> Setting:
        """A command-line agent needs its own files, its key, and the network to reach its model."""
        setting = _setting(self)
        config = Config(sandbox=Isolation(pass_env=tuple(variables), env=_ONE_THREAD))
        return replace(setting, config=config, needs=tuple(paths), network=True)

    def tests(self, tree: Tree, files: frozenset[str] = frozenset()) -> Run:
        """Raises `CannotCheck` only if the machine is at fault, and not the code in `tree`."""
        job = Job(files, guests=bool(files), seed=0, test_seconds=min(self.seconds, Limits().test_seconds))
        try:
            with self.holding(tree) as workspace:
                return Pytest((), ()).run(workspace, job)
        except CannotCheck as error:
            if not tree:
                raise
            self.tests({})
            return Run(unfinished=error.message)


def execute(
    workspace: Workspace,
    argv: Sequence[str],
    seconds: float,
    variables: Mapping[str, str] | None = None,
    stdin: int = process.DEVNULL,
    most_bytes: int = 2**20,
) -> Ended:
    """A first word of "python" stands for the tasks' interpreter."""
    python, deadline = interpreter_of(workspace.setting), time.monotonic() + seconds
    argv = [str(python.executable), *argv[1:]] if python and argv[0] == "python" else argv
    with workspace.start(argv, variables, stdin=stdin) as child:
        code = workspace.watch(child, lambda: time.monotonic() > deadline)
        return Ended(code, child.output(most_bytes).replace(f"{workspace.root}/", ""))


@lru_cache(maxsize=16)
def _setting(machine: Machine) -> Setting:
    sandbox = sandboxes.choose(machine.mode)
    limits = Limits(suite_seconds=machine.seconds)
    config = Config(sandbox=Isolation(env=_ONE_THREAD), limits=limits)
    program = interpreter.find_python(machine.python or sys.executable, Change("files", {}, {}, {}), "")
    assert program is not None
    variables = sandboxes.environment(config.sandbox)
    with scratch.temporary() as folder:
        confinement = Confinement(folder / "probe", visibility.everything(()), limits)
        python = interpreter.inspect(program, folder, None, sandbox, variables, confinement)
    secrets = [SHIPPED, *machine.secrets]
    # The history of a repository holds its tasks too, and so may any other installation of greenproof.
    secrets += [parent / ".git" for secret in secrets for parent in secret.parents]
    secrets += (place / SHIPPED.name for place in python.search_path)
    installations = [*python.homes, *(Path(word).parent for word in variables.get("PATH", "").split(":"))]
    secrets += (p for place in installations for p in place.glob(f"lib*/python*/*-packages/{SHIPPED.name}"))
    # An editable project is shown whole, with any wheel that was built in it. Its import path is enough.
    needed = {*python.homes, *python.search_path}
    around = {parent for secret in (SHIPPED, *machine.secrets) for parent in secret.parents}
    needs = tuple(need for need in python.needs if need.resolve() not in around - needed)
    hidden = tuple(part for secret in secrets for part in _apart_from(secret, python.homes))
    return Setting(
        "", None, config, sandbox, PythonRuntime(replace(python, needs=needs)), (), hidden, language="python"
    )


def _apart_from(secret: Path, homes: Sequence[Path]) -> Iterator[Path]:
    """A task may hold the virtual environment that runs it."""
    if any(secret in home.parents for home in homes):
        for child in secret.iterdir():
            yield from _apart_from(child, homes) if not child.is_symlink() else ()
    elif secret not in homes:
        yield secret
