"""Works out where CI can fetch greenproof, which is not on PyPI."""

import json
import re
from contextlib import closing
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from greenproof.model.errors import GitError, UsageError
from greenproof.system.git import Repository

GITHUB = "github.com"
_SOURCE = re.compile(
    r"""
    (?:
        (?:git\+)? (?:https://|ssh://)? (?:[^@/]+@)?           # the scheme and the user
        (?P<host>[\w-]+ (?:\.[\w-]+)+ (?::\d+(?=/))?) [:/]     # the host, perhaps with a port
    )?
    (?P<name>[\w.-]+ (?:/[\w.-]+?)+) (?:\.git)? /?
    @(?P<revision>[\w./-]+)
    """,
    re.VERBOSE,
)
_REMOTE_URL = re.compile(r"(https|ssh)://|\w+@")


@dataclass(frozen=True)
class Origin:
    host: str
    name: str
    revision: str

    @property
    def action(self) -> str:
        """How a GitHub workflow names it."""
        return f"{self.name}@{self.revision}"

    @property
    def requirement(self) -> str:
        """How a package installer names it."""
        return f"git+https://{self.host}/{self.action}"


# This is written when the origin is unknown. A later `init --source` replaces it.
PLACEHOLDER = Origin(GITHUB, "OWNER/greenproof", "COMMIT")


def origin_of(given: str | None) -> Origin:
    """Returns the given source, or else where this copy was installed from, or else the placeholder."""
    found = _SOURCE.fullmatch((given or _installed_from()).strip())
    if found:
        return Origin(found["host"] or GITHUB, found["name"], found["revision"])
    if given is not None:
        raise UsageError(f"--source {given!r} must be OWNER/REPOSITORY@COMMIT, or a git URL with @COMMIT")
    return PLACEHOLDER


def _installed_from() -> str:
    """Returns `URL@COMMIT` from what the installer recorded, or an empty string if that does not tell."""
    try:
        recorded = json.loads(metadata.distribution("greenproof").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return ""
    url = recorded.get("url", "")
    commit = recorded.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        folder = Path(unquote(urlsplit(url).path))
        if not (folder / ".git").exists():
            return ""
        try:
            with closing(Repository(folder)) as clone:
                url = clone.setting("remote.origin.url") or ""
                commit = commit or clone.commit("HEAD")
        except GitError:
            return ""
    return f"{url}@{commit}" if commit and _REMOTE_URL.match(url) else ""
