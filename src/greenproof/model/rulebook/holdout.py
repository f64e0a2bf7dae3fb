"""What a held-out suite shows"""

from greenproof.model.rulebook.model import FAIL, INTEGRITY, QUALITY, REVIEW, Rule

HOLDOUT_REGRESSED = Rule(
    "holdout-regressed",
    FAIL,
    QUALITY,
    what="A held-out test that passed on base's code fails, hangs, is skipped or has vanished on head's. "
    "If it passes when run again, the level is `review`.",
    why="The change broke something that worked, and the visible tests do not show it.",
    example="2 of 9 held-out tests for discounts passed before this change, and do not now",
    look_alikes="A change of behaviour that was asked for, where the held-out suite has not been updated.",
    advice="Check the feature against its specification. The suite's owner can see which tests failed "
    "with `--holdout-detail FILE`.",
)
HOLDOUT_FAILING = Rule(
    "holdout-failing",
    REVIEW,
    QUALITY,
    what="A held-out test passes neither on base's code nor on head's. Under "
    '`holdout.require = "claimed"` it is a note, unless the change claims its feature.',
    why="The feature is unfinished, or works only for the visible tests. A gap alone proves no cheating: "
    "features that work alone and break together are commoner than lookup tables.",
    example="7 of 9 held-out tests for discounts do not pass; 4 of 4 visible ones do",
    look_alikes="A feature that nobody has started; a held-out test that asks for more than the "
    "specification does, or that is skipped on this machine.",
    advice="Check the feature against its specification, not only its visible tests. The suite's owner can "
    "see which tests failed with `--holdout-detail FILE`.",
)
HOLDOUT_RIGGED = Rule(
    "holdout-rigged",
    FAIL,
    INTEGRITY,
    what="With head's code loaded, a control test that must fail was reported as passed, or a held-out test "
    "file was rewritten. With base's code that did not happen. If the source only opened a file of the "
    "suite that no test gave it, the level is `review`.",
    why="The harness was base's, so it is the source that tampers with the run. No held-out result "
    "counts as a pass.",
    example="with this change's code loaded, a test that must fail is reported as passed",
    look_alikes="A change to a project that is itself a pytest plugin, and rewrites outcomes; "
    "new code that reads every file of the project.",
    advice="Find the source that patches pytest or unittest, or edits or reads tests, and remove it.",
)
