"""How Python's tests are started, and the tasks that tox and pyproject.toml define."""

from collections import defaultdict
from typing import Any

from greenproof.ecosystems.commands import Commands, Job, Script
from greenproof.ecosystems.tables import dig, flatten, leaves, load
from greenproof.model.change import Blob
from greenproof.syntax.patterns import pattern

# Such as `poe.tasks.test`. Poetry's `scripts` are the programs that the package installs.
_TASK_KEY = pattern(r"(?!tox\.|poetry\.).+?\.(scripts|tasks)\.[^.]+")


def _read_tasks(path: str, blob: Blob) -> dict[str, Job] | None:
    """The tox environments and other tasks that a file defines, by name. None for another kind of file."""
    if not path.endswith((".toml", ".ini")):
        return None
    document = load(path, blob)
    sections = {"tox": dig(document, ("tool", "tox"))} if path.endswith("pyproject.toml") else document
    environments = {
        name: _tox_environment(section)
        for name, section in sections.items()
        if not _is_section_of_another_tool(name)
    }
    return environments | _tasks_of_tools(document.get("tool") or {})


def _is_section_of_another_tool(name: str) -> bool:
    return name == "pytest" or name.startswith("coverage:")


def _tox_environment(section: Any) -> Job:
    settings = flatten(section)
    setting_lines = [f"{key} = {' '.join(words)}" for key, words in settings.items() if key != "description"]
    raw_commands = dig(section, ("commands",))
    if isinstance(raw_commands, str):
        commands = raw_commands.splitlines()
    else:
        commands = [" ".join(words) for key, words in settings.items() if key.endswith("commands")]
    why_failure_is_ignored = "its outcome is ignored" if settings.get("ignore_outcome") == ("true",) else ""
    return Job(lines=setting_lines, scripts=[Script(commands, excused=why_failure_is_ignored)])


def _tasks_of_tools(tools: Any) -> dict[str, Job]:
    """The commands that Hatch, PDM, Poe and their like keep under `[tool]` in pyproject.toml."""
    commands: dict[str, list[str]] = defaultdict(list)
    for key, value in leaves(tools):
        if task := _TASK_KEY.match(key):
            commands[task.group()] += str(value).splitlines()
    return {name: Job(lines, [Script(lines)]) for name, lines in commands.items()}


COMMANDS = Commands(
    runners=("pytest", "py.test", "unittest", "tox", "nox"),
    with_test_subcommand=("manage.py",),
    task_starters=("hatch", "pdm", "poe"),
    task_files=("pyproject.toml", "tox.ini"),
    task_readers=(_read_tasks,),
    target_files=("noxfile.py",),
    target_headers=(r"def (\w+)",),
    program_endings=(".py",),
    process_starters=("subprocess", "os.system", "pytest.main"),
    module_endings=(".py",),
    launchers=("uv run", "uv sync"),
    launcher_options=("--frozen", "--locked", "--no-sync", "--no-progress", "--quiet", "-q"),
    versions=(r"\b(pypy|py)?3\d{1,2}t?\b(?=[,}\s-]|$)",),  # as in `py312`, `pypy310` or `313t`
)
