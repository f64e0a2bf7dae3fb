"""Works out where the held-out suite and its key are, and so what every run must be kept from.

The suite is a set of tests that the change's author must not see. It is named by `--holdout` (in the
`Request`) or by the policy, `greenproof.toml`. It may be sealed, which means encrypted with the key. The
"detail" is the file that `--holdout-detail` names. It gets the tests' results, and so is secret too.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from greenproof.inputs.holdout import Request
from greenproof.model.change import Change
from greenproof.model.errors import UsageError
from greenproof.model.policy import Policy

_EXPOSED = "inside the repository, where the change's author and code can read it"
# The start of `https://host/repo` or `git@host:repo`.
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:", re.IGNORECASE)


@dataclass(frozen=True)
class Committed:
    """A path in the repository. It is read from the revision that holds the policy, not from the change."""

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
    if not stated:
        return None
    may_name_a_repository = _URL.match(stated) or "#" in stated
    if policy.sealed_suite and not may_name_a_repository:
        return Committed(policy.sealed_suite)
    return _parse(stated, policy_folder(change, policy), change)


def policy_folder(change: Change, policy: Policy) -> Path:
    return change.checkout.root / policy.folder if change.checkout else Path.cwd()


def _parse(text: str, folder: Path, change: Change) -> Location:
    """`text` is a path from `folder`, or a repository written as URL#REVISION or URL#REVISION:FOLDER."""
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
    if change.checkout is None:
        return None
    root = change.checkout.root
    for place in (*reversed(path.parents), path):
        real = Path(os.path.realpath(place))
        if real.is_relative_to(root):
            return "/".join((*real.relative_to(root).parts, *path.relative_to(place).parts))
    return None


def secrets(change: Change, policy: Policy, request: Request) -> list[Path]:
    """The places on this machine that hold the suite, its key or its results.

    Raises `UsageError` for one inside the checkout, since that is copied into every run.
    """
    key = absolute(request.key, Path.cwd()) if request.key else None
    detail = absolute(request.detail, Path.cwd()) if request.detail else None
    if key and os.path.exists(key) and in_checkout(key, change) is not None:
        raise UsageError(f"the key file is {_EXPOSED}", hint="Keep it outside.")
    if detail and detail.suffix.lower() != ".age" and in_checkout(detail, change) is not None:
        raise UsageError(
            f"--holdout-detail names a file {_EXPOSED}", hint="Put it outside, or end it in .age."
        )
    places = [place for place in (key, detail) if place]
    # The policy's suite stays secret even when the command line names another.
    locations = {locate(change, policy, request), locate(change, policy, Request())}
    if detail:
        _require_safe_to_overwrite(detail, key, locations, change)
    for location in locations:
        if isinstance(location, Committed):
            _refuse_plain_folder(location, change)
        elif place := _on_this_machine(location, change):
            places.append(place)
    return places


def _refuse_plain_folder(location: Committed, change: Change) -> None:
    if change.checkout is None or location.path in change.trusted:
        return
    if (change.checkout.root / location.path).is_dir():
        raise UsageError(
            f"the held-out suite {location.path or '.'} is a folder {_EXPOSED}",
            hint="Move it outside, and commit it only as `greenproof holdout seal` writes it.",
        )


def _on_this_machine(location: Location | None, change: Change) -> Path | None:
    if isinstance(location, OnDisk):
        return location.path
    if isinstance(location, InGit) and os.path.isabs(local := location.url.removeprefix("file://")):
        return Path(local)
    if isinstance(location, Committed) and change.checkout:
        return change.checkout.root / location.path
    return None


def _require_safe_to_overwrite(
    detail: Path, key: Path | None, suites: Iterable[Location | None], change: Change
) -> None:
    """Writing the detail must destroy neither a key nor any part of a suite."""
    from greenproof.inputs.holdout import keys  # which loads the cryptography

    hint = "Name a file of its own."
    if (key and _includes(key, detail)) or (detail.is_file() and keys.holds_a_key(detail)):
        raise UsageError(f"--holdout-detail {detail} would overwrite a key", hint=hint)
    places = (_on_this_machine(location, change) for location in suites)
    if any(place and _includes(place, detail) for place in places):
        raise UsageError(
            f"--holdout-detail {detail} would be written over or into the held-out suite", hint=hint
        )


def _includes(place: Path, file: Path) -> bool:
    """Whether a file is `place`, is inside it, or is what a link inside it leads to, under any name."""
    parts = [Path(folder, name) for folder, _, names in os.walk(place) for name in names]
    real = Path(os.path.realpath(file))
    if any(_is_same(part, file) for part in (place, *parts)):
        return True
    return any(_is_same(place, folder) for folder in (*file.parents, *real.parents))


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
