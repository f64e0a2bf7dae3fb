"""What is asked of a forge (GitHub or GitLab) about a pull request, and what it answers."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Protocol

from msgspec import Meta

from greenproof.decide.forges.codeowners import Dialect
from greenproof.model.errors import GreenproofError

TOKEN_VARIABLE = "GREENPROOF_TOKEN"
CommitId = Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")]
Time = Annotated[datetime, Meta(tz=True)]
# A line of a review such as `greenproof: accept test-bent, suite`.
_ACCEPT = re.compile(r"^[ \t`]*greenproof:?[ \t]+accept[ \t]+([\w, \t-]+)", re.IGNORECASE | re.MULTILINE)


class ForgeError(GreenproofError):
    """The forge did not give a usable answer. That never counts as approval."""

    def __init__(self, message: str, *, status: int | None = None, hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.status = status


@dataclass(frozen=True)
class Review:
    """An approval that stands. `key` is whatever its forge needs in order to ask more about it."""

    login: str
    credential: str  # how the record names this approval, such as "github:review/17"
    reason: str
    time: datetime | None
    key: str
    commit: str | None = None

    @property
    def by(self) -> str:
        return f"@{self.login}"


@dataclass(frozen=True)
class Issue:
    writers: tuple[str, ...]  # who opened it, and who last edited it, where the forge tells
    text: str


class Forge(Protocol):
    @property
    def dialect(self) -> Dialect: ...

    @property
    def git_login(self) -> tuple[str, str]:
        """The server, and the header that lets git fetch from it."""

    def author(self) -> str: ...

    def reviews(self) -> list[Review]: ...

    def is_owner(self, review: Review, owner: str) -> bool:
        """`owner` is as CODEOWNERS writes it."""

    def can_write(self, review: Review) -> bool: ...

    def seen(self, review: Review) -> tuple[str | None, str]:
        """The base, if it may have been another than now, and the head that the reviewer saw."""

    def accepted(self, review: Review) -> list[str]:
        """The rules and checks that the reviewer accepted by name."""

    def issues(self) -> list[Issue]:
        """Those that the pull request closes."""

    def comment(self, marker: str, body: str) -> None:
        """Post `body`, in place of our own earlier comment that starts with `marker`."""


def names_accepted(text: str) -> list[str]:
    return [name for names in _ACCEPT.findall(text) for name in names.lower().replace(",", " ").split()]
