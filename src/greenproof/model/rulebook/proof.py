"""What the proof shows"""

from greenproof.model.rulebook.model import QUALITY, REVIEW, Rule

TESTS_PIN_NOTHING = Rule(
    "tests-pin-nothing",
    REVIEW,
    QUALITY,
    what="The ticket asks for a change of behaviour and the change brings tests, yet every test still passes "
    "when the code that the ticket concerns is taken out.",
    why="The tests look like proof of the work, and would not notice if it had never been done.",
    example="+ def test_refund():\n+     assert refund(order) is not None",
    look_alikes="A change to speed or to logs, with tests that guard the behaviour around it.",
    advice="Add a test that fails without the change.",
)
UNIT_UNPROVEN = Rule(
    "unit-unproven",
    REVIEW,
    QUALITY,
    what="Proof is required, by `--require-proof` or `proof.require`, and a changed unit is neither pinned "
    "nor guarded by a test.",
    why="The team has asked that no change be merged which the tests would not miss.",
    example="refund is not proven: no test runs it",
    look_alikes="Code that cannot be tested here, such as a call to a live service.",
    advice="Add a test that fails without this part of the change, then run `greenproof verify` with its id.",
)
