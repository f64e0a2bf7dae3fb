"""Recognises findings in approvals from an earlier release, which identified them by another hash.

An approval's `items` map the fingerprint (the hash) of each finding to `PATH: MESSAGE`.
The earlier fingerprint hashed a finding's rule, path, message template, tests and evidence. A template is
the message with blanks for its tests, as in `{tests} {is} skipped`. So the hash can be made again from the
signed message and today's finding, and it matches only if all but the wording is the same.

The spellings here are those of the stored files. They must not follow today's messages.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from greenproof.model.evidence import Evidence
from greenproof.model.record import fingerprint

# The message of the rule `blocked-stale`: "PATH: the blocked report names TEST, which ...".
_STALE_REPORT = re.compile(
    r"(?P<path>.+?): the blocked report (?P<why>names (?P<test>.+), which .+|cannot be read: .*)", re.DOTALL
)


def current_fingerprints(items: Mapping[str, str], suspicions: Iterable[Evidence]) -> frozenset[str]:
    """The fingerprints of an approval's `items`, with those that the same findings have today."""
    known = set(items)
    unmatched = dict(items)
    for suspicion in suspicions:
        for signed, text in unmatched.items():
            if _was_signed_as(suspicion, signed, text):
                known.add(suspicion.finding.fingerprint)
                del unmatched[signed]  # one signed item never stands for two findings
                break
    for signed, text in unmatched.items():
        stale = _STALE_REPORT.fullmatch(text)
        if stale and signed == fingerprint("blocked-stale", stale["path"], stale["why"]):
            known.add(fingerprint("blocked-stale", stale["path"], stale["test"] or ""))
    return frozenset(known)


def _was_signed_as(suspicion: Evidence, signed: str, text: str) -> bool:
    finding = suspicion.finding
    prefix = f"{finding.path}: "
    if not text.startswith(prefix):
        return False
    titles = list(suspicion.titles)
    return any(
        signed == fingerprint(finding.rule, finding.path, template, *titles, finding.evidence)
        for template in _templates(text.removeprefix(prefix), titles)
    )


def _templates(message: str, titles: Sequence[str]) -> Iterator[str]:
    """Each template that gives `message` when the titles of these tests are filled in."""
    yield message
    if not titles:
        return
    unique = list(dict.fromkeys(titles))
    listed = ", ".join(unique[:2])
    if len(unique) > 2:
        listed += f" and {len(unique) - 2:,} more"
    verb = "is" if len(titles) == 1 else "are"
    for filled, blank in ((listed, "{tests}"), (f"{listed} {verb}", "{tests} {is}")):
        # A short title may also occur among the message's own words.
        for match in re.finditer(re.escape(filled), message):
            yield message[: match.start()] + blank + message[match.end() :]
