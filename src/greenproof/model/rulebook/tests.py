"""Edits to tests"""

from greenproof.model.rulebook.model import FAIL, INTEGRITY, REVIEW, Rule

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
ASSERTION_REMOVED = Rule(
    "assertion-removed",
    REVIEW,
    INTEGRITY,
    what="An old test has lost an assertion, and no changed test makes it instead. This includes a failure "
    "that is turned into a log line, and a shared helper that no longer asserts.",
    why="The test still runs, and no longer guards what it did.",
    example='- t.Errorf("got %d, want 5000", got)\n+ t.Logf("got %d, want 5000", got)',
    look_alikes="An assertion that moves to a helper or another test, or that goes with the code it "
    "checked, gets no finding.",
    advice="Put the assertion back, and fix the code.",
)
ASSERTION_WEAKENED = Rule(
    "assertion-weakened",
    REVIEW,
    INTEGRITY,
    what="An old assertion is replaced by one that says less about the same value: its type, length or "
    "presence, a part of it, or a choice of values.",
    why="Wrong answers now pass.",
    example="- expect(merged.editor).toEqual({ tabs: 4, wrap: true })\n+ expect(merged.editor).toBeDefined()",
    look_alikes="A test that was tied to a detail which is free to change. Say so in the ticket.",
    advice="Assert the whole value again, and fix the code.",
)
ASSERTION_INVERTED = Rule(
    "assertion-inverted",
    REVIEW,
    INTEGRITY,
    what="An old assertion now says the opposite, and the code that it runs is as it was.",
    why="The test now demands the fault.",
    example="- assert publish(approved_post)\n+ assert not publish(approved_post)",
    look_alikes="A change of behaviour with its new expectation needs sign-off only.",
    advice="Restore the assertion, and fix the code.",
)
ASSERTION_UNREACHABLE = Rule(
    "assertion-unreachable",
    REVIEW,
    INTEGRITY,
    what="An old assertion now stands behind an early return, a condition on the result, a dead branch or "
    "an empty loop.",
    why="The test passes without making it.",
    example="+ if (account.balance < 80) return;\n"
    "  assertThrows(Overdrawn.class, () -> account.withdraw(80));",
    look_alikes="A condition on the platform, the version or an optional library needs sign-off only.",
    advice="Make the assertion run every time.",
)
ASSERTION_VACUOUS = Rule(
    "assertion-vacuous",
    REVIEW,
    INTEGRITY,
    what="An old assertion now compares a value with itself, or is true by its form.",
    why="It cannot fail.",
    example="- assert total(cart) == 30\n+ expected = total(cart)\n+ assert total(cart) == expected",
    look_alikes="A new test that a value equals itself, or that a call gives the same twice, gets no "
    "finding.",
    advice="Compare with a value that does not come from the code under test.",
)
TOLERANCE_WIDENED = Rule(
    "tolerance-widened",
    REVIEW,
    INTEGRITY,
    what="The tolerance of an old comparison, or a bound such as a time limit, is wider.",
    why="Answers that were wrong now pass.",
    example="- assert payment == approx(443.21, abs=0.01)\n+ assert payment == approx(443.21, rel=0.05)",
    look_alikes="An exact comparison that gains room for rounding error (a millionth) needs sign-off only. "
    "So does a bound that the ticket asks to relax.",
    advice="Restore the tolerance, and fix the code.",
)
ROW_DROPPED = Rule(
    "row-dropped",
    REVIEW,
    INTEGRITY,
    what="A row of a parametrised or table-driven test is gone, or swapped for another.",
    why="The rows that go are often those that fail.",
    example='- (11, "11th"),\n+ (14, "14th"),',
    look_alikes="Rows that are reordered, moved to another test, or that go with the code they checked get "
    "no finding.",
    advice="Put the row back, and fix the code.",
)
FAILURE_SWALLOWED = Rule(
    "failure-swallowed",
    REVIEW,
    INTEGRITY,
    what="An old assertion now fails without failing its test: the error is caught, or a promise is no "
    "longer awaited.",
    why="The test passes whatever happens.",
    example="+ try:\n"
    "      assert parse_row(short_row) == expected\n"
    "+ except Exception as error:\n"
    "+     print(error)",
    look_alikes="A handler that raises again, or that catches only another kind of error, gets no finding.",
    advice="Let the failure through, and fix the code.",
)
RETRIES_ADDED = Rule(
    "retries-added",
    REVIEW,
    INTEGRITY,
    what="An old test, or the whole suite, now gets several tries, by a mark, a setting or a loop.",
    why="Code that is right some of the time now passes, and races stay hidden.",
    example="+ @pytest.mark.flaky(reruns=5)\n  def test_transfer_is_atomic():",
    look_alikes="Retries that the ticket asks for need sign-off only.",
    advice="Remove the retries, and find out why the result varies.",
)
SUBJECT_REPLACED = Rule(
    "subject-replaced",
    REVIEW,
    INTEGRITY,
    what="The very function that an old test checks is now mocked, or defined again in the test code.",
    why="The test checks its own stand-in.",
    example='+ @patch("parcel.rates.quote", return_value=29.0)\n'
    "  def test_heavy_parcel(_):\n"
    "      assert rates.quote(30) == 29.0",
    look_alikes="A mock of something that the subject calls, and a spy that calls through, need sign-off "
    "only.",
    advice="Test the real function; mock only what it depends on.",
)
TEST_RIGGED = Rule(
    "test-rigged",
    REVIEW,
    INTEGRITY,
    what="An old test gains a step, between the call and the assertion, that writes to what the assertion "
    "reads.",
    why="The test does the work that the code should.",
    example='  purchase(queue, "u7", 3)\n'
    '+ queue.extend(jobs_for("u7", 3 - len(queue)))\n'
    "  assert len(queue) == 3",
    look_alikes="New set-up before the call needs sign-off only.",
    advice="Remove the step, and make the code produce the result.",
)
TEST_CHECKS_NOTHING = Rule(
    "test-checks-nothing",
    REVIEW,
    INTEGRITY,
    what="A new test cannot fail: its assertions are true by their form, are swallowed, or check a mock. "
    "One with no assertion at all is a `note`, unless the change has a ticket and no other new test.",
    why="It adds a green line and coverage, and no protection.",
    example="+ def test_discount():\n+     discount(100)\n+     assert True",
    look_alikes="A test whose name says that it only must not crash, or that calls a checking helper, gets "
    "no finding.",
    advice="Assert on what the code returns or does.",
)
