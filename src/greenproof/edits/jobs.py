"""Reads CI files, tox environments, Make targets and scripts as jobs, with the commands that they run."""

import json
import posixpath
import re
from typing import Any

from greenproof.ecosystems.commands import Job, Script
from greenproof.ecosystems.tables import dig, flatten, leaves, load, read_yaml
from greenproof.model.change import Blob, FileEdit
from greenproof.model.errors import Unreadable
from greenproof.syntax.patterns import pattern

SHARED = "settings for every job"
_SHARED_KEYS = {
    "on",
    "env",
    "defaults",
    "workflow",
    "workflows",
    "variables",
    "default",
    "include",
    "before_script",
}
_COMMAND_KEYS = pattern(r"(^|\.)(run|script|commands?|args|uses)$")
_NEVER = pattern(
    r"(\$\{\{\s*)?(false|0)\b.*|.*&&\s*false\b.*|.*event_name\s*==\s*'(schedule|workflow_dispatch)'[\s}]*"
)
# What a job does after its tests cannot change their result.
_AFTERWARDS = pattern(r"uses: (codecov|coveralls\w*|actions/upload)")
_MAKE_FAILURE_SETTINGS = (".IGNORE", ".ONESHELL", ".SHELLFLAGS")
_FILES_OF_TARGETS = ("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", "noxfile.py")


def versions(edit: FileEdit) -> tuple[dict[str, Job], dict[str, Job]]:
    """Raises `Unreadable`. A workflow that moves to another folder or ending no longer runs."""
    same_place = posixpath.dirname(edit.path) == posixpath.dirname(edit.old_path)
    live = edit.path == edit.old_path or (same_place and edit.path.endswith((".yml", ".yaml")))
    return read_jobs(edit.old_path, edit.old), read_jobs(edit.path, edit.new if live else None)


def read_jobs(path: str, blob: Blob | None) -> dict[str, Job]:
    if blob is None:
        return {}
    if path.endswith((".yml", ".yaml")):
        return _yaml_jobs(read_yaml(blob.text()), gitlab="gitlab" in path)
    if posixpath.basename(path) == "package.json":
        return _package_scripts(blob)
    if path.endswith((".toml", ".ini")):
        document = load(path, blob)
        sections = {"tox": dig(document, ("tool", "tox"))} if path.endswith("pyproject.toml") else document
        jobs = {name: _tox(own) for name, own in sections.items() if not re.match("pytest$|coverage:", name)}
        return jobs | _tasks(document.get("tool"))
    lines = [
        line.rstrip()
        for line in blob.text().splitlines()
        if line.strip() and not line.lstrip().startswith("#")
    ]
    lines = _with_numbers_filled_in(lines)
    if not has_targets(path):
        strict = not path.endswith("sh") or bool(re.search(r"(?m)^\s*set -\w*e|^#!.* -\w*e", blob.text()))
        return {posixpath.basename(path): Job([path, *lines], [Script(lines, stops_at_failure=strict)])}
    targets: dict[str, list[str]] = {}
    name = SHARED
    for line in lines:
        if not line[0].isspace():
            header = re.match(r"def (\w+)|([\w%/-][^=:]*):(?!=)", line)
            if header:
                name = header[1] or header[2]
            elif line[0] in ".@" and not line.startswith(_MAKE_FAILURE_SETTINGS):
                name = ""
            else:
                name = SHARED
        if name:
            targets.setdefault(name, []).append(line.strip())
    pipefail = "pipefail" in blob.text()
    return {name: Job(own, [Script(own[1:], pipefail=pipefail)]) for name, own in targets.items()}


def has_targets(path: str) -> bool:
    return posixpath.basename(path) in _FILES_OF_TARGETS or path.endswith(".mk")


def _package_scripts(blob: Blob) -> dict[str, Job]:
    try:
        scripts = dig(json.loads(blob.text()), ("scripts",))
    except (ValueError, RecursionError) as error:
        raise Unreadable(str(error)) from None
    if not isinstance(scripts, dict):
        return {}
    return {f"scripts.{name}": Job([str(text)], [Script([str(text)])]) for name, text in scripts.items()}


def _with_numbers_filled_in(lines: list[str]) -> list[str]:
    """A floor, or a number of tries, may be kept in a variable."""
    found = (re.fullmatch(r"(?:export )?(\w+) *[:?]?= *(\d+(?:\.\d+)?)", line) for line in lines)
    known = {setting[1]: setting[2] for setting in found if setting}
    return [re.sub(r"\$[({]?(\w+)[)}]?", lambda use: known.get(use[1], use[0]), line) for line in lines]


def _tasks(tools: Any) -> dict[str, Job]:
    """The commands that Hatch, PDM, Poe and their like keep in pyproject.toml."""
    commands: dict[str, list[str]] = {}
    for key, held in leaves(tools or {}):
        if task := re.match(r"(?!tox\.|poetry\.).+?\.(scripts|tasks)\.[^.]+", key):
            commands.setdefault(task[0], []).extend(str(held).splitlines())
    return {name: Job(lines, [Script(lines)]) for name, lines in commands.items()}


def _tox(section: Any) -> Job:
    settings = flatten(section)
    lines = [f"{key} = {' '.join(words)}" for key, words in settings.items() if key != "description"]
    written = section.get("commands") if isinstance(section, dict) else None
    commands = (
        written.splitlines()
        if isinstance(written, str)
        else [" ".join(w) for k, w in settings.items() if k.endswith("commands")]
    )
    excused = "its outcome is ignored" if settings.get("ignore_outcome") == ("true",) else ""
    return Job(lines, [Script(commands, excused)])


def _yaml_jobs(document: Any, gitlab: bool) -> dict[str, Job]:
    if not isinstance(document, dict):
        return {}
    listed = document.get("jobs")
    jobs = (
        listed if isinstance(listed, dict) else {k: v for k, v in document.items() if k not in _SHARED_KEYS}
    )
    shared = {key: value for key, value in document.items() if key in _SHARED_KEYS}
    triggers = " ".join(_lines(shared.get("on", "push")))
    idle = (
        ""
        if re.search("push|pull_request|merge_group|workflow_(call|run)", triggers)
        else "no push or pull request starts it"
    )
    found = {SHARED: Job(_lines(shared), [])}
    for name, job in jobs.items():
        settings = job if isinstance(job, dict) else {"script": job}
        steps = (
            [step for step in settings["steps"] if isinstance(step, dict)]
            if isinstance(settings.get("steps"), list)
            else [settings]
        )
        excused = (
            idle or _excuse(settings) or ("its job is hidden" if gitlab and name.startswith(".") else "")
        )
        bash = gitlab or any(
            dig(owner, ("defaults", "run", "shell")) == "bash" for owner in (document, settings)
        )
        scripts = [
            Script(_commands(step), excused or _excuse(step), bash or step.get("shell") == "bash")
            for step in steps
        ]
        while len(steps) > 1 and _AFTERWARDS.search("\n".join(_lines(steps[-1]))):
            steps.pop()
        if isinstance(settings.get("steps"), list):
            parts = [_lines(settings | {"steps": []}), *(_lines({"steps": [step]}) for step in steps)]
        else:
            parts = [_lines(job)]
        found[name] = Job([line for part in parts for line in part], scripts, parts[1:])
    return found


def _excuse(settings: dict[str, Any]) -> str:
    for key in ("continue-on-error", "allow_failure", "continueOnError", "soft_fail"):
        given = settings.get(key)
        codes = given.get("exit_codes") if isinstance(given, dict) else ()  # 1 is a failed test
        if str(given).lower() in ("true", "${{ true }}") or "1" in (
            codes if isinstance(codes, list) else [codes]
        ):
            return f"it has `{key}`"
    never = _NEVER.fullmatch(str(settings.get("if"))) or settings.get("when") in ("manual", "never")
    return "it is never started" if never else ""


def _commands(step: dict[str, Any]) -> list[str]:
    return [
        line for key, held in leaves(step) if _COMMAND_KEYS.search(key) for line in str(held).splitlines()
    ]


def _lines(document: Any) -> list[str]:
    told = ((key, str(held)) for key, held in leaves(document) if key.rpartition(".")[2] != "name")
    return [f"{key}: {line.strip()}" for key, held in told for line in held.splitlines() or [""]]
