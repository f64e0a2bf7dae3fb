"""Commits, as `git log` describes them."""

from typing import NamedTuple

# One a line: id, parents, author's time, committer's time, author, committer, subject; then the trailers.
LOG_FORMAT = "%H%n%P%n%at%n%ct%n%an <%ae>%n%cn <%ce>%n%s%n%(trailers:only,unfold)"


class Commit(NamedTuple):
    """A commit, with all that it claims about its making. People are "name <address>"."""

    oid: str
    parents: list[str]
    author: str
    committer: str
    written: int  # seconds since the epoch
    committed: int
    subject: str
    trailers: list[tuple[str, str]]  # keys in lower case

    @property
    def authors(self) -> list[str]:
        return [self.author, *(value for key, value in self.trailers if key == "co-authored-by" and value)]


def parse_log(output: bytes) -> list[Commit]:
    """Reads what `git log -z` prints in `LOG_FORMAT`."""
    entries = output.decode(errors="replace").split("\0")[:-1]
    return [_parse_commit(entry) for entry in entries]


def _parse_commit(entry: str) -> Commit:
    oid, parents, written, committed, author, committer, subject, *trailer_lines = entry.split("\n")
    trailers = []
    for line in filter(None, trailer_lines):
        key, _, value = line.partition(":")
        trailers.append((key.lower(), value.strip()))
    return Commit(
        oid=oid,
        parents=parents.split(),
        author=author,
        committer=committer,
        written=int(written or 0),  # git prints nothing for a time that is malformed
        committed=int(committed or 0),
        subject=subject,
        trailers=trailers,
    )
