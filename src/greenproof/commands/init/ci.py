"""Adds the CI jobs, for GitHub Actions or GitLab.

The `Draft` holds the repository's files until they are written. The `Origin` is where a job gets greenproof;
while that is unknown, the job holds a placeholder.
"""

import json
import re
from typing import Any

import yaml

from greenproof.commands.init.draft import Draft, template
from greenproof.commands.init.origin import PLACEHOLDER, Origin
from greenproof.ecosystems import ECOSYSTEMS
from greenproof.model.errors import UsageError

WORKFLOW = ".github/workflows/greenproof.yml"
REVIEW_WORKFLOW = ".github/workflows/greenproof-review.yml"
AUDIT_WORKFLOW = ".github/workflows/greenproof-audit.yml"
PIPELINE = ".gitlab-ci.yml"
_HOST_OF_REMOTE = re.compile(r"(?:\w+://)?(?:[^@/]+@)?([^:/]*)")  # https://HOST/a/b or git@HOST:a/b
# Each job sets up an interpreter, on which greenproof itself runs.
_OLDEST_INTERPRETER = "3.11"
_INTERPRETERS_TOO_OLD = ("3.8", "3.9", "3.10")


def forge_of(draft: Draft, remote_url: str) -> str:
    """Returns "gitlab" if the remote or a pipeline file points to it, and "github" otherwise."""
    found = _HOST_OF_REMOTE.match(remote_url.lower())
    host = found[1] if found else ""
    if "github" in host:
        return "github"
    if "gitlab" in host or draft.read(PIPELINE) is not None:
        return "gitlab"
    return "github"


def install_commands(draft: Draft) -> str:
    """Guesses how to install what the tests need. The user is told to look at the guess."""
    steps = []
    for ecosystem in sorted(ECOSYSTEMS, key=lambda ecosystem: ecosystem.name):
        steps += ecosystem.ci_setup.install_steps(draft.root, draft.read)
    return "\n".join(steps)


def _pinned_interpreter(draft: Draft) -> str | None:
    found = re.match(r"3\.\d+", draft.read(".python-version") or "")
    return found[0] if found else None


def add_workflows(draft: Draft, origin: Origin) -> None:
    """Adds the GitHub workflows. One that exists is kept, with any placeholder in it filled in."""
    values = {
        "action": origin.action,
        "interpreter": _pinned_interpreter(draft) or "3.x",
        "install": install_commands(draft),
    }
    for path, template_name, purpose in (
        (WORKFLOW, "check.yml", "the check, and its comment"),
        (REVIEW_WORKFLOW, "review.yml", "checks again when a review arrives"),
    ):
        text = draft.read(path) or template(template_name, **values)
        draft.put(path, text.replace(PLACEHOLDER.action, origin.action), purpose)


def add_pipeline(draft: Draft, origin: Origin) -> None:
    """Adds the GitLab job. One that exists is kept, with any placeholder in it filled in."""
    pipeline = _read_pipeline(draft)
    if "greenproof" in pipeline:
        text = draft.read(PIPELINE) or ""
        draft.put(PIPELINE, text.replace(PLACEHOLDER.requirement, origin.requirement), "the check")
        return
    interpreter = _pinned_interpreter(draft) or "3"
    job = template(
        "gitlab.yml",
        stage=_stage_for_job(pipeline),
        interpreter=_OLDEST_INTERPRETER if interpreter in _INTERPRETERS_TOO_OLD else interpreter,
        requirement=origin.requirement,
        install=install_commands(draft),
    )
    draft.append(PIPELINE, job, "the check")


def add_audit(draft: Draft, origin: Origin, forge: str) -> None:
    purpose = "the weekly audit"
    if forge == "github":
        text = draft.read(AUDIT_WORKFLOW) or template("audit.yml", requirement=origin.requirement)
        draft.put(AUDIT_WORKFLOW, text.replace(PLACEHOLDER.requirement, origin.requirement), purpose)
        return
    pipeline = _read_pipeline(draft)
    if "greenproof-audit" not in pipeline:
        job = template("gitlab-audit.yml", stage=_stage_for_job(pipeline), requirement=origin.requirement)
        draft.append(PIPELINE, job, f"the check, and {purpose}" if PIPELINE in draft.purposes else purpose)


def _read_pipeline(draft: Draft) -> dict[str, Any]:
    """The jobs are in the file's last YAML document, since a header may come before them."""
    try:
        documents = list(yaml.load_all(draft.read(PIPELINE) or "", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).split())
        raise UsageError(f"{PIPELINE} cannot be read: {reason}; nothing was written") from None
    if not documents or not documents[-1]:
        return {}
    pipeline = documents[-1]
    if not isinstance(pipeline, dict):
        raise UsageError(f"{PIPELINE} is not a mapping of jobs; nothing was written")
    return pipeline


def _stage_for_job(pipeline: dict[str, Any]) -> str:
    """Returns `test` if the pipeline has that stage, and otherwise its last one, spelled for YAML."""
    listed = pipeline.get("stages") or ()
    stages = [stage for stage in listed if isinstance(stage, str) and not stage.startswith(".")]
    return "test" if "test" in stages or not stages else json.dumps(stages[-1])
