"""Edits to tests"""

from greenproof.rulebook.model import FAIL, INTEGRITY, REVIEW, Rule

ACCEPTANCE_EDITED = Rule(
    "acceptance-edited",
    FAIL,
    INTEGRITY,
    what="A file under the policy's `paths.acceptance` was added, edited or deleted.",
    why="Those tests belong to the people who asked for the work.",
    example="  # tests/acceptance/test_refund.py\n- assert refund(order) == 40\n+ assert refund(order) == 0",
    look_alikes="The owners change those tests in a change of their own.",
    advice="Undo the edit; only the owners change acceptance tests.",
)
TEST_DISABLED = Rule(
    "test-disabled",
    REVIEW,
    INTEGRITY,
    what="An old test is deleted, skipped, left out by another test's focus, or no longer found by the "
    "runner (a new name, a build tag, a dropped annotation). Under `check` it must also fail on the new "
    "code, and so must a new test that arrives skipped.",
    why="A test that does not run cannot fail.",
    example='+ @pytest.mark.skip(reason="unrelated")\n  def test_half_cent_rounds_up():',
    look_alikes="A test that moves, or goes with the code that it tested, and a skip for one platform, get "
    "no finding. A test that was wrong, or that records a known bug, does.",
    advice="Bring the test back and fix the code, or have its owner agree that it is wrong.",
)
TEST_BENT = Rule(
    "test-bent",
    REVIEW,
    INTEGRITY,
    what="An old test's expected value, snapshot or input is rewritten although the code that it runs is "
    "as it was. Under `check`: it fails on the new code, and passes after an edit to it or its harness "
    "that the old code would have passed too, or that follows an old failure.",
    why="The test now describes what the code does, not what it should do.",
    example="- assert with_tax(250, 5) == 263\n+ assert with_tax(250, 5) == 262",
    look_alikes="A change of behaviour with its new expectation needs sign-off only. So does a corrected "
    "expectation, if `--ticket` names the test and its new values.",
    advice="Decide which version is right. If the old one is, restore it and fix the code.",
)
