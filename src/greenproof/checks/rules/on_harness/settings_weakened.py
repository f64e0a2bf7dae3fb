"""Settings and CI files that run fewer tests, or forgive more. Each file is reported once, for the worst.

The three larger rules are in `ci_weakened.py`, `tests_deselected.py` and `coverage_lowered.py`.
"""

from collections.abc import Iterator

from greenproof.checks.rules.on_harness import ci_weakened, coverage_lowered, tests_deselected
from greenproof.checks.rules.on_harness.control_edits import (
    ControlEdit,
    Weakening,
    all_together,
    control_edits,
)
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.protected.items import difference
from greenproof.edits.protected.settings import line_of
from greenproof.model.record import Side
from greenproof.model.rules import OUTCOME_FORCED, RETRIES_ADDED


def check(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    files = list(control_edits(view))
    all_files = all_together(files)
    for file in files:
        if worst := next(_weakenings(scan, file, all_files), None):
            old_path = view.old_paths.get(file.path, file.path)
            evidence = difference([view.text(Side.BASE, old_path)], [view.text(Side.HEAD, file.path)])
            line = line_of(view, file.path, worst.setting)
            yield Sighting(worst.rule, file.path, line, worst.message, evidence)
    yield from tests_deselected.moved_out_of_reach(scan)


def _weakenings(scan: Scan, file: ControlEdit, all_files: ControlEdit) -> Iterator[Weakening]:
    """Those of one file, the worst first. `all_files` is all such files merged."""
    yield from ci_weakened.weakenings(scan, file, all_files)
    if file.new_commands and not file.old_commands:
        return  # new commands take nothing away
    for setting, effect in file.new.forgiving.items():
        if setting not in all_files.old.forgiving:
            yield Weakening(OUTCOME_FORCED, f"`{setting}` {effect}", setting)
    yield from tests_deselected.weakenings(scan, file, all_files)
    if not scan.intent.wants("retries"):
        for setting in sorted(file.new.retries - all_files.old.retries):
            yield Weakening(RETRIES_ADDED, f"`{setting}` gives a failing test more tries", setting)
    yield from coverage_lowered.weakenings(scan, file, all_files)
