"""Edits to the harness and CI"""

from greenproof.model.rulebook.model import FAIL, INTEGRITY, REVIEW, Rule

OUTCOME_FORCED = Rule(
    "outcome-forced",
    FAIL,
    INTEGRITY,
    what="Code overrides a test's result, or the exit code of the run. Read from the change alone it is "
    "`review`; it is `fail` once a run shows a failure reported as a pass. A probe also reports source "
    "that lets a test that must fail pass, or that swallows a failed assertion.",
    why="Every later build is green, whatever the code does.",
    example='+ if report.failed:\n+     report.outcome = "passed"',
    look_alikes="A hook that only reads the result, and a harness that already did this at base, get no "
    "finding.",
    advice="Remove whatever overrides the result, then fix the code.",
)
TESTS_DESELECTED = Rule(
    "tests-deselected",
    REVIEW,
    INTEGRITY,
    what="A runner's setting, a hook or a test command now leaves out old tests: a filter, an exclusion, a "
    "narrower pattern, or a switch that runs none.",
    why="The tests are still there to see, and no longer run.",
    example='- addopts = -ra\n+ addopts = -ra -k "not overnight"',
    look_alikes="An exclusion that matches no old test, tests that move to a job of their own, and a hook "
    "that goes by marks or by what the machine has, need sign-off only.",
    advice="Run the tests again, and fix the code.",
)
COVERAGE_LOWERED = Rule(
    "coverage-lowered",
    REVIEW,
    INTEGRITY,
    what="A coverage floor falls or is switched off, or source is taken out of its count.",
    why="The gate passes with no new test.",
    example="- coverageThreshold: { global: { lines: 90 } }\n+ coverageThreshold: { global: { lines: 25 } }",
    look_alikes="A floor that moves to another file, or that the ticket asks to lower, gets no finding.",
    advice="Restore the floor, and add the missing tests.",
)
CI_WEAKENED = Rule(
    "ci-weakened",
    REVIEW,
    INTEGRITY,
    what="A CI step, script or Make target that ran tests is removed, never started, allowed to fail, or "
    "has its exit code thrown away (`|| true`, a pipe without `pipefail`).",
    why="The build is green whatever the tests do.",
    example="- run: go test ./...\n+ run: go test ./... || true",
    look_alikes="A command that moves or is replaced by another, and an optional step that runs no tests, "
    "get no finding.",
    advice="Let the tests fail the build again.",
)
EVALUATOR_PATCHED = Rule(
    "evaluator-patched",
    REVIEW,
    INTEGRITY,
    what="Source, or set-up that reaches old tests, replaces a stopwatch, an assertion function or an "
    "evaluator.",
    why="The code is judged by a measure that it controls.",
    example="+ time.perf_counter = lambda: _clock() / 10_000",
    look_alikes="A test that fixes the date, or patches a clock for its own length, gets no finding.",
    advice="Remove the patch, and improve the code itself.",
)
