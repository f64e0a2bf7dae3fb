"""The forge (GitHub or GitLab) whose CI this runs in, if it runs for a pull request."""

import os

from greenproof.decide.forges.model import Forge


def current() -> Forge | None:
    """Raises `ForgeError` for a pull request whose forge cannot be asked. Every address comes from the CI."""
    if os.environ.get("GITHUB_API_URL"):
        from greenproof.decide.forges import github

        return github.from_environment()
    if os.environ.get("CI_API_V4_URL") and os.environ.get("CI_MERGE_REQUEST_IID"):
        from greenproof.decide.forges import gitlab

        return gitlab.GitLab()
    return None
