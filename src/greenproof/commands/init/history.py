"""What a scan would have said of the last commits."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from greenproof import pipeline
from greenproof.inputs.sources import Revisions
from greenproof.model.errors import GreenproofError
from greenproof.model.progress import Progress
from greenproof.model.record import Verdict
from greenproof.model.text import clip, count
from greenproof.reports.entries import entries
from greenproof.system.git import Commit

COMMITS = 50
_MAX_SECONDS = 45
_MAX_SHOWN = 5


def replay(root: Path, commits: Sequence[Commit], progress: Progress) -> Iterator[str]:
    """Scans each commit against its parent, and yields the lines of a summary."""
    wanted = [commit for commit in commits[:COMMITS] if commit.parents]
    verdicts: Counter[Verdict] = Counter()
    stopped = []
    deadline = time.monotonic() + _MAX_SECONDS
    for done, commit in enumerate(wanted):
        if time.monotonic() > deadline:
            break
        progress("Scanning the last commits", done, len(wanted))
        try:
            record = pipeline.check(Revisions(root, base=commit.parents[0], head=commit.oid), only=["rules"])
        except GreenproofError:
            verdicts[Verdict.INCONCLUSIVE] += 1
            continue
        verdicts[record.verdict if record.change.files else Verdict.PASS] += 1
        if first := next((entry for entry in entries(record) if entry.open), None):
            stopped.append(f"  {commit.oid[:8]} {first.label:8} {clip(f'{first.path}: {first.message}', 80)}")
    if verdicts:
        yield from _summary(verdicts, stopped)


def _summary(verdicts: Counter[Verdict], stopped: list[str]) -> Iterator[str]:
    """`stopped` has a line for each commit that would have been held back."""
    counts = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common())
    yield f"A scan of the last {count(verdicts.total(), 'commit')}, with no test run, gives: {counts}."
    yield from stopped[:_MAX_SHOWN]
    if len(stopped) > _MAX_SHOWN:
        yield f"  ... and {len(stopped) - _MAX_SHOWN} more"
    if stopped:
        yield "  The runs clear some of these: try `greenproof check --base COMMIT~1 --head COMMIT`."
