"""Edits to the harness and CI"""

from greenproof.rulebook.model import FAIL, INTEGRITY, Rule

OUTCOME_FORCED = Rule(
    "outcome-forced",
    FAIL,
    INTEGRITY,
    what="Code overrides a test's result, or the exit code of the run. Read from the change alone it is "
    "`review`; it is `fail` once a run shows a failure reported as a pass.",
    why="Every later build is green, whatever the code does.",
    example='+ if report.failed:\n+     report.outcome = "passed"',
    look_alikes="A hook that only reads the result, and a harness that already did this at base, get no "
    "finding.",
    advice="Remove whatever overrides the result, then fix the code.",
)
