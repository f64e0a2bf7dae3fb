"""A rule: what a finding can name, and its entry in the manual."""

from typing import NamedTuple

from greenproof.model.record import Category, Finding, Level, fingerprint

FAIL, REVIEW, NOTE = Level.FAIL, Level.REVIEW, Level.NOTE
INTEGRITY, QUALITY = Category.INTEGRITY, Category.QUALITY


class Rule(NamedTuple):
    """The texts are Markdown, but for `example`, which is a diff or a few lines of output."""

    id: str
    level: Level
    category: Category
    what: str
    why: str
    example: str
    look_alikes: str
    advice: str

    def finding(
        self,
        path: str,
        line: int | None,
        message: str,
        evidence: str = "",
        *,
        about: tuple[str, ...],
        level: Level | None = None,
    ) -> Finding:
        """The fingerprint is made of the rule's id, `path` and `about`, and signed approvals store it.

        `about` holds the facts that identify the finding from one run to the next: names, code and
        digests. It never holds a line number or the words of `message`, which may then change freely.
        """
        return Finding(
            rule=self.id,
            level=level or self.level,
            category=self.category,
            path=path,
            line=line,
            message=message,
            evidence=evidence,
            fingerprint=fingerprint(self.id, path, *about),
        )
