"""Adds the CI job, for GitHub Actions or GitLab."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import yaml

from greenproof.commands.init.draft import Draft, template
from greenproof.ecosystems.tables import dig
from greenproof.model.errors import GitError, UsageError
from greenproof.system.git import Repository

WORKFLOW = ".github/workflows/greenproof.yml"
REVIEW_WORKFLOW = ".github/workflows/greenproof-review.yml"
AUDIT_WORKFLOW = ".github/workflows/greenproof-audit.yml"
PIPELINE = ".gitlab-ci.yml"
_SOURCE = re.compile(
    r"(?:(?:git\+)?(?:https://|ssh://)?(?:[^@/]+@)?(?P<host>[\w-]+(?:\.[\w-]+)+(?::\d+(?=/))?)[:/])?"
    r"(?P<name>[\w.-]+(?:/[\w.-]+?)+)(?:\.git)?/?@(?P<revision>[\w./-]+)"
)
_FOR_TESTS = ("test", "tests", "testing", "dev")


class Origin(NamedTuple):
    """Where CI gets greenproof, which is not on PyPI."""

    host: str = "github.com"
    name: str = "OWNER/greenproof"
    revision: str = "COMMIT"

    @property
    def action(self) -> str:
        return f"{self.name}@{self.revision}"

    @property
    def requirement(self) -> str:
        return f"git+https://{self.host}/{self.action}"


def origin_of(given: str | None) -> Origin:
    """As given; else where this copy was installed from; else a placeholder."""
    found = _SOURCE.fullmatch((given or _installed_from()).strip())
    if given is not None and not found:
        raise UsageError(f"--source {given!r} must be OWNER/REPOSITORY@COMMIT, or a git URL with @COMMIT")
    return Origin(found["host"] or Origin().host, found["name"], found["revision"]) if found else Origin()


def _installed_from() -> str:
    with suppress(metadata.PackageNotFoundError, GitError, KeyError):
        direct = json.loads(metadata.distribution("greenproof").read_text("direct_url.json") or "{}")
        url, commit = direct["url"], direct.get("vcs_info", {}).get("commit_id")
        if url.startswith("file:"):
            folder = Path(unquote(urlsplit(url).path))
            if not (folder / ".git").exists():
                return ""
            with closing(Repository(folder)) as clone:
                url, commit = clone.setting("remote.origin.url") or "", commit or clone.commit("HEAD")
        return f"{url}@{commit}" if commit and re.match(r"(https|ssh)://|\w+@", url) else ""
    return ""


def forge_of(draft: Draft, remote: str) -> str:
    host = re.match(r"(?:\w+://)?(?:[^@/]+@)?([^:/]*)", remote.lower())
    if host and "github" in host[1]:
        return "github"
    on_gitlab = (host and "gitlab" in host[1]) or draft.read(PIPELINE) is not None
    return "gitlab" if on_gitlab else "github"


def add_workflows(draft: Draft, origin: Origin) -> None:
    values = {"action": origin.action, "python": _python(draft, "3.x"), "install": install_commands(draft)}
    for path, name, purpose in (
        (WORKFLOW, "check.yml", "the check, and its comment"),
        (REVIEW_WORKFLOW, "review.yml", "checks again when a review arrives"),
    ):
        text = draft.read(path)
        draft.put(
            path, text.replace(Origin().action, origin.action) if text else template(name, **values), purpose
        )


def add_audit(draft: Draft, origin: Origin, forge: str) -> None:
    purpose = "the weekly audit"
    if forge == "github":
        text = draft.read(AUDIT_WORKFLOW) or template("audit.yml", requirement=origin.requirement)
        draft.put(AUDIT_WORKFLOW, text.replace(Origin().requirement, origin.requirement), purpose)
    elif "greenproof-audit" not in (document := _pipeline(draft)):
        job = template("gitlab-audit.yml", stage=_stage(document), requirement=origin.requirement)
        draft.append(PIPELINE, job, f"the check, and {purpose}" if PIPELINE in draft.purposes else purpose)


def _pipeline(draft: Draft) -> dict[str, Any]:
    text = draft.read(PIPELINE) or ""
    try:
        document: object = [{}, *yaml.load_all(text, yaml.BaseLoader)][-1] or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(
            f"{PIPELINE} cannot be read: {' '.join(str(error).split())}; nothing was written"
        ) from None
    if not isinstance(document, dict):
        raise UsageError(f"{PIPELINE} is not a mapping of jobs; nothing was written")
    return document


def _stage(document: dict[str, Any]) -> str:
    stages = [stage for stage in document.get("stages") or () if isinstance(stage, str) and stage[:1] != "."]
    return "test" if "test" in stages or not stages else json.dumps(stages[-1])


def add_pipeline(draft: Draft, origin: Origin) -> None:
    text, document = draft.read(PIPELINE) or "", _pipeline(draft)
    if "greenproof" in document:
        return draft.put(PIPELINE, text.replace(Origin().requirement, origin.requirement), "the check")
    # greenproof itself runs on this image too.
    python = version if (version := _python(draft, "3")) not in ("3.8", "3.9", "3.10") else "3.11"
    job = template(
        "gitlab.yml",
        stage=_stage(document),
        python=python,
        requirement=origin.requirement,
        install=install_commands(draft),
    )
    return draft.append(PIPELINE, job, "the check")


def _python(draft: Draft, otherwise: str) -> str:
    found = re.match(r"3\.\d+", draft.read(".python-version") or "")
    return found[0] if found else otherwise


def install_commands(draft: Draft) -> str:
    """A guess, which the user is told to look at."""
    return "\n".join(_installs(draft))


def _installs(draft: Draft) -> Iterator[str]:
    try:
        project = tomllib.loads(draft.read("pyproject.toml") or "")
    except tomllib.TOMLDecodeError:
        project = {}

    def exists(path: str) -> bool:
        return (draft.root / path).is_file()

    def for_tests(*keys: str) -> str | None:
        return next((name for name in _FOR_TESTS if name in (dig(project, keys) or ())), None)

    extra, group = for_tests("project", "optional-dependencies"), for_tests("dependency-groups")
    if exists("package-lock.json"):
        yield "npm ci"
    if exists("uv.lock"):
        yield "pip install uv"
        yield "uv sync" + f" --extra {extra}" * bool(extra) + f" --group {group}" * bool(group)
    elif exists("poetry.lock"):
        yield "pip install poetry"
        yield "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --all-extras"
    else:
        lists = ["requirements.txt", "tests/requirements.txt"]
        lists += [
            shape.format(n) for n in _FOR_TESTS for shape in ("requirements-{}.txt", "requirements/{}.txt")
        ]
        lists += [f"{name}-requirements.txt" for name in _FOR_TESTS]
        words = [f"-r {path}" for path in lists if exists(path)] + [f"--group {group}"] * bool(group)
        if "project" in project or exists("setup.py"):
            words.insert(0, f"-e '.[{extra}]'" if extra else "-e .")
        yield " ".join(["pip install", *words, "pytest"])
