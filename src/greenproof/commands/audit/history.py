"""Reads a branch's history as the changes that landed on it, and who made each."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Literal

from msgspec import Struct

from greenproof.commands.batch.clones import Clone
from greenproof.model.errors import UsageError
from greenproof.system.git import Commit
from greenproof.system.git.makers import AGENT_MARKS

# The merged branch, as GitHub, Bitbucket, GitLab and git name it.
_BRANCH = re.compile(
    r"Merge pull request #\d+ from [^/\s]+/(\S+)|Merged in (\S+)"
    r"|Merge (?:remote-tracking branch '[^/']+/|branch ')([^']+)'"
)
_NUMBERED = re.compile(r"\([#!]\d+\)$")
_REVIEW_TRAILERS = ("reviewed-by", "approved-by", "acked-by")
_REBASE_SECONDS = 2  # between one replayed commit and the next
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


class Landing(Struct, frozen=True, kw_only=True):
    """One change as it reached the branch. People are as the commits claim, which proves nothing."""

    repository: str
    base: str
    head: str
    kind: Literal["merge", "rebase", "squash", "commit"]
    commits: int
    date: str
    subject: str
    author: str
    made_by: Literal["agent", "bot", "unmarked"]
    agent: str | None
    agent_mark: str | None
    reviewers: list[str]  # named in trailers, authors apart
    merged_by: str | None  # if not one of the authors


def moment(typed: str, now: datetime) -> datetime:
    """Git would take any words for some date, so a mistake would go unseen."""
    try:
        if ago := re.fullmatch(r"(\d+)[ .]*(day|week|month|year)s?([ .]+ago)?", typed.strip().lower()):
            return now - timedelta(days=int(ago[1]) * _DAYS[ago[2]])
        stated = datetime.fromisoformat(typed.strip())
    except (ValueError, OverflowError):
        raise UsageError(f"--since {typed!r} must be like 2026-01-31, or like '90 days'") from None
    return stated if stated.tzinfo else stated.replace(tzinfo=UTC)


def ends(clone: Clone, revisions: str | None) -> tuple[str | None, str]:
    """The commit ids of `A..B`, or of `B` alone."""
    start, dots, tip = re.sub(r"\.\.\.", "..", revisions or "HEAD").rpartition("..")
    return clone.resolve(start or "HEAD") if dots else None, clone.resolve(tip or "HEAD")


def landings(
    clone: Clone, name: str, start: str | None, tip: str, since: datetime | None, last: int | None
) -> list[Landing]:
    """Newest first. A first commit changed nothing that was there, and is left out, as an empty one is."""
    history, tree = clone.repository.log, clone.repository.tree
    line = [
        commit for commit in history("--first-parent", tip, *[f"^{start}"] * bool(start)) if commit.parents
    ]
    earliest = since.timestamp() if since else 0
    recent = (group for group in _grouped(line) if group[0].committed >= earliest)
    groups = list(islice((g for g in recent if tree(g[0].oid).oid != tree(g[-1].parents[0]).oid), last))
    merges = [group[0] for group in groups if len(group[0].parents) > 1]
    side: dict[str, Commit] = {}
    if merges:
        side = {commit.oid: commit for commit in history(merges[0].oid, f"^{merges[-1].parents[0]}")}
        for commit in line:
            side.pop(commit.oid, None)
    # Oldest first, since a commit belongs to the first merge that brought it in.
    return [_landing(name, group, _taken(side, group[0].parents[1:])) for group in reversed(groups)][::-1]


def _grouped(line: Sequence[Commit]) -> Iterator[list[Commit]]:
    group: list[Commit] = []
    for commit in line:
        if group and not _replayed_together(group[-1], commit):
            yield group
            group = []
        group.append(commit)
    if group:
        yield group


def _replayed_together(later: Commit, earlier: Commit) -> bool:
    """A rebase commits older work again, all at once. So does a merge queue, but it numbers each."""
    return (
        (later.committer, later.author) == (earlier.committer, earlier.author)
        and 0 <= later.committed - earlier.committed <= _REBASE_SECONDS
        and all(
            len(commit.parents) == 1
            and commit.committed - commit.written > _REBASE_SECONDS
            and not _NUMBERED.search(commit.subject)
            for commit in (later, earlier)
        )
    )


def _taken(side: dict[str, Commit], pending: list[str]) -> list[Commit]:
    found = []
    while pending:
        if commit := side.pop(pending.pop(), None):
            found.append(commit)
            pending += commit.parents
    return found


def _landing(repository: str, group: Sequence[Commit], merged: Sequence[Commit]) -> Landing:
    top, is_merge = group[0], len(group[0].parents) > 1
    work = [commit for commit in merged if len(commit.parents) < 2] or list(group)
    authors = [person for commit in work for person in commit.authors]
    own = {part for person in authors for part in _identity(person)}
    agent, mark = next(
        _agent_marks(authors, [*group, *merged], top.subject if is_merge else ""), (None, None)
    )
    reviewers = _trailers([*group, *merged], *_REVIEW_TRAILERS)
    merger = top.author if is_merge else top.committer
    is_other = own.isdisjoint(_identity(merger)) and not re.search(r"\[bot\]|<noreply@", merger)
    single: Literal["squash", "commit"] = "squash" if _NUMBERED.search(top.subject) else "commit"
    return Landing(
        repository=repository,
        base=group[-1].parents[0],
        head=top.oid,
        kind="merge" if is_merge else "rebase" if len(group) > 1 else single,
        commits=len(work),
        date=datetime.fromtimestamp(min(top.committed, 2**37), UTC).isoformat(),
        subject=top.subject,
        author=work[-1].author,
        made_by="agent" if agent else "bot" if all("[bot]" in c.author for c in work) else "unmarked",
        agent=agent,
        agent_mark=mark,
        reviewers=[person for person in dict.fromkeys(reviewers) if own.isdisjoint(_identity(person))],
        merged_by=merger if is_other else None,
    )


def _trailers(commits: Sequence[Commit], *keys: str) -> list[str]:
    return [value for commit in commits for key, value in commit.trailers if key in keys and value]


def _identity(person: str) -> set[str]:
    """A name and an address. People commit under several of each, so either one tells."""
    return {part.strip(" >") for part in person.lower().split("<")} - {""}


def _agent_marks(
    authors: Sequence[str], commits: Sequence[Commit], subject: str
) -> Iterator[tuple[str, str]]:
    trailers = [f"{key}: {value}" for commit in commits for key, value in commit.trailers]
    named = _BRANCH.match(subject)
    branch = named[named.lastindex or 0] if named else ""
    for agent, (address, trailer, folder) in AGENT_MARKS.items():
        yield from ((agent, f"author {who}") for who in authors if re.search(address, who, re.IGNORECASE))
        for line in trailers:
            if trailer and re.match(trailer, line, re.IGNORECASE):
                yield agent, f"trailer {line.partition(':')[0]}"
        if folder and branch.lower().startswith(f"{folder}/"):
            yield agent, f"branch {branch}"
