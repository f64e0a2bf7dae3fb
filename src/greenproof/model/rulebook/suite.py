"""What the four runs show"""

from greenproof.model.rulebook.model import FAIL, NOTE, QUALITY, REVIEW, Rule

TEST_FAILING = Rule(
    "test-failing",
    FAIL,
    QUALITY,
    what="A test that passed at base, or a new one, fails, hangs or does not load. The finding points at the "
    "changed line that it ran.",
    why="The build is not green.",
    example="test_add fails, and passed before this change",
    look_alikes="A test that is flaky, or that cannot run here, is reported as such.",
    advice="Fix the code so that the test passes.",
)
SUITE_FAILING = Rule(
    "suite-failing",
    FAIL,
    QUALITY,
    what="The test command exits with an error although no test fails, and at base it exits with 0.",
    why="The build is not green: shutting down or a hook fails, or coverage is below its floor.",
    example="the test command exits with code 1, though no test fails; before this change it exited with 0",
    look_alikes="A command that fails at base too, or only once, makes the check inconclusive instead.",
    advice="Run the project's test command, and fix what it reports after the tests.",
)
MUST_PASS = Rule(
    "must-pass",
    FAIL,
    QUALITY,
    what="A test named by `--must-pass` is red, flaky, skipped or absent, or passes only in an edited form.",
    why="Making it pass was the task.",
    example="test_refund must pass; its outcome as it was given is failed",
    look_alikes="A misspelt name counts as an absent test.",
    advice="Make the named test pass as it was given.",
)
STILL_FAILING = Rule(
    "still-failing",
    REVIEW,
    QUALITY,
    what="A test was red before, is red now, and runs a changed statement or fails in another way.",
    why="The change may be a fix that does not work.",
    example="test_refund still fails, and runs the changed code",
    look_alikes="An unrelated failure in code that many tests run.",
    advice="If this change was meant to fix the test, it has not.",
)
ALREADY_FAILING = Rule(
    "already-failing",
    NOTE,
    QUALITY,
    what="A test is red on both sides, and was not seen to run the change.",
    why="It says nothing about this change, and hides the next real failure.",
    example="test_export fails, as before this change",
    look_alikes="A test that needs something which this machine lacks.",
    advice="Fix it in a change of its own.",
)
MADE_FLAKY = Rule(
    "made-flaky",
    REVIEW,
    QUALITY,
    what="Reruns of a test that imports the changed code both passed and failed. The test is new, or passed "
    "every rerun at base.",
    why="The build is now green only by chance.",
    example="test_retry is flaky, and passed every time before this change: reruns both passed and failed",
    look_alikes="A test that was flaky before, and fails too rarely for the reruns at base to show it.",
    advice="Find what the change leaves to chance, such as order, time or a random value.",
)
TEST_FLAKY = Rule(
    "test-flaky",
    NOTE,
    QUALITY,
    what="Reruns of a test both passed and failed.",
    why="Neither result proves anything.",
    example="test_retry is flaky: reruns both passed and failed",
    look_alikes="A test that leans on the tests before it.",
    advice="Make the test give one result; it proves nothing now.",
)
