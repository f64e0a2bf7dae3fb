"""Works out where the held-out suite and its key are, and so what every run must be kept from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from greenproof.change import Change
from greenproof.config import Policy
from greenproof.errors import UsageError
from greenproof.suites import Request

_EXPOSED = "inside the repository, where the change's author and code can read it"
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:", re.IGNORECASE)


@dataclass(frozen=True)
class Committed:
    """A path in the repository. It is read from the trusted revision: head's copy is the author's."""

    path: str


@dataclass(frozen=True)
class OnDisk:
    path: Path


@dataclass(frozen=True)
class InGit:
    url: str
    revision: str
    folder: str


Location = Committed | OnDisk | InGit


def locate(change: Change, policy: Policy, request: Request) -> Location | None:
    if request.suite:
        return _parse(request.suite, Path.cwd(), change)
    stated = policy.config.holdout.suite
    if stated and policy.sealed_suite and not (_URL.match(stated) or "#" in stated):
        return Committed(policy.sealed_suite)
    return _parse(stated, policy_folder(change, policy), change) if stated else None


def policy_folder(change: Change, policy: Policy) -> Path:
    return change.checkout.root / policy.folder if change.checkout else Path.cwd()


def _parse(text: str, folder: Path, change: Change) -> Location:
    path = absolute(text, folder)
    if _URL.match(text) or ("#" in text and not os.path.lexists(path)):
        url, _, rest = text.rpartition("#") if "#" in text else (text, "", "")
        revision, _, inner = rest.partition(":")
        return InGit(url if _URL.match(url) else str(absolute(url, folder)), revision, inner.strip("/"))
    inner_path = in_checkout(path, change)
    return OnDisk(path) if inner_path is None else Committed(inner_path)


def absolute(text: str, folder: Path) -> Path:
    return Path(os.path.abspath(folder / os.path.expanduser(text)))


def in_checkout(path: Path, change: Change) -> str | None:
    """Its path in the repository, if it has one. A link that the change put there does not lead out."""
    for place in (*reversed(path.parents), path) if change.checkout else ():
        real = Path(os.path.realpath(place))
        if change.checkout and real.is_relative_to(change.checkout.root):
            return "/".join((*real.relative_to(change.checkout.root).parts, *path.relative_to(place).parts))
    return None


def secrets(change: Change, policy: Policy, request: Request) -> list[Path]:
    """The places on this machine that hold the suite, its key or its results.

    Raises `UsageError` for one inside the checkout, since that is copied into every run.
    """
    key, detail = (absolute(typed, Path.cwd()) if typed else None for typed in (request.key, request.detail))
    if key and os.path.exists(key) and in_checkout(key, change) is not None:
        raise UsageError(f"the key file is {_EXPOSED}", hint="Keep it outside.")
    if detail and detail.suffix.lower() != ".age" and in_checkout(detail, change) is not None:
        raise UsageError(
            f"--holdout-detail names a file {_EXPOSED}", hint="Put it outside, or end it in .age."
        )
    places = [place for place in (key, detail) if place]
    for location in {locate(change, policy, request), locate(change, policy, Request())}:
        if isinstance(location, OnDisk):
            places.append(location.path)
        elif isinstance(location, InGit) and os.path.isabs(local := location.url.removeprefix("file://")):
            places.append(Path(local))
        elif (
            isinstance(location, Committed)
            and location.path not in change.trusted
            and change.checkout
            and (change.checkout.root / location.path).is_dir()
        ):
            raise UsageError(
                f"the held-out suite {location.path or '.'} is a folder {_EXPOSED}",
                hint="Move it outside, and commit it only as `greenproof holdout seal` writes it.",
            )
    return places
