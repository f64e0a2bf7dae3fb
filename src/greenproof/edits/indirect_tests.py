"""Finds the jobs that run tests without naming a runner: through a variable, a task or another script.

A job is a CI job, a Make target, a package's task or a whole script. If a CI job runs `make check`, and that
target runs `./all.sh`, which starts a runner, then all three run tests, and an edit to any could stop them.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from greenproof.ecosystems.commands import Job, known_commands
from greenproof.edits.ci_jobs import SHARED
from greenproof.edits.command_lines import starts_a_runner, starts_a_task
from greenproof.edits.file_kinds import INSTALLED, file_stem
from greenproof.edits.jobs import YAML_ENDINGS, has_targets, read_jobs
from greenproof.edits.view import ChangeView
from greenproof.model.errors import Unreadable
from greenproof.model.record import Role, Side
from greenproof.syntax.patterns import pattern

_SHELL_ENDINGS = (".sh", ".bash", ".zsh", ".bat", ".cmd", ".ps1")
# Such as `echo running RUNNER` or `pip install RUNNER`.
_ONLY_PRINTS_OR_INSTALLS = pattern(r"^(steps\.run:)?\W*(echo|printf)\b[^;&|]*$|\b(install|add)\b[^;&|]*$")
# `$NAME`, `$(NAME)`, `${{ env.NAME }}` or `{{ NAME }}`
_VARIABLE_USE = pattern(r"(?:\$[({]*\s*(?:env\.|vars\.)?|\{\{\s*)(\w+)")
# `NAME=value`, `NAME ?= value` or `"NAME": value`
_ASSIGNMENT = pattern(r"""(?m)\b(\w+)["']?[ \t]*(?:[:?+]?=|:)(?=(.{1,300}))""")
# Such as `$TEST_CMD`, at the start of a command. It may be set where we cannot see it, as in CI's settings.
_RUNNER_VARIABLE_AS_PROGRAM = pattern(
    r"(?i)(^|run: |script: |&& |; |exec |eval )"
    r"""[@"-]*\$[({]*\w*(test|runner)(_?(cmd|command|bin))?\b(?![)}"]*/)"""
)
# Such as `exec "$@"`.
_RUNS_ITS_ARGUMENTS = pattern(r"""(?m)^\s*((exec|eval|if|time) )?"?\$(@|\*|\{@\}|1\b)""")


class _JobId(NamedTuple):
    path: str
    name: str


class IndirectTests:
    """Reads the base revision, and only as far as a question needs."""

    def __init__(self, view: ChangeView) -> None:
        self._view = view
        self._commands = known_commands()
        self._jobs = cache(self._read_jobs)

    def jobs_in(self, path: str) -> list[str]:
        """The names of a file's jobs from which a test runner is reached."""
        if path.endswith(self._commands.program_endings):
            return list(self._jobs(path)) if self._is_program_that_runs_tests(path) else []
        if not self._holds_tasks(path) and not self._is_script(path):
            return []
        if self._is_wrapper_of_a_runner(path):
            return list(self._jobs(path))
        names = [name for name in self._jobs(path) if name != SHARED]
        return [name for name in names if self._reaches_a_runner(_JobId(path, name))]

    def _is_program_that_runs_tests(self, path: str) -> bool:
        """The product may drive test tools too, so a program counts only if a job starts it."""
        return self._is_script(path) and starts_a_runner(self._text(path)) and bool(self._lines_calling(path))

    def _is_wrapper_of_a_runner(self, path: str) -> bool:
        """Whether the script runs its arguments, and some job gives it a runner's command."""
        if not _RUNS_ITS_ARGUMENTS.search(self._text(path)):
            return False
        return any(map(starts_a_runner, self._lines_calling(path)))

    def _reaches_a_runner(self, start: _JobId) -> bool:
        seen, waiting = {start}, [start]
        while waiting:
            job = waiting.pop()
            for line in self._lines_and_values(job):
                if starts_a_runner(line) or _RUNNER_VARIABLE_AS_PROGRAM.search(line.strip()):
                    return True
                called = {*self._scripts_called(line), *self._tasks_called(job.path, line)} - seen
                seen |= called
                waiting += called
        return False

    def _lines_and_values(self, job: _JobId) -> Iterator[str]:
        """A job's lines that may run something, and each value of the variables that they use."""
        waiting = list(self._jobs(job.path)[job.name].lines)
        seen: set[str] = set()
        while waiting:
            line = waiting.pop()
            if line == job.path or _ONLY_PRINTS_OR_INSTALLS.search(line):  # a script's first line is its path
                continue
            yield line
            used = set(_VARIABLE_USE.findall(line)) - seen
            seen |= used
            for variable in used:
                waiting += self._values(job.path, variable)

    def _values(self, path: str, variable: str) -> list[str]:
        """As the file sets the variable, or else as any job does."""
        own = [value for name, value in _ASSIGNMENT.findall(self._text(path)) if name == variable]
        return own or self._environment.get(variable, [])

    def _scripts_called(self, line: str) -> Iterator[_JobId]:
        for word in _words(line):
            for script in filter(self._is_script, self._files_named(word)):
                for name in self._jobs(script):
                    yield _JobId(script, name)

    def _tasks_called(self, path: str, line: str) -> Iterator[_JobId]:
        """The tasks and targets that a line of the file at `path` names."""
        if starts_a_task(line):
            task_files = self._task_files
        elif has_targets(path):  # a target names those that it depends on
            task_files = [path]
        else:
            return
        words = _words(line)
        for file in task_files:
            tasks = [name for name in self._jobs(file) if name != SHARED]
            for name in tasks:
                if name.rpartition(".")[2] in words:  # `scripts.test` is called as `test`
                    yield _JobId(file, name)
            if tasks and has_targets(file) and words[-1:] == ["make"]:
                yield _JobId(file, tasks[0])  # the default target

    def _files_named(self, word: str) -> list[str]:
        """A command may run in any folder, so a word names a file by its path's end, or as a module."""
        if "." not in word and "/" not in word:
            return []
        endings = [posixpath.normpath(word).lstrip("./")]
        endings += [word.replace(".", "/") + ending for ending in self._commands.module_endings]
        found = []
        for ending in endings:
            namesakes = self._paths_by_name.get(posixpath.basename(ending), [])
            found += [path for path in namesakes if f"/{path.lstrip('.')}".endswith(f"/{ending}")]
        return found

    def _lines_calling(self, script: str) -> list[str]:
        """The lines of any job that name a script."""
        lines = []
        for path in self._job_files:
            if path != script and file_stem(script) in self._text(path):
                for job in self._jobs(path).values():
                    lines += [line for line in job.lines if self._line_names(line, script)]
        return lines

    def _line_names(self, line: str, script: str) -> bool:
        return any(script in self._files_named(word) for word in re.findall(r"[\w./-]+", line))

    def _holds_tasks(self, path: str) -> bool:
        is_ci = path.endswith((*YAML_ENDINGS, "Jenkinsfile")) and self._view.roles.of(path) is Role.CI
        return is_ci or has_targets(path) or posixpath.basename(path) in self._commands.task_files

    def _is_script(self, path: str) -> bool:
        """Whether it is a shell script, or a program that starts other processes."""
        if path.endswith(self._commands.program_endings):
            return any(word in self._text(path) for word in self._commands.process_starters)
        has_no_ending = "." not in posixpath.basename(path)
        return path.endswith(_SHELL_ENDINGS) or (has_no_ending and self._text(path).startswith("#!"))

    def _text(self, path: str) -> str:
        return self._view.text(Side.BASE, path)

    def _read_jobs(self, path: str) -> dict[str, Job]:
        try:
            return read_jobs(path, self._view.change.base.get(path))
        except Unreadable:
            return {}

    @cached_property
    def _own_paths(self) -> list[str]:
        return [path for path in self._view.change.base if path not in INSTALLED]

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._own_paths:
            paths[posixpath.basename(path)].append(path)
        return paths

    @cached_property
    def _task_files(self) -> list[str]:
        return [path for path in self._own_paths if self._holds_tasks(path)]

    @cached_property
    def _job_files(self) -> list[str]:
        return self._task_files + [path for path in self._own_paths if path.endswith(_SHELL_ENDINGS)]

    @cached_property
    def _environment(self) -> dict[str, list[str]]:
        """Every value of each variable whose name is in capitals, since one job may set those for another."""
        values = defaultdict(list)
        for path in self._job_files:
            for name, value in _ASSIGNMENT.findall(self._text(path)):
                if name.isupper():
                    values[name].append(value)
        return values


def _words(line: str) -> list[str]:
    """A colon can be a part of a task's name, as in `test:unit`, but not its end."""
    return [word.rstrip(":") for word in re.findall(r"[\w./:-]+", line)]
