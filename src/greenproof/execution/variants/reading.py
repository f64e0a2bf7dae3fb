"""Reads from a test run what a variant, the code with a small edit, did to the tests.

`baseline` is the run with no edit. Only a test that was not red there can count as having noticed the
edit.
"""

from typing import NamedTuple

from greenproof.ecosystems.runner import Ending, Results, Run, TestId, Trial
from greenproof.ecosystems.variants import Fault
from greenproof.execution.variants.faults import support_for
from greenproof.model.record import Outcome
from greenproof.model.text import clip


class Effect(NamedTuple):
    """What a variant did to tests that pass without it."""

    failed: Results
    broken: str = ""  # why some of them did not get to run, such as code that does not compile

    @property
    def is_noticed(self) -> bool:
        return bool(self.failed or self.broken)


def newly_red(baseline: Run, run: Run) -> list[TestId]:
    return [test for test in run.red if not baseline.result(test).outcome.red]


def _ran(test: TestId, run: Run) -> bool:
    """False for a file that did not load, and for the tests in it."""
    return bool(test.name) and run.results[test].outcome is not Outcome.DID_NOT_LOAD


def trial_of(baseline: Run, run: Run, fault: Fault | None) -> Trial:
    """How a run ended. A fault that breaks an import is caught; one that does not build is not."""
    red = newly_red(baseline, run)
    if not (red or run.unfinished):
        return Trial(Ending.PASSED)
    for test in red:
        if run.results[test].outcome is Outcome.TIMEOUT:
            return Trial(Ending.TIMEOUT, test)
    for test in red:
        if _ran(test, run):
            return Trial(Ending.FAILED, test)
    build_failure = support_for(fault.path).build_failure if fault else None
    messages = [run.output, *(run.results[test].message for test in red)]
    if build_failure and any(map(build_failure.search, messages)):
        return Trial(Ending.INVALID)
    return Trial(Ending.FAILED, red[0] if red else None)


def effect_of(baseline: Run, run: Run, control: Run) -> Effect:
    """`control` is the same run without the variant. A test counts as failed only if it passed there."""
    red = newly_red(baseline, run)
    failed = {
        test: run.results[test]
        for test in red
        if _ran(test, run) and control.result(test).outcome is Outcome.PASSED
    }
    unloaded = [test for test in red if test not in failed and not control.result(test).outcome.red]
    if unloaded:
        return Effect(failed, clip(run.results[unloaded[0]].message) or "the tests do not load")
    if failed:
        return Effect(failed)
    return Effect({}, run.unfinished or "")
