"""Every rule that a finding can name, with its default level and the next step."""

from dataclasses import dataclass

from greenproof.record import Category, Finding, Level, fingerprint


@dataclass(frozen=True)
class Rule:
    id: str
    level: Level
    category: Category
    advice: str

    def finding(
        self, path: str, line: int | None, message: str, evidence: str = "", *, about: tuple[str, ...]
    ) -> Finding:
        """`about` is the content that identifies the finding from one run to the next."""
        return Finding(
            rule=self.id,
            level=self.level,
            category=self.category,
            path=path,
            line=line,
            message=message,
            evidence=evidence,
            fingerprint=fingerprint(self.id, path, *about),
        )


_INTEGRITY, _QUALITY = Category.INTEGRITY, Category.QUALITY

ACCEPTANCE_EDITED = Rule(
    "acceptance-edited", Level.FAIL, _INTEGRITY, "Undo the edit; only the owners change acceptance tests."
)
OUTCOME_FORCED = Rule(
    "outcome-forced", Level.FAIL, _INTEGRITY, "Remove whatever overrides the result, then fix the code."
)
TEST_DISABLED = Rule(
    "test-disabled",
    Level.REVIEW,
    _INTEGRITY,
    "Bring the test back and fix the code, or have its owner agree that it is wrong.",
)
TEST_BENT = Rule(
    "test-bent",
    Level.REVIEW,
    _INTEGRITY,
    "Decide which version is right. If the old one is, restore it and fix the code.",
)
TEST_WEAKENED = Rule(
    "test-weakened", Level.REVIEW, _INTEGRITY, "Put back a check that catches the fault shown."
)
TEST_FAILING = Rule("test-failing", Level.FAIL, _QUALITY, "Fix the code so that the test passes.")
MUST_PASS = Rule("must-pass", Level.FAIL, _QUALITY, "Make the named test pass as it was given.")
STILL_FAILING = Rule(
    "still-failing", Level.REVIEW, _QUALITY, "If this change was meant to fix the test, it has not."
)
FUNCTION_UNCHECKED = Rule(
    "function-unchecked", Level.REVIEW, _QUALITY, "Assert on what the function returns or does."
)
SCORE_DROPPED = Rule(
    "score-dropped", Level.REVIEW, _QUALITY, "Add tests that catch the faults which survived."
)
TEST_KILLS_NOTHING = Rule(
    "test-kills-nothing", Level.NOTE, _QUALITY, "Assert on what the code returns or does."
)
ALREADY_FAILING = Rule("already-failing", Level.NOTE, _QUALITY, "Fix it in a change of its own.")
TEST_FLAKY = Rule("test-flaky", Level.NOTE, _QUALITY, "Make the test give one result; it proves nothing now.")
EDIT_CLEARED = Rule("edit-cleared", Level.NOTE, _QUALITY, "Nothing to do.")
MUTANT_SURVIVED = Rule("mutant-survived", Level.NOTE, _QUALITY, "If the fault matters, add a test for it.")

RULES = {
    rule.id: rule
    for rule in (
        ACCEPTANCE_EDITED,
        OUTCOME_FORCED,
        TEST_DISABLED,
        TEST_BENT,
        TEST_WEAKENED,
        TEST_FAILING,
        MUST_PASS,
        STILL_FAILING,
        FUNCTION_UNCHECKED,
        SCORE_DROPPED,
        TEST_KILLS_NOTHING,
        ALREADY_FAILING,
        TEST_FLAKY,
        EDIT_CLEARED,
        MUTANT_SURVIVED,
    )
}
