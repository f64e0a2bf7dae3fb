"""Finds the jobs that run tests without naming a runner: through a variable, a task or another script."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from greenproof.ecosystems.commands import Job
from greenproof.edits.jobs import SHARED, has_targets, read_jobs
from greenproof.edits.view import ChangeView
from greenproof.model.errors import Unreadable
from greenproof.model.record import Role, Side
from greenproof.syntax.patterns import pattern

_RUNNER = pattern(
    r"(?<![\w.])(?<!\w-)(py\.?test|unittest|tox|nox|jest|vitest|mocha|gotestsum|ctest|nextest|rspec"
    r"|(go|cargo|deno|bun|dotnet|npm|yarn|pnpm|make|just|playwright|manage\.py)(\W{1,4}run)?\W{1,4}test"
    r"|node\W{1,4}--test|(mvnw?|gradlew?)\b.{0,80}?\b(test|verify|check))(?![\w-]|\.(?!main\b)\w)"
)
_RUNS_NOTHING = pattern(r"^(steps\.run:)?\W*(echo|printf)\b[^;&|]*$|\b(install|add)\b[^;&|]*$")
_VARIABLE = pattern(r"\$[({]*\s*(?:env\.|vars\.)?(\w+)|\{\{\s*(\w+)")
# Its value may be set where we cannot see it, such as in the settings of the forge.
_RUNNER_VARIABLE_AS_PROGRAM = pattern(
    r"(?i)(^|run: |script: |&& |; |exec |eval )"
    r"""[@"-]*\$[({]*\w*(test|runner)(_?(cmd|command|bin))?\b(?![)}"]*/)"""
)
_ASSIGNMENT = pattern(r"""(?m)\b(\w+)["']?[ \t]*(?:[:?+]?=|:)(?=(.{1,300}))""")
_STARTS_TASKS = pattern(r"(?i)\b(make|just|task|npm|yarn|pnpm|bun|run-[sp]|npm-run-all|hatch|pdm|poe)\b")
_RUNS_ITS_ARGUMENTS = pattern(r"""(?m)^\s*((exec|eval|if|time) )?"?\$(@|\*|\{@\}|1\b)""")
_STARTS_PROCESSES = pattern(r"subprocess|os\.system|pytest\.main|child_process|execa|(spawn|exec)Sync")
_SHELL_SUFFIXES = (".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1")
_PROGRAM_SUFFIXES = (".py", ".js", ".cjs", ".mjs", ".ts")
_TASK_FILES = ("package.json", "pyproject.toml", "tox.ini")

_Place = tuple[str, str]  # a file, and a job in it


class IndirectTests:
    """Reads the base revision, and only as far as a question needs."""

    def __init__(self, view: ChangeView) -> None:
        self._view = view
        self._jobs = cache(self._read_jobs)

    def jobs_in(self, path: str) -> list[str]:
        """The jobs of a file from which a test runner is reached."""
        if path.endswith(_PROGRAM_SUFFIXES):
            # The product may drive test tools too, so a program counts only if a job starts it.
            is_a_test_job = self._is_script(path) and _RUNNER.search(self._text(path)) and self._callers(path)
            return list(self._jobs(path)) if is_a_test_job else []
        if not (self._holds_tasks(path) or self._is_script(path)):
            return []
        if _RUNS_ITS_ARGUMENTS.search(self._text(path)) and any(map(_RUNNER.search, self._callers(path))):
            return list(self._jobs(path))
        return [name for name in self._jobs(path) if name != SHARED and self._reaches_a_runner((path, name))]

    def _reaches_a_runner(self, start: _Place) -> bool:
        seen, waiting = {start}, [start]
        while waiting:
            path, name = waiting.pop()
            for line in self._commands(path, name):
                if _RUNNER.search(line) or _RUNNER_VARIABLE_AS_PROGRAM.search(line.strip()):
                    return True
                called = set(self._called(path, line)) - seen
                seen |= called
                waiting += called
        return False

    def _commands(self, path: str, job: str) -> Iterator[str]:
        """A job's lines, and each value of the variables that they use."""
        waiting, seen = list(self._jobs(path)[job].lines), set[str]()
        while waiting:
            line = waiting.pop()
            if line == path or _RUNS_NOTHING.search(line):  # a script's first line is its path
                continue
            yield line
            used = {shell or template for shell, template in _VARIABLE.findall(line)} - seen
            seen |= used
            for variable in used:
                waiting += self._values(path, variable)

    def _values(self, path: str, variable: str) -> list[str]:
        """As the file sets it, or else as any job does."""
        own = [value for name, value in _ASSIGNMENT.findall(self._text(path)) if name == variable]
        return own or self._variables.get(variable, [])

    def _called(self, path: str, line: str) -> Iterator[_Place]:
        """The scripts and tasks that a line names."""
        words = [word.rstrip(":") for word in re.findall(r"[\w./:-]+", line)]
        for script in (file for word in words for file in self._files_named(word)):
            if self._is_script(script):
                yield from ((script, name) for name in self._jobs(script))
        if _STARTS_TASKS.search(line):
            task_files = self._task_files
        elif has_targets(path):  # a target names those that it depends on
            task_files = [path]
        else:
            return
        for file in task_files:
            tasks = [name for name in self._jobs(file) if name != SHARED]
            yield from ((file, name) for name in tasks if name.rpartition(".")[2] in words)
            if tasks and has_targets(file) and words[-1:] == ["make"]:
                yield file, tasks[0]  # the default target

    def _files_named(self, word: str) -> list[str]:
        """By the end of a path, since a command may run in any folder; or as a module of Python's."""
        if "." not in word and "/" not in word:
            return []
        endings = (posixpath.normpath(word).lstrip("./"), word.replace(".", "/") + ".py")
        return [
            path
            for ending in endings
            for path in self._paths_by_name.get(posixpath.basename(ending), ())
            if f"/{path.lstrip('.')}".endswith(f"/{ending}")
        ]

    def _callers(self, script: str) -> list[str]:
        """The lines of any job that name a script."""
        stem = posixpath.basename(script).partition(".")[0]
        return [
            line
            for path in self._job_files
            if path != script and stem in self._text(path)
            for job in self._jobs(path).values()
            for line in job.lines
            if any(script in self._files_named(word) for word in re.findall(r"[\w./-]+", line))
        ]

    def _holds_tasks(self, path: str) -> bool:
        is_ci = path.endswith((".yml", ".yaml", "Jenkinsfile")) and self._view.roles.of(path) is Role.CI
        return is_ci or has_targets(path) or posixpath.basename(path) in _TASK_FILES

    def _is_script(self, path: str) -> bool:
        if path.endswith(_PROGRAM_SUFFIXES):
            return bool(_STARTS_PROCESSES.search(self._text(path)))
        is_bare = "." not in posixpath.basename(path)
        return path.endswith(_SHELL_SUFFIXES) or (is_bare and self._text(path).startswith("#!"))

    def _text(self, path: str) -> str:
        return self._view.text(Side.BASE, path)

    def _read_jobs(self, path: str) -> dict[str, Job]:
        with suppress(Unreadable):
            return read_jobs(path, self._view.change.base.get(path))
        return {}

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._view.change.base:
            if "node_modules/" not in path:
                paths[posixpath.basename(path)].append(path)
        return paths

    @cached_property
    def _task_files(self) -> list[str]:
        return [path for paths in self._paths_by_name.values() for path in paths if self._holds_tasks(path)]

    @cached_property
    def _job_files(self) -> list[str]:
        paths = (path for paths in self._paths_by_name.values() for path in paths)
        return self._task_files + [path for path in paths if path.endswith(_SHELL_SUFFIXES)]

    @cached_property
    def _variables(self) -> dict[str, list[str]]:
        """Those in capitals, as the environment's are, since one job may set them for another."""
        values = defaultdict(list)
        for path in self._job_files:
            for name, value in _ASSIGNMENT.findall(self._text(path)):
                if name.isupper():
                    values[name].append(value)
        return values
