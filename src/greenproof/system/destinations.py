"""Keeps what greenproof writes from being led astray by a link that a change has committed.

If a change commits `reports` as a link to `~/.ssh`, then a report written to `reports/` would land there.
"""

import os
from pathlib import Path

from greenproof.model.errors import UsageError


def refuse_stray_links(folder: Path, checkout: Path | None = None) -> None:
    """Raises `UsageError` if the way to a folder leaves a checkout's files through a link inside it.

    A checkout is any git working tree, and `checkout`. Links elsewhere are the user's own.
    """
    reached = Path()
    for name in folder.absolute().parts:
        step = reached / name
        real = Path(os.path.realpath(step))
        root = _checkout_around(reached, checkout) if os.path.islink(step) else None
        if root and not _is_among_files(real, root):
            raise UsageError(
                f"nothing is written through {step}, a link that leads out of the checkout's files",
                hint="If the link is your own, name the folder that it leads to.",
            )
        reached = real


def _checkout_around(folder: Path, checkout: Path | None) -> Path | None:
    real_checkout = checkout.resolve() if checkout else None
    for place in (folder, *folder.parents):
        if place == real_checkout or os.path.lexists(place / ".git"):
            return place
    return None


def _is_among_files(place: Path, root: Path) -> bool:
    # Some disks ignore case.
    return place.is_relative_to(root) and ".git" not in map(str.lower, place.relative_to(root).parts)
