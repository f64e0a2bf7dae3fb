"""Which tests a mutant faces, and how the sample's time is shared."""

from types import SimpleNamespace

from greenproof.ecosystems import runner
from greenproof.execution.variants.clock import SampleClock
from greenproof.execution.variants.plans import WHOLE_SUITE, Planner
from greenproof.model.record import Outcome
from greenproof.syntax.mutant import Mutant


def mutant_on(line):
    return Mutant("price.js", line, 1, line, 2, "constant", "1", "2", line, "total")


def test_reach_by_file_selects_files_and_speaks_only_for_watched_lines():
    project = SimpleNamespace(
        view=SimpleNamespace(source_file=lambda side, path: None),
        runner=SimpleNamespace(traces=False, selects=True),
        watched={"price.js": frozenset({1, 2})},
    )
    tests = [runner.TestId(path, ("works",)) for path in ("price.test.js", "other.test.js")]
    baseline = runner.Run(dict.fromkeys(tests, runner.Result(Outcome.PASSED, seconds=1)))
    planner = Planner(project, baseline, runner.Reach({("price.js", 1): [runner.TestId("price.test.js")]}))
    assert planner.of(mutant_on(1)).covering == runner.Selection(files=frozenset({"price.test.js"}))
    assert [planner.is_unreached(mutant_on(line)) for line in (1, 2, 3)] == [False, True, False]
    assert planner.of(mutant_on(3)).covering == WHOLE_SUITE


def test_unused_time_goes_to_later_turns_and_an_overrun_takes_none_of_theirs():
    clock = SampleClock(90, weight=3)
    clock.charge(1, seconds=10)
    assert clock.seconds_for(1) == 40
    clock.charge(1, seconds=500)
    assert clock.seconds_for(1) == 40
