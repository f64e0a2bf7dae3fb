"""Where greenproof keeps things between runs."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """The sandbox does not show it."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "greenproof")
