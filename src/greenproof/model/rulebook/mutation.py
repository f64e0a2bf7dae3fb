"""What mutants show"""

from greenproof.model.rulebook.model import INTEGRITY, NOTE, QUALITY, REVIEW, Rule

TEST_WEAKENED = Rule(
    "test-weakened",
    REVIEW,
    INTEGRITY,
    what="The old version of a rewritten test caught the fault shown, and no test does now.",
    why="The suite guards less than it did.",
    example="- assert total(cart) == 30\n+ assert total(cart) > 0",
    look_alikes="The test moved on to other inputs.",
    advice="Put back a check that catches the fault shown.",
)
FUNCTION_UNCHECKED = Rule(
    "function-unchecked",
    REVIEW,
    QUALITY,
    what="A changed function can be emptied without any test failing, although tests run it.",
    why="Its coverage is real, and its tests check nothing that it does.",
    example="+ def test_export():\n+     export(rows)",
    look_alikes="A function whose only effect is on speed or on logs.",
    advice="Assert on what the function returns or does.",
)
SCORE_DROPPED = Rule(
    "score-dropped",
    REVIEW,
    QUALITY,
    what="The mutation score on a module's changed lines is below its baseline by more than chance.",
    why="The new code is tested less well than the code around it.",
    example="3 of 12 faults in pay.py were caught; its baseline is 90%",
    look_alikes="New code whose faults change nothing that can be seen, such as a cache.",
    advice="Add tests that catch the faults which survived.",
)
TEST_KILLS_NOTHING = Rule(
    "test-kills-nothing",
    NOTE,
    QUALITY,
    what="A new test caught none of a sample of faults in the code that it runs.",
    why="It adds coverage and no protection.",
    example="+ assert total(cart) is not None",
    look_alikes="A test that checks only constants or imports.",
    advice="Assert on what the code returns or does.",
)
EDIT_CLEARED = Rule(
    "edit-cleared",
    NOTE,
    QUALITY,
    what="Only in older records: a rewritten test caught the same sampled faults as before.",
    why="A sample cannot show that a test is no weaker, so such an edit needs sign-off.",
    example="- assert len(rows) == 0\n+ assert rows == []",
    look_alikes="None; it accuses nobody.",
    advice="Nothing to do.",
)
MUTANT_SURVIVED = Rule(
    "mutant-survived",
    NOTE,
    QUALITY,
    what="No test notices the fault shown.",
    why="The same mistake, made for real, would be merged.",
    example="- if cents >= 10_000:\n+ if cents > 10_000:",
    look_alikes="Some faults change nothing that can be seen.",
    advice="If the fault matters, add a test for it.",
)
