"""Reads the jobs of a CI service's YAML file. GitHub's and GitLab's layouts also serve for the others.

Each `Job` has its whole definition as flat lines, such as `steps.run: make test`, for comparing two versions,
and the scripts that it runs. `excused` is the reason why a script's failure would not fail the build, such as
"it has `continue-on-error`". It is empty if a failure counts.
"""

from typing import Any

from greenproof.ecosystems.commands import Job, Script
from greenproof.ecosystems.tables import dig, leaves
from greenproof.syntax.patterns import pattern

Table = dict[str, Any]

SHARED = "settings for every job"  # the name of the job that holds all that belongs to no one job
_SHARED_KEYS = frozenset(
    {"on", "env", "defaults", "workflow", "workflows", "variables", "default", "include", "before_script"}
)
_COMMAND_KEYS = ("run", "script", "command", "commands", "args", "uses")
_TRIGGERS_ON_A_CHANGE = ("push", "pull_request", "merge_group", "workflow_call", "workflow_run")
_ALLOWS_FAILURE_KEYS = ("continue-on-error", "allow_failure", "continueOnError", "soft_fail")
_FAILED_TESTS_EXIT_CODE = "1"
_NEVER_FOR_A_CHANGE = pattern(
    r"(\$\{\{\s*)?(false|0)\b.*"  # if: ${{ false }}
    r"|.*&&\s*false\b.*"  # if: success() && false
    r"|.*event_name\s*==\s*'(schedule|workflow_dispatch)'[\s}]*"  # if: github.event_name == 'schedule'
)
_UPLOADING_STEPS = ("uses: codecov", "uses: coveralls", "uses: actions/upload")


def jobs_in_yaml(document: Any, is_gitlab: bool) -> dict[str, Job]:
    if not isinstance(document, dict):
        return {}
    shared = {key: value for key, value in document.items() if key in _SHARED_KEYS}
    definitions = document.get("jobs")
    if not isinstance(definitions, dict):  # GitLab has its jobs at the top level
        definitions = {key: value for key, value in document.items() if key not in _SHARED_KEYS}
    triggers = " ".join(_lines(shared.get("on", "push")))
    runs_on_a_change = any(trigger in triggers for trigger in _TRIGGERS_ON_A_CHANGE)

    jobs = {SHARED: Job(_lines(shared), [])}
    for name, definition in definitions.items():
        settings = definition if isinstance(definition, dict) else {"script": definition}
        excused = _excuse(settings) if runs_on_a_change else "no push or pull request starts it"
        if not excused and is_gitlab and name.startswith("."):
            excused = "its job is hidden"
        pipefail = is_gitlab or _defaults_to_bash(document) or _defaults_to_bash(settings)
        if isinstance(settings.get("steps"), list):
            jobs[name] = _job_with_steps(settings, excused, pipefail)
        else:
            jobs[name] = Job(_lines(definition), [_script(settings, excused, pipefail)], [])
    return jobs


def _defaults_to_bash(settings: Table) -> bool:
    """GitHub sets `pipefail` only where Bash is asked for by name."""
    return bool(dig(settings, ("defaults", "run", "shell")) == "bash")


def _job_with_steps(settings: Table, excused: str, pipefail: bool) -> Job:
    steps = [step for step in settings["steps"] if isinstance(step, dict)]
    scripts = [_script(step, excused, pipefail) for step in steps]
    # What a job uploads after its tests cannot change their result.
    while len(steps) > 1 and _uploads(steps[-1]):
        steps.pop()
    lines_by_step = [_lines({"steps": [step]}) for step in steps]
    lines = _lines(settings | {"steps": []})
    for step_lines in lines_by_step:
        lines += step_lines
    return Job(lines, scripts, lines_by_step)


def _uploads(step: Table) -> bool:
    return any(upload in line for line in _lines(step) for upload in _UPLOADING_STEPS)


def _script(step: Table, excused: str, pipefail: bool) -> Script:
    commands = []
    for key, value in leaves(step):
        if _last_key(key) in _COMMAND_KEYS:
            commands += str(value).splitlines()
    return Script(commands, excused or _excuse(step), pipefail or step.get("shell") == "bash")


def _excuse(settings: Table) -> str:
    """Why failing tests do not fail a job or a step. It is empty if they do."""
    for key in _ALLOWS_FAILURE_KEYS:
        if _allows_failed_tests(settings.get(key)):
            return f"it has `{key}`"
    if _NEVER_FOR_A_CHANGE.fullmatch(str(settings.get("if"))) or settings.get("when") in ("manual", "never"):
        return "it is never started"
    return ""


def _allows_failed_tests(allowance: Any) -> bool:
    if not isinstance(allowance, dict):
        return str(allowance).lower() in ("true", "${{ true }}")
    codes = allowance.get("exit_codes")  # GitLab's `allow_failure: {exit_codes: [1, 137]}`
    return _FAILED_TESTS_EXIT_CODE in (codes if isinstance(codes, list) else [codes])


def _lines(document: Any) -> list[str]:
    """A line such as `steps.run: make test` for each line of each value. Names are only labels."""
    lines = []
    for key, value in leaves(document):
        if _last_key(key) != "name":
            lines += [f"{key}: {line.strip()}" for line in str(value).splitlines() or [""]]
    return lines


def _last_key(dotted_key: str) -> str:
    return dotted_key.rpartition(".")[2]
